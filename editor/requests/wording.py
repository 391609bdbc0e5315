"""Variations in what a request says. Each alters a draft in place, or leaves it alone if it does not fit."""

import re

from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.kinship import SETTINGS, family, related
from scenehop.editor.requests.parts import ADDED, DENIED, KEPT, REMOVED, STAYS, TAKEN_BACK, Thing
from scenehop.language.words import WORD, gerund, kind_of, plural, spelled, stems


def rename(draft: Draft, dice: Dice) -> None:
    """Gives things other names, in the request and the graphs alike."""
    for old in dict.fromkeys(draft.names()):
        if dice.chance(0.35) or old in dice.lists["fixed"] or family(old) == "body part" or not draft.find(old):
            continue
        # Where a request leaves something to be understood ("it", "give her a hat"), the kind of thing matters.
        in_kind = family(old) in (*SETTINGS, "clothing", "accessory") or dice.chance(0.7) or draft.unnamed()
        new = dice.sibling(old) if in_kind else dice.draw("thing")
        labels = [label for thing in draft.things for label in thing.attributes]
        others = [each for each in (*draft.names(), *labels, *(link.predicate for link in draft.links)) if each != old]
        if any(related(old, each) or related(new, each) for each in others) or draft.find(new):
            continue
        _substitute(draft, {plural(old): plural(new), old: new})
        for thing in draft.things:
            thing.name, thing.successor = (new if each == old else each for each in (thing.name, thing.successor))
        draft.absent = [new if each == old else each for each in draft.absent]


def recolour(draft: Draft, dice: Dice) -> None:
    """Exchanges the colours, unless one is meant and not said ("like a lemon") or said and not meant ("feels blue")."""
    colours = dice.lists["hue"]

    def among(*texts: str) -> set[str]:
        return {word for text in texts for word in WORD.findall(text) if word in colours}

    said, names = among(draft.request), stems(*draft.names())
    asked = among(*(label for thing in draft.things for label in thing.labels(ADDED, KEPT, DENIED)))
    shown = among(*(label for thing in draft.things for label in thing.labels(STAYS, REMOVED, TAKEN_BACK)))
    is_literal = asked <= said | shown and (bool(asked) or said <= shown)
    if is_literal and names.isdisjoint(stems(*colours)) and "grey" not in draft.request:
        swap = dict(zip(colours, dice.rng.sample(colours, len(colours)), strict=True))
        _substitute(draft, swap)
        for thing in draft.things:
            thing.attributes = {_swapped(label, swap): fate for label, fate in thing.attributes.items()}
            thing.starred = {_swapped(label, swap): stars for label, stars in thing.starred.items()}


def reword(draft: Draft, dice: Dice) -> None:
    """Says another attribute, count or predicate of the same kind where the request has one that the edit adds."""
    labels = [label for thing in draft.things for label in thing.attributes] + [link.predicate for link in draft.links]
    swap = {}
    for thing in draft.things:
        for old in thing.labels(ADDED):
            kind = "pose" if dice.is_gait(old) and old.endswith("ing") else kind_of(old)
            if old in dice.lists["number"] and not re.search("more|less|fewer|other", draft.request):
                swap[old] = dice.draw("number")
            elif kind in ("pose", "material", "mood", "pattern", "shape") and old in dice.lists[kind]:
                swap[old] = dice.draw(kind)
            elif kind in ("", "other", "state") and " " not in old and not thing.labels(REMOVED):
                swap[old] = dice.draw("quality")
    for old in [link.predicate for link in draft.links if link.fate == ADDED]:
        if old in dice.lists["beside"]:
            swap[old] = dice.draw("beside")
        elif old.endswith("ing") and old != "wearing" and not dice.is_gait(old):
            swap[old] = gerund(dice.draw("handle"))
    for old, new in swap.items():
        said = next((each for each in (old, spelled(old)) if re.search(rf"\b{re.escape(each)}\b", draft.request)), "")
        if said and labels.count(old) == 1 and not any(related(new, each) for each in (*labels, *draft.names())):
            labels.append(new)
            _substitute(draft, {said: new if said == old else spelled(new)})
            for thing in draft.things:
                thing.attributes = {new if each == old else each: fate for each, fate in thing.attributes.items()}
            for link in draft.links:
                link.predicate = new if link.predicate == old else link.predicate


def elaborate(draft: Draft, dice: Dice) -> None:
    """Makes "a red hat" or "two hats" of "a hat"."""
    for thing in draft.things:
        name = thing.successor or (thing.name if thing.fate == ADDED else "")
        place = draft.find(name) if name and not thing.labels(ADDED) and dice.chance(0.6) else None
        if place and (article := re.search(r"\ban? $", draft.request[: place[0]])) and draft.names().count(name) == 1:
            labels = list(dict.fromkeys(dice.draw("adjective") for _ in range(dice.rng.choice([0, 1, 1, 1, 2]))))
            words = ["a", *labels, name]
            if not labels or dice.chance(0.15):
                said, *counts = dice.draw("amount").split("~")
                words, labels = [said, *labels, plural(name)], labels + counts
            draft.request = draft.request[: article.start()] + " ".join(words) + draft.request[place[1] :]
            for label in labels:
                _set_attribute(thing, label)
    _substitute(draft, {})


def join(draft: Draft, other: Draft, dice: Dice) -> None:
    """Two requests in one, if neither could be taken to speak of the other's things."""
    has_topic = any(thing.stars or thing.starred for thing in other.things)
    if has_topic or other.ruled_out_before or any(word not in ("when", "where") for word, _ in other.remarks):
        return
    for one, two in (draft, other), (other, draft):
        unnamed = {family(thing.name) for thing in one.unnamed()}
        if one is other and unnamed - SETTINGS:  # its "it" would come to mean the first request's thing
            return
        named = one.naming()
        if any(named(name) or family(name) in unnamed for name in two.names()):
            return
    if not any(related(a, b) for a in draft.names() for b in other.names()):
        draft.request = draft.request.rstrip(".?!") + dice.draw("and").replace("_", " ") + other.request
        draft.things += other.things
        draft.links += other.links
        draft.absent += other.absent
        draft.remarks = draft.remarks + other.remarks


def pad(draft: Draft, dice: Dice) -> None:
    if dice.chance(0.6):
        draft.request = f"{dice.draw('opening')} {draft.request}"
    else:
        draft.request = draft.request.rstrip(".?!") + dice.draw("closing").replace("_", " ")


def mistype(draft: Draft, dice: Dice) -> None:
    """Dropped articles, dropped punctuation, or a slip of the fingers."""
    words = draft.request.split()
    if dice.chance(0.4):
        draft.request = " ".join(word for word in words if word not in ("a", "an", "the"))
    elif dice.chance(0.3):
        draft.request = re.sub("[',.?]", "", draft.request)
    elif long := [n for n, word in enumerate(words) if len(word) > 3]:
        word = words[n := dice.rng.choice(long)]
        at = dice.rng.randrange(1, len(word) - 1)
        a, b = word[at], word[at + 1]
        words[n] = word[:at] + dice.rng.choice([b, a + a + b, b + a, "e" + b]) + word[at + 2 :]
        draft.request = " ".join(words)


def _set_attribute(thing: Thing, label: str) -> None:
    """Adds an attribute, and removes those that it rules out."""
    for old in thing.labels(STAYS):
        if kind_of(old) == kind_of(label) != "":
            thing.attributes[old] = REMOVED
    thing.attributes[label] = KEPT if label in thing.labels(STAYS, REMOVED) else ADDED


def _swapped(text: str, swap: dict[str, str]) -> str:
    present = sorted((old for old in swap if old in text), key=len, reverse=True)
    pattern = rf"\b({'|'.join(map(re.escape, present))})\b"
    return re.sub(pattern, lambda found: swap[found[0]], text) if present else text


def _substitute(draft: Draft, swap: dict[str, str]) -> None:
    draft.request, draft.caption = (
        re.sub(r"\ban? (?=(\w))", lambda article: "an " if article[1] in "aeiou" else "a ", _swapped(text, swap))
        for text in (draft.request, draft.caption)
    )
