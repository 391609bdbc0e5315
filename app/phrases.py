"""Graphs and edits in plain words: alt text, and what a request changed."""

from collections import Counter
from dataclasses import dataclass

from scenehop import Attribute, Edit, Graph, Object, Turn, diff
from scenehop.app.salience import salient
from scenehop.graph import Part
from scenehop.language import lexicon
from scenehop.language.positions import where
from scenehop.wish import BEYOND_THE_GRAPH

_BRIEF = 2  # changes that can be read at a glance


@dataclass(frozen=True, slots=True)
class Change:
    mark: str  # added, removed, replaced, absent or kept
    words: str
    objects: tuple[int, ...] = ()


def describe(graph: Graph) -> str:
    """Writes a picture's alt text, such as "A smiling boy, a racket and 2 dogs. Boy holding racket."."""
    graph = salient(graph)
    twins = Counter((item.name, item.attributes) for item in graph.objects)
    things = [_things(name, attributes, number) for (name, attributes), number in twins.items()]
    if not things:
        return "A picture in which nothing was recognised."
    names = {item.id: item.name for item in graph.objects}
    relations = dict.fromkeys(f"{names[r.subject]} {r.predicate} {names[r.object]}" for r in graph.relations)
    sentences = [" and ".join(filter(None, [", ".join(things[:-1]), things[-1]])), "; ".join(relations)]
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences if sentence)


def changes(before: Graph, edit: Edit) -> list[Change]:
    """Lists an edit's changes in words. What came or went along with its object is left out."""
    after, found = edit.graph, diff(before, edit.graph)
    gone = {part.id for part in found.removed if isinstance(part, Object)}
    new = {part.id for part in found.added if isinstance(part, Object)}
    added = [part for part in found.added if not (isinstance(part, Attribute) and part.object in new)]
    removed = [part for part in found.removed if isinstance(part, Object) or gone.isdisjoint(objects_of(part))]
    return [
        *(
            Change("replaced", f"{_words(old, before)} → {_words(part, after, briefly=True)}", objects_of(old))
            for old, part in found.replaced
        ),
        *(Change("added", _words(part, after, fully=True), objects_of(part)) for part in added),
        *(Change("removed", _words(part, before), objects_of(part)) for part in removed),
        *(Change("absent", f"no {lexicon.plural(phrase)}") for phrase in edit.absent),
        *(Change("kept", _words(part, after), objects_of(part)) for part in edit.kept),
    ]


def of_turn(turn: Turn) -> list[Change]:
    """Lists what a turn changed in the graph, and what it wished for besides."""
    return changes(turn.before.graph, turn.edit) + [Change("added", words) for words in beyond_the_graph(turn)]


def of_reading(turn: Turn, reading: Edit) -> list[Change]:
    """Lists the changes of another reading of the request. A long list is cut to those that tell it from the turn's."""
    found = changes(turn.before.graph, reading)
    taken = {(each.mark, each.words) for each in changes(turn.before.graph, turn.edit)}
    own = [each for each in found if (each.mark, each.words) not in taken]
    return own if own and len(found) > _BRIEF else found


def beyond_the_graph(turn: Turn) -> list[str]:
    """The dates, places and qualities that a turn newly wished for."""
    earlier = set(map(str, turn.before.wishes))
    wished = [str(wish) for wish in turn.wishes if wish.kind in BEYOND_THE_GRAPH]
    return [words for words in wished if words not in earlier]


def objects_of(part: Part) -> tuple[int, ...]:
    if isinstance(part, Object):
        return (part.id,)
    return (part.object,) if isinstance(part, Attribute) else (part.subject, part.object)


def _things(name: str, attributes: tuple[str, ...], twins: int) -> str:
    words = " ".join([*(label for label in attributes if not (lexicon.quantity(label) or where(label))), name])
    amount = next(filter(None, map(lexicon.quantity, attributes)), "1")
    amount = str(twins * int(amount)) if amount.isdecimal() else amount
    things = lexicon.with_article(words) if amount == "1" else f"{amount} {lexicon.plural(words)}"
    return " ".join([things, *filter(None, map(where, attributes))])


def _words(part: Part, graph: Graph, *, fully: bool = False, briefly: bool = False) -> str:
    objects = graph.by_id()
    said = part.label if isinstance(part, Attribute) else ""
    inflect = str if lexicon.quantity(said) in (None, "1") else lexicon.plural
    items = (objects[id] for id in objects_of(part))
    names = [inflect(item.name) + ("" if briefly else _which(item, graph, said)) for item in items]
    if isinstance(part, Object):
        return _things(part.name, objects[part.id].attributes, 1) if fully else names[0]
    if isinstance(part, Attribute):
        if at := where(part.label):
            return at if briefly else f"{names[0]} {at}"
        return part.label if briefly else f"{part.label} {names[0]}"
    return f"{names[0]} {part.predicate} {names[1]}"


def _which(item: Object, graph: Graph, said: str) -> str:
    """Tells an object from others of its name, by its place or by an attribute other than the one just `said`."""
    twins = [other for other in graph.objects if other.name == item.name and other.id != item.id]
    own = [label for label in item.attributes if not any(label in twin.attributes for twin in twins)]
    own = [label for label in own if label != said and not lexicon.quantity(label)]
    if twins and own:
        return f" ({own[0]})"
    if not twins or not item.box or not all(twin.box for twin in twins):
        return ""
    place = sum(twin.box[0] + twin.box[2] < item.box[0] + item.box[2] for twin in twins if twin.box)
    return " (left)" if place == 0 else " (right)" if place == len(twins) else f" (no. {place + 1} from the left)"
