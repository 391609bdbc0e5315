"""A labelled request while it is being made: source and target in one, each part marked with its fate.

The notation lists things, then links between them by number:

    dog[-black/+white], cat>fox, -grass, +snow, =lamp, !car, 0 in 3, -0 on 2

`+` is added, `-` removed, `=` asked for and already there, `>` replaced and `!` absent. What hangs on an added or
removed thing shares its fate. For conversations there is more:

    **man[*old], ?*hat, -dog(black dog), -shirt(), car[!red], +piano or harp, ^cat, ?^bird, @like 3, @when last summer

`*` marks what an earlier request asked for, and `**` what the last one did. `^` was ruled out earlier, `^^` by
the last request, and `?` takes a wish back. Brackets give the words that rule a thing out, and empty ones let it go
silently. `!` denies an attribute. `@` is an act, a date (`@when`) or a place (`@where`).
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from scenehop.editor.cases import Case, Target
from scenehop.editor.edit import Act, Earlier, Edit, Verb
from scenehop.editor.ise.matching import Match
from scenehop.editor.requests.meant import Naming, mentions_in
from scenehop.editor.requests.parts import ADDED, DENIED, KEPT, REMOVED, STAYS, TAKEN_BACK, Link, Thing
from scenehop.graph import Attribute, Graph, Object, Part, Relation
from scenehop.language import lexicon
from scenehop.language.words import WORD, plural

DESCRIPTIONS = "start", "wish", "caption"  # the kinds of request that describe a picture by themselves

_THING = re.compile(r"([-+=?]?)(\**)([^\[>(]+)(?:\(([^)]*)\))?(?:>([^\[(]+))?(?:\(([^)]*)\))?(?:\[(.*)\])?")
_LINK = re.compile(r"([-+=?]?)(\**)(\d+) (.+) (\d+)")
_ATTRIBUTE = re.compile(r"([-+=!?]?)(\**)(.+)")


@dataclass(slots=True)
class Draft:
    request: str
    things: list[Thing]
    links: list[Link]
    absent: list[str]
    kind: str
    ruled_out_before: dict[str, str] = field(default_factory=dict)  # phrase: fate
    just_ruled_out: frozenset[str] = frozenset()
    remarks: list[tuple[str, str]] = field(default_factory=list)  # what follows each @
    caption: str = ""  # the part of the request that describes the picture, if that is known

    @classmethod
    def parse(cls, request: str, notation: str, kind: str) -> Draft:
        draft = cls(" ".join(request.lower().split()), [], [], [], kind)
        for item in filter(None, map(str.strip, notation.split(","))):
            if item[0] == "!":
                draft.absent.append(item[1:])
            elif item[0] == "@":
                draft.remarks.append(item[1:].partition(" ")[::2])
            elif "^" in item[:2]:
                draft.ruled_out_before[phrase := item.rpartition("^")[2]] = item.partition("^")[0]
                draft.just_ruled_out |= {phrase} if "^^" in item else set()
            elif link := _LINK.fullmatch(item):
                subject, object = draft.things[int(link[3])], draft.things[int(link[5])]
                fate = ADDED if ADDED in (subject.fate, object.fate) else link[1]
                draft.links.append(Link(subject, link[4], object, fate, len(link[2])))
            elif thing := _THING.fullmatch(item):
                draft.things.append(_thing(*thing.groups()))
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
        links = [replace(each, subject=new[each.subject], object=new[each.object]) for each in self.links]
        return replace(self, things=list(new.values()), links=links, absent=list(self.absent))

    def case(self) -> Case:
        """The labelled request. What was spoken of last comes first in its graph, as it does in a search."""
        order = sorted(self.things, key=lambda thing: (thing.fate == ADDED, -thing.stars))
        ids = {thing: n for n, thing in enumerate(order)}
        parts: list[tuple[Part, str, int]] = []  # each with its fate and its stars
        source, target, had, has = [], [], [], []
        for thing, id in ids.items():
            if thing.fate != ADDED:
                source.append(Object(id, thing.name, tuple(thing.labels(STAYS, KEPT, REMOVED, TAKEN_BACK)), thing.box))
            if thing.fate != REMOVED:
                labels = tuple(thing.labels(STAYS, KEPT, ADDED, TAKEN_BACK))
                target.append(Object(id, thing.successor or thing.name, labels, thing.box))
            parts.append((Object(id, thing.name), thing.fate, max([thing.stars, *thing.starred.values()])))
            parts += [
                (Attribute(id, each), fate, thing.starred.get(each, 0)) for each, fate in thing.attributes.items()
            ]
        for link in self.links:
            relation = Relation(ids[link.subject], link.predicate, ids[link.object])
            fates = link.fate, link.subject.fate, link.object.fate
            had += [relation] * (ADDED not in fates)
            has += [relation] * (REMOVED not in fates)
            parts.append((relation, link.fate, link.stars))
        naming, graph = Naming(self.request, self.things, self.links), Graph(tuple(target), tuple(has))
        meant = self._meant(graph, naming, ids, parts)
        wanted = {part: stars for part, _, stars in parts if stars}
        newest = frozenset(part for part, stars in wanted.items() if stars == max(wanted.values()))
        return Case(
            Graph(tuple(source), tuple(had)),
            self.request,
            () if self.kind == "caption" else (Target(graph),),
            meant.absent,
            meant.kept,
            self.kind,
            earlier=Earlier(frozenset(wanted), newest, tuple(self.ruled_out_before), self.just_ruled_out),
            meant=meant,
            search_words=tuple(self._search_words(naming, meant)),
        )

    def _meant(self, graph: Graph, naming: Naming, ids: dict[Thing, int], parts: list[tuple[Part, str, int]]) -> Edit:
        def remarked(word: str) -> tuple[str, ...]:
            return tuple(label for each, label in self.remarks if each == word)

        forgiven = [phrase for phrase, fate in self.ruled_out_before.items() if fate == TAKEN_BACK]
        return Edit(
            graph,
            tuple(self.absent),
            tuple(part for part, fate, _ in parts if fate == KEPT),
            ruled_out=tuple(dict.fromkeys(naming.ruled_out(self.kind in (*DESCRIPTIONS, "compare")))),
            denied=tuple(part for part, fate, _ in parts if fate == DENIED and isinstance(part, Attribute)),
            called=tuple(Object(id, word) for thing, id in ids.items() if (word := naming.called(thing))),
            taken_back=(*(part for part, fate, _ in parts if fate == TAKEN_BACK), *forgiven),
            dates=remarked("when"),
            places=remarked("where"),
            acts=tuple(
                Act(Verb(word), label or "this") for word, label in self.remarks if word not in ("when", "where")
            ),
            leans=self.kind not in DESCRIPTIONS,
        )

    def _search_words(self, naming: Naming, meant: Edit) -> list[bool]:
        lost = [label for thing in self.things for label in thing.labels(REMOVED, DENIED)]
        unwanted = [*meant.absent, *(meant.ruled_out or ()), *meant.dates, *lost]
        marks, caption = naming.search_words(unwanted, not meant.leans), WORD.findall(self.caption)
        for start in range(len(marks) if caption else 0):
            if naming.words[start : start + len(caption)] == caption:
                marks[start : start + len(caption)] = [True] * len(caption)
        return marks

    @property
    def converses(self) -> bool:
        """Whether it uses the notation for conversations, which most variations would spoil."""
        return self.rests_on_words or any(each.stars or each.starred or each.labels(DENIED) for each in self.things)

    @property
    def rests_on_words(self) -> bool:
        """Whether it holds words that a change of names or colours would miss."""
        labels = [*self.names(whole=True), *(label for thing in self.things for label in thing.attributes)]
        quotes = self.remarks or self.ruled_out_before or any(each.said is not None for each in self.things)
        return bool(quotes) or any(map(lexicon.has_alternatives, labels))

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
        mentions = mentions_in(self.request)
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

    def names(self, whole: bool = False) -> list[str]:
        """Every name in the draft. Unless `whole`, an either-or gives each of its alternatives."""
        names = [name for thing in self.things for name in (thing.name, thing.successor) if name] + self.absent
        return names if whole else [each for name in names for each in lexicon.alternatives(name)]


def _thing(fate: str, stars: str, name: str, said: str | None, successor: str, later: str | None, labels: str) -> Thing:
    thing = Thing(name, fate, {}, successor or "", stars=len(stars), said=later if said is None else said)
    for label in filter(None, map(_ATTRIBUTE.fullmatch, (labels or "").split("/"))):
        thing.attributes[label[3]] = ADDED if fate == ADDED and label[1] != DENIED else label[1]
        thing.starred |= {label[3]: len(label[2])} if label[2] else {}
    return thing


def _fate(before: bool, after: bool) -> str:
    return ADDED if not before else STAYS if after else REMOVED
