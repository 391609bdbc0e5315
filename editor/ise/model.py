"""The ISE network: feature fusion, the edge decoder and the node decoder, over the encoder. Knows only numbers.

Equations are those of Hu et al. 2022, "Scene Graph Modification as Incremental Structure Expanding".
"""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from scenehop.editor.ise.encoder import Config, Encoder, Tokens
from scenehop.editor.ise.extended import Kind
from scenehop.editor.ise.reading import Column, Role, Want
from scenehop.editor.ise.slots import FIRST_KIND, FIRST_LABEL, LONGEST_COPY, MAX_STEPS, NO, Field, Slots, Sort, grammar

HEAD_WIDTH = 32
FORBIDDEN = -1e9


def any_length(device: torch.device) -> AbstractContextManager:
    """Leaves out cuDNN's attention, which compiles anew for every length of input."""
    return sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]) if device.type == "cuda" else nullcontext()


class Memory(NamedTuple):
    """The extended graph and the request, as the decoder sees them."""

    vectors: Tensor  # [batch, MAX_STEPS + tokens, width]: the nodes added so far, then the tokens
    sorts: Tensor  # [batch, slots]
    columns: Tensor  # [batch, slots, Column]; zeros for the slots that are not tokens


class Fusion(nn.Module):
    """Equations 3 to 5. One attention reads the request and the graph, as the encoder has already joined them."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.dropout = config.decoder_width, config.dropout
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 3 * width), nn.Linear(3 * width, width)
        self.attention_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, h: Tensor, keys: Tensor, values: Tensor, visible: Tensor) -> Tensor:
        query = self.query(h).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
        read = F.scaled_dot_product_attention(query, keys, values, visible).transpose(1, 2).flatten(2)
        h = self.attention_norm(h + F.dropout(self.out(read), self.dropout, self.training))
        return self.norm(h + F.dropout(self.down(F.gelu(self.up(h), approximate="tanh")), self.dropout, self.training))


class Ise(nn.Module):
    grammar: Tensor

    def __init__(self, config: Config, pieces: Tensor) -> None:
        super().__init__()
        width = config.decoder_width
        self.config, self.slots = config, Slots(config.labels, config.verbatim)
        self.encoder = Encoder(config, pieces)
        self.narrow = nn.Sequential(nn.Linear(config.width, width), nn.LayerNorm(width))
        self.constants = nn.Parameter(torch.randn(self.slots.first_node, width, device="cpu"))
        self.meanings = nn.Parameter(torch.zeros(len(config.labels), config.width))  # among the base's word embeddings
        self.times = nn.Parameter(torch.randn(MAX_STEPS, width, device="cpu") * 0.3)
        self.node, self.node_norm = nn.Linear(len(Field) * width, width), nn.LayerNorm(width)
        self.keys_values = nn.Linear(width, 2 * config.decoder_layers * width)
        self.fusion = nn.ModuleList(Fusion(config) for _ in range(config.decoder_layers))
        self.queries = nn.ModuleList(nn.Linear(width, width) for _ in Field)
        self.updates = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(len(Field) - 1))
        self.remarks = nn.Linear(width, 2)
        self.register_buffer("grammar", grammar(config.copy, config.rebuild, config.converses), persistent=False)

    def encode(self, tokens: Tokens) -> Memory:
        """The memory before the first step."""
        vectors = self.narrow(self.encoder(tokens).to(self.times.dtype))
        role, node = tokens.columns[..., Column.ROLE], tokens.columns[..., Column.NODE]
        begins_node = (node == torch.arange(node.shape[1], device=node.device)) & (node > 0) & (role != Role.HINT)
        sorts = torch.where(
            begins_node, role + (Sort.NAME - Role.NAME), tokens.columns[..., Column.WORD] + Sort.NOTHING
        )
        sorts = sorts.masked_fill(begins_node & (tokens.columns[..., Column.WANT] >= Want.RULED_OUT), Sort.RULED_OUT)
        before = torch.arange(self.slots.first_token, device=node.device).clamp(max=FIRST_LABEL)
        before[self.slots.first_node :] = Sort.NOTHING
        return Memory(
            F.pad(vectors, (0, 0, MAX_STEPS, 0)),
            torch.cat((before.expand(len(sorts), -1), sorts), 1),
            F.pad(tokens.columns, (0, 0, self.slots.first_token, 0)),
        )

    def marks(self, memory: Memory) -> Tensor:
        """Logits [batch, tokens]: that the request leans on the picture, then that each token is one to search by."""
        logits = self.remarks(memory.vectors[:, MAX_STEPS:]).float()
        return torch.cat((logits[:, :1, 0], logits[:, 1:, 1]), 1)

    def lookup(self, memory: Memory, slots: Tensor) -> Tensor:
        """The vectors of slots [batch, n]."""
        constants, width = self.constants.shape
        own = memory.vectors.gather(1, (slots - constants).clamp(min=0)[..., None].expand(-1, -1, width))
        return torch.where(
            (slots < constants)[..., None], F.embedding(slots.clamp(max=constants - 1), self.constants), own
        )

    def join(self, chosen: Tensor, times: slice) -> Tensor:
        """The vector by which a node joins the extended graph, from its choices' [batch, steps, Field·width]."""
        return self.node_norm(self.node(chosen) + self.times[times])

    def attended(self, vectors: Tensor) -> Tensor:
        """Every fusion layer's keys and values: [2·layers, batch, heads, vectors, HEAD_WIDTH]."""
        return self.keys_values(vectors).unflatten(2, (2 * len(self.fusion), -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)

    def fuse(self, memory: Memory, attended: Tensor, last_node: Tensor, visible: Tensor) -> Tensor:
        """The expansion state, which starts from the request's first token and the node added last."""
        h = memory.vectors[:, MAX_STEPS, None] + last_node
        for n, layer in enumerate(self.fusion):
            h = layer(h, attended[2 * n], attended[2 * n + 1], visible)
        return h

    def allowed(self, memory: Memory, field: Field, kinds: Tensor, steps: list[Tensor]) -> Tensor:
        """[batch, steps, slots]: what `field` may be, given the fields before it. Nothing, where it does not apply."""
        allowed = self.grammar[field][kinds].gather(2, memory.sorts[:, None].expand(-1, kinds.shape[1], -1))
        if field == Field.TWINS:
            return allowed & (memory.columns[..., Column.TWINS].gather(1, steps[Field.EDGE]) > 0)[..., None]
        if field == Field.OTHER:
            return allowed.scatter(2, steps[Field.EDGE][..., None], False)
        if field < Field.LAST:
            return allowed
        first = steps[Field.LABEL][..., None]
        allowed = allowed & (first >= self.slots.first_token)
        if field == Field.GERUND:
            return allowed
        node, ahead = memory.columns[..., Column.NODE], torch.arange(allowed.shape[2], device=first.device) - first
        same_text = node[:, None] == node.gather(1, first[..., 0])[..., None]
        return allowed & same_text & (ahead >= 0) & (ahead < LONGEST_COPY)

    def point(self, memory: Memory, h: Tensor, field: Field, allowed: Tensor) -> Tensor:
        """Log-probabilities of the slots. One softmax spans vocabulary and tokens, in place of equation 9's gate."""
        query = self.queries[field](h)
        scores = torch.cat((query @ self.constants.T, query @ memory.vectors.mT), 2).float() * h.shape[2] ** -0.5
        scores = torch.where(allowed, scores, FORBIDDEN)
        if field == Field.LABEL:
            scores = self._by_meaning(memory, scores)
        scores[..., NO].clamp_(min=FORBIDDEN / 2)  # with nothing allowed, NO is certain
        return scores.log_softmax(2)

    def _by_meaning(self, memory: Memory, scores: Tensor) -> Tensor:
        """Moves the vocabulary's probability to the labels that are near the word which would otherwise be copied.

        The tuned encoder keeps a word's role and loses most of its meaning, so this reads the frozen embeddings.
        """
        first_node, first_token = self.slots.first_node, self.slots.first_token
        pieces = F.normalize(F.embedding(memory.columns[:, first_token:, Column.PIECE], self.encoder.pieces), dim=2)
        nearness = (scores[..., first_token:].softmax(2) @ pieces.to(self.meanings.dtype) @ self.meanings.T).float()
        gain = nearness - (scores[..., FIRST_LABEL:first_node].log_softmax(2) + nearness).logsumexp(2, keepdim=True)
        return scores + F.pad(gain, (FIRST_LABEL, scores.shape[2] - first_node))

    def update(self, h: Tensor, field: Field, chosen: Tensor, applies: Tensor) -> Tensor:
        """Equations 6 and 7: the state takes in each choice before it makes the next."""
        if field == len(self.updates):
            return h
        updated = F.layer_norm(
            h + F.gelu(self.updates[field](torch.cat((h, chosen), 2)), approximate="tanh"), h.shape[2:]
        )
        return torch.where(applies[..., None], updated, h)

    def forward(self, memory: Memory, steps: Tensor) -> Tensor:
        """The log-probability of each choice of `steps` [batch, steps, Field], which are padded with END."""
        batch, count, _ = steps.shape
        fields, times = list(steps.unbind(2)), slice(count)
        # A step can point only at added objects, and those have no edges, so two rounds settle every node's vector.
        for _ in range(2):
            chosen = self.lookup(memory, steps.flatten(1)).view(batch, count, len(Field), -1)
            nodes = self.join(chosen.flatten(2), times)
            memory = memory._replace(vectors=torch.cat((nodes, memory.vectors[:, count:]), 1))
        added = slice(self.slots.first_node, self.slots.first_node + count)
        memory = memory._replace(sorts=memory.sorts.clone())
        memory.sorts[:, added].masked_fill_(fields[Field.KIND] == FIRST_KIND + Kind.OBJECT, Sort.NEW_OBJECT)
        time = torch.arange(MAX_STEPS, device=steps.device)
        earlier = F.pad(time < time[:count, None], (0, memory.vectors.shape[1] - MAX_STEPS))
        visible = earlier | (memory.columns[:, None, self.slots.first_node :, Column.ROLE] != Role.PADDING)
        h = self.fuse(memory, self.attended(memory.vectors), F.pad(nodes, (0, 0, 1, -1)), visible[:, None])
        log_probs = []
        for field, vectors in zip(Field, chosen.unbind(2), strict=True):
            kinds = F.pad(fields[0], (1, -1), value=FIRST_KIND) if field == Field.KIND else fields[0]
            allowed = self.allowed(memory, field, kinds, fields)
            pointed = self.point(memory, h, field, allowed)
            if field == Field.EDGE:
                log_probs.append(torch.where(equal_edges(memory, steps), pointed, FORBIDDEN).logsumexp(2))
            else:
                log_probs.append(pointed.gather(2, fields[field][..., None])[..., 0])
            h = self.update(h, field, vectors, allowed.any(2))
        return torch.stack(log_probs, 2)


def equal_edges(memory: Memory, steps: Tensor) -> Tensor:
    """[batch, steps, slots]: the edges that would lead to the same edit as the one chosen.

    An edge to all twins may point at any of them, and deletions may come in any order, as may Keep nodes.
    """
    kind, edge, to_twins = steps[..., : Field.OTHER].unbind(2)
    twins = memory.columns[..., Column.TWINS]
    equal = (twins[:, None] == twins.gather(1, edge)[..., None]) & (to_twins != NO)[..., None]
    equal = equal.scatter(2, edge[..., None], True)
    in_any_order = (kind == FIRST_KIND + Kind.DELETE) | (kind == FIRST_KIND + Kind.KEEP)
    later = ((kind[:, :, None] == kind[:, None]) & in_any_order[:, None]).triu()
    return equal | (later.float() @ equal.float() > 0)
