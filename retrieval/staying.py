"""What a parsed photo pays because the user has asked to change it. Whoever asks for a lamp sees none.

The photo on screen and those before it resemble the wanted look best, so without this they would win whenever the
parser half believed that they will do.
"""

import math
from collections.abc import Mapping, Sequence

from scenehop.retrieval.beliefs import SURE
from scenehop.retrieval.costs import SoftCosts
from scenehop.retrieval.query import Query
from scenehop.retrieval.verdict import Verdict

# The chances of a thing and of an absence at which a photo will do, although the user has just asked for that. A parser
# misses more things than it makes up. Less is needed of a photo that was found by what the user said before.
_SURE, _SURE_OF_A_HIT = (SURE, 0.997), (0.6, 0.97)
_HOPELESS = 0.02  # the chance below which a photo already pays more for a wish than it gains by being on screen
_LEAVING = 0.5  # of a wish's weight: a little more than a photo gains by being on screen


def questioned(query: Query) -> dict[str, int]:
    """The ids of the photos that the user has asked to change, each with the first turn that counts against it."""
    if not query.leans:
        return {}
    newest = max(_turns(query), default=0)
    shown = {look: 0 for look in query.earlier if look != query.look} | ({query.look: newest} if query.fresh else {})
    return {id: since for id, since in shown.items() if isinstance(id, str)}


def surcharge(
    query: Query, since: int, chances: Sequence[float], richness: Mapping[int, float], costs: SoftCosts
) -> float:
    """What a photo pays for the requests from turn `since` on, given its chance of meeting each of the wishes."""
    asked = [(wish, chance) for wish, chance in zip(query.wishes, chances, strict=True) if wish.turn >= since]
    if not asked:
        only_words = any(each.turn >= since for each in query.words)
        return _LEAVING * costs.wish * (only_words and all(each.turn < since for each in query.qualities))
    named = {id for wish, _ in asked if wish.is_about_a_thing for id in wish.objects}
    sure = _SURE_OF_A_HIT if min(_turns(query)) < since else _SURE
    is_first_request = min(_turns(query)) == since  # a later description may say more of the very photo that it found
    shares = [0.0]
    for wish, chance in asked:
        weight = 1.0 if wish.absent else costs.described ** richness.get(wish.turn, 0.0)
        if not wish.is_about_a_thing:  # "on a couch" is settled by the couch, but "make it red" by the colour
            is_doubted = named.isdisjoint(wish.objects) and Verdict.at(chance) is not Verdict.MET
            shares.append(_LEAVING * is_doubted * (1.0 if is_first_request else weight))
        elif _HOPELESS < chance < sure[wish.absent]:
            shares.append(weight * (1 + math.log(chance) / costs.surprise))  # what is left of missing it wholly
    return costs.wish * max(shares)


def _turns(query: Query) -> list[int]:
    return [*(wish.turn for wish in (*query.wishes, *query.qualities)), *(words.turn for words in query.words)]
