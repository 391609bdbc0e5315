"""How far each picture obeys a wish about the picture as a whole, such as "darker" or "same colours".

Every source of evidence gives scores on one scale: 0 for a picture that lacks the quality, 1 for one that has it fully,
and NaN where it cannot tell. All of them rank. Only those that measure the quality itself give a verdict.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from scenehop.gallery import pixels
from scenehop.gallery.store import Picture, Store
from scenehop.language import lexicon
from scenehop.models.texts import embed_texts
from scenehop.retrieval.composition import Composition, Rows, is_in_front, main_thing, role
from scenehop.retrieval.labels import Row, Vocabulary
from scenehop.retrieval.measures import products
from scenehop.retrieval.quality_words import LAYOUT, LOOK, PALETTE, Degree, Quality, Reading, opposite, parts, read
from scenehop.retrieval.query import Query
from scenehop.retrieval.verdict import Verdict
from scenehop.wish import Reference, Wish

_MISSED, _MET = 0.1, 0.5  # the scores up to which a wish is missed, and from which it is met
_GUESSED = 0.4  # the weight of a wish for which there is no sure evidence
_UNKNOWN = -2  # the score of a picture of which nothing is known: that is no reason to leave the one on screen
# A wish's cost at each score. It is nearly gone once the wish is met, so that resemblance decides among such pictures.
_SCORES, _COSTS = (-6, -2, 0, _MET, 1), (1, 0.95, 0.85, 0.08, 0)
_SAMPLE = 2000  # pictures that give the gallery's mean and spread
_USUAL, _STRIKING = 0.3, 3.0  # standard deviations above that mean at which a guess scores 0 and 1
_STEP = 1.5  # and by how many a comparative scores 1
_RARE, _MOST_RARE = 0.2, 1000  # the share of pictures below which a shortlist may lack a quality; how many join it
# The likeness at which two pictures score 0 and 1: about that of two random photos, and of the nearest in 500.
_PALETTES, _BOXES, _LIGHTS = (0.68, 0.95), (0.25, 0.65), (0.2, 0.85)
_DRAWN_AS_SAID = "light", "detail"  # a drawing's graph says what its sky is, and all that it holds


class Evidence(NamedTuple):
    scores: Callable[[Rows], Row]
    is_sure: bool
    is_quick: bool = False  # whether it may be asked of every picture


class Judgement(NamedTuple):
    costs: Row  # in missed wishes
    sure: Row  # the scores that a verdict may rest on


class Qualities:
    """Judges the pictures of one store. Any number of threads may use it at once."""

    def __init__(self, store: Store, vocabulary: Vocabulary, reads_text: bool) -> None:
        """With `reads_text`, the store's looks begin with an embedding that texts can be compared with."""
        self._store, self._composition, self._reads_text = store, Composition(store, vocabulary), reads_text
        found = store.arrays.get(pixels.PIXELS)
        self._pixels = found if found is not None and found.shape[1:] == (pixels.WIDTH,) else None
        self._column = lru_cache(16)(self._read_column)
        self._evidence = lru_cache(64)(self._gather)
        self._obeying = lru_cache(64)(self._find_obeying)

    def costs(self, query: Query, rows: Rows) -> Row:
        """What each row pays for the query's qualities, in missed wishes."""
        return sum((self._judge(wish, query, rows).costs for wish in query.qualities), np.zeros(len(rows), np.float32))

    def verdicts(self, query: Query, rows: Rows) -> list[list[Verdict]]:
        """For each row, a verdict on each of the query's qualities."""
        scores = np.array([self._judge(wish, query, rows).sure for wish in query.qualities]).reshape(
            len(query.qualities), len(rows)
        )
        return [[*map(_verdict, row)] for row in scores.T.tolist()]

    def rare(self, query: Query) -> Rows:
        """Pictures that have the query's qualities, if those are so few that a shortlist might hold none."""
        asked = tuple((read(part), wish.than) for wish in query.qualities for part in parts(wish.attributes[0]))
        return self._obeying(asked)

    def can_tell(self, wish: Wish) -> bool:
        """Whether the gallery holds anything by which to rank for a wish."""
        labels = [part for each in lexicon.alternatives(wish.attributes[0]) for part in parts(each)]
        evidence = (each for label in labels for each in self._evidence(read(label), wish.than, ""))
        return any(not np.isnan(each.scores(self._sample)).all() for each in evidence)

    def _judge(self, wish: Wish, query: Query, rows: Rows) -> Judgement:
        """A label's best alternative counts, and the worst of that one's parts."""
        costs, sure, subject = [], [], _subject(query)
        for label in lexicon.alternatives(wish.attributes[0]):
            judged = [_weighed(self._evidence(read(part), wish.than, subject), rows) for part in parts(label)]
            costs.append(np.max([each.costs for each in judged], axis=0))
            sure.append(np.min([each.sure for each in judged], axis=0))
        return Judgement(np.min(costs, axis=0), np.max(sure, axis=0))

    def _find_obeying(self, asked: tuple[tuple[Reading, str | Reference | None], ...]) -> Rows:
        quick = [each for reading, than in asked for each in self._evidence(reading, than, "") if each.is_quick]
        rows = np.arange(len(self._store) if quick else 0)
        for each in quick:
            rows = rows[each.scores(rows) >= _MET]
        return rows[:: len(rows) // _MOST_RARE + 1] if len(rows) < _RARE * len(self._store) else rows[:0]

    # Evidence.

    def _gather(self, reading: Reading, than: str | Reference | None, subject: str) -> tuple[Evidence, ...]:
        seen, quality = self._seen(than), reading.quality
        if quality in (PALETTE, LAYOUT, LOOK):
            return tuple(_negated(each) if reading.negated else each for each in self._likeness(quality, seen))
        measured = self._measured(reading, seen, subject)
        if measured and not quality.by_sight:
            return (measured,)
        if self._reads_text:
            guessed = self._by_sight(reading, seen)
        else:
            guessed = None if measured else self._by_things(reading, than)
        return tuple(filter(None, (measured, guessed)))

    def _measured(self, reading: Reading, seen: Reference | None, subject: str) -> Evidence | None:
        """By the pixels, or for framing by the boxes."""
        quality = reading.quality
        if quality.measure == "closeness":
            origin = main_thing(seen.graph, subject)[1] if seen else np.nan
            closer = Reading(quality, Degree.MORE) if reading == Reading(quality) else reading

            def scores(rows: Rows) -> Row:  # whoever asks for a close-up is content with one that is plainly closer
                sides = self._composition.closeness(rows, subject)
                return np.fmax(_scored(reading, quality, sides, origin), _scored(closer, quality, sides, origin))

            return Evidence(scores, is_sure=True)
        if self._pixels is None or not quality.measure:
            return None
        column = self._column(quality.measure)
        origin = float(_number(np.array(seen.pixels), quality.measure)) if seen and seen.pixels else np.nan
        is_sure = not (seen and np.isnan(origin)) or reading.degree is Degree.IS
        return Evidence(lambda rows: _scored(reading, quality, column[rows], origin), is_sure, is_quick=True)

    def _by_sight(self, reading: Reading, seen: Reference | None) -> Evidence | None:
        """By how far each embedding lies in the direction of the quality's word."""
        quality, looks = reading.quality, self._store.looks
        assert looks is not None
        other = f"a photo, {quality.opposite}" if quality.opposite else "a photo"
        towards, away = embed_texts([f"a photo, {quality.name}", other], self._store.about)
        direction = (towards - away)[: looks.shape[1]]
        origin = _embedding(seen, len(direction)) @ direction if seen and seen.look else np.nan

        def values(rows: Rows) -> Row:
            return products(direction, _unit(self._store.take(looks, rows)[:, : len(direction)]))

        return self._guess(reading, values, origin)

    def _by_things(self, reading: Reading, than: str | Reference | None) -> Evidence | None:
        """By the things that bring the quality along: it is dark at night."""
        quality, amounts = reading.quality, self._composition.amounts
        if quality.measure == "detail":
            values = np.sign(quality.step) * self._composition.counts
        else:
            values = amounts(tuple(quality.things))
            values = values - amounts(tuple(opposite(quality).things)) if quality.opposite else values
        origin = values[self._store.row(than)] if isinstance(than, str) and than in self._store else np.nan
        is_sure = "drawn" in self._store.about and quality.measure in _DRAWN_AS_SAID
        guess = self._guess(reading, values.__getitem__, origin)
        return guess and Evidence(guess.scores, is_sure, is_quick=True)

    def _guess(self, reading: Reading, values: Callable[[Rows], Row], origin: float) -> Evidence | None:
        """Scores values that have no scale of their own by how they spread over the gallery."""
        if not (spread := float((sample := values(self._sample)).std())):
            return None
        scale = Quality(
            "", no=sample.mean() + _USUAL * spread, yes=sample.mean() + _STRIKING * spread, step=_STEP * spread
        )
        return Evidence(lambda rows: _scored(reading, scale, values(rows), origin), is_sure=False)

    def _likeness(self, quality: Quality, seen: Reference | None) -> Iterator[Evidence]:
        """Evidence of having the same colours, layout or look as the picture that was seen."""
        if seen is None:
            return
        stored, own, looks = self._pixels, np.array(seen.pixels, np.float32), self._store.looks
        if quality is LAYOUT:
            yield Evidence(lambda rows: _between(self._composition.layout(rows, seen.graph), *_BOXES), is_sure=True)
        if quality is not LOOK and stored is not None and seen.pixels:
            alike, ends = (_same_palette, _PALETTES) if quality is PALETTE else (_same_lights, _LIGHTS)
            yield Evidence(lambda rows: _between(alike(stored[rows].astype(np.float32), own), *ends), is_sure=True)
        elif quality is PALETTE and (by_graph := self._same_coloured_things(seen)):
            yield by_graph
        elif looks is not None and seen.look:
            look = _embedding(seen, looks.shape[1])
            guess = self._guess(Reading(quality), lambda rows: products(look, self._store.take(looks, rows)), np.nan)
            yield from filter(None, [guess])

    def _same_coloured_things(self, seen: Reference) -> Evidence | None:
        labels = {sense for item in seen.graph.objects for each in item.attributes for sense in _senses(each)}
        amounts = [self._composition.amounts((colour,)) for colour in pixels.COLOURS if colour in labels]
        if not amounts:
            return None
        return self._guess(Reading(PALETTE), lambda rows: np.sqrt([each[rows] for each in amounts]).sum(axis=0), np.nan)

    def _seen(self, than: str | Reference | None) -> Reference | None:
        if not isinstance(than, str):
            return than
        return reference_to(self._store.record(than)) if than in self._store else None

    def _read_column(self, measure: str) -> Row:
        assert self._pixels is not None
        return _number(self._pixels, measure)

    @cached_property
    def _sample(self) -> Rows:
        return np.arange(0, len(self._store), len(self._store) // _SAMPLE + 1)


def reference_to(picture: Picture) -> Reference:
    """All of a picture that others may be compared with."""
    look, measured = (
        () if each is None else each.tolist() for each in (picture.look, picture.arrays.get(pixels.PIXELS))
    )
    return Reference(picture.graph, tuple(look), tuple(measured))


def _weighed(evidence: tuple[Evidence, ...], rows: Rows) -> Judgement:
    """The mean cost of all the evidence, and the mean score of that which is sure."""
    if not evidence:
        return Judgement(np.zeros(len(rows), np.float32), np.full(len(rows), np.nan, np.float32))
    scores, is_sure = np.array([each.scores(rows) for each in evidence]), np.array([each.is_sure for each in evidence])
    costs = np.interp(np.nan_to_num(scores, nan=_UNKNOWN), _SCORES, _COSTS)
    weights = np.where(is_sure, 1, _GUESSED)
    with np.errstate(invalid="ignore"):
        sure = np.nansum(scores[is_sure], axis=0) / (~np.isnan(scores[is_sure])).sum(axis=0)
    return Judgement((weights.max() * np.average(costs, axis=0, weights=weights)).astype(np.float32), sure)


def _verdict(score: float) -> Verdict:
    return Verdict.MET if score >= _MET else Verdict.MISSED if score <= _MISSED else Verdict.UNSURE


def _scored(reading: Reading, scale: Quality, values: Row, origin: float) -> Row:
    """`origin` is the value of the picture that is compared with. Without one, "darker" means dark."""
    if reading.degree is Degree.SAME:
        scores = 1 - np.abs((values - origin) / scale.step)
    elif reading.degree is Degree.MORE and not np.isnan(origin):
        return (origin - values if reading.negated else values - origin) / (scale.step * reading.strength)
    else:
        scores = _between(values, scale.no, scale.yes)
    return _MET + _MISSED - scores if reading.negated else scores


def _negated(evidence: Evidence) -> Evidence:
    return evidence._replace(scores=lambda rows: _MET + _MISSED - evidence.scores(rows))


def _between(values: Row, no: float, yes: float) -> Row:
    return (values - no) / (yes - no)


def _number(measured: np.ndarray, measure: str) -> Row:
    """One measure of a picture's statistics, or of each picture's."""
    if measure == "oblongness":
        return np.abs(_number(measured, "aspect"))
    return measured[..., pixels.COLUMNS[measure]].astype(np.float32)


def _same_palette(measured: Row, own: Row) -> Row:
    """The Bhattacharyya coefficient, averaged over the named colours and the RGB cube."""
    return np.sqrt(measured[:, pixels.PALETTE]) @ np.sqrt(own[pixels.PALETTE]) / 2


def _same_lights(measured: Row, own: Row) -> Row:
    """The correlation of where the light falls."""
    grids, grid = measured[:, pixels.LAYOUT], own[pixels.LAYOUT]
    return _unit(grids - grids.mean(axis=1, keepdims=True)) @ _unit(grid - grid.mean())


def _embedding(seen: Reference, width: int) -> Row:
    """A parsed photo's look begins with the embedding that other galleries hold alone."""
    look = np.array(seen.look[:width], np.float32)
    return _unit(np.pad(look, (0, width - len(look))))


def _unit(vectors: Row) -> Row:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def _senses(label: str) -> tuple[str, ...]:
    return lexicon.attributes().senses(label)


def _subject(query: Query) -> str:
    """What a close-up should be of: a thing that the user has named, or else the largest on screen."""
    things = [wish for wish in query.wishes if wish.objects and is_in_front(wish.name)]
    things.sort(key=lambda wish: wish.objects[0] != query.subject)
    if things:
        return things[0].name
    senses = lexicon.names().senses(name) if (name := main_thing(query.graph)[0]) else ()
    return next((each for each in reversed(senses) if role(each) == "thing"), name)  # any person will do for a skier
