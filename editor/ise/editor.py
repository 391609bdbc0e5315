"""ISE as an editor: reads a graph and a request, expands the graph, and weighs a second reading."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from scenehop.editor.edit import Edit
from scenehop.editor.ise import weights
from scenehop.editor.ise.decoding import CLOSE, Expansion, expand
from scenehop.editor.ise.encoder import Tokens
from scenehop.editor.ise.extended import collapse
from scenehop.editor.ise.grounding import grounded
from scenehop.editor.ise.model import Ise, Memory, any_length
from scenehop.editor.ise.reading import MAX_WORDS, Column, Reader, Reading
from scenehop.editor.ise.single import SingleDecoder
from scenehop.graph import Graph, diff
from scenehop.models import pretrained

BATCH_TOKENS = {"cpu": 2_000, "cuda": 100_000}


class IseEditor:
    heeds_order = True  # of several things that "it" could be, it takes the first

    def __init__(self, model: Ise) -> None:
        self.model = model
        self.reader = Reader(pretrained.fetch(model.config.base), model.config.verbatim)

    @classmethod
    def load(cls, path: Path, device: torch.device | None = None, dtype: torch.dtype | None = None) -> IseEditor:
        device = device or pretrained.best_device()
        model = weights.load(path).requires_grad_(False).to(device)
        model.encoder.to(dtype or pretrained.fastest_dtype(device))
        return cls(model)

    @property
    def device(self) -> torch.device:
        return self.model.times.device

    def __call__(self, graph: Graph, request: str) -> Edit:
        reading = self.reader.read(graph, request)
        with torch.inference_mode(), any_length(self.device):
            memory = self.encode([reading])
            arrays = memory.vectors[0], self.model.attended(memory.vectors)[:, 0], memory.sorts[0]
            vectors, attended, sorts = (each.cpu().numpy() for each in arrays)
        first = self._decoder.expand(reading.tokens, vectors, attended, sorts)
        second = self._decoder.expand(reading.tokens, vectors, attended, sorts, first.fork) if first.fork else None
        return self._answer(reading, first, second)

    def batch(self, questions: Iterable[tuple[Graph, str]]) -> list[Edit]:
        """The edits for many graphs and requests, far sooner than one by one."""
        readings = [self.reader.read(graph, request) for graph, request in questions]
        waiting = sorted(range(len(readings)), key=lambda n: -len(readings[n].tokens))
        edits: dict[int, Edit] = {}
        while waiting:
            size = max(1, BATCH_TOKENS[self.device.type] // len(readings[waiting[0]].tokens))
            rows, waiting = waiting[:size], waiting[size:]
            with torch.inference_mode(), any_length(self.device):
                memory = self.encode([readings[n] for n in rows])
                firsts = expand(self.model, memory)
                forks = {row: each.fork for row, each in enumerate(firsts) if each.fork}
                memory = Memory(*(each[list(forks)] for each in memory))
                seconds = dict(zip(forks, expand(self.model, memory, [*forks.values()]), strict=True)) if forks else {}
            edits |= {n: self._answer(readings[n], firsts[row], seconds.get(row)) for row, n in enumerate(rows)}
        return [edits[n] for n in range(len(readings))]

    def encode(self, readings: Sequence[Reading]) -> Memory:
        return self.model.encode(Tokens(*(each.to(self.device).long() for each in stack(readings))))

    def edit(self, reading: Reading, steps: Sequence[Sequence[int]], confidence: float = 1.0) -> Edit:
        nodes = self.model.slots.nodes(reading, steps)
        if not self.model.config.rebuild:
            return collapse(reading.graph, grounded(reading, nodes), confidence)
        from scenehop.graph.distance import align

        rebuilt = collapse(Graph(), nodes, confidence)  # whose objects must still be given the ids of the source's
        return replace(rebuilt, graph=align(rebuilt.graph, reading.graph))

    @cached_property
    def _decoder(self) -> SingleDecoder:
        return SingleDecoder(self.model)

    def _answer(self, reading: Reading, first: Expansion, second: Expansion | None) -> Edit:
        edit = self.edit(reading, first.steps, first.confidence)
        if second:
            edit = _better(edit, self.edit(reading, second.steps, second.confidence))
        return (
            replace(edit, note=f"Only the first {MAX_WORDS} words of the request were read.") if reading.cut else edit
        )


def stack(readings: Sequence[Reading]) -> Tokens:
    """Readings as one padded batch."""
    columns = np.zeros((len(readings), max(len(each.tokens) for each in readings), len(Column)), np.int32)
    for row, each in zip(columns, readings, strict=True):
        row[: len(each.tokens)] = each.tokens
    matches = np.array([(row, *match) for row, each in enumerate(readings) for match in each.matches], np.int32)
    return Tokens(torch.from_numpy(columns), torch.from_numpy(matches.reshape(-1, 4)))


def _better(one: Edit, other: Edit) -> Edit:
    """The likelier reading, which offers the other if that is close and would search for something else."""
    if other.confidence > one.confidence:
        one, other = other, one
    if set(one.absent) == set(other.absent) and not diff(one.graph, other.graph):
        return replace(one, confidence=min(1.0, one.confidence + other.confidence))
    return replace(one, alternatives=(other,)) if other.confidence >= CLOSE * one.confidence else one
