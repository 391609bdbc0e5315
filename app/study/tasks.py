"""Which pictures a study uses, and its tasks.

Likeness is judged on the pictures' labels and not by the search under test, which would choose tasks that suit itself.
"""

import random
from collections import Counter
from functools import cached_property
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scenehop import Gallery, Graph, ScenehopError
from scenehop.app.study.design import Design, Task

# Where the start stands among all the pictures, when they are sorted by their likeness to the target.
DIFFICULTIES = {"easy": (0.0, 0.02), "medium": (0.05, 0.2), "hard": (0.5, 1.0)}
DISTINCT = 2  # labels by which a target differs from every other picture
SAME_LOOK = 0.95  # the cosine from which two photos are too alike to tell apart


def choose_pictures(gallery: Gallery, design: Design) -> list[str]:
    """The study's pictures, the listed ones among them, in the gallery's order, which gives no task away."""
    named = {f"tasks.listed[{n}]": task for n, task in enumerate(design.tasks.listed, 1)}
    named |= {"tasks.practice": design.tasks.practice} if design.tasks.practice else {}
    chosen = set[str]()
    for key, task in named.items():
        for end, id in (("start", task.start), ("target", task.target)):
            if id not in gallery:
                raise ScenehopError(f"`{key}.{end}` is {id!r}, but the gallery's ids look like {gallery.ids[0]!r}.")
            chosen.add(id)
    count = min(design.pictures.count, len(gallery))
    rng = random.Random(design.pictures.seed)
    if design.pictures.alike and count < len(gallery):
        ids = rng.sample(gallery.ids, len(gallery))  # the seed breaks the ties
        ids = [ids[n] for n in _Labels(gallery, ids).by_likeness(ids.index(gallery.opening))]
    else:
        ids = rng.sample(gallery.ids, count)
    sample = (id for id in ids if id not in chosen)
    return sorted([*chosen, *islice(sample, max(count - len(chosen), 0))], key=gallery.row)


def draw_tasks(gallery: Gallery, ids: list[str], design: Design) -> list[Task]:
    """The practice task, then `per_condition` tasks for each period."""
    given = design.tasks
    graded = list(islice(cycle(given.difficulties), given.per_condition)) * design.periods
    wanted: list[Task | str] = [given.practice or "easy", *(given.listed or graded)]
    used = {id for task in wanted if isinstance(task, Task) for id in (task.start, task.target)}
    rng, labels = random.Random(given.seed), _Labels(gallery, ids)
    targets = (n for n in rng.sample(range(len(ids)), len(ids)) if ids[n] not in used and labels.is_distinct(n))

    def draw(difficulty: str) -> Task:
        for target in targets:
            others = [ids[n] for n in labels.by_likeness(target) if n != target and ids[n] not in used]
            if others:
                first, last = (int(share * len(others)) for share in DIFFICULTIES[difficulty])
                task = Task(start=rng.choice(others[first : last + 1]), target=ids[target], difficulty=difficulty)
                used.update([task.start, task.target])
                return task
        raise ScenehopError(
            f"These {len(ids):,} pictures hold too few targets that can be told from their neighbours for "
            f"{len(wanted)} tasks. Change `pictures.count` or `tasks.per_condition`, or give `tasks.listed`."
        )

    return [task if isinstance(task, Task) else draw(task) for task in wanted]


def likeness(a: Graph, b: Graph) -> float:
    """The share of their labels that two pictures have in common."""
    ours, theirs = {*_of(a)}, {*_of(b)}
    return len(ours & theirs) / max(len(ours | theirs), 1)


class _Labels:
    """Each picture as a set of labels, in which a second dog is a label of its own."""

    def __init__(self, gallery: Gallery, ids: list[str]) -> None:
        columns: dict[tuple[str, str, int], int] = {}
        cells = [(n, columns.setdefault(each, len(columns))) for n, id in enumerate(ids) for each in _of(gallery[id])]
        where = np.array(cells, np.int64).reshape(-1, 2).T
        self.table = csr_array((np.ones(len(cells)), tuple(where)), (len(ids), len(columns)))
        self.sizes = self.table.sum(axis=1)
        self._gallery, self._ids = gallery, ids

    @cached_property
    def looks(self) -> NDArray[np.floating] | None:
        looks = self._gallery.looks
        return None if looks is None else looks[[self._gallery.row(id) for id in self._ids]]

    def shared(self, n: int) -> NDArray[np.float64]:
        return self.table @ self.table[[n]].toarray()[0]

    def is_distinct(self, n: int) -> bool:
        alike = self.sizes + self.sizes[n] - 2 * self.shared(n) < DISTINCT
        if self.looks is not None:
            alike |= self.looks @ self.looks[n] >= SAME_LOOK
        return bool(self.sizes[n] and alike.sum() == 1)

    def by_likeness(self, n: int) -> list[int]:
        shared = self.shared(n)
        return np.argsort(-shared / np.maximum(self.sizes + self.sizes[n] - shared, 1), kind="stable").tolist()


def _of(graph: Graph) -> list[tuple[str, str, int]]:
    labels = Counter((item.name, label) for item in graph.objects for label in ("", *item.attributes))
    return [(name, label, n) for (name, label), count in labels.items() for n in range(count)]
