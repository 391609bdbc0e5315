"""ISE as an editor: reads a graph and a request, expands the graph, and weighs a second reading."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from scenehop.editor.edit import MAX_REQUEST, Earlier, Edit
from scenehop.editor.ise import crowds, weights
from scenehop.editor.ise.decoding import CLOSE, Expansion, copying_odds, expand
from scenehop.editor.ise.encoder import Layer, Tokens, stack
from scenehop.editor.ise.extended import Kind, collapse, followed_by, with_absent_things_deleted
from scenehop.editor.ise.model import Ise, Memory, any_length
from scenehop.editor.ise.reading import MAX_WORDS, Reader, Reading, clean
from scenehop.editor.ise.single import SingleDecoder
from scenehop.graph import Graph, Object, Relation, diff
from scenehop.graph.model import ends
from scenehop.language.words import WORD, stems
from scenehop.models import pretrained

BATCH_TOKENS = {"cpu": 2_000, "cuda": 100_000}


UNSURE = 0.2  # the confidence below which a reading is wrong far more often than right
_LEANING = 1.5  # the log odds from which a request refers to the picture; most of those in training do
_DECISIVE = "absent", "acts", "taken_back"  # with the graph, what makes two readings search for something else
_BREAKS = ".!?;", ","  # where a long request is best divided

Question = tuple[Graph, str] | tuple[Graph, str, Earlier | None]


class IseEditor:
    heeds_order = True  # of several things that "it" could be, it takes the first

    def __init__(self, model: Ise) -> None:
        self.model, self.follows_conversation = model, model.config.converses
        self.reader = Reader(pretrained.fetch(model.config.base), model.config.verbatim, model.config.converses)

    @classmethod
    def load(cls, path: Path, device: torch.device | None = None, dtype: torch.dtype | None = None) -> IseEditor:
        device = device or pretrained.best_device()
        model = weights.load(path).requires_grad_(False).to(device)
        model.encoder.to(dtype or pretrained.fastest_dtype(device))
        if device.type == "cpu":
            for layer in cast(list[Layer], model.encoder.layers):
                layer.fuse()
        return cls(model)

    @property
    def device(self) -> torch.device:
        return self.model.times.device

    def __call__(self, graph: Graph, request: str, earlier: Earlier | None = None) -> Edit:
        """What a request means for a graph, given what `earlier` ones asked for. A long one is read in pieces."""
        first, *rest = _pieces(request)
        edit = self._piece(graph, first, earlier, graph)
        for piece in rest:
            edit = followed_by(graph, edit, self._piece(edit.graph, piece, earlier, graph))
        cut = len(request) > MAX_REQUEST
        return replace(edit, note=f"Only the first {MAX_REQUEST:,} characters were read.") if cut else edit

    def batch(self, questions: Iterable[Question]) -> list[Edit]:
        """The edits for many graphs and requests, far sooner than one by one."""
        asked = list(questions)
        edits = {n: self(*each) for n, each in enumerate(asked) if len(each[1]) > MAX_REQUEST or _pieces(each[1])[1:]}
        readings = {n: self.read(*each) for n, each in enumerate(asked) if n not in edits}
        waiting = sorted(readings, key=lambda n: -len(readings[n].tokens))
        while waiting:
            size = max(1, BATCH_TOKENS[self.device.type] // len(readings[waiting[0]].tokens))
            rows, waiting = waiting[:size], waiting[size:]
            with torch.inference_mode(), any_length(self.device):
                memory = self.encode([readings[n] for n in rows])
                odds = torch.tensor(self._odds([readings[n] for n in rows]), device=self.device)
                firsts, marks = expand(self.model, memory, odds), self.model.marks(memory).tolist()
                forks = {row: each.fork for row, each in enumerate(firsts) if each.fork}
                memory, odds = Memory(*(each[list(forks)] for each in memory)), odds[list(forks)]
                others = expand(self.model, memory, odds, [*forks.values()]) if forks else []
            seconds = dict(zip(forks, others, strict=True))
            for row, n in enumerate(rows):
                edits[n] = self._answer(readings[n], marks[row], firsts[row], seconds.get(row))
        return [
            self(*each) if crowds.may_have_lost_count(each[0], edits[n]) else edits[n] for n, each in enumerate(asked)
        ]

    def read(self, graph: Graph, request: str, earlier: Earlier | None = None) -> Reading:
        return self.reader.read(graph, request, earlier if self.follows_conversation else None)

    def encode(self, readings: Sequence[Reading]) -> Memory:
        return self.model.encode(Tokens(*(each.to(self.device).long() for each in stack(readings))))

    def edit(self, reading: Reading, steps: Sequence[Sequence[int]], confidence: float = 1.0) -> Edit:
        nodes = self.model.slots.nodes(reading, steps)
        if self.follows_conversation:
            nodes = with_absent_things_deleted(reading.graph, nodes)
        if not self.model.config.rebuild:
            edit = collapse(reading.graph, [*crowds.followers(reading, nodes), *nodes], confidence)
            related = {id for node in nodes if node.kind == Kind.RELATION for id in (*ends(node.edges[0]), node.other)}
            related |= {id for part in edit.kept if isinstance(part, Relation) for id in ends(part)}
            unnamed, new = reading.unnamed(), (node.edges[0] for node in nodes if node.kind == Kind.OBJECT)
            copies = (each for each in new if isinstance(each, Object) and each.name in {o.name for o in unnamed})
            inferred = *edit.inferred, *(each for each in unnamed if each.id in related), *copies
            return replace(edit, inferred=tuple(dict.fromkeys(inferred)))
        from scenehop.graph.distance import align

        rebuilt = collapse(Graph(), nodes, confidence)  # whose objects must still be given the ids of the source's
        return replace(rebuilt, graph=align(rebuilt.graph, reading.graph))

    @cached_property
    def _decoder(self) -> SingleDecoder:
        return SingleDecoder(self.model)

    def _piece(self, graph: Graph, request: str, earlier: Earlier | None, source: Graph) -> Edit:
        """The edit for as many words as are read at once. A new object takes no id of the graph or of the source."""
        first_free = max([-1, *graph.by_id(), *source.by_id()]) + 1

        def beside(shown: Graph) -> Edit:
            reading = self.read(shown, request, earlier)
            reading.graph, reading.first_free = graph, first_free
            return self._one(reading)

        edit = beside(graph)
        return beside(crowds.thinned(graph)) if crowds.may_have_lost_count(graph, edit) else edit

    def _one(self, reading: Reading) -> Edit:
        with torch.inference_mode(), any_length(self.device):
            memory = self.encode([reading])
            arrays = memory.vectors[0], self.model.attended(memory.vectors)[:, 0], memory.sorts[0]
            vectors, attended, sorts = (each.cpu().numpy() for each in arrays)
            marks = self.model.marks(memory)[0].tolist()
        expansions = self._decoder.expand(reading.tokens, vectors, attended, sorts, self._odds([reading])[0])
        return self._answer(reading, marks, *expansions)

    def _odds(self, readings: Sequence[Reading]) -> np.ndarray:
        """Nothing for an editor of single requests, which was taught no wordings of labels."""
        length = max(len(each.tokens) for each in readings)
        return np.stack([copying_odds(each, length) for each in readings]) * self.follows_conversation

    def _answer(self, reading: Reading, marks: list[float], first: Expansion, second: Expansion | None = None) -> Edit:
        edits = (self.edit(reading, each.steps, each.confidence) for each in (first, second) if each)
        edit = reduce(_better, edits)
        words = reading.marked([each > 0 for each in marks])
        said: dict[str, Any] = {"words": words if stems(words) else "", "leans": marks[0] > _LEANING}
        said = said if self.follows_conversation else {"ruled_out": None}
        others = tuple(replace(each, **said) for each in edit.alternatives)
        unsure = edit.confidence < UNSURE
        if unsure and self.follows_conversation:  # then nothing is asked for that the request has no word for
            unnamed = {item.id for item in reading.unnamed()}
            edit = replace(edit, kept=tuple(part for part in edit.kept if unnamed.isdisjoint(ends(part))))
        return replace(edit, alternatives=others, unsure=unsure, **said)


def _pieces(request: str) -> list[str]:
    """The request in pieces that the network can read at once, divided between sentences or clauses if it can be."""
    text, pieces = clean(request[:MAX_REQUEST]), []
    while len(words := list(islice(WORD.finditer(text), MAX_WORDS + 1))) > MAX_WORDS:
        breaks = [word.end() for marks in reversed(_BREAKS) for word in words[MAX_WORDS // 4 : -1] if word[0] in marks]
        stop = breaks[-1] if breaks else words[-1].start()
        pieces.append(text[:stop])
        text = text[stop:]
    return [*pieces, text]


def _better(one: Edit, other: Edit) -> Edit:
    """The likelier reading, which offers the other if that is close and would search for something else."""
    if other.confidence > one.confidence:
        one, other = other, one
    if all({*getattr(one, each)} == {*getattr(other, each)} for each in _DECISIVE) and not diff(one.graph, other.graph):
        return replace(one, confidence=min(1.0, one.confidence + other.confidence))
    return replace(one, alternatives=(other,)) if other.confidence >= CLOSE * one.confidence else one
