"""Requests as the tensors that the network trains on."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from scenehop.editor.cases import Case, Target
from scenehop.editor.edit import Edit
from scenehop.editor.ise.encoder import Tokens, stack
from scenehop.editor.ise.extended import Kind, Node, collapse
from scenehop.editor.ise.oracle import InexpressibleError, Oracle, by_difference, changes, remarks
from scenehop.editor.ise.reading import Reader, Reading
from scenehop.editor.ise.slots import END, FIRST_KIND, Field
from scenehop.editor.measuring.judge import is_right
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.parts import KEPT, REMOVED, STAYS
from scenehop.errors import ScenehopError
from scenehop.graph import Graph, Object, diff
from scenehop.language.words import kind_of, stems

Source = Callable[[random.Random], Case]

UNKNOWN = -1
BATCHES = 64  # are drawn at once and sorted by length, so that little of each is padding
WITHOUT_LEXICON = 0.1  # the share of requests read without its hints, as it will not know every word
INHERITED = ("count", "colour", "size", "pose", "action", "mood", "place")  # kinds of attribute that outlive a name


class Batch(NamedTuple):
    tokens: Tokens
    steps: Tensor
    taught: Tensor  # [batch] 1 where the steps are known
    marks: Tensor  # [batch, tokens] as Ise.marks gives them; UNKNOWN where there is no label

    def to(self, device: torch.device) -> "Batch":
        columns, matches, *rest = (each.to(device, non_blocking=True).long() for each in (*self.tokens, *self[1:]))
        return Batch(Tokens(columns, matches), *rest)


class Example(NamedTuple):
    reading: Reading
    steps: list[list[int]]  # none if only the words to search by are known
    marks: dict[int, bool]  # by token


class Teacher:
    """Finds the steps that answer a case."""

    def __init__(self, reader: Reader, oracle: Oracle) -> None:
        self.reader, self.oracle = reader, oracle

    def nodes(self, case: Case, target: Target) -> list[Node]:
        if self.oracle.config.rebuild:
            return changes(Graph(), target.graph, case.absent)
        nodes = changes(case.graph, target.graph, case.absent, case.kept)
        if not self.oracle.config.converses:
            return nodes
        return by_difference(nodes, case.request) + (remarks(case.graph, case.meant) if case.meant else [])

    def draft(self, case: Case) -> Draft | None:
        """The case with the right answer that the network can give most plainly; None if it can give none."""
        reading, options = self.reader.read(case.graph, case.request), []
        for order, target in enumerate(map(_settled, case.targets)):
            try:
                steps = self.oracle.steps(reading, self.nodes(case, target), random.Random(0))
            except InexpressibleError:
                continue
            source = Graph() if self.oracle.config.rebuild else case.graph
            edit = collapse(source, self.oracle.slots.nodes(reading, steps))
            if is_right(case, edit):
                options.append((self._guesses(case, edit, steps) + order / 4 + len(steps) / 8, edit))
        if not options:
            return None
        edit = min(options, key=lambda option: option[0])[1]
        return _with_keeps(Draft.from_graphs(case.request, case.graph, edit.graph, edit.absent, case.kind))

    def _guesses(self, case: Case, edit: Edit, steps: list[list[int]]) -> int:
        """How much of an answer the request does not say: labels that are not copied, and objects that just go."""
        labels = [step[Field.LABEL] for step in steps if step[Field.KIND] != FIRST_KIND + Kind.RELATION]
        gone = [part for part in diff(case.graph, edit.graph).gone if isinstance(part, Object)]
        unnamed = sum(stems(item.name).isdisjoint(stems(case.request)) for item in gone)
        return unnamed + sum(0 < label < self.oracle.slots.first_node for label in labels)

    def unsayable(self, cases: Iterable[Case]) -> Counter[str]:
        """The labels that these cases need and the network has no way to give."""
        missing: Counter[str] = Counter()
        for case in cases:
            reading = self.reader.read(case.graph, case.request)
            for node in self.nodes(case, case.targets[0]):
                try:
                    _ = node.label and self.oracle.label(reading, node.label, node.kind, set())
                except InexpressibleError:
                    missing[node.label] += 1
        return missing

    def examples(self, source: Source, rng: random.Random, plain: float) -> Iterator[Example]:
        failures = 0
        while failures < 1000:
            case = source(rng)
            earlier = case.earlier if self.oracle.config.converses else None
            reading, marks = self.reader.read(case.graph, case.request, earlier, rng.random() < plain), {}
            if case.meant and len(case.search_words) == len(reading.starts):
                marks = {0: case.meant.leans} | dict(zip(reading.starts, case.search_words, strict=True))
            try:
                steps = self.oracle.steps(reading, self.nodes(case, case.targets[0]), rng) if case.targets else []
                yield Example(reading, steps, marks)
                failures = 0
            except InexpressibleError:  # a variation spoiled a word that was to be copied
                failures += 1
        raise ScenehopError("None of the requests has a target that the editor can express.")


class Chunks(Dataset[list[Batch]]):
    """Chunk n depends on the seed and n alone, so a run is the same with any number of workers, and after a pause."""

    def __init__(self, teacher: Teacher, source: Source, size: int, seed: int) -> None:
        self.teacher, self.source, self.size, self.seed = teacher, source, size, seed

    def __getitem__(self, n: int) -> list[Batch]:
        rng = random.Random(f"{self.seed} {n}")
        stream = self.teacher.examples(self.source, rng, WITHOUT_LEXICON)
        examples = sorted((next(stream) for _ in range(BATCHES * self.size)), key=lambda each: len(each[0].tokens))
        batches = [_batch(examples[start : start + self.size]) for start in range(0, len(examples), self.size)]
        return rng.sample(batches, len(batches))


def _batch(examples: Sequence[Example]) -> Batch:
    tokens = stack([each.reading for each in examples])
    steps = np.zeros((len(examples), max(len(each.steps) or 1 for each in examples), len(Field)), np.int32)
    steps[..., Field.KIND] = END
    marks = np.full(tokens.columns.shape[:2], UNKNOWN, np.int32)
    for n, each in enumerate(examples):
        steps[n, : len(each.steps)] = each.steps or 0
        marks[n, list(each.marks)] = list(each.marks.values())
    taught = torch.tensor([bool(each.steps) for each in examples])
    return Batch(tokens, torch.from_numpy(steps), taught, torch.from_numpy(marks))


def _settled(target: Target) -> Target:
    """A replaced object keeps the attributes that any thing can have, unless the request gives it others."""
    objects = []
    for item in target.graph.objects:
        given = set(map(kind_of, item.attributes))
        kept = [label for label in target.optional.get(item.id, ()) if kind_of(label) in set(INHERITED) - given]
        objects.append(replace(item, attributes=(*kept, *item.attributes)))
    return Target(Graph(tuple(objects), target.graph.relations))


def _with_keeps(draft: Draft) -> Draft:
    """Labelled requests do not say what is asked for and already there: what is named, and not to point elsewhere."""
    if draft.kind != "none":
        for thing in draft.things:
            if thing.fate == STAYS and draft.names().count(thing.name) == 1 and (place := draft.find(thing.name)):
                before = draft.request[: place[0]].split()
                asked = before[-1:] in (["a"], ["an"]) or before[-2:-1] in (["keep"], ["leave"])
                if asked and not thing.successor and REMOVED not in (link.fate for link in draft.links_of(thing)):
                    thing.fate = KEPT
    return draft
