"""Cuts a description in two, so that one half was asked for by the last request and the other half is the request.

"A man fishing from a boat" gives "from a boat" about a fishing man, or "a man fishing from it" about a boat.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from scenehop.editor.requests.clutter import WORN
from scenehop.editor.requests.dice import Dice
from scenehop.editor.requests.draft import Draft
from scenehop.editor.requests.kinship import SETTINGS, family, related
from scenehop.editor.requests.parts import ADDED, EARLIER, KEPT, NEWEST, STAYS, Link, Thing
from scenehop.editor.requests.phrasebook import pronouns
from scenehop.language import lexicon
from scenehop.language.words import WORD, spelled, stems

Places = dict[Thing, tuple[int, int]]  # where the request names each

_NO_OPENING = {"of", "and", "or", "is", "are", "that", "which", "who"}
_DETERMINER = r"\b((an?|the|some|his|her|its|their) )?"


def halve(draft: Draft, others: Sequence[Draft], dice: Dice) -> None:
    """Leaves the draft alone unless all its things are new, named once each, and related.

    The subject may also get a relation from one of the `others`, which are descriptions too.
    """
    places = {thing: place for thing in draft.things if (place := draft.find(thing.name))}
    is_plain = len({*draft.names()}) == len(draft.things) == len(places) and not (draft.absent or draft.converses)
    if not (is_plain and draft.links and all(thing.fate == ADDED for thing in draft.things)):
        return
    if dice.chance(0.8):
        _second_half(draft, places, others, dice)
    else:
        _first_half(draft, places, dice)


def _second_half(draft: Draft, places: Places, others: Sequence[Draft], dice: Dice) -> None:
    """What follows the subject, and perhaps what it does, becomes the request."""
    subject = min(places, key=places.__getitem__)
    words = WORD.findall(rest := draft.request[places[subject][1] :].strip())
    if len(words) > 1 and words[0] in subject.attributes and dice.chance(0.6):
        rest, words = rest.removeprefix(words[0]).strip(), words[1:]
    labels = [label for thing in draft.things if thing is not subject for label in thing.attributes]
    own = [link for link in draft.links if link.subject is subject]
    if not (own and rest[:1].isalpha() and stems(*labels, own[0].predicate) <= stems(rest)) or words[0] in _NO_OPENING:
        return
    if not own[0].object.attributes and dice.chance(0.2):  # the picture happens to show it
        own[0].object.fate = KEPT
    _wished(subject, [label for label in subject.attributes if not _says(rest, label)])
    if others and dice.chance(0.45):
        _relate_before(draft, own[0], dice.rng.choices(others, k=30), dice)
    is_finite = words[0].endswith("s") and words[0] not in lexicon.predicates().parents  # "holds", but not "across"
    opening = "" if is_finite or words[0] in ("with", "has") or dice.chance(0.75) else "{'s| is| was| should be} "
    if not is_finite and words[0] != "has" and dice.chance(0.35):
        opening = _multiply(draft, subject, dice)
        opening = "" if words[0] == "with" and opening.startswith("they") else opening
    elif dice.chance(0.1):  # a twin that nobody asked for
        draft.things.append(Thing(subject.name))
        opening = ""
    elif opening:
        opening = dice.fill(pronouns(subject.name, dice.rng)[0] + opening) * _is_one(subject, draft, places)
    _follow(draft, opening + rest, dice)


def _relate_before(draft: Draft, new: Link, others: Sequence[Draft], dice: Dice) -> None:
    """Gives the subject of the new link an older one that can hold beside it."""
    for old in (each.links[0] for each in others if len(each.links) == 1):
        is_like = family(old.subject.name) == family(new.subject.name) and old.predicate != "of"
        is_new = not any(related(old.object.name, name) for name in draft.names())
        if is_like and is_new and _sort(old, dice) != _sort(new, dice):
            far = old.object.copy()
            _wished(far, list(far.attributes), stars := dice.rng.choice([EARLIER, NEWEST, NEWEST]))
            draft.things.append(far)
            draft.links.append(Link(new.subject, old.predicate, far, STAYS, stars))
            return


def _sort(link: Link, dice: Dice) -> str:
    """Of each sort of link, a new one may be meant to end the old."""
    verb = link.predicate.partition(" ")[0]
    if family(link.object.name) in WORN:
        return "wears"
    if verb in ("with", "has", "holding", "carrying"):
        return "has"
    return "does" if verb.endswith("ing") and not dice.is_gait(verb) else "stands"


def _multiply(draft: Draft, subject: Thing, dice: Dice) -> str:
    """Gives the subject twins or companions that do the same, and returns the words that speak of them all."""
    subject.attributes = {label: fate for label, fate in subject.attributes.items() if not lexicon.quantity(label)}
    subject.starred = {label: stars for label, stars in subject.starred.items() if label in subject.attributes}
    links, are_twins, more = draft.links_of(subject), dice.chance(0.6), dice.rng.choice([1, 1, 1, 2, 2, 3])
    for n in range(more):
        other = subject.copy()
        if not are_twins and not any(related(name := dice.sibling(subject.name), each) for each in draft.names()):
            other.name = name
        draft.things.insert(draft.things.index(subject) + 1 + n, other)
        draft.links += [
            replace(link, subject=other) if link.subject is subject else replace(link, object=other) for link in links
        ]
    every = "both" if more == 1 else "all"
    return dice.fill(f"{{||||they're |they are |they should be |they're {every} |{every} |{every} of them |each }}")


def _first_half(draft: Draft, places: Places, dice: Dice) -> None:
    """The last thing becomes a pronoun."""
    last = max(places, key=places.__getitem__)
    labels = "".join(f"{re.escape(label)} " for label in last.attributes)
    phrase = re.search(f"{_DETERMINER}{labels}$", draft.request[: places[last][0]])
    is_related = any(link.object is last for link in draft.links) and family(last.name) not in SETTINGS
    is_worn = any(link.object is last and link.predicate in ("wearing", "with", "has") for link in draft.links)
    if not (phrase and is_related) or is_worn or draft.request[places[last][1] :].strip(" .?!"):
        return
    if not draft.request[: phrase.start()].endswith(tuple(f"{link.predicate} " for link in draft.links_of(last))):
        return
    pronoun = pronouns(last.name, dice.rng)[1] if _is_one(last, draft, places) else "them"
    _wished(last, list(last.attributes))
    _follow(draft, draft.request[: phrase.start()] + pronoun, dice)


def _says(text: str, label: str) -> bool:
    return stems(label) <= stems(text) or spelled(label) in WORD.findall(text)


def _is_one(thing: Thing, draft: Draft, places: Places) -> bool:
    return draft.request[slice(*places[thing])] == thing.name and not any(map(lexicon.quantity, thing.attributes))


def _wished(thing: Thing, labels: list[str], stars: int = NEWEST) -> None:
    thing.fate, thing.stars, thing.starred = STAYS, stars, dict.fromkeys(labels, stars)
    thing.attributes |= dict.fromkeys(labels, STAYS)


def _follow(draft: Draft, request: str, dice: Dice) -> None:
    draft.request = dice.fill("{||||||and |but |now |ok, }") + request
    draft.kind, draft.caption = "talk-reference", ""
