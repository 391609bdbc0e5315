"""Expanding a batch of graphs step by step, under the constraints that keep them valid."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from scenehop.editor.ise.extended import Kind
from scenehop.editor.ise.model import FORBIDDEN, Ise, Memory, equal_edges
from scenehop.editor.ise.reading import Column, Reading, Role
from scenehop.editor.ise.slots import END, FIRST_KIND, MAX_STEPS, OF_THE_GRAPH, Field, Sort

CLOSE = 0.3  # another reading counts if it is at least this likely, beside the one taken
FREE = -1
_COPYING, _COPYING_OF_RARE = 2.0, 5.0  # more than these loses idioms


class Expansion(NamedTuple):
    steps: list[list[int]]
    confidence: float
    fork: list[int]  # if a choice was close: the choices up to there, one after another, and then the other one


def copying_odds(reading: Reading, length: int) -> NDArray[np.float32]:
    """The log odds by which copying each of `length` tokens into the graph is favoured over the vocabulary.

    To copy a word never invents a wish. Of a word in several pieces, the network may know no more than its spelling,
    and would read "cosy" as rusty.
    """
    odds, starts = np.full(length, _COPYING, np.float32), np.array(reading.starts, np.int64)
    odds[starts[np.diff([*starts, reading.texts[0].size - 1]) > 1]] = _COPYING_OF_RARE
    return odds


def expand(
    model: Ise, memory: Memory, odds: Tensor | None = None, prefixes: Sequence[list[int]] = ()
) -> list[Expansion]:
    """Takes the likeliest choice each time, after those that each row's prefix dictates. See `copying_odds`."""
    size = MAX_STEPS * len(Field)
    forced = memory.sorts.new_tensor([each + [FREE] * (size - len(each)) for each in prefixes]) if prefixes else None
    steps, pointed = _decode(model, memory, False, forced, odds)
    equal = torch.zeros_like(pointed, dtype=torch.bool).scatter_(3, steps[..., None], True)
    equal[:, :, Field.EDGE] = equal_edges(memory, steps)
    log_probs = torch.where(equal, pointed, FORBIDDEN).logsumexp(3).flatten(1)
    rival_log_probs, rivals = pointed.masked_fill(equal, FORBIDDEN).flatten(1, 2).max(2)
    odds, places = (rival_log_probs - log_probs).max(1, keepdim=True)
    forks = torch.cat((places.masked_fill(odds <= math.log(CLOSE), FREE), rivals.gather(1, places)), 1).tolist()
    lengths = ((steps[..., Field.KIND] != END).sum(1) + 1).tolist()
    confidences = log_probs.sum(1).exp().clamp(max=1).tolist()
    return [
        Expansion(rows[:length], confidence, [] if place == FREE else [*sum(rows, [])[:place], rival])  # noqa: RUF017
        for rows, length, confidence, (place, rival) in zip(steps.tolist(), lengths, confidences, forks, strict=True)
    ]


def sample(model: Ise, memory: Memory) -> Tensor:
    """Steps drawn by their probabilities: [batch, steps, Field], padded with END."""
    return _decode(model, memory, True, None, None)[0]


@torch.no_grad()
def _decode(
    model: Ise, memory: Memory, draw: bool, forced: Tensor | None, odds: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The steps, and the log-probabilities that each choice had: [batch, steps, Field, slots]."""
    memory = Memory(memory.vectors.to(model.times.dtype, copy=True), memory.sorts.clone(), memory.columns)
    batch, first_node = len(memory.sorts), model.slots.first_node
    attended = model.attended(memory.vectors)
    visible = memory.columns[:, None, None, first_node:, Column.ROLE] != Role.PADDING
    kinds, node = memory.sorts.new_full((batch, 1), FIRST_KIND), torch.zeros_like(memory.vectors[:, :1])
    spent = torch.zeros_like(memory.sorts, dtype=torch.bool)[:, None]  # what no further edge may point at
    all_steps, all_pointed = [], []
    for time in range(MAX_STEPS):
        h = model.fuse(memory, attended, node, visible)
        step: list[Tensor] = []
        chosen = []
        for field in Field:
            allowed = model.allowed(memory, field, kinds, step)
            allowed = allowed & ~spent if field in (Field.EDGE, Field.OTHER) else allowed
            pointed = model.point(memory, h, field, allowed)
            if field == Field.LABEL and odds is not None:
                applies = torch.isin(kinds - FIRST_KIND, kinds.new_tensor(OF_THE_GRAPH))
                pointed = (pointed + pad(odds * applies, (model.slots.first_token, 0))[:, None]).log_softmax(2)
            all_pointed.append(pointed)
            choice = (pointed - torch.empty_like(pointed).exponential_().log() if draw else pointed).argmax(2)
            if forced is not None:
                given = forced[:, time * len(Field) + field, None]
                choice = torch.where(given == FREE, choice, given)
            kinds = choice if field == Field.KIND else kinds
            step.append(choice)
            chosen.append(model.lookup(memory, choice))
            h = model.update(h, field, chosen[-1], allowed.any(2))
        all_steps.append(torch.stack(step, 2))
        if (kinds == END).all():
            break
        node = model.join(torch.cat(chosen, 2), slice(time, time + 1))
        memory.vectors[:, time] = node[:, 0]
        attended[:, :, :, time] = model.attended(node)[:, :, :, 0]
        visible[..., time] = True
        memory.sorts[:, first_node + time].masked_fill_(kinds[:, 0] == FIRST_KIND + Kind.OBJECT, Sort.NEW_OBJECT)
        spent = spent | _spent(model, memory, all_steps[-1])
    return torch.cat(all_steps, 1), torch.cat(all_pointed, 1).unflatten(1, (-1, len(Field)))


def _spent(model: Ise, memory: Memory, step: Tensor) -> Tensor:
    """[batch, 1, slots]: what a step deleted or kept, and all that hung on the objects that it deleted."""
    kind = step[..., Field.KIND, None]
    deletes = kind == FIRST_KIND + Kind.DELETE
    marked = equal_edges(memory, step) & (deletes | (kind == FIRST_KIND + Kind.KEEP))
    tokens = marked[:, 0, model.slots.first_token :]
    owner, other = memory.columns[..., Column.OWNER], memory.columns[..., Column.OTHER]
    return marked | ((tokens.gather(1, owner) | tokens.gather(1, other))[:, None] & deletes)
