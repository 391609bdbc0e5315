"""Relations between a photo's things: what their boxes allow, weighed by pose and by what people say of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import combinations, permutations

from scenehop.graph import Box
from scenehop.language import lexicon
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.things import Thing, area, grown, inside

Fact = tuple[Thing, str, Thing]

_SURE = 0.3
_DOUBT = 1.5  # as if this many captions had named the two things and no relation
_SPATIAL = 3  # the largest things, which are also placed against each other
_NOTICEABLE = 0.01  # of the photo
_REACH = 0.02
_HANDS = 2
_OF_LIFELESS = "on", "in", "hanging on", "parked on", "driving on", "flying in"
_NOT_HELD = "furniture", "vehicle", "building", "screen", "counter", "door", "window", "oven", "refrigerator", "tree"


def _on(a: Box, b: Box) -> float:
    """How far the foot of a rests in b."""
    foot = a[0], a[3] - 0.15 * (a[3] - a[1]), a[2], a[3]
    return inside(foot, grown(b, 2 * _REACH)) * (area(b) > 0.7 * area(a))


def _in(a: Box, b: Box) -> float:
    return inside(a, b) ** 2 * (area(b) > 1.5 * area(a))


def _astride(a: Box, b: Box) -> float:
    """How far a is over the middle of b, and reaches down to it."""
    across = inside((a[0], 0, a[2], 1), (b[0], 0, b[2], 1)), inside((b[0], 0, b[2], 1), (a[0], 0, a[2], 1))
    return max(across) * (a[1] < b[1] + _REACH < a[3] + 2 * _REACH) * (a[3] < b[3] + 0.25 * (a[3] - a[1]))


def _in_hand(a: Box, b: Box) -> float:
    """How well b could be in a's hand: it touches a above the feet, if those show, and is not far larger."""
    arms = grown((a[0], a[1], a[2], a[3] - 0.2 * (a[3] - a[1]) * (a[3] < 0.97)), _REACH)
    return min(3 * inside(b, arms), 1) * (area(b) < 1.5 * area(a))


def _worn(a: Box, b: Box) -> float:
    return inside(b, grown(a, 2 * _REACH)) * (area(b) < 1.5 * area(a))


def _at(a: Box, b: Box) -> float:
    return min(5 * max(inside(a, grown(b, _REACH)), inside(b, grown(a, _REACH))), 1) * (a[1] < b[1])


_BY_SHAPE = {
    _on: "on, standing on, lying on, walking on, parked on, driving on, skiing on",
    _in: "in, standing in, lying in, flying in, swimming in, hanging on",
    _astride: "riding, sitting on, sitting in",
    _in_hand: "holding, carrying, swinging, eating, drinking, reading, talking on",
    _worn: "wearing",
    _at: "sitting at, using",
}
SHAPES: dict[str, Callable[[Box, Box], float]] = {
    predicate: shape for shape, predicates in _BY_SHAPE.items() for predicate in predicates.split(", ")
}


def relate(things: list[Thing]) -> list[Fact]:
    """Finds the relations between things. Each is worn, held or ridden by one other at most, and is on or in one."""
    facts = [(thing.worn_by, "wearing", thing) for thing in things if thing.worn_by]
    free = [thing for thing in things if not thing.worn_by]
    guesses = [(*_likeliest(a, b), a, b) for a, b in permutations(free, 2) if _may_relate(a, b)]
    guesses = [guess for guess in guesses if guess[0] >= _SURE]
    settled = set[object]()
    # Things come before stuff: a cat on a bench also lies within the outline of the grass.
    for _, predicate, a, b in sorted(guesses, key=lambda guess: (not guess[3].single, -guess[0])):
        handled = SHAPES[predicate] in (_in_hand, _worn)
        claims = {frozenset([a, b]), b if handled else a, *[(b, predicate)] * (predicate == "riding")}
        if SHAPES[predicate] is _in_hand and sum(by is a and SHAPES[p] is _in_hand for by, p, _ in facts) == _HANDS:
            continue
        if settled.isdisjoint(claims - {a} if predicate == "using" else claims):
            settled |= claims
            facts.append((a, predicate, b))
    had = {b for _, predicate, b in facts if SHAPES[predicate] in (_in_hand, _worn)}
    loose = [thing for thing in free if thing.single and thing not in had and area(thing.box) > _NOTICEABLE]
    for a, b in combinations(sorted(loose, key=lambda thing: -area(thing.box))[:_SPATIAL], 2):
        if frozenset([a, b]) not in settled:
            facts += _placed(a, b)
    return facts


def _may_relate(a: Thing, b: Thing) -> bool:
    """Whether to look for a relation from a to b. People's boxes always overlap, so only a child counts as held."""
    if b.is_a("person"):
        return a.single and b.is_a("child") and a.is_a("adult") and area(b.box) < area(a.box) / 2
    return a.single and vocabulary.basic(a.name) != vocabulary.basic(b.name)


def _can(a: Thing, predicate: str, b: Thing) -> bool:
    if not a.is_a("person", "animal"):
        return predicate in _OF_LIFELESS
    return SHAPES[predicate] is not _in_hand or (b.single and not b.is_a(*_NOT_HELD))


def _likeliest(a: Thing, b: Thing) -> tuple[float, str]:
    """The best predicate, with the chance that it or another of the same shape holds."""
    said, by_shape = _said(a.name, b.name), defaultdict[object, dict[str, float]](dict)
    for predicate, share in said.items():
        if fit := _can(a, predicate, b) and SHAPES[predicate](a.box, b.box):
            verb = predicate.partition(" ")[0]
            agrees = min(0.1 + 3 * a.doing[verb], 2) if verb in a.doing else 1
            by_shape[SHAPES[predicate]][predicate] = share * fit * agrees
    if not by_shape:
        return 0, ""
    best = max(by_shape.values(), key=lambda chances: sum(chances.values()))
    # "Sitting on" also meets a wish for "on", so it is preferred where the pose bears it out.
    telling = {
        each: chance * (4 if a.doing.get(each.partition(" ")[0], 0) > 0.4 else 1) for each, chance in best.items()
    }
    return sum(sum(each.values()) for each in by_shape.values()), max(telling, key=telling.__getitem__)


@lru_cache(50_000)
def _said(subject: str, other: str) -> dict[str, float]:
    """Each predicate's share of what captions say of these two names and, counting less, of their kin."""
    names, counts = lexicon.names(), defaultdict[str, float](float)
    for a in names.senses(subject):
        for b in names.senses(other):
            weight = _trust(a, subject) * _trust(b, other)
            for predicate, times in _counts().get((a, b), {}).items():
                counts[predicate] += weight * times
    total = sum(counts.values()) + _DOUBT
    return {predicate: times / total for predicate, times in counts.items()}


def _trust(sense: str, name: str) -> float:
    return 1 if lexicon.names().is_a(sense, vocabulary.basic(name)) else 0.1


@cache
def _counts() -> dict[tuple[str, str], Counter[str]]:
    counts, senses = defaultdict[tuple[str, str], Counter[str]](Counter), lexicon.names().senses
    for subject, predicate, other, times in vocabulary.table("relations.tsv"):
        for a in senses(subject):
            for b in senses(other):
                counts[a, b][predicate] += int(times)
    return dict(counts)


def _placed(a: Thing, b: Thing) -> Iterator[Fact]:
    left, right = sorted([a, b], key=lambda thing: thing.box[0] + thing.box[2])
    back, front = sorted([a, b], key=lambda thing: thing.box[3])
    widths, heights = ([thing.box[axis + 2] - thing.box[axis] for thing in (a, b)] for axis in (0, 1))
    gap, step = right.box[0] - left.box[2], front.box[3] - back.box[3]
    if gap > -0.4 * min(widths):
        yield left, "left of", right
        if gap < 0.5 * min(widths) and step < 0.4 * min(heights):
            yield left, "next to", right
    elif back.box[3] < front.box[1] + 0.1 * min(heights):
        yield back, "above", front
    elif step > 0.1 and inside(back.box, front.box) < 0.8:
        yield front, "in front of", back
