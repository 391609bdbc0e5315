"""Deals out who and what appears where, so that every choice comes up before any comes up again."""

from collections.abc import Hashable, Sequence
from functools import cache
from random import Random
from typing import TypeVar

from scenehop.scenes.sketches.arrange import Part
from scenehop.scenes.sketches.catalogue import (
    COLOURS,
    KINDS,
    SETTINGS,
    SLOTS,
    SUPPORTS,
    Action,
    Garment,
    Kind,
    action_for,
    grounding,
    measures,
    select,
)
from scenehop.scenes.sketches.layout import Plan
from scenehop.scenes.sketches.tables import toml

T = TypeVar("T")

PEOPLE = select("person")
COPIES = {1: 1, 2: 2, 3: 5}  # how often a name of each rank is in a deck
PIED = "black and white"
_COLOURS_BY_TAG = {
    "dyed": COLOURS,
    "furry": ("black", "white", "brown", "gray", "orange"),
    "tinted": ("red", "green", "yellow"),
}
_WARDROBE = toml("figures.toml")["casual"]
_UNCOLOURED = toml("figures.toml")["uncoloured"]["names"]
_COMPANIONS = select("animal toy bloom bicycle robot snowman potted_plant guitar basket suitcase person -bug")
_TRAITS = ("wooden", "chocolate")  # tags that are attributes too
_PROPS = toml("props.toml")


class Dealer:
    """Keeps a shuffled deck for each question. Only `Random.random` is used, as Python promises its sequence."""

    def __init__(self, seed: int) -> None:
        self.chance = Random(seed).random
        self._decks: dict[Hashable, list[str]] = {}

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return sorted(options, key=lambda _: self.chance())

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.chance() * len(options))]

    def deal(self, question: Hashable, options: Sequence[str]) -> str:
        """The next answer: at first each option once, the commonest early; then by how common they are."""
        deck = self._decks.get(question)
        if not deck:
            cards = self.shuffled([each for each in options for _ in range(_copies(each))])
            deck = self._decks[question] = list(dict.fromkeys(cards))[::-1] if deck is None else cards
        return deck.pop()

    def premise(self, action: Action) -> Plan | None:
        """A first scene of a family, if the dealt subject can do this to anything."""
        name = self.deal(action, action.subjects)
        options = targets(action, name)
        if action.predicate and not options:
            return None
        target = self.deal((action, role(name)), options) if options else ""
        name = name if name not in PEOPLE or places(action, name, target) else "man"  # no wine for the children
        if not places(action, name, target):
            return None
        hero = self.part(name, action.attributes)
        plan = Plan(hero, action, self.target(action, target) if target else None, "", mirrored=self.chance() < 0.5)
        plan = self.furnished(plan._replace(setting=self.setting(plan)))
        nocturnal = any("nocturnal" in KINDS[each].tags for each in (name, target) if each)
        return plan._replace(time="night") if nocturnal else plan

    def setting(self, plan: Plan) -> str:
        hero, target = plan.hero.name, plan.target.name if plan.target else ""
        options = places(plan.action, hero, target)
        return self.deal((options, target if target and hero in PEOPLE else (hero, plan.action)), options)

    def furnished(self, plan: Plan) -> Plan:
        """Adds extras that suit the plan's setting."""
        setting = SETTINGS[plan.setting]
        if is_still(plan):
            extras = [self.bare(self.pick(setting.scenery)), self.companion(plan), self.companion(plan), None]
            return plan._replace(extras=tuple(each if self.chance() < 0.8 else None for each in extras))
        left, right = (_flower_bed(self.bare(name)) for name in self.shuffled(setting.scenery)[:2])
        sky = self.pick(("sun", "sun", "cloud", "cloud", "cloud", "")) if setting.has_weather else ""
        near = self.companion(plan) if self.chance() < 0.4 else None
        return plan._replace(
            extras=(
                left,
                right if self.chance() < (0.35 if near else 0.8) else None,
                near,
                self.bare(sky) if sky else None,
            )
        )

    def companion(self, plan: Plan) -> Part | None:
        close_up = max(KINDS[each.name].size for each in (plan.hero, plan.target) if each) < 80
        options = _companions(plan.setting, is_still(plan), 60 if close_up else 115)
        name = self.deal((options, role(plan.hero.name)), options) if options else ""
        return self.bare(name) if name else None

    def part(self, name: str, attributes: tuple[str, ...] = ()) -> Part:
        kind = KINDS[name]
        if "group" in kind.tags:
            return Part(name, attributes)
        if "mixed" in kind.tags:
            return Part(name, (*attributes, self.pick(("2", "2", "3", "3", "4"))))
        if kind.outfit:
            return Part(name, (*attributes, *sex(kind, self.pick(kind.bodies))), kind.outfit)
        if kind.bodies:
            top, colour = self.garment("tops", name)
            top = next((_PROPS["dress"][each] for each in attributes if each in _PROPS["dress"]), top)
            return Part(name, attributes + ("old",) * ("senior" in kind.tags), ((top, colour),))
        colour = self.deal(("colour", name), colours(name)) if colours(name) and self.chance() < 0.3 else ""
        return Part(name, (*attributes, colour)) if colour else Part(name, attributes + self.bare(name).attributes)

    def target(self, action: Action, name: str) -> Part:
        state = _PROPS["states"].get(action.predicate, "")
        posed = f"{name}/{state}" in measures() and (name != "bird" or action.arrangement == "air")
        return self.part(name, (state,) if posed else ())

    def pastime(self, plan: Plan) -> tuple[str, Part]:
        predicate = self.deal(("pastime", plan.action), tuple(_PROPS["pastimes"]))
        name = self.deal(predicate, _PROPS["pastimes"][predicate]["things"])
        return predicate, self.part(name, ("open",) if name == "book" else ())

    def garment(self, kind: str, wearer: str) -> Garment:
        bodies = KINDS[wearer].bodies
        options = _WARDROBE[kind] + _WARDROBE.get(f"{bodies[0]} {kind}", []) if bodies else _WARDROBE["animal"]
        name = self.deal((kind, wearer), options)
        dyes = toml("figures.toml")["hair_dyes"] if name == "hair" else COLOURS
        return name, "" if name in _UNCOLOURED else self.deal((wearer, name), dyes)

    @staticmethod
    @cache
    def bare(name: str) -> Part:
        """Makes a part as it is drawn, with its own colour if it has a plain one."""
        colour = measures()[KINDS[name].drawing].colour if KINDS[name].drawing else ""
        tags = KINDS[name].tags
        colour = PIED if "pied" in tags else colour
        misleading = (
            name in COLOURS or "sky" in tags or (tags & {"food", "drink"} and not tags & {"fruit", "vegetable"})
        )
        traits = tuple(each for each in _TRAITS if each in tags)
        return Part(name, (colour, *traits) if colour and not misleading else traits)


def _flower_bed(part: Part) -> Part:
    """Makes three of a flower, since a single one is lost in the distance."""
    return part._replace(attributes=(*part.attributes, "3")) if "bloom" in KINDS[part.name].tags else part


def role(name: str) -> str:
    """Names the decks that a subject draws from. Boys, girls, men and women share theirs."""
    return "person" if name in PEOPLE else name


def sex(kind: Kind, body: str) -> tuple[str, ...]:
    return () if len(kind.bodies) < 2 else ("female",) if body in ("woman", "girl") else ("male",)


def dressed(part: Part, garment: Garment) -> Part:
    slot = SLOTS[garment[0]]
    kept = tuple(each for each in part.worn if SLOTS[each[0]] != slot)
    return part._replace(worn=(garment, *kept) if slot == "top" else (*kept, garment))


@cache
def colours(name: str) -> tuple[str, ...]:
    return next((options for tag, options in _COLOURS_BY_TAG.items() if tag in KINDS[name].tags), ())


def is_still(plan: Plan) -> bool:
    target = plan.target.name if plan.target else ""
    return grounding(plan.action, plan.hero.name, target, SETTINGS[plan.setting])[1] == "table"


@cache
def targets(action: Action, name: str) -> tuple[str, ...]:
    if name in PEOPLE and name != "man" and "man" in action.subjects:
        return targets(action, "man")
    return tuple(each for each in action.objects if places(action, name, each))


@cache
def places(action: Action, name: str, target_name: str) -> tuple[str, ...]:
    """The settings where this can happen; none if it makes no sense, or belongs to an earlier action."""
    hero, target = KINDS[name], KINDS.get(target_name)
    if action.arrangement == "afloat":
        return tuple(key for key, each in SETTINGS.items() if each.medium in ("shore", "water"))
    options = next(
        (tuple(_PROPS["venues"][each]) for each in action.attributes if each in _PROPS["venues"]), hero.places
    )
    if target:
        if (name == target_name and name not in PEOPLE) or not _suits(action, hero, target):
            return ()
        options = tuple(each for each in options if each in target.places)
        if "floats" in target.tags and action.arrangement in ("on", "in") and "ocean" in target.places:
            options = tuple(dict.fromkeys((*options, "ocean")))
        if not options and action.arrangement in ("hand", "arms", "mouth", "air"):
            options = hero.places
        if not options and "role" in hero.tags and action.arrangement == "on":
            options = target.places
        if not options or action_for(name, action.predicate, target_name) is not action:
            return ()
    if action.arrangement in SUPPORTS:
        options = tuple(each for each in options if each in KINDS[action.arrangement].places)
    return tuple(each for each in options if _can_rest(action, name, target_name, each))


def _suits(action: Action, hero: Kind, target: Kind) -> bool:
    if "grown" in target.tags and not hero.tags.isdisjoint(("kid", "tot")):
        return False
    if action.arrangement == "on" and not hero.bodies:
        return hero.size < 1.5 * target.size
    if action.arrangement == "under" and "shade" not in target.tags:
        return hero.size < 60
    return not (action.predicate == "next to" and max(hero.size, target.size) > 6 * min(hero.size, target.size))


def _can_rest(action: Action, hero: str, target: str, place: str) -> bool:
    medium = SETTINGS[place].medium
    kinds, rests_on = grounding(action, hero, target, SETTINGS[place])
    if medium == "water":
        return rests_on == "air" or all("floats" in kind.tags for kind in kinds)
    if medium == "air":
        return all(kind.tags & {"flies", "soars"} for kind in kinds)
    if rests_on == "ground" and medium != "deep":
        return (kinds[0].tags | kinds[-1].tags).isdisjoint(("vessel", "sea"))
    return rests_on != "table" or medium == "room" or place in ("garden", "park", "beach")


@cache
def _companions(place: str, still: bool, largest: int) -> tuple[str, ...]:
    setting = SETTINGS[place]
    names = select("tabled") if still else _COMPANIONS
    fitting = (KINDS[name] for name in names if place in KINDS[name].places and KINDS[name].size <= largest)
    return tuple(kind.name for kind in fitting if "sea" not in kind.tags or setting.medium == "deep")


@cache
def _copies(name: str) -> int:
    known = SETTINGS.get(name) or KINDS.get(name)
    return COPIES[known.rank] if known else 1
