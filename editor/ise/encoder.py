"""The query encoder and the graph encoder: one pass of a pretrained BERT over the request and the graph together.

The layers are transformers' BertLayer written out, because importing that class takes longer than the rest of the
program's start, and because each layer here adds a learned bias for how two tokens are linked in the graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.reading import MAX_OBJECTS, Column, Reading, Role, Want
from scenehop.models.layers import FusedLinear
from scenehop.models.pretrained import MINILM

BIAS_SCALE = 10.0  # Adam moves every weight equally fast, and attention biases have far to go
HIDDEN_BIAS = -1e4
_LENGTH_STEP = 8  # oneDNN keeps about 1 MB of kernels for each length that it meets, so a server meets few


@dataclass(frozen=True)
class Config:
    base: str = MINILM
    labels: tuple[str, ...] = ()  # what the node decoder can say without copying
    width: int = 384  # this and the next three are the base's
    heads: int = 12
    inner: int = 1536
    layers: int = 6
    decoder_width: int = 256
    decoder_layers: int = 2
    dropout: float = 0.1
    separate: bool = False  # the paper's setting: an encoder for each side, over the frozen base
    rebuild: bool = False  # the paper's ablation: generate the whole target instead of extending the source
    copy: bool = True  # False is the paper's other ablation: every label comes from `labels`
    verbatim: bool = False  # copy words exactly as typed, for benchmarks that compare strings
    converses: bool = False  # whether it sees what is wanted so far, and says more of a request than the edited graph


class Tokens(NamedTuple):
    columns: Tensor  # [batch, tokens, Column]
    matches: Tensor  # [matches, 4]: row of the batch, node, request token, Match


def stack(readings: Sequence[Reading]) -> Tokens:
    """Readings as one padded batch."""
    columns = np.zeros((len(readings), max(len(each.tokens) for each in readings), len(Column)), np.int32)
    for row, each in zip(columns, readings, strict=True):
        row[: len(each.tokens)] = each.tokens
    matches = np.array([(row, *match) for row, each in enumerate(readings) for match in each.matches], np.int32)
    return Tokens(torch.from_numpy(columns), torch.from_numpy(matches.reshape(-1, 4)))


class Link(IntEnum):
    """How a token stands to one that it attends to. The values below these are the Matches."""

    WITHIN_REQUEST = 6
    TO_GRAPH = 7
    TO_REQUEST = 8
    SAME_NODE = 9
    SAME_OBJECT = 10
    TO_SUBJECT = 11
    FROM_SUBJECT = 12
    TO_OBJECT = 13
    FROM_OBJECT = 14
    TWINS = 15
    HIDDEN = 16


def find_links(tokens: Tokens, separate: bool = False) -> Tensor:
    """[batch, tokens, tokens] of Link or Match; 0 between strangers in the graph."""
    role, _, node, owner, other, twins = tokens.columns[..., Column.ROLE : Column.MATCH].unbind(-1)
    said = (role == Role.REQUEST)[:, :, None]
    of_object = torch.where(role == Role.PREDICATE, -1, owner)[:, None]
    subject, object = (owner[:, :, None] == of_object) & (other > 0)[:, :, None], other[:, :, None] == of_object
    links = torch.zeros(subject.shape, dtype=torch.uint8, device=role.device)
    row, at, token, match = tokens.matches.unbind(1)
    links[row, at, token] = match.to(torch.uint8)
    matches = links.gather(1, node[:, :, None].expand_as(links))  # every token of a label shares its matches
    for link, where in (
        (Link.TWINS, (twins[:, :, None] == twins[:, None]) & (twins > 0)[:, None]),
        (Link.SAME_OBJECT, of_object.mT == of_object.clamp(min=0)),
        (Link.TO_SUBJECT, subject),
        (Link.FROM_SUBJECT, subject.mT),
        (Link.TO_OBJECT, object),
        (Link.FROM_OBJECT, object.mT),
        (Link.SAME_NODE, node[:, :, None] == node[:, None]),
        (Link.HIDDEN if separate else Link.TO_GRAPH, said),
        (Link.HIDDEN if separate else Link.TO_REQUEST, said.mT),
        (Link.WITHIN_REQUEST, said & said.mT),
    ):
        links.masked_fill_(where, link)
    if not separate:
        matches = matches + matches.mT
        links = torch.where(matches > 0, matches, links)
    return links.masked_fill_((role == Role.PADDING)[:, None], Link.HIDDEN)


class Linear(nn.Linear):
    """A linear layer that can be trained, with the methods of the FusedLinear that stands in for it afterwards."""

    def __init__(self, inputs: int, outputs: int, dropout: float = 0.0) -> None:
        super().__init__(inputs, outputs)
        self.dropout = dropout

    def gelu(self, x: Tensor) -> Tensor:
        return F.gelu(self(x))

    def plus(self, x: Tensor, residual: Tensor) -> Tensor:
        return residual + F.dropout(self(x), self.dropout, self.training)


class Layer(nn.Module):
    """Equations 1 and 2."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        self.qkv = Linear(config.width, 3 * config.width)
        self.out = Linear(config.width, config.width, config.dropout)
        self.attention_norm = nn.LayerNorm(config.width, 1e-12)
        self.up = Linear(config.width, config.inner)
        self.down = Linear(config.inner, config.width, config.dropout)
        self.norm = nn.LayerNorm(config.width, 1e-12)
        self.bias = nn.Parameter(torch.zeros(config.heads, Link.HIDDEN))

    def forward(self, x: Tensor, links: Tensor) -> Tensor:
        """`links` is one-hot, [batch, Link, tokens²]: a product learns far faster on a GPU than a lookup."""
        q, k, v = self.qkv(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        scores, bias = q @ k.mT, F.pad(self.bias * BIAS_SCALE, (0, 1), value=HIDDEN_BIAS).expand(len(x), -1, -1) @ links
        read = bias.view_as(scores).add_(scores, alpha=q.shape[-1] ** -0.5).softmax(-1) @ v
        x = self.attention_norm(self.out.plus(read.transpose(1, 2).flatten(2), x))
        return self.norm(self.down.plus(self.up.gelu(x), x))

    def fuse(self) -> None:
        """Makes it faster on a CPU. It can then no longer be trained, moved or saved."""
        for name, linear in [(name, each) for name, each in self.named_children() if isinstance(each, Linear)]:
            delattr(self, name)
            setattr(self, name, FusedLinear(linear.weight, linear.bias))


class Encoder(nn.Module):
    pieces: Tensor

    def __init__(self, config: Config, pieces: Tensor) -> None:
        """`pieces` are the base's word embeddings. They never change, so a word unseen in training is no stranger."""
        super().__init__()
        self.config = config
        self.register_buffer("pieces", pieces, persistent=False)
        self.positions = nn.Parameter(torch.zeros(512, config.width))
        self.marks = nn.Parameter(torch.zeros(len(Role) + MAX_OBJECTS + 1 + len(Match), config.width))
        self.wants = nn.Parameter(torch.zeros(len(Want), config.width))
        self.norm = nn.LayerNorm(config.width, 1e-12)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.query_layers = nn.ModuleList(Layer(config) for _ in range(4 * config.separate))
        self.graph_layers = nn.ModuleList(Layer(config) for _ in range(2 * config.separate))

    def forward(self, tokens: Tokens) -> Tensor:
        """[batch, tokens, width]"""
        length = tokens.columns.shape[1]
        padding = 0 if self.training else -length % _LENGTH_STEP
        return self._encode(tokens._replace(columns=F.pad(tokens.columns, (0, 0, 0, padding))))[:, :length]

    def _encode(self, tokens: Tokens) -> Tensor:
        piece, position, _, role, rank, *_, match, want = tokens.columns.unbind(-1)
        links = find_links(tokens, self.config.separate).flatten(1)[:, None]
        kind = torch.get_autocast_dtype(piece.device.type) if torch.is_autocast_enabled(piece.device.type) else None
        links = (links == torch.arange(Link.HIDDEN + 1, device=piece.device)[:, None]).to(kind or self.marks.dtype)
        x = F.embedding(piece, self.pieces) + F.embedding(position, self.positions)
        marks = F.embedding(role, self.marks) + F.embedding(rank + len(Role), self.marks)
        marks = marks + F.embedding(want, self.wants)
        if not self.config.separate:
            x = x + marks + F.embedding(match + (len(self.marks) - len(Match)), self.marks)
        x = F.dropout(self.norm(x), self.config.dropout, self.training)
        for layer in self.layers:
            x = layer(x, links)
        if not self.config.separate:
            return x
        query = graph = x + marks * BIAS_SCALE
        for layer in self.query_layers:
            query = layer(query, links)
        for layer in self.graph_layers:
            graph = layer(graph, links)
        return torch.where((role == Role.REQUEST)[..., None], query, graph)
