"""What the graphs tell of each picture as a whole: how close it is, how it is laid out, and what fills it."""

import math
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from scenehop.assets import ASSETS, read_table
from scenehop.gallery.store import Store
from scenehop.graph import Graph
from scenehop.language import lexicon
from scenehop.retrieval.labels import Labels, Row, Vocabulary

Rows = NDArray[np.int64]

_SURROUNDINGS = {"setting", "building", "tree"}  # a large one does not make a close-up
_MOST_LAID_OUT = 5  # of a picture's largest boxes
_WHOLE = 0.95  # the area from which a box says nothing of the layout


class Composition:
    def __init__(self, store: Store, vocabulary: Vocabulary) -> None:
        self._store, self._vocabulary = store, vocabulary
        self.amounts = lru_cache(16)(self._amounts)

    def closeness(self, rows: Rows, subject: str) -> Row:
        """The side of the subject's largest box, as a share of the picture's. With no subject, that of any thing.

        NaN for a picture with no such box. A box around several things counts as that many smaller ones.
        """
        packed = self._store.packed
        objects, owners = members(packed.object_starts, rows)
        labels, of_object = members(packed.attribute_starts, objects)
        counts = np.ones(len(objects), np.int32)
        np.maximum.at(counts, of_object, self._vocabulary.counts[packed.attributes[labels]])
        counted = self._vocabulary.names.credits(subject, 1.0) == 1 if subject else self._in_front
        sides = np.sqrt(_areas(self._store.boxes[objects]) / counts)
        return _most(np.where(counted[packed.names[objects]], sides, np.nan), owners, len(rows))

    def layout(self, rows: Rows, like: Graph) -> Row:
        """From 0 to 1: how well each picture's boxes cover the largest of `like`, whatever they hold. NaN with none."""
        boxes = np.array([item.box for item in like.objects if item.box]).reshape(-1, 4)
        boxes = boxes[(_areas(boxes) > 0) & (_areas(boxes) < _WHOLE)]
        if not len(boxes := boxes[np.argsort(-_areas(boxes))[:_MOST_LAID_OUT]]):
            return np.full(len(rows), np.nan, np.float32)
        objects, owners = members(self._store.packed.object_starts, rows)
        theirs = self._store.boxes[objects]
        overlaps = [_most(_overlaps(theirs, box), owners, len(rows)) for box in boxes]
        return np.average(overlaps, axis=0, weights=np.sqrt(_areas(boxes)))

    @cached_property
    def counts(self) -> Row:
        """How many objects each picture has."""
        return np.diff(self._store.packed.object_starts).astype(np.float32)

    def _amounts(self, words: tuple[str, ...]) -> Row:
        """How much of each picture is things that have one of these words as their name or as an attribute."""
        packed = self._store.packed
        holds = _among(self._vocabulary.names, words)[packed.names]
        labels = np.flatnonzero(_among(self._vocabulary.attributes, words)[packed.attributes])
        holds[np.searchsorted(packed.attribute_starts, labels, side="right") - 1] = True
        objects = np.flatnonzero(holds)
        owners = np.searchsorted(packed.object_starts, objects, side="right") - 1
        return np.bincount(owners, self._store.sizes[objects] ** 2, len(self._store)).astype(np.float32)

    @cached_property
    def _in_front(self) -> NDArray[np.bool_]:
        return np.array([*map(is_in_front, self._store.names)], np.bool_)


def main_thing(graph: Graph, subject: str = "") -> tuple[str, float]:
    """The name and the closeness of a graph's largest subject, or else of its largest thing. NaN if it has no boxes."""
    boxed = [item for item in graph.objects if item.box]
    own = [item for item in boxed if subject and lexicon.is_a(item.name, subject)]
    sides = [
        (item.name, math.sqrt(_areas(np.array(item.box)) / lexicon.number_of(item)))
        for item in own or [item for item in boxed if is_in_front(item.name)]
    ]
    return max(sides, key=lambda each: each[1], default=("", math.nan))


def is_in_front(name: str) -> bool:
    """Whether a name is a thing that a picture can be a close-up of."""
    if role(name) in ("stuff", "place") or lexicon.setting_kind(name):
        return False
    return _SURROUNDINGS.isdisjoint(lexicon.names().senses(name))


def role(name: str) -> str:
    """What a name is to a photo: a "thing", "stuff", a "place", a "part" or a "broad" word. Empty if not known."""
    return _roles().get(lexicon.names().canonical(name), "")


def members(starts: NDArray[np.integer], rows: NDArray[np.integer]) -> tuple[Rows, Rows]:
    """The places in a packed array of all that these rows hold, and for each the place in `rows` of its owner."""
    first = starts[rows].astype(np.int64)
    lengths = starts[rows + 1] - first
    owners = np.repeat(np.arange(len(rows)), lengths)
    return np.arange(len(owners)) + (first - np.cumsum(lengths) + lengths)[owners], owners


@cache
def _roles() -> dict[str, str]:
    return {name: kind for name, kind, *_ in read_table(ASSETS / "photos" / "names.tsv")}


def _among(labels: Labels, words: Sequence[str]) -> NDArray[np.bool_]:
    found = np.zeros(len(labels.senses), np.bool_)
    found[[number for word in words for number in labels.kinds.get(labels.words.canonical(word), [])]] = True
    return found


def _most(values: NDArray[np.floating], owners: Rows, length: int) -> Row:
    most = np.full(length, np.nan, np.float32)
    np.fmax.at(most, owners, values.astype(np.float32))
    return most


def _areas(boxes: NDArray[np.floating]) -> NDArray[np.floating]:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def _overlaps(boxes: NDArray[np.floating], box: NDArray[np.floating]) -> NDArray[np.floating]:
    """Intersection over union."""
    shared = _areas(np.hstack([np.maximum(boxes[:, :2], box[:2]), np.minimum(boxes[:, 2:], box[2:])]))
    return shared / (_areas(boxes) + _areas(box) - shared)
