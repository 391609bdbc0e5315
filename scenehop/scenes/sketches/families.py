"""Makes the gallery as families: a first scene, and siblings that each differ from another member in one thing."""

from collections.abc import Callable, Iterator
from itertools import count

from scenehop.graph import Graph
from scenehop.scenes.sketches.arrange import Part
from scenehop.scenes.sketches.casting import PEOPLE, PIED, Dealer, colours, dressed, places, role, sex, targets
from scenehop.scenes.sketches.catalogue import ACTIONS, COLOURS, KINDS, SETTINGS, SLOTS, count_of
from scenehop.scenes.sketches.layout import LEFT, NEAR, RIGHT, Plan, lay_out
from scenehop.scenes.sketches.opening import opening_family

Change = Callable[[Dealer, Plan], Plan | None]

CHANGES_BY_RANK = {1: 4, 2: 6, 3: 8}  # how many a family has, by the rarer of its subject and target
COUNTS = ("2", "2", "3", "3", "4", "5", "many")
LIKELIEST_COLOURS = ("red", "blue", "green", "yellow", "black", "white")
MOODS = ("smiling", "smiling", "smiling", "sad", "laughing", "crying", "angry", "surprised", "blond", "blond")
WEATHERS = ("rain", "rain", "rain", "snow", "snow", "snow", "autumn", "storm", "fog")
_AFIELD = (*(name for name, each in SETTINGS.items() if each.rank > 1 and each.medium in ("land", "shore")), "moon")


def endless(seed: int) -> Iterator[tuple[str, Graph]]:
    seen: set[int] = set()
    for family, plans in enumerate(_families(Dealer(seed))):
        members = count()
        for plan in plans:
            graph = lay_out(plan)
            if len(graph.objects) >= 3 and (labels := _hash_of_labels(graph)) not in seen:
                seen.add(labels)
                yield f"{family}-{next(members)}", graph


def _hash_of_labels(graph: Graph) -> int:
    """Hashes a scene by its labels, so that scenes which differ only in where things stand count as the same."""
    things = frozenset((each.name, each.attributes) for each in graph.objects)
    return hash((things, graph.objects[0].name, graph.relations[0].predicate))


def _families(dealer: Dealer) -> Iterator[list[Plan]]:
    yield opening_family()
    deck = [
        action
        for action in ACTIONS
        for _ in range(round(action.turns * max(len(set(map(role, action.subjects))), len(action.objects))))
    ]
    while True:
        for action in dealer.shuffled(deck):
            if first := dealer.premise(action):
                yield _family(dealer, first)


def _family(dealer: Dealer, first: Plan) -> list[Plan]:
    cast = [first, *_recast(dealer, first)]
    family = list(cast)
    wanted = len(cast) + CHANGES_BY_RANK[min(KINDS[each.name].rank for each in (first.hero, first.target) if each)]
    parents = list(cast) if first.hero.name in PEOPLE else [first, *cast]
    for change in dealer.shuffled(CHANGES):
        if sibling := change(dealer, dealer.pick(parents)):
            family.append(sibling)
            if len(family) == wanted:
                break
            if change in _BEGETTING:
                parents.append(sibling)
    return family


def _recast(dealer: Dealer, plan: Plan) -> list[Plan]:
    """The same scene with someone else: each of boy, girl, man and woman for one of them."""
    hero, action = plan.hero, plan.action
    kind, target = KINDS[hero.name], plan.target.name if plan.target else ""
    if hero.name in PEOPLE:
        others = [_as(hero, name) for name in PEOPLE if name != hero.name and name in action.subjects]
        seniors = [name for name in action.subjects if "senior" in KINDS[name].tags]
        if seniors and dealer.chance() < 0.4:
            others.append(_with(_as(hero, dealer.deal((target, "senior"), seniors)), "old", ()))
    elif kind.outfit and len(kind.bodies) > 1:
        others = [hero._replace(attributes=(*action.attributes, *sex(kind, body))) for body in kind.bodies]
    else:
        others = [dealer.part(dealer.deal((action, "instead"), action.subjects), action.attributes)]
    if kind.rank == 3 and not target:  # "make it blue" is the likeliest next request
        others += [_with(hero, each, (*COLOURS, PIED)) for each in LIKELIEST_COLOURS if each in colours(hero.name)]
    fitting = (each for each in others if each != hero and plan.setting in places(action, each.name, target))
    return [plan._replace(hero=each) for each in fitting]


def _as(part: Part, name: str) -> Part:
    """Puts another person in the same clothes, or in a shirt of the dress's colour."""
    swap = KINDS[name].bodies[0] in ("boy", "man")
    return part._replace(name=name, worn=tuple(("shirt" if swap and n == "dress" else n, c) for n, c in part.worn))


def _with(part: Part, attribute: str, instead_of: tuple[str, ...]) -> Part:
    return part._replace(attributes=(*(each for each in part.attributes if each not in instead_of), attribute))


def _crowded(plan: Plan) -> bool:
    return any(each and count_of(each.attributes) > 1 for each in (plan.hero, plan.target))


def _elsewhere(dealer: Dealer, plan: Plan) -> Plan | None:
    moved = dealer.furnished(plan._replace(setting=dealer.setting(plan)))
    near = plan.extras[NEAR]
    if near is None or moved.setting in KINDS[near.name].places:
        moved = moved.having(NEAR, near)
    return moved if moved.setting != plan.setting else None


def _far_afield(dealer: Dealer, plan: Plan) -> Plan | None:
    """Moves the subject to an unlikely setting, since people do ask for a penguin in the desert."""
    kind = KINDS[plan.hero.name]
    walks = kind.tags & {"animal", "creature", "role", "motor"} and not kind.tags & {"sea", "flies", "swims"}
    if plan.target or not walks or kind.rank < 2 or {"flying", "swimming"} & set(plan.hero.attributes):
        return None
    return dealer.furnished(plan._replace(setting=dealer.deal(("afield", kind.name), _AFIELD)))


def _with_pastime(dealer: Dealer, plan: Plan) -> Plan | None:
    idle = plan.action.arms == "down" and plan.action.legs != "lying" and plan.action.arrangement != "in"
    if not (plan.target and idle and KINDS[plan.hero.name].tags & {"person", "senior"}) or _crowded(plan):
        return None
    pastime = dealer.pastime(plan)
    return plan._replace(hero=plan.hero._replace(pastime=pastime)) if pastime[1].name != plan.target.name else None


def _at_night(dealer: Dealer, plan: Plan) -> Plan | None:
    setting = SETTINGS[plan.setting]
    lit = plan.hero.name in ("sun", "rainbow") or (plan.target and plan.target.name in ("sun", "rainbow"))
    return plan._replace(time="night") if not lit and (setting.has_weather or "home" in setting.groups) else None


def _at_sunset(dealer: Dealer, plan: Plan) -> Plan | None:
    possible = SETTINGS[plan.setting].has_weather and not plan.time
    return plan._replace(time="sunset") if possible and dealer.chance() < 0.6 else None


def _in_weather(dealer: Dealer, plan: Plan) -> Plan | None:
    setting = SETTINGS[plan.setting]
    weather = dealer.deal(("weather", plan.target.name if plan.target else plan.hero.name), WEATHERS)
    seasonal = "grass" in setting.shows or "roads" in setting.groups
    return (
        plan._replace(weather=weather) if setting.has_weather and (seasonal or weather in ("rain", "storm")) else None
    )


def _recoloured(dealer: Dealer, part: Part | None) -> Part | None:
    if part and colours(part.name):
        return _with(part, dealer.deal(("colour", part.name), colours(part.name)), (*COLOURS, PIED))
    if part and part.worn and not KINDS[part.name].outfit and SLOTS[part.worn[0][0]] == "top":
        return dressed(part, (part.worn[0][0], dealer.deal((part.name, part.worn[0][0]), COLOURS)))
    return None


def _hero_colour(dealer: Dealer, plan: Plan) -> Plan | None:
    hero = _recoloured(dealer, plan.hero)
    return hero and plan._replace(hero=hero)


def _target_colour(dealer: Dealer, plan: Plan) -> Plan | None:
    target = _recoloured(dealer, plan.target)
    return target and plan._replace(target=target)


def _counted(dealer: Dealer, part: Part, options: tuple[str, ...]) -> Part:
    return _with(part, dealer.deal(("count", part.name, options), options), COUNTS)._replace(worn=())


def _more_heroes(dealer: Dealer, plan: Plan) -> Plan | None:
    kind, arrangement = KINDS[plan.hero.name], plan.action.arrangement
    if not kind.tags.isdisjoint(("group", "single", "hangs")) or arrangement not in (
        "alone",
        "on",
        "in",
        "meet",
        "over",
    ):
        return None
    if plan.target and (kind.size > 70 or (arrangement in ("on", "in") and plan.action.predicate == "riding")):
        return None
    return plan._replace(hero=_counted(dealer, plan.hero, COUNTS[:4] if plan.target or kind.size > 140 else COUNTS))


def _more_targets(dealer: Dealer, plan: Plan) -> Plan | None:
    if (
        not plan.target
        or plan.action.arrangement not in ("meet", "ahead", "water")
        or KINDS[plan.target.name].size > 66
    ):
        return None
    return plan._replace(target=_counted(dealer, plan.target, COUNTS[:4]))


def _resized(dealer: Dealer, plan: Plan) -> Plan | None:
    if plan.target or KINDS[plan.hero.name].bodies:
        return None
    sizes = ("small", "large", "baby") if KINDS[plan.hero.name].tags & {"beast", "stock"} else ("small", "large")
    return plan._replace(hero=_with(plan.hero, dealer.deal(("size", plan.hero.name), sizes), ()))


def _other_target(dealer: Dealer, plan: Plan) -> Plan | None:
    if plan.target is None:
        return None
    options = targets(plan.action, plan.hero.name)
    name = dealer.deal((plan.action, plan.hero.name, "instead"), options)
    fits = plan.setting in places(plan.action, plan.hero.name, name)
    return plan._replace(target=dealer.target(plan.action, name)) if fits and name != plan.target.name else None


def _swapped(dealer: Dealer, plan: Plan) -> Plan | None:
    hero, action, target = plan.hero, plan.action, plan.target
    if not target or action.predicate == "next to" or target.name not in action.subjects:
        return None
    if plan.setting not in places(action, target.name, hero.name) or _crowded(plan):
        return None
    first, second = (
        tuple(each for each in part.attributes if each not in action.attributes) for part in (hero, target)
    )
    return plan._replace(
        hero=target._replace(attributes=action.attributes + second), target=hero._replace(attributes=first)
    )


def _accessory(dealer: Dealer, plan: Plan) -> Plan | None:
    kind, arrangement = KINDS[plan.hero.name], plan.action.arrangement
    postured = not kind.bodies and plan.action.attributes
    if (
        not (kind.tags & {"person", "senior", "dressy"})
        or postured
        or arrangement in ("in", "afloat")
        or _crowded(plan)
    ):
        return None
    garment = dealer.garment("accessories", kind.name)
    if SLOTS[garment[0]] == "bottom" and plan.hero.worn[0][0] in ("dress", "coat", "raincoat", "suit", "swimsuit"):
        return None
    hero = dressed(plan.hero, garment)
    if garment[0] in ("beard", "hat", "cap") and kind.bodies and dealer.chance() < 0.25:
        hero = dressed(hero, ("glasses", ""))
    return plan._replace(hero=hero)


def _mood(dealer: Dealer, plan: Plan) -> Plan | None:
    kind = KINDS[plan.hero.name]
    if not kind.bodies or kind.name == "ninja" or {"sleeping", "singing"} & set(plan.hero.attributes):
        return None
    mood = dealer.deal(("mood", kind.name), MOODS)
    return plan._replace(hero=_with(plan.hero, mood, MOODS)) if mood != "blond" or "person" in kind.tags else None


def _one_more(dealer: Dealer, plan: Plan) -> Plan | None:
    return plan.having(NEAR, dealer.companion(plan))


def _one_fewer(dealer: Dealer, plan: Plan) -> Plan | None:
    slots = [slot for slot in (NEAR, NEAR, LEFT, RIGHT) if plan.extras[slot]]
    return plan.having(dealer.pick(slots), None) if slots else None


CHANGES: tuple[Change, ...] = (
    _elsewhere, _elsewhere, _elsewhere, _far_afield, _with_pastime, _with_pastime,
    _at_night, _at_sunset, _in_weather, _hero_colour, _hero_colour, _target_colour,
    _target_colour, _more_heroes, _more_heroes, _more_targets, _resized, _other_target, _swapped, _accessory, _mood,
    _one_more, _one_more, _one_fewer,
)  # fmt: skip
# Siblings made by these may be changed in turn, which gives "a blue truck in the snow" and "four ducks on a river".
_BEGETTING = (_elsewhere, _hero_colour, _target_colour, _more_heroes, _accessory)
