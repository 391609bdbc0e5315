"""A labelled request while it is being made: source and target in one, each part marked with its fate.

The notation lists things, then links between them by number:

    dog[-black/+white], cat>fox, -grass, +snow, =lamp, !car, 0 in 3, -0 on 2

`+` is added, `-` removed, `=` asked for and already there, `>` replaced and `!` absent. What hangs on an added or
removed thing shares its fate.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from scenehop.editor.cases import Case, Target
from scenehop.editor.ise.matching import Match, Mentions
from scenehop.graph import Attribute, Box, Graph, Object, Part, Relation
from scenehop.language.words import WORD, plural

STAYS, ADDED, REMOVED, KEPT = "", "+", "-", "="

_THING = re.compile(r"([-+=]?)([^\[>]+)(?:>([^\[]+))?(?:\[(.*)\])?")
_LINK = re.compile(r"([-+=]?)(\d+) (.+) (\d+)")


@dataclass(slots=True, eq=False)
class Thing:
    name: str
    fate: str = STAYS
    attributes: dict[str, str] = field(default_factory=dict)  # label: fate
    successor: str = ""  # the name that replaces this one
    box: Box | None = None

    def copy(self) -> Thing:
        return Thing(self.name, self.fate, dict(self.attributes), self.successor, self.box)

    def labels(self, *fates: str) -> list[str]:
        return [label for label, fate in self.attributes.items() if fate in fates]


@dataclass(slots=True, eq=False)
class Link:
    subject: Thing
    predicate: str
    object: Thing
    fate: str = STAYS


@dataclass(slots=True)
class Draft:
    request: str
    things: list[Thing]
    links: list[Link]
    absent: list[str]
    kind: str

    @classmethod
    def parse(cls, request: str, notation: str, kind: str) -> Draft:
        draft = cls(" ".join(request.lower().split()), [], [], [], kind)
        for item in filter(None, map(str.strip, notation.split(","))):
            if item[0] == "!":
                draft.absent.append(item[1:])
            elif link := _LINK.fullmatch(item):
                subject, object = draft.things[int(link[2])], draft.things[int(link[4])]
                draft.links.append(
                    Link(subject, link[3], object, ADDED if ADDED in (subject.fate, object.fate) else link[1])
                )
            elif thing := _THING.fullmatch(item):
                labels = [label for label in (thing[4] or "").split("/") if label]
                marks = {each.lstrip("+-="): each[0] if each[0] in "+-=" else STAYS for each in labels}
                marks = dict.fromkeys(marks, ADDED) if thing[1] == ADDED else marks
                draft.things.append(Thing(thing[2], thing[1], marks, thing[3] or ""))
            else:
                raise ValueError(f"{item!r} is neither a thing nor a link")
        return draft

    @classmethod
    def from_graphs(cls, request: str, source: Graph, target: Graph, absent: tuple[str, ...], kind: str) -> Draft:
        old, new = source.by_id(), target.by_id()
        things = {}
        for id in old | new:
            before, after = old.get(id), new.get(id) or old[id]
            had = before.attributes if before else ()
            marks = {each: _fate(each in had, each in after.attributes) for each in (*had, *after.attributes)}
            name = (before or after).name
            things[id] = Thing(name, _fate(id in old, id in new), marks, after.name * (after.name != name), after.box)
        links = [
            Link(things[r.subject], r.predicate, things[r.object], _fate(r in source.relations, r in target.relations))
            for r in dict.fromkeys((*source.relations, *target.relations))
        ]
        return cls(" ".join(request.lower().split()), list(things.values()), links, list(absent), kind)

    def copy(self) -> Draft:
        new = {thing: thing.copy() for thing in self.things}
        links = [Link(new[each.subject], each.predicate, new[each.object], each.fate) for each in self.links]
        return Draft(self.request, list(new.values()), links, list(self.absent), self.kind)

    def case(self) -> Case:
        ids = {thing: n for n, thing in enumerate(sorted(self.things, key=lambda thing: thing.fate == ADDED))}
        source, target = [], []
        kept: list[Part] = []
        for thing, id in ids.items():
            if thing.fate != ADDED:
                source.append(Object(id, thing.name, tuple(thing.labels(STAYS, KEPT, REMOVED)), thing.box))
                kept += [Object(id, thing.name)] * (thing.fate == KEPT) + [
                    Attribute(id, each) for each in thing.labels(KEPT)
                ]
            if thing.fate != REMOVED:
                target.append(
                    Object(id, thing.successor or thing.name, tuple(thing.labels(STAYS, KEPT, ADDED)), thing.box)
                )
        had, has = [], []
        for link in self.links:
            relation = Relation(ids[link.subject], link.predicate, ids[link.object])
            fates = link.fate, link.subject.fate, link.object.fate
            had += [relation] * (ADDED not in fates)
            has += [relation] * (REMOVED not in fates)
            kept += [relation] * (link.fate == KEPT)
        targets = (Target(Graph(tuple(target), tuple(has))),)
        return Case(Graph(tuple(source), tuple(had)), self.request, targets, tuple(self.absent), tuple(kept), self.kind)

    def find(self, name: str) -> tuple[int, int] | None:
        """Where the request first has the name, in the singular or the plural."""
        for form in (name, plural(name)):
            start = self.request.find(form)
            while start >= 0:
                stop = start + len(form)
                if not self.request[start - 1 : start].isalnum() and not self.request[stop : stop + 1].isalnum():
                    return start, stop
                start = self.request.find(form, stop)
        return None

    def naming(self) -> Callable[[str], bool]:
        """A test of whether the request speaks of a name, be it by a synonym or by a narrower or broader word."""
        mentions = Mentions(WORD.findall(self.request))
        return lambda name: max(mentions.of(name).values(), default=Match.NONE) >= Match.NARROWER

    def unnamed(self) -> list[Thing]:
        """The things of the source that the request means without naming them."""
        named = self.naming()
        return [thing for thing in self.things if thing.fate != ADDED and self.touches(thing) and not named(thing.name)]

    def links_of(self, thing: Thing) -> list[Link]:
        return [link for link in self.links if thing in (link.subject, link.object)]

    def touches(self, thing: Thing) -> bool:
        """Whether the edit has to do with the thing."""
        return bool(thing.fate or thing.successor or any(thing.attributes.values())) or any(
            link.fate in (ADDED, KEPT) or (link.fate and REMOVED not in (link.subject.fate, link.object.fate))
            for link in self.links_of(thing)
        )

    def names(self) -> list[str]:
        return [name for thing in self.things for name in (thing.name, thing.successor) if name] + self.absent


def _fate(before: bool, after: bool) -> str:
    return ADDED if not before else STAYS if after else REMOVED
