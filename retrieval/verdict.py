"""Whether a picture meets a wish, misses it, or might do either, from what its graph and its embeddings say."""

from enum import Enum
from typing import NamedTuple

from scipy.special import expit, logit

from scenehop.language import lexicon
from scenehop.language.positions import positions
from scenehop.wish import Wish

# benchmarks/photo_weights.py --verdicts measures what these give.
_MET, _MISSED = 0.6, 0.1  # the chances from which a wish is met, and below which it is missed
_PAR = 8.0  # the points for a description at which it says nothing about its things
_PAR_OF_NAMES = 3.0  # the same for a request that only names things; shorter texts score lower
_PROOF = 13.0  # the points from which a description bears out its details: 80% of the photos meant, 15% of runners-up
_OF_WORDS = 0.7  # log odds for each point above par
_MISREAD = 0.004  # the least chance of a thing in a description, whose "board" may be the parser's "surfboard"
_DRAWN, _UNDRAWN = 0.9, 0.4  # the chances of a detail that a parser has drawn, and of one that it has not


class Verdict(Enum):
    MET, MISSED, UNSURE = range(3)

    @classmethod
    def at(cls, chance: float) -> "Verdict":
        return cls.MET if chance >= _MET else cls.MISSED if chance < _MISSED else cls.UNSURE


class Evidence(NamedTuple):
    """What is known about one wish and one picture."""

    drawn: bool  # whether the graph meets the wish
    exact: bool  # whether the graph would say so if the picture did
    belief: float | None  # the probability of the wish's thing, if it is about nothing else
    fit: float | None  # the picture's points for the words of the request that made the wish
    richness: float  # of those words, from 0 for bare names to 1 for a description


def chance(wish: Wish, evidence: Evidence) -> float:
    """The probability that the picture meets the wish."""
    drawn, exact, belief, fit, richness = evidence
    if exact:
        return float(drawn)
    if wish.absent:  # the words leave out what is ruled out
        return (_DRAWN if belief is None else 1 - belief) if drawn else min(1 - _DRAWN, 1 - (belief or 0))
    seen = max(belief, _MET * drawn) if belief is not None else _DRAWN if drawn else _UNDRAWN
    if fit is None or (belief is not None and not richness):
        return seen
    above_par = fit - _PAR_OF_NAMES - (_PAR - _PAR_OF_NAMES) * richness
    # Words that fit badly do not say which part is at fault, so they count only against what the parser did not see.
    if seen >= _MET and above_par < 0:
        return seen
    borne_out = float(expit(logit(min(max(seen, _MISREAD), 1 - _MISREAD)) + _OF_WORDS * above_par))
    if wish.is_about_a_thing or drawn or (richness == 1 and fit >= _PROOF and _shows_in_an_embedding(wish)):
        return borne_out
    return min(borne_out, _UNDRAWN)


def _shows_in_an_embedding(detail: Wish) -> bool:
    """An embedding cannot count, tell left from right, or tell "a dog chasing a man" from "a man chasing a dog"."""
    alive = [lexicon.is_a(name, "person or animal") for name in (detail.name, detail.other)]
    return not (detail.count or all(alive) or any(map(positions, detail.attributes)))
