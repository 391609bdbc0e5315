"""What real graphs hold besides what a request speaks of: bystanders, attributes, relations and boxes."""

from collections import defaultdict
from functools import cache

from scenehop.editor.edit import PHOTO
from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.kinship import SETTINGS, family, related
from scenehop.editor.requests.parts import ADDED, DENIED, KEPT, NEWEST, REMOVED, STAYS, Link, Thing
from scenehop.editor.requests.templates import singular_names
from scenehop.language import lexicon
from scenehop.language.words import kind_of

BYSTANDERS = [0] * 14 + [1] * 9 + [2] * 7 + [3] * 4 + [4, 4, 5, 6, 8, 12, 24]  # crowds are rare, as they train slowly
ALIVE = ("person", "animal")
WORN = ("clothing", "accessory")


def clutter(draft: Draft, dice: Dice) -> None:
    """None of it changes what the request means."""
    rng = dice.rng
    cast = [thing for thing in draft.things if thing.fate != ADDED and thing.name != PHOTO]
    # What is meant without being named ("it", "a cat instead") must stay the one thing that could be meant.
    unnamed = {
        family(each.name)
        for each in draft.unnamed()
        if each.stars != NEWEST and KEPT not in (link.fate for link in draft.links_of(each))
    }
    rivals = {family(each.successor) for each in draft.unnamed() if each.successor}
    bystanders = _bystanders(draft, unnamed | rivals | (SETTINGS & set(map(family, draft.names()))), dice)
    detail = rng.choice([0, 0.2, 0.5, 0.8])
    for thing in cast + bystanders:
        if dice.chance(0.7 if thing.labels(DENIED) else detail):
            _describe(draft, thing, dice)
    hubs = [thing for thing in cast + bystanders if family(thing.name) in ALIVE]
    if hubs and dice.chance(0.25):
        _surround(draft, hubs[0], bystanders, dice)
    else:
        _relate(draft, cast, bystanders, dice)
    draft.things += bystanders
    if draft.kind != "focus" and dice.chance(0.4 if unnamed - SETTINGS else 0.8):
        _shuffle(draft, dice)
    if dice.chance(0.2) and not any(thing.box for thing in draft.things):
        for thing in draft.things:
            thing.box = (left := rng.random() / 2, 0.0, left + rng.random() / 2, rng.random())
    rng.shuffle(draft.links)


def _shuffle(draft: Draft, dice: Dice) -> None:
    """Twins keep their order, as the first is the one meant when nothing says which. So does what was asked for."""
    waiting = defaultdict(list)
    for thing in draft.things:
        waiting[thing.stars or thing.name].append(thing)
    shuffled = dice.rng.sample(draft.things, len(draft.things))
    draft.things = [waiting[each.stars or each.name].pop(0) for each in shuffled]


def _bystanders(draft: Draft, barred: set[str], dice: Dice) -> list[Thing]:
    """Some are twins of one another, and some come close to what the request names."""
    names, named, table = [*draft.names(), *draft.ruled_out_before], draft.naming(), lexicon.names()
    bystanders: list[Thing] = []
    # What a request rules out is often missing from the graph, and then nothing else may go in its place.
    decoys = dice.rng.choice([0, 1, 2, 3]) if draft.absent else 0
    for n in range(decoys + dice.rng.choice(BYSTANDERS)):
        if n < decoys:
            missing = dice.rng.choice(draft.absent)
            alike = dice.rng.choice(_look_alikes().get(missing.split()[-1], [missing]))
            name = dice.rng.choices([dice.sibling(missing), dice.draw("bystander"), alike], [5, 4, 1])[0]
        elif bystanders and dice.chance(0.12):
            name = dice.rng.choice(bystanders).name
        elif names and dice.chance(0.17):
            name = dice.sibling(dice.rng.choice(names))
        elif names and dice.chance(0.05):
            name = dice.rng.choice(_look_alikes().get(dice.rng.choice(names).split()[-1], ["wall"]))
        elif (parts := [name.split()[0] for name in names if " " in name]) and dice.chance(0.15):
            name = dice.rng.choice(parts)  # the snow beside "a snow plow"
            if name in table.main and name not in names and draft.request.count(name) == 1:
                bystanders.append(Thing(name))
            continue
        else:
            name = dice.draw("bystander")
        known = all(each in table.main for each in (name, *names))
        resembles = any(table.is_a(name, each) if known else related(name, each) for each in names)
        if not resembles and not named(name) and family(name) not in barred:
            bystanders.append(Thing(name))
    return bystanders


def _describe(draft: Draft, thing: Thing, dice: Dice) -> None:
    """An attribute that stays, or one that gives way to what the request asks for."""

    def kind(label: str) -> str:
        return "gait" if dice.is_gait(label) else kind_of(lexicon.alternatives(label)[0])

    label = dice.draw("hue" if thing.labels(DENIED) else "trait" if family(thing.name) in ALIVE else "look")
    if draft.find(label) or label in thing.attributes:
        return
    if kind(label) == "count" and thing.fate != REMOVED and draft.touches(thing):
        return
    rivals = [fate for each, fate in thing.attributes.items() if kind(each) == kind(label)]
    rivals += [
        each.fate for each in draft.links if each.subject is thing and kind(each.predicate) == kind(label) == "gait"
    ]
    if not set(rivals) - {DENIED}:
        thing.attributes[label] = STAYS
    elif rivals == [ADDED] and kind(label) in ("colour", "gait") and not draft.converses:
        thing.attributes = {label: REMOVED} | thing.attributes


def _surround(draft: Draft, hub: Thing, bystanders: list[Thing], dice: Dice) -> None:
    """As in a drawn scene, everything stands in some relation to the main figure."""
    moves = any(link.fate in (ADDED, REMOVED) for link in draft.links if link.subject is hub)
    for thing in bystanders:
        if thing is hub:
            continue
        if family(thing.name) in WORN:
            draft.links.append(Link(hub, "wearing", thing))
        elif family(thing.name) == "setting" or thing.name in dice.lists["ground"]:
            draft.links += [] if moves else [Link(hub, dice.fill("{in|on}"), thing)]
        else:
            draft.links.append(Link(thing, dice.fill("{behind|behind|next to|above|near}"), hub))


def _relate(draft: Draft, cast: list[Thing], bystanders: list[Thing], dice: Dice) -> None:
    density = dice.rng.choice([0, 0.3, 0.6, 1]) if bystanders else 0
    wearers = [each for each in cast + bystanders if family(each.name) == "person"]
    # A thing that the request moves, or tells from its twin, gets no place of its own from here.
    placed = {link.subject for link in draft.links if link.predicate.split()[-1] not in ("holding", "wearing", "with")}
    unplaced = [each for each in cast if each not in placed and draft.names().count(each.name) == 1]
    for thing in bystanders + unplaced:
        if dice.chance(density):
            other = dice.rng.choice(bystanders if thing in unplaced else cast + bystanders)
            if family(thing.name) in WORN and wearers:
                draft.links.append(Link(dice.rng.choice(wearers), "wearing", thing))
            elif other is not thing:
                draft.links.append(Link(thing, dice.draw("predicate"), other))


@cache
def _look_alikes() -> dict[str, list[str]]:
    """For "dog", such names as "hot dog" and "dog house"."""
    alike = defaultdict(list)
    for name in singular_names():
        for word in name.split() if " " in name else ():
            alike[word].append(name)
    return dict(alike)
