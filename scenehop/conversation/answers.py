"""What a person could be asked about a picture that they remember, and how likely they are to say yes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scenehop.gallery import Gallery
from scenehop.language import lexicon
from scenehop.language.words import kind_of
from scenehop.retrieval.composition import Rows, members, role
from scenehop.retrieval.search import searcher_of
from scenehop.wish import Kind, Wish

Chances = NDArray[np.float32]

_SELDOM = 0.03  # the chance of a yes below which a name is not worth weighing
_SMALL, _RECALLED = 0.25, 0.7  # the `size` of a thing that covers 0.4% of a picture, and how often such is remembered
_PARSED_DETAIL = 0.75, 0.15  # the chance of a detail that the parser draws, and of one that it leaves off the thing
_MOST_DETAILS = 60  # the commonest among the likely pictures, of attributes and of relations
_BROAD = {"animal", "vehicle", "food", "drink", "fruit", "toy"}  # broader words that people think in
_UNNOTICED = {"wall", "floor", "ceiling", "ground", "cloud", "pole"}
_MEMORABLE = {"colour", "material", "pose", "pattern", "age", "mood", "size", "shape", "action", "state"}


class Answers:
    """The questions that can be asked of one gallery's pictures, and the chance of a yes to each."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._vocabulary = gallery, searcher_of(gallery).vocabulary
        believed = gallery.about.get("vocabulary", ()) if gallery.presence is not None else ()
        self._believed = {column: name for column, name in enumerate(believed) if _is_askable(name, drawn=False)}
        self._words = lru_cache(None)(self._words_for)

    def of(self, rows: Rows, weights: Chances) -> Iterator[tuple[list[Wish], Chances]]:
        """Groups of questions, each with its chances [rows, questions]."""
        packed = self._gallery.packed
        objects, owners = members(packed.object_starts, rows)
        names = packed.names[objects].astype(np.int64)
        yield self._believed_things(rows, weights) if self._believed else self._drawn_things(rows, objects, owners)

        labels, of_object = members(packed.attribute_starts, objects)
        keys = np.column_stack([names[of_object], packed.attributes[labels]])
        yield self._details(keys, owners[of_object], weights, names, owners)

        relations, of_row = members(packed.relation_starts, rows)
        subject, predicate, far = packed.relations[relations].T
        first = packed.object_starts[rows][of_row]
        keys = np.column_stack([packed.names[first + subject], predicate, packed.names[first + far]])
        yield self._details(keys, of_row, weights, names, owners)

    def _believed_things(self, rows: Rows, weights: Chances) -> tuple[list[Wish], Chances]:
        assert self._gallery.presence is not None
        chances = self._gallery.take(self._gallery.presence, rows).astype(np.float32)
        common = np.flatnonzero(expected(weights, chances) > _SELDOM).tolist()
        columns = [column for column in common if column in self._believed]
        return [Wish(self._believed[column]) for column in columns], chances[:, columns]

    def _drawn_things(self, rows: Rows, objects: Rows, owners: Rows) -> tuple[list[Wish], Chances]:
        names, name_of = np.unique(self._gallery.packed.names[objects], return_inverse=True)
        noticed = np.where(self._gallery.sizes[objects] < _SMALL, _RECALLED, 1)
        noticed *= np.nan_to_num(self._gallery.scores[objects], nan=1).clip(0, 1)
        held = np.zeros((len(names), len(rows)), np.float32)
        np.maximum.at(held, (name_of, owners), noticed.astype(np.float32))
        kinds = defaultdict[str, list[int]](list)
        for n, name in enumerate(names.tolist()):
            for word in self._words(name):
                kinds[word].append(n)
        chances = [held[each[0]] if len(each) == 1 else held[each].max(axis=0) for each in kinds.values()]
        return [*map(Wish, kinds)], np.array(chances, np.float32).reshape(-1, len(rows)).T

    def _details(
        self, keys: Rows, of_row: Rows, weights: Chances, names: Rows, owners: Rows
    ) -> tuple[list[Wish], Chances]:
        """`keys` are the numbers of (name, attribute) or (name, predicate, name), each held by the picture `of_row`."""
        numbers = np.ravel_multi_index(tuple(keys.T), keys.max(axis=0, initial=0) + 1)
        _, first, key_of = np.unique(numbers, return_index=True, return_inverse=True)
        commonest = np.argsort(-np.bincount(key_of, weights[of_row]), kind="stable")[:_MOST_DETAILS]
        asked = [(n, wish) for n in commonest.tolist() if (wish := self._detail(*keys[first[n]].tolist()))]
        drawn, undrawn = _PARSED_DETAIL if self._believed else (1, 0)
        chances = np.zeros((len(weights), len(asked)), np.float32)
        for column, (n, _) in enumerate(asked):
            chances[owners[names == keys[first[n], 0]], column] = undrawn
            chances[of_row[key_of == n], column] = drawn
        return [wish for _, wish in asked], chances

    def _detail(self, name: int, label: int, other: int | None = None) -> Wish | None:
        gallery = self._gallery
        things = [next(iter(self._words(each)), "") for each in (name, other) if each is not None]
        if not all(things) or any(sort_of(Wish(each)) == "setting" for each in things):
            return None
        if other is not None:
            return Wish(things[0], (), gallery.predicates[label], things[1], kind=Kind.RELATION)
        is_memorable = kind_of(attribute := gallery.attributes[label]) in _MEMORABLE
        return Wish(things[0], (attribute,), kind=Kind.ATTRIBUTE) if is_memorable else None

    def _words_for(self, name: int) -> list[str]:
        """What one may ask to find out about a name of the graphs: the name, and some broader words."""
        own, *broader = self._vocabulary.names.senses[name]
        broader = [each for each in broader if _is_askable(each, drawn=False)]
        return [own, *broader] if _is_askable(own, drawn=True) else []


def expected(weights: Chances, values: Chances) -> Chances:
    """Each column's weighted sum. A matrix product would wake OpenBLAS's threads, which then spin and slow torch."""
    return np.einsum("r,rc->c", weights, values)


@lru_cache(10_000)
def _is_askable(name: str, drawn: bool) -> bool:
    """Whether a person would notice such a thing, and think of it by this word. Any name that is `drawn` is a word."""
    if role(name) == "part" or not _UNNOTICED.isdisjoint({name, name.rpartition(" ")[2]}):
        return False
    is_word = (
        role(name) not in ("", "broad")
        or name in (*_BROAD, "indoors")
        or lexicon.setting_kind(name) not in ("", "place")
    )
    return drawn or bool(is_word)


def sort_of(question: Wish) -> str:
    """What a question is about: a thing, a setting, a broad or a narrow word, clothing, an attribute or a relation."""
    if question.predicate or question.attributes:
        return "relation" if question.predicate else "attribute"
    name, *broader = lexicon.names().senses(question.name)
    if role(name) != "stuff" and "setting" in broader:
        return "setting"
    if "clothing" in broader:
        return "clothing"
    if name in _BROAD:
        return "broad"
    return "narrow" if any(role(each) in ("thing", "stuff") for each in broader) else "thing"
