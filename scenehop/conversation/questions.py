"""Chooses what to ask the user: the yes-or-no question whose answer is expected to say most about their picture.

Each likely picture has a chance of being the one, and a chance that its owner would say yes. A question's gain is the
mutual information of the two, so one that the parser is unsure of gains little, however evenly it splits the pictures.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.wanted import Wanted
from scenehop.gallery import Gallery
from scenehop.language import lexicon
from scenehop.language.words import kind_of
from scenehop.retrieval.composition import Rows, members, role
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of
from scenehop.wish import Kind, Wish

Chances = NDArray[np.float32]

_LIKELY = 400  # pictures that a question should split
_SPREAD = 1.5  # the distance that makes a picture e times less likely
_SLIP = 0.03  # how often an answer is wrong even about a plain thing
_LEAST_GAIN = 0.05  # bits
_SMALL, _RECALLED = 0.25, 0.7  # the `size` of a thing that covers 0.4% of a picture, and how often such is remembered
_PARSED_DETAIL = 0.75, 0.15  # the chance of a detail that the parser draws, and of one that it leaves off the thing
_MOST_DETAILS = 60  # the commonest among the likely pictures, of attributes and of relations

# The chance that a person can answer a question of each kind about a photo that they remember.
_ANSWERED = {
    "thing": 1.0,
    "setting": 0.8,
    "broad": 0.8,
    "narrow": 0.7,
    "attribute": 0.6,
    "clothing": 0.5,
    "relation": 0.5,
}
_DOUBTED = 0.3  # what is left of that, once the user could not answer a question of the kind
_BROAD = {"animal", "vehicle", "food", "drink", "fruit", "toy"}  # broader words that people think in
_UNNOTICED = {"wall", "floor", "ceiling", "ground", "cloud", "pole"}
_MEMORABLE = {"colour", "material", "pose", "pattern", "age", "mood", "size", "shape", "action", "state"}


def best(gallery: Gallery, query: Query, wanted: Wanted, among: Rows | None) -> Wish | None:
    """The question with the highest expected gain, of those that are still open. None if none would help."""
    rows, weights = _likely(gallery, query, wanted, among)
    if len(rows) < 2:
        return None
    questions, gains = list[Wish](), list[float]()
    for some, chances in gallery.derived(Answers).of(rows, weights):
        questions += some
        gains += _gains(weights, chances).tolist()
    worth, found = _LEAST_GAIN, None
    doubted = {_sort(wish) for wish in wanted.unanswered} - {"thing"}
    for n in np.argsort(gains)[::-1].tolist():
        if gains[n] <= worth:
            break
        sort = _sort(questions[n])
        gain = gains[n] * _ANSWERED[sort] * (_DOUBTED if sort in doubted else 1)
        if gain > worth and _is_open(questions[n], wanted):
            worth, found = gain, questions[n]
    return found


def in_words(question: Wish) -> str:
    """The question as it is put: "Is there a fireplace?", "Are there stairs?", "Is it outdoors?"."""
    if _sort(question) == "setting" and lexicon.setting_kind(question.name) != "weather":
        return f"Is it {question}?"
    if str(question).startswith("the "):
        return f"Can you see {question}?"
    is_plural = lexicon.with_article(question.name) == question.name and question.name.endswith("s")
    return f"{'Are' if is_plural and not question.name.endswith('ss') else 'Is'} there {question}?"


def _likely(gallery: Gallery, query: Query, wanted: Wanted, among: Rows | None) -> tuple[Rows, Chances]:
    """The best pictures, and the chance of each to be the one."""
    rows, distances = searcher_of(gallery).ranked(query, _LIKELY, among=among, without=wanted.rejected)
    weights = np.exp((distances.min(initial=np.inf) - distances) / _SPREAD)
    return rows, (weights / weights.sum()).astype(np.float32)


def _gains(weights: Chances, chances: Chances) -> Chances:
    """For each column of chances [pictures, questions], the bits that its answer tells of which picture is meant."""
    chances = _SLIP + (1 - 2 * _SLIP) * chances
    return _entropy(weights @ chances) - weights @ _entropy(chances)


def _entropy(chances: Chances) -> Chances:
    return -chances * np.log2(chances) - (1 - chances) * np.log2(1 - chances)


def _sort(question: Wish) -> str:
    """Its key in _ANSWERED."""
    if question.predicate or question.attributes:
        return "relation" if question.predicate else "attribute"
    if role(question.name) != "stuff" and lexicon.is_a(question.name, "setting"):
        return "setting"
    if lexicon.is_a(question.name, "clothing"):
        return "clothing"
    if question.name in _BROAD:
        return "broad"
    return (
        "narrow"
        if any(role(each) in ("thing", "stuff") for each in lexicon.names().senses(question.name)[1:])
        else "thing"
    )


def _is_open(question: Wish, wanted: Wanted) -> bool:
    """Whether it is new: not asked before, not settled by a wish, and not about what the user could not remember."""
    if str(question) in wanted.asked:
        return False
    if any(wish.is_about_a_thing and _about(question, wish.name) for wish in wanted.unanswered):
        return False
    return not any(_settles(wish, question) for wish in wanted.about_things)


def _about(question: Wish, name: str) -> bool:
    return any(lexicon.is_a(each, name) for each in (question.name, question.other) if each)


def _settles(wish: Wish, question: Wish) -> bool:
    if wish.absent and wish.is_about_a_thing:
        return _about(question, wish.name)
    if wish.absent:
        return str(replace(wish, count=None, kind=Kind.THING)) == str(question)
    names = [each for each in (wish.name, wish.other) if each]
    if question.predicate:
        return all(
            any(lexicon.is_a(name, each) for name in names) for each in (question.name, question.other)
        ) and bool(wish.predicate)
    if question.attributes:
        kinds = {kind_of(label) for label in wish.attributes}
        return lexicon.is_a(wish.name, question.name) and kind_of(question.attributes[0]) in kinds
    kind = lexicon.setting_kind(question.name) if _sort(question) == "setting" else ""
    return any(
        lexicon.is_a(name, question.name)
        or (kind and kind == lexicon.setting_kind(name) and not lexicon.is_a(question.name, name))
        for name in names
    )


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
        chances = self._gallery.presence[rows].astype(np.float32)
        common = np.flatnonzero(weights @ chances > _SLIP).tolist()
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
        if not all(things) or any(_sort(Wish(each)) == "setting" for each in things):
            return None
        if other is not None:
            return Wish(things[0], (), gallery.predicates[label], things[1], kind=Kind.RELATION)
        is_memorable = kind_of(attribute := gallery.attributes[label]) in _MEMORABLE
        return Wish(things[0], (attribute,), kind=Kind.ATTRIBUTE) if is_memorable else None

    def _words_for(self, name: int) -> list[str]:
        """What one may ask to find out about a name of the graphs: the name, and some broader words."""
        own, *broader = self._vocabulary.names.senses[name]
        return [own, *_askable(broader)] if _is_askable(own, drawn=True) else []


def _askable(names: Iterable[str]) -> list[str]:
    return [name for name in names if _is_askable(name, drawn=False)]


@lru_cache(10_000)
def _is_askable(name: str, drawn: bool) -> bool:
    """Whether a person would notice such a thing, and think of it by this word. Any name that is `drawn` is a word."""
    if role(name) == "part" or not _UNNOTICED.isdisjoint({name, name.rpartition(" ")[2]}):
        return False
    is_word = (
        role(name) not in ("", "broad")
        or name in (*_BROAD, "indoors", "outdoors")
        or lexicon.setting_kind(name) not in ("", "place")
    )
    return drawn or bool(is_word)
