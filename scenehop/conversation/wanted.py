"""What is wanted so far, and how it stands through later turns. It holds only what the user said or clicked.

A wish stands until the user takes it back or contradicts it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from scenehop.conversation import counts, standing_words
from scenehop.conversation.wishes import MOST_WISHES, answers_to, rules_out, setting_kind, sparing
from scenehop.editor.edit import PHOTO
from scenehop.graph import Attribute, Diff, Graph, Object, Part, Relation
from scenehop.language import lexicon
from scenehop.language.lexicon import is_a
from scenehop.language.words import kind_of
from scenehop.retrieval import quality_words
from scenehop.retrieval.query import Words
from scenehop.wish import BEYOND_THE_GRAPH, UNLIMITED, Kind, Wish

EXCLUSIVE = {"colour", "material", "size", "pose", "mood", "age", "place"}  # kinds of which a new one ends the old
_MOST_REQUESTS = 12  # whose words still rank


@dataclass(frozen=True, slots=True)
class Wanted:
    wishes: tuple[Wish, ...] = ()  # simple ones, oldest first
    words: tuple[Words, ...] = ()
    said: tuple[tuple[str | None, str], ...] = ()  # the picture on screen and the request as typed, for other systems
    liked: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()  # the questions that were answered, in words
    unanswered: tuple[Wish, ...] = ()  # those to which the answer was "don't know"
    subject: int | None = None  # the object that the search is about, if it began with a description
    turn: int = 0  # how many requests have changed it

    @property
    def about_things(self) -> tuple[Wish, ...]:
        """The wishes that a graph can meet."""
        return tuple(wish for wish in self.wishes if wish.kind not in BEYOND_THE_GRAPH)

    def joined(self, new: Sequence[Wish], changes: Diff, graph: Graph, words: str | None, leans: bool) -> Wanted:
        """What is wanted after an edit that made `changes`, resulted in `graph`, and wished for `new`."""
        turn, new = self.turn + 1, [replace(wish, turn=self.turn + 1) for wish in new]
        moved_from = {id for wish in self.wishes for id, name in things(wish) if _moved_from(name, changes)}
        staying = [sparing(wish, [*self.wishes, *new]) for wish in self.wishes if moved_from.isdisjoint(wish.objects)]
        older = [_after(wish, changes, graph) or _narrowed(wish, new) for wish in staying]
        tied = replace(self, wishes=tuple(filter(None, older))).tied_to(self._asked_again(new, graph, leans))
        new = counts.completed(new, tied.wishes, changes, graph)
        new += filter(None, [counts.grown(wish, new, changes, graph) for wish in staying if leans])
        standing = [_yielded(old, new) for old in tied.wishes if not any(overrides(wish, old) for wish in new)]
        standing = [*counts.updated(standing, self.wishes)]
        rest = counts.of_the_rest(self.wishes, [*standing, *new], graph)
        standing += [old for old in rest if not any(overrides(wish, old) for wish in new)]
        wishes = tuple(dict.fromkeys([*(sparing(old, [*standing, *new]) for old in standing), *new]))[-MOST_WISHES:]
        said = standing_words.left(self.words, wishes, revised=leans) + standing_words.of_request(words, new, turn)
        held = [id for wish in wishes for id, name in things(wish) if not setting_kind(name)]
        subject = tied.subject if tied.subject in held else None if leans else next(iter(held), None)
        return replace(self, wishes=wishes, words=said[-_MOST_REQUESTS:], subject=subject, turn=turn)

    def _asked_again(self, new: Sequence[Wish], graph: Graph, leans: bool) -> dict[int, int]:
        """Each wished thing's id from now on. One that was wished for in vain and is asked for again takes the new id.

        A new thing is another one if it is unlike the first, or joins a group.
        """
        canonical, held = lexicon.names().canonical, graph.by_id()
        wished = {id: canonical(name) for wish in self.wishes for id, name in things(wish)}
        again = {canonical(name): id for wish in new for id, name in things(wish) if id not in wished}
        groups = {canonical(wish.name) for wish in self.wishes if leans and wish.count and wish.count[0] > 1}
        ids = {id: id for id in wished}
        for id, name in wished.items():
            if id not in held and name in again and name not in groups:
                own = [replace(old, objects=(again[name],)) for old in self.wishes if old.objects == (id,)]
                if not (leans and any(overrides(wish, old) and not _same(wish, old) for wish in new for old in own)):
                    ids[id] = again.pop(name)
        return ids

    def without(self, dropped: Collection[Wish]) -> Wanted:
        """What is wanted once some simple wishes are taken back. A thing takes its details along."""
        gone = [wish for wish in dropped if wish.objects and wish.is_about_a_thing]
        ids, names = {wish.objects[0] for wish in gone}, {wish.name for wish in gone}
        left = tuple(
            wish
            for wish in self.wishes
            if wish not in dropped and ids.isdisjoint(wish.objects)
            if not (wish.kind is Kind.COUNT and wish.name in names)
        )
        left = counts.updated([sparing(wish, left) for wish in left], self.wishes)
        return replace(self, wishes=left, words=standing_words.left(self.words, left))

    def tied_to(self, ids: Mapping[int, int]) -> Wanted:
        """The same wishes, about the objects of another graph."""
        wishes = tuple(replace(wish, objects=tuple(ids.get(id, id) for id in wish.objects)) for wish in self.wishes)
        return replace(self, wishes=wishes, subject=None if self.subject is None else ids.get(self.subject))

    def about(self, taken_back: Sequence[Part | str], graph: Graph) -> list[Wish]:
        """The wishes that an editor means by parts of `graph`, or by the words of what was ruled out."""
        objects = graph.by_id()
        return [wish for wish in self.wishes if any(_is_about(wish, each, objects) for each in taken_back)]


def things(wish: Wish) -> Iterator[tuple[int, str]]:
    """The id and the name of each object that a wish is tied to."""
    return zip(wish.objects, (wish.name, wish.other), strict=False)


def absence_words(wish: Wish) -> str:
    return " ".join(filter(None, [*wish.attributes, wish.name, wish.predicate, wish.other]))


def _is_about(wish: Wish, part: Part | str, objects: Mapping[int, Object]) -> bool:
    if isinstance(part, str):
        return wish.absent and absence_words(wish) == part
    if isinstance(part, Relation):
        return wish.kind is Kind.RELATION and {*wish.objects} == {part.subject, part.object}
    item = objects[part.id if isinstance(part, Object) else part.object]
    if item.name == PHOTO:
        return wish.kind is Kind.PICTURE and (isinstance(part, Object) or part.label in wish.attributes)
    if isinstance(part, Object):
        return item.id in wish.objects or (wish.kind is Kind.COUNT and answers_to(item, wish))
    if lexicon.quantity(part.label):
        return wish.kind is Kind.COUNT and answers_to(item, wish)
    return wish.objects == (item.id,) and any(_says(part.label, label) for label in wish.attributes)


def _says(label: str, wished: str) -> bool:
    return label == wished or lexicon.attributes().is_a(label, wished)


def _moved_from(setting: str, changes: Diff) -> bool:
    """Whether the edit asks for another time, weather or place, whatever the editor did with the old one."""
    kind = setting_kind(setting)

    def ends_it(new: Object) -> bool:
        if setting_kind(new.name) != kind or is_a(new.name, setting) or is_a(setting, new.name):
            return False
        both = setting, new.name
        may_join = kind == "place" and not any(is_a(each, "indoors") for each in both)  # as a lake joins a park
        return not ((may_join or any(is_a(each, "wind") for each in both)) and new in changes.added)

    return bool(kind) and any(ends_it(part) for part in changes.new if isinstance(part, Object))


def _after(wish: Wish, changes: Diff, graph: Graph) -> Wish | None:
    """A standing wish after the edit: gone with its part, or about the object that replaced its own."""
    if wish.count and counts.loses_a_detail(wish, changes, graph):
        wish = counts.plain(wish)
        if wish.count and lexicon.how_many(graph, wish.name) > wish.count[1]:  # it was a count of only some of them
            return None
    if wish.count and not wish.predicate:  # a thing that the edit has made ends an absence or a count of its kind
        made = {part.id for part in changes.new if isinstance(part, Object)}
        labels = (part for part in changes.new if isinstance(part, Attribute))
        made |= {part.object for part in labels if any(_says(part.label, each) for each in wish.attributes)}
        if wish.count[1] < UNLIMITED and any(item.id in made and answers_to(item, wish) for item in graph.objects):
            return None
    replaced = {old.id: new for old, new in changes.replaced if isinstance(old, Object) and isinstance(new, Object)}
    for part in changes.gone:
        if isinstance(part, Object):
            if part.id in wish.objects and (part.id not in replaced or wish.is_about_a_thing):
                return None
            if wish.kind is Kind.COUNT and is_a(part.name, wish.name) and not lexicon.how_many(graph, wish.name):
                name = replaced[part.id].name if part.id in replaced else ""
                fits = name and wish.count and lexicon.how_many(graph, name) <= wish.count[1]
                return replace(wish, name=name) if fits else None
        elif isinstance(part, Attribute):
            is_its_own = wish.objects == (part.object,) or wish.kind is Kind.PICTURE
            if is_its_own and any(_says(part.label, label) for label in wish.attributes):
                return None
        elif wish.kind is Kind.RELATION and {*wish.objects} == {part.subject, part.object}:
            return None
    names = [lexicon.split(replaced[id].name)[0] if id in replaced else name for id, name in things(wish)]
    return replace(wish, name=names[0], other=names[1] if wish.predicate else "") if names else wish


def _pose(wish: Wish) -> str:
    """The pose that a wish gives its first object, as an attribute or in a relation such as "sitting on"."""
    label = wish.predicate.partition(" ")[0] if wish.kind is Kind.RELATION else "".join(wish.attributes[:1])
    return lexicon.attributes().canonical(label) if wish.objects and kind_of(label) == "pose" else ""


def _poses_clash(a: Wish, b: Wish) -> bool:
    return a.objects[:1] == b.objects[:1] and "" != _pose(a) != _pose(b) != ""


def _yielded(wish: Wish, new: Sequence[Wish]) -> Wish:
    """What is left of a wish that new ones contradict in part: "on" of "standing on", or some of its alternatives."""
    if wish.kind is Kind.RELATION and " " in wish.predicate and any(_poses_clash(wish, each) for each in new):
        return replace(wish, predicate=wish.predicate.partition(" ")[2])
    return _narrowed(wish, new) or wish


def _narrowed(wish: Wish, new: Sequence[Wish]) -> Wish | None:
    """The wish for its other alternatives, if the new ones rule out some but not all."""

    def left(label: str, option: Callable[[str], Wish]) -> str:
        allowed = (each for each in lexicon.alternatives(label) if not any(rules_out(n, option(each)) for n in new))
        return lexicon.OR.join(allowed) or label

    if not wish.objects or not any(map(lexicon.has_alternatives, (wish.name, wish.other, *wish.attributes))):
        return None
    id, turn = wish.objects[0], wish.turn
    name, other = (each and left(each, partial(Wish.thing, id=id)) for each in (wish.name, wish.other))
    if wish.attributes:
        narrowed = Wish.attribute(name, left(wish.attributes[0], partial(Wish.attribute, name, id=id)), id, turn)
    else:
        narrowed = replace(wish, name=name, other=other) if other else Wish.thing(name, id, turn)
    return None if narrowed == wish else narrowed


def overrides(new: Wish, old: Wish) -> bool:
    """Whether the new wish repeats or contradicts the old."""
    if rules_out(new, old) or rules_out(old, new):
        return True
    if new.absent and new.is_about_a_thing and old.kind is Kind.ATTRIBUTE:  # "no snow" after "a snowy street"
        return lexicon.thing_of(old.attributes[0]) == lexicon.names().canonical(new.name)
    if {new.kind, old.kind} & {Kind.DATE, Kind.PLACE}:
        return new.kind is old.kind
    if {new.kind, old.kind} & {Kind.PICTURE}:
        return new.kind is old.kind and quality_words.replaces(new.attributes[0], old.attributes[0])
    if new.kind is old.kind is Kind.COUNT and not (counts.has_details(new) and counts.has_details(old)):
        adds_to_it = new.count == old.count and counts.has_details(new)
        return not adds_to_it and _same(counts.plain(new), counts.plain(old))
    if new.count or old.count:
        return new.kind is old.kind and _same(new, old) and (new.predicate, new.other) == (old.predicate, old.other)
    if {*new.objects} != {*old.objects}:
        return old.kind is Kind.ATTRIBUTE and _poses_clash(new, old)
    if new.kind is Kind.RELATION or not (new.attributes and old.attributes):
        return bool(new.attributes) == bool(old.attributes)
    new_kind, old_kind = (kind_of(lexicon.alternatives(each.attributes[0])[0]) for each in (new, old))
    return _same(new, old) or (new_kind == old_kind and new_kind in EXCLUSIVE)


def _same(a: Wish, b: Wish) -> bool:
    ours, theirs = ({*map(lexicon.attributes().canonical, wish.attributes)} for wish in (a, b))
    return ours == theirs and lexicon.names().canonical(a.name) == lexicon.names().canonical(b.name)
