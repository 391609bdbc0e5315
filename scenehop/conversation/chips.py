"""Groups simple wishes as the user sees them: one chip for each thing, such as "an old man on a bench"."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scenehop.conversation.counts import VAGUE, link
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Wish


def chips(wishes: Sequence[Wish]) -> tuple[Wish, ...]:
    """Groups the wishes. A relation joins its subject's chip, unless it came later and with a new thing."""
    first: dict[int, int] = {}  # the turn in which each object was first spoken of
    for wish in wishes:
        for id in wish.objects:
            first.setdefault(id, wish.turn)
    relations = [wish for wish in wishes if wish.kind is Kind.RELATION]
    subjects, home = {wish.objects[0] for wish in relations}, dict[Wish | int, object]()
    for wish in relations:
        subject, far = wish.objects
        brought = first[subject] < wish.turn == first[far]
        home[wish] = (subject, far) if brought else subject
        if far not in subjects and (brought or first[far] == first[subject]):
            home.setdefault(far, home[wish])
    groups: dict[object, list[Wish]] = {}
    for wish in wishes:
        thing = wish.objects[0] if wish.objects else _counted(wish, wishes, home) if wish.kind is Kind.COUNT else None
        groups.setdefault(home.get(wish, wish if thing is None else home.get(thing, thing)), []).append(wish)
    twins: dict[str, list[Wish]] = {}
    for group in groups.values():
        uncounted = [wish for wish in group if wish.kind is not Kind.COUNT]
        twins.setdefault(str(_chip(uncounted or group)), []).extend(group)
    return tuple(map(_chip, twins.values()))


def _counted(count: Wish, wishes: Sequence[Wish], home: Mapping[Wish | int, object]) -> Wish | int | None:
    """The relation or the thing whose chip a count can join. "2 black dogs" would be wrong if one must be black."""
    alike = [each for each in wishes if (each.name, each.count) == (count.name, count.count)]
    of_all = {label for each in alike for label in each.attributes}
    if relation := next((each for each in wishes if each in home and link(each) == link(count)), None):
        own = (relation.objects[count.passive],)
        return relation if all(of_all.issuperset(each.attributes) for each in wishes if each.objects == own) else None
    ids = dict.fromkeys(wish.objects[0] for wish in wishes if wish.objects and wish.name == count.name)
    for id in ids:
        labels = {label for wish in wishes if wish.objects == (id,) for label in wish.attributes}
        beside = (each for each in wishes if id in each.objects and home.get(each) == home.get(id, id))
        links = {link(each) for each in beside if each.turn != count.turn and each.predicate not in VAGUE}
        is_of_all = {*count.attributes} <= labels <= of_all
        is_one = len(ids) == 1 and count.count is not None and count.count[0] <= 1
        if is_one or (is_of_all and links <= {*map(link, alike)}):
            return id
    return None


def _chip(group: list[Wish]) -> Wish:
    return group[0] if len(group) == 1 or not any(wish.objects for wish in group) else Wish.description(group)


def by_chips(hit: Hit, wishes: Sequence[Wish]) -> Hit:
    """The hit with its verdicts on chips. One is met if all its parts are, and missed if any is."""
    met, missed = ({part for wish in side for part in wish.parts} for side in (hit.met, hit.lacking or hit.missed))
    meets = tuple(wish for wish in wishes if met.issuperset(wish.parts))
    misses = tuple(wish for wish in wishes if not missed.isdisjoint(wish.parts))
    unsure = tuple(wish for wish in wishes if wish not in meets and wish not in misses)
    return replace(hit, met=meets, missed=misses, unsure=unsure, lacking=hit.lacking or hit.missed)
