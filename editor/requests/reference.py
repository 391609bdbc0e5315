"""Variations in how the graph holds what a request speaks of: by another name, among twins, in part, or not at all.

Each alters a draft in place, or leaves it alone if it does not fit.
"""

import re

from scenehop.editor.requests.dice import Dice, kinds_of
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.kinship import family, related
from scenehop.editor.requests.parts import ADDED, KEPT, REMOVED, STAYS, Link, Thing
from scenehop.language import lexicon
from scenehop.language.words import kind_of, plural

EXCLUSIVE = ("colour", "count", "pose", "material", "pattern", "mood", "shape")  # a thing has one attribute of each
_NARROWING = re.compile(r" (on|in|at|from|next|near|by|with|that|behind|under|of|\w+ing)\b")


def paraphrase(draft: Draft, dice: Dice) -> None:
    """The graph calls a thing by a synonym, or by a narrower or broader word, than the request does."""
    for thing, _ in _named(draft):
        broader = lexicon.names().senses(thing.name)[1:]
        if family(thing.name) == "person" and dice.chance(0.3):
            name = "person"
        else:
            name = broader[0] if broader and dice.chance(0.1) else dice.kind_of(thing.name)
        still_held = thing.fate != KEPT or lexicon.names().is_a(name, thing.name)
        if still_held and not any(related(name, other) for other in draft.names() if other != thing.name):
            thing.name = name


def single_out(draft: Draft, dice: Dice) -> None:
    """Adds a twin, and words that say which of the two is meant."""
    named = [
        (thing, at) for thing, at in _named(draft) if draft.request[: at[0]].endswith("the ") and thing.fate != KEPT
    ]
    if not named:
        return
    thing, (start, stop) = dice.rng.choice(named)
    twin = Thing(thing.name, STAYS, dict.fromkeys(thing.labels(STAYS, REMOVED), STAYS))
    tell_apart = dice.rng.choices([_by_attribute, _by_neighbour, _by_box], [4, 4.5, 1.5])[0]
    wording, extras = tell_apart(draft, thing, twin, dice)
    name = draft.request[start:stop]
    name = "one" if name != plural(name) and dice.chance(0.08) else name
    if extras:
        draft.request = draft.request[:start] + wording.replace("_", name) + draft.request[stop:]
    for extra in extras:
        draft.things.insert(dice.rng.randint(0, len(draft.things)), extra)


def _by_attribute(draft: Draft, thing: Thing, twin: Thing, dice: Dice) -> tuple[str, list[Thing]]:
    own, other = dice.rng.sample(dice.draw("contrast").split("~"), 2)
    if kind_of(own) in map(kind_of, thing.attributes) or own == other or draft.find(other):
        return "", []
    thing.attributes[own] = STAYS
    twin.attributes |= {other: STAYS} if dice.chance(0.85) else {}
    return dice.fill(f"_ {{that is|which is|that's}} {own}") if dice.chance(0.2) else f"{own} _", [twin]


def _by_neighbour(draft: Draft, thing: Thing, twin: Thing, dice: Dice) -> tuple[str, list[Thing]]:
    (predicate, name), (other_predicate, other_name) = (dice.draw("anchor").split("~") for _ in range(2))
    if related(name, other_name) or any(related(each, new) for each in draft.names() for new in (name, other_name)):
        return "", []
    neighbours = [Thing(name), Thing(other_name)][: dice.rng.choice([1, 2, 2])]
    if dice.chance(0.3):  # the neighbours are twins too: "the man in the red jacket"
        colours = dice.rng.sample(dice.lists["hue"], 2)
        neighbours, other_predicate = [Thing(name, STAYS, {colour: STAYS}) for colour in colours], predicate
        name = f"{colours[0]} {name}"
    links = [Link(*each) for each in zip((thing, twin), (predicate, other_predicate), neighbours, strict=False)]
    if predicate == "on" and dice.chance(0.5):  # seen from the other end: "the plate with the cake"
        links = [Link(link.object, "on", link.subject) for link in links]
        predicate = dice.fill("{with|with|under}")
    elif dice.chance(0.4):
        shorter = {"holding": "with", "wearing": dice.fill("{with|in}")}
        predicate = shorter.get(predicate, re.sub(r"^\w+ing ", "", predicate))
    draft.links += links
    return dice.fill(f"_ {{|||that is }}{predicate} {{the|the|a}} {name}"), [twin, *neighbours]


def _by_box(draft: Draft, thing: Thing, twin: Thing, dice: Dice) -> tuple[str, list[Thing]]:
    hint, wording = dice.draw("boxed").split("~")
    twins = [twin, twin.copy()] if hint == "middle" or dice.chance(0.4) else [twin]
    count = len(twins) + 1
    places, sizes = dice.rng.sample(range(count), count), dice.rng.sample(range(count), count)
    ranks = sizes if hint in ("big", "small") else places
    first = ranks.index({"left": 0, "small": 0, "middle": 1}.get(hint, count - 1))
    ranks[0], ranks[first] = ranks[first], ranks[0]
    for each, place, size in zip([thing, *twins], places, sizes, strict=True):
        each.box = (place / count, 0.0, (place + 1) / count, (size + 1) / count)
    return wording, twins


def multiply(draft: Draft, dice: Dice) -> None:
    """Adds twins that the request does not tell apart. All of them go, and all change if it speaks in the plural."""
    for thing, (start, stop) in _named(draft):
        many, goes = draft.request[start:stop] != thing.name, thing.fate == REMOVED or bool(thing.successor)
        narrowed = (goes and _NARROWING.match(draft.request, stop)) or any(map(draft.find, thing.attributes))
        if narrowed or _is_counted(thing) or re.search(r"\bone\b", draft.request):
            continue
        names = [thing.name]
        if (goes or many) and dice.chance(0.7 if len(kinds_of(thing.name)) > 12 else 0.15):  # "no animals"
            kinds = [dice.draw("person") if thing.name == "person" else dice.kind_of(thing.name) for _ in range(4)]
            names = [each for each in kinds if each not in draft.names()] or names
        for _ in range(dice.rng.choice([1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 5, 9, 14])):
            twin = Thing(dice.rng.choice(names))
            if goes and not (thing.successor and plural(thing.successor) in draft.request):
                twin.fate = REMOVED
            elif goes or (many and thing.fate != KEPT):
                twin.successor, twin.attributes = thing.successor, dict(thing.attributes)
            draft.things.insert(dice.rng.randint(draft.things.index(thing) + 1, len(draft.things)), twin)
        if thing.fate == REMOVED:
            thing.name = dice.rng.choice(names)


def lose(draft: Draft, dice: Dice) -> None:
    """The graph lacks a thing that the request speaks of, as when the parser missed it."""
    named = [(thing, place) for thing, place in _named(draft) if not _is_counted(thing)]
    if not named or draft.unnamed():
        return
    thing, (start, _) = dice.rng.choice(named)
    links = draft.links_of(thing)
    only_loses = thing.labels(REMOVED) and not thing.labels(ADDED) and not thing.successor
    if thing.fate != REMOVED and (only_loses or any(link.fate == REMOVED for link in links)):
        return
    described = [each for each in thing.labels(STAYS, KEPT, REMOVED) if draft.request[:start].endswith(each + " ")]
    draft.links = [link for link in draft.links if link not in links or link.fate in (ADDED, KEPT)]
    if thing.fate == REMOVED or thing.successor:
        draft.absent.append(" ".join([*described, thing.name]))
        described = []
    if thing.fate == REMOVED:
        draft.things.remove(thing)
        return
    labels = [each for each in described if thing.attributes[each] != REMOVED] + thing.labels(ADDED, KEPT)
    thing.name, thing.successor, thing.fate = thing.successor or thing.name, "", ADDED
    thing.attributes = dict.fromkeys(labels, ADDED)
    for link in draft.links_of(thing):
        link.fate = ADDED


def situate(draft: Draft, dice: Dice) -> None:
    """A description meets a picture that already shows some of it, and shows some of it otherwise."""
    single = [each for each in draft.things if each.fate == ADDED and draft.names().count(each.name) == 1]
    for thing in single:
        if dice.chance(0.75 if thing is draft.things[0] else 0.45):
            thing.fate = KEPT
            for label in thing.labels(ADDED):
                _situate_attribute(thing, label, dice)
    for link in [link for link in draft.links if link.fate == ADDED]:
        subject, object = link.subject, link.object
        new = subject if subject.fate == ADDED else object
        if subject.fate == object.fate == KEPT:
            if dice.chance(0.4):
                link.fate = KEPT
            elif link.predicate in dice.lists["place"] and dice.chance(0.35):
                other = dice.draw("place")
                draft.links += [] if related(other, link.predicate) else [Link(subject, other, object, REMOVED)]
        elif KEPT in (subject.fate, object.fate) and link.predicate not in dice.lists["joiner"] and dice.chance(0.35):
            old = dice.sibling(new.name)  # it does what the new thing is to do, so it is replaced
            if new in single and len(draft.links_of(new)) == 1 and not any(related(old, n) for n in draft.names()):
                new.name, new.successor, new.fate, link.fate = old, new.name, STAYS, KEPT
        pose, other = link.predicate.split()[0], dice.draw("pose")
        changes_pose = subject.fate == KEPT and link.fate == ADDED and dice.is_gait(pose) and dice.chance(0.4)
        if changes_pose and not related(other, pose) and not draft.find(other):
            subject.attributes[other] = REMOVED


def _situate_attribute(thing: Thing, label: str, dice: Dice) -> None:
    if dice.chance(0.2):
        thing.attributes[label] = KEPT
    elif dice.chance(0.7):
        kind = "pose" if dice.is_gait(label) else kind_of(label)
        pairs = [pair for each in dice.lists["opposite"] if label in (pair := each.split("~"))]
        others = [word for pair in pairs for word in pair if word != label]
        other = dice.rng.choice(others) if others else dice.draw(kind) if kind in EXCLUSIVE else ""
        if other and not any(related(other, each) for each in thing.attributes):
            thing.attributes = {other: REMOVED} | thing.attributes


def _is_counted(thing: Thing) -> bool:
    return "count" in map(kind_of, thing.labels(ADDED, REMOVED))


def _named(draft: Draft) -> list[tuple[Thing, tuple[int, int]]]:
    """The things of the source that the edit has to do with and no other resembles, with where the request has them."""
    return [
        (thing, place)
        for thing in draft.things
        if thing.fate != ADDED and draft.touches(thing) and (place := draft.find(thing.name))
        if sum(related(thing.name, name) for name in draft.names()) == 1
    ]
