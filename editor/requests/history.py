"""Variations that put a request in a conversation: things that were asked for before, and pronouns for them."""

import re

from scenehop.editor.edit import PHOTO
from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.kinship import SETTINGS, family, related
from scenehop.editor.requests.parts import ADDED, EARLIER, KEPT, NEWEST, REMOVED, STAYS, Link, Thing
from scenehop.language import lexicon

_AS_SUBJECT = re.compile(r"(^|[,.;] |\b(can|could|if|and|but|so|that|now) )$")
_ENDS_ITS_PHRASE = re.compile(r"$|[,.!?]| (is|should|has|needs|must|to|for|with|into|be|an?|and|please|\w+ing)\b")


def _parts(draft: Draft) -> list[Thing | Link]:
    return [*draft.things, *draft.links]


def _has_topic(draft: Draft) -> bool:
    return any(part.stars == NEWEST for part in _parts(draft))


def pronoun(draft: Draft, dice: Dice) -> None:
    """Says "it", "him" or "her" for "the dog", which the last request then spoke of."""
    named = [
        (thing, place)
        for thing in draft.things
        if thing.fate != ADDED and draft.touches(thing) and (place := draft.find(thing.name))
        if draft.request[: place[0]].endswith("the ") and draft.request[place[0] : place[1]] == thing.name
        if draft.request.count(thing.name) == 1 == draft.names().count(thing.name)
    ]
    if not named or draft.unnamed() or any(thing.stars for thing in draft.things):
        return
    thing, (start, stop) = dice.rng.choice(named)
    before, after = draft.request[: start - len("the ")], draft.request[stop:]
    describes = after.strip().startswith(tuple(thing.labels(ADDED)) or "\0")
    if (
        family(thing.name) in SETTINGS
        or not (describes or _ENDS_ITS_PHRASE.match(after))
        or re.search(r"\bit\b", before + after)
    ):
        return
    forms = next(
        (
            forms
            for forms, kind in ((("he", "him"), "male"), (("she", "her"), "female"))
            if thing.name in dice.lists[kind]
        ),
        None,
    )
    if family(thing.name) == "person" and not forms:
        return
    forms = forms or (("he", "him") if family(thing.name) == "animal" and dice.chance(0.3) else ("it", "it"))
    draft.request = before + forms[not _AS_SUBJECT.search(before)] + after
    others = [each for each in draft.things if each.fate != ADDED and family(each.name) not in ("person", "animal")]
    speaks_of_a_person = family(thing.name) == "person" and others and dice.chance(0.5)  # whatever was last spoken of
    (dice.rng.choice(others) if speaks_of_a_person else thing).stars = NEWEST


def other_wish(draft: Draft, dice: Dice) -> None:
    """Adds things that an earlier request asked for, and that this one does not speak of."""
    other, named = Draft.parse("", dice.draw("wished"), ""), draft.naming()
    unnamed = {family(thing.name) for thing in draft.unnamed()}
    labels = [each for thing in other.things for label in thing.attributes for each in lexicon.alternatives(label)]
    has_topic = draft.just_ruled_out or _has_topic(draft)
    if (unnamed - SETTINGS and not has_topic) or any(map(draft.find, labels)):
        return
    known = [*draft.names(), *draft.ruled_out_before]
    if any(named(name) or family(name) in unnamed or any(related(name, k) for k in known) for name in other.names()):
        return
    for part in _parts(other) if has_topic else ():
        part.stars = min(part.stars, EARLIER)
    for thing in other.things:
        thing.starred = dict.fromkeys(thing.starred, thing.stars)
    draft.things += other.things
    draft.links += other.links


def earlier_wishes(draft: Draft, dice: Dice) -> None:
    """Marks some of the source as asked for before, and some things as ruled out. None of it changes the meaning."""
    source = [thing for thing in draft.things if thing.fate != ADDED and thing.name != PHOTO]
    unnamed, names = draft.unnamed(), draft.names()
    has_topic = _has_topic(draft)
    for thing in source:
        harmless = names.count(thing.name) == 1 and (has_topic or not unnamed or family(thing.name) in SETTINGS)
        if thing in unnamed and not has_topic and family(thing.name) not in SETTINGS and dice.chance(0.6):
            thing.stars = NEWEST
        elif not thing.stars and harmless and dice.chance(0.45 if draft.touches(thing) else 1.2 / (2 + len(source))):
            thing.stars = EARLIER if has_topic else dice.rng.choice([EARLIER, NEWEST])
        for label in thing.labels(STAYS, REMOVED, KEPT) if thing.stars and not has_topic else ():
            thing.starred |= {label: thing.stars} if dice.chance(0.4) else {}
    for link in draft.links:
        if link.fate != ADDED and not link.stars and dice.chance(0.6):
            link.stars = min(link.subject.stars, link.object.stars, EARLIER if has_topic else NEWEST)
    if dice.chance(0.05) and PHOTO not in names:
        quality = dice.draw("atmosphere")
        draft.things += (
            []
            if draft.find(quality)
            else [Thing(PHOTO, STAYS, {quality: STAYS}, stars=EARLIER, starred={quality: EARLIER})]
        )
    if not draft.ruled_out_before:
        again = [name for thing in draft.things for name in (thing.successor, thing.name * (thing.fate == ADDED))]
        again = [
            name for name in (*again, *draft.absent) if name and name != PHOTO and not lexicon.has_alternatives(name)
        ]
        others = [dice.draw("thing") for _ in range(dice.rng.choice([0, 0, 1, 1, 2, 3]))]
        others += [dice.rng.choice(again)] if again and dice.chance(0.12) else []
        draft.ruled_out_before = {
            name: STAYS for name in others if not any(related(name, each.name) for each in source)
        }
        if draft.ruled_out_before and draft.kind != "talk-correction" and dice.chance(0.4):
            draft.just_ruled_out = frozenset(list(draft.ruled_out_before)[-1:])
