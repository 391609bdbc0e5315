"""Chooses what to ask the user: the yes-or-no question whose answer is expected to say most about their picture.

Each likely picture has a chance of being the one, and a chance that its owner would say yes. A question's gain is the
mutual information of the two, so one that the parser is unsure of gains little, however evenly it splits the pictures.
"""

from dataclasses import replace

import numpy as np

from scenehop.conversation.answers import Answers, Chances, expected, sort_of
from scenehop.conversation.wanted import Wanted
from scenehop.gallery import Gallery
from scenehop.language import lexicon
from scenehop.language.words import kind_of
from scenehop.retrieval.composition import Rows
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of
from scenehop.wish import Kind, Wish

_LIKELY = 200  # pictures that a question should split; on ADE20K, 400 gain at most a point, in twice the time
_SPREAD = 1.5  # the distance that makes a picture e times less likely; chosen on ADE20K, where 2.2 does as well
_SLIP = 0.03  # how often an answer is wrong even about a plain thing
_LEAST_GAIN = 0.05  # bits

# The chance that a person can answer a question of each kind about a photo that they remember.
_ANSWERED = {
    "thing": 1.0, "setting": 0.8, "broad": 0.8, "narrow": 0.7, "attribute": 0.6, "clothing": 0.5, "relation": 0.5,
}  # fmt: skip
_DOUBTED = 0.3  # what is left of that, once the user could not answer a question of the kind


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
    doubted = {sort_of(wish) for wish in wanted.unanswered} - {"thing"}
    for n in np.argsort(gains)[::-1].tolist():
        if gains[n] <= worth:
            break
        sort = sort_of(questions[n])
        gain = gains[n] * _ANSWERED[sort] * (_DOUBTED if sort in doubted else 1)
        if gain > worth and _is_open(questions[n], wanted):
            worth, found = gain, questions[n]
    return found


def in_words(question: Wish) -> str:
    """The question as it is put: "Is there a fireplace?", "Are there stairs?", "Is it outdoors?"."""
    if sort_of(question) == "setting" and lexicon.setting_kind(question.name) != "weather":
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
    return _entropy(expected(weights, chances)) - expected(weights, _entropy(chances))


def _entropy(chances: Chances) -> Chances:
    return -chances * np.log2(chances) - (1 - chances) * np.log2(1 - chances)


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
    """Whether a standing wish already gives the answer, as "a poodle" does for "a dog", and "night" for "sunset"."""
    if wish.absent and wish.is_about_a_thing:
        return _about(question, wish.name) and not any(_about(question, each) for each in wish.but)
    if wish.absent:
        return str(replace(wish, count=None, kind=Kind.THING)) == str(question)
    names = [each for each in (wish.name, wish.other) if each]
    if question.predicate:
        ends = question.name, question.other
        return bool(wish.predicate) and all(any(lexicon.is_a(name, end) for name in names) for end in ends)
    if question.attributes:
        kinds = {kind_of(label) for label in wish.attributes}
        return lexicon.is_a(wish.name, question.name) and kind_of(question.attributes[0]) in kinds
    kind = lexicon.setting_kind(question.name) if sort_of(question) == "setting" else ""
    return any(
        lexicon.is_a(name, question.name)
        or (kind and kind == lexicon.setting_kind(name) and not lexicon.is_a(question.name, name))
        for name in names
    )
