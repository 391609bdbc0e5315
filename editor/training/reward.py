"""The GED reward, and fine-tuning on it with REINFORCE. It needs pairs of graphs, and no labelled steps."""

import random
from collections.abc import Callable
from itertools import islice, repeat
from pathlib import Path

import torch
from torch.utils.data import Dataset

from scenehop.editor.cases import Case, Target
from scenehop.editor.edit import Edit
from scenehop.editor.ise.decoding import sample
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.model import FORBIDDEN, Ise, Memory
from scenehop.editor.ise.reading import Reading
from scenehop.editor.measuring.judge import is_right, wrong_absences
from scenehop.editor.reinforce import reinforce_loss
from scenehop.editor.training.examples import Batch, Chunks, Source
from scenehop.editor.training.loop import Schedule, optimise
from scenehop.editor.training.supervised import supervised_loss, teacher_of
from scenehop.graph import Graph, GraphError, Object, Relation, diff
from scenehop.graph.distance import distances
from scenehop.graph.model import ends
from scenehop.language.words import stems

Reward = Callable[[Case, Edit], float]
Round = tuple[Batch, list[Case], list[Reading]]

SAMPLES = 8
ANCHOR = 0.2  # the weight of the supervised loss, which holds what no reward sees, such as Keep nodes
BUDGET = 20_000_000


def binary_reward(case: Case, edit: Edit) -> float:
    return float(is_right(case, edit))


def ged_reward(case: Case, edit: Edit) -> float:
    """1 − GED(answer, target) / (GED(source, target) + GED(source, answer)), where a wrong absence costs 1 too.

    With unit costs the paper's 1 − GED would be the 0/1 reward. By the triangle inequality this one lies between
    0, for an answer that takes no step towards the target, and 1.
    """
    return 1.0 if is_right(case, edit) else max(_nearness(case, target, edit) for target in case.targets)


REWARDS: dict[str, Reward] = {"ged": ged_reward, "binary": binary_reward}


def _nearness(case: Case, target: Target, edit: Edit) -> float:
    graphs = case.graph, target.graph, edit.graph
    changes = [diff(case.graph, graph) for graph in graphs[1:]]
    touched = {id for each in changes for part in (*each.gone, *each.new) for id in ends(part)}
    source, wanted, given = (_plain(graph.only(touched), target) for graph in graphs)  # the rest is common to all three
    try:
        left, needed, made = distances([(given, wanted), (source, wanted), (source, given)], budget=BUDGET)
    except GraphError:  # an answer so wild that its distance is out of reach
        return 0.0
    left = max(left + wrong_absences(case, target, edit), 0.5)  # it is known to be wrong, if only in which twin
    return max(0.0, 1 - left / max(needed + made + len(case.absent) + len(edit.absent), 1))


def _plain(graph: Graph, target: Target) -> Graph:
    """Without what the labels leave open: inflection, optional attributes, and the predicates of implied relations."""

    def root(label: str) -> str:
        return " ".join(sorted(stems(label))) or label

    implied = {(each.subject, each.object) for each in target.implied}
    objects = [
        Object(
            item.id,
            root(item.name),
            tuple(root(a) for a in item.attributes if a not in target.optional.get(item.id, ())),
        )
        for item in graph.objects
    ]
    relations = [
        Relation(each.subject, "?" if (each.subject, each.object) in implied else root(each.predicate), each.object)
        for each in graph.relations
    ]
    return Graph(tuple(objects), tuple(relations))


class Rounds(Dataset[list[Round]]):
    """Each labelled batch with as many pairs of graphs to sample edits for."""

    def __init__(self, labelled: Chunks, pairs: Source) -> None:
        self.labelled, self.pairs = labelled, pairs

    def __getitem__(self, n: int) -> list[Round]:
        rng, batches, size = random.Random(f"pairs {self.labelled.seed} {n}"), self.labelled[n], self.labelled.size
        cases = islice((case for case in map(self.pairs, repeat(rng)) if case.targets), len(batches) * size)
        read = [(case, self.labelled.teacher.reader.read(case.graph, case.request, case.earlier)) for case in cases]
        read.sort(key=lambda each: len(each[1].tokens))  # so that little of a round is padding
        groups = rng.sample([read[start : start + size] for start in range(0, len(read), size)], len(batches))
        return [
            (batch, [case for case, _ in group], [reading for _, reading in group])
            for batch, group in zip(batches, groups, strict=True)
        ]


def reinforce(
    model: Ise,
    labelled: Source,
    pairs: Source,
    reward: Reward,
    schedule: Schedule,
    checkpoint: Path | None = None,
    recipe: str = "",
) -> int:
    editor = IseEditor(model)

    def encode(readings: list[Reading]) -> Memory:
        return Memory(*(each.repeat_interleave(SAMPLES, 0) for each in editor.encode(readings)))

    def loss(round: Round) -> torch.Tensor:
        batch, cases, readings = round
        anchor = supervised_loss(model.train(), batch)
        model.eval()  # without dropout, the policy that is sampled is the one that is served
        # Weights that autocast converted here would be cached without their gradients.
        with torch.no_grad(), torch.autocast(editor.device.type, enabled=False):
            steps = sample(model, encode(readings))
        known: dict[tuple[int, str], float] = {}  # most samples of an example are the same
        rewards = []
        for n, rows in enumerate(steps.tolist()):
            if (key := (n // SAMPLES, str(rows))) not in known:
                known[key] = reward(cases[key[0]], editor.edit(readings[key[0]], rows))
            rewards.append(known[key])
        earned = torch.tensor(rewards).view(-1, SAMPLES)
        mixed = (earned != earned[:, :1]).any(1).nonzero()[:, 0].tolist()  # equal rewards have no gradient
        if not mixed:
            return ANCHOR * anchor
        steps = steps.unflatten(0, earned.shape)[mixed].flatten(0, 1)
        # A sample that had nothing left to point at made no choice there, although `forward` calls it forbidden.
        log_probs = model(encode([readings[n] for n in mixed]), steps)
        log_probs = log_probs.masked_fill(log_probs < FORBIDDEN / 4, 0).sum((1, 2)).view(-1, SAMPLES)
        return reinforce_loss(log_probs, earned[mixed]) * len(mixed) / len(cases) + ANCHOR * anchor

    chunks = Chunks(teacher_of(model.config), labelled, schedule.batch, schedule.seed)
    return optimise(model, Rounds(chunks, pairs), loss, schedule, checkpoint, recipe)
