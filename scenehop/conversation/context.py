"""The graphs around a request: what the editor reads, what is shown, and what is searched for."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from scenehop.conversation.wanted import EXCLUSIVE, Wanted, absence_words, things
from scenehop.conversation.wishes import answers_to
from scenehop.editor.edit import PHOTO, Earlier, Edit
from scenehop.graph import Attribute, Diff, Graph, Object, Part, Relation, diff
from scenehop.graph.model import MAX_OBJECTS, MAX_RELATIONS, ends
from scenehop.language import lexicon
from scenehop.language.lexicon import is_a
from scenehop.language.words import kind_of
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Wish

_LOOSE = 1000  # how far below a graph's ids those of the things that it lacks begin
_MOST_RULED_OUT = 6  # that the editor is shown
_MOST_RECALLED = 16  # objects of the anchor


def as_wanted(graph: Graph, wanted: Wanted) -> tuple[Graph, Earlier]:
    """The graph on screen with the wishes that it misses added, so that "he" can mean a man who is not there."""
    if len(graph.objects) > MAX_OBJECTS - 100 or len(graph.relations) > MAX_RELATIONS - 100:
        return graph, Earlier()
    objects, relations, turns = graph.by_id(), list(graph.relations), dict[int | Attribute | Relation, int]()
    photo = min([0, *objects]) - 2 * _LOOSE
    for wish in wanted.wishes:
        tied = [(photo, PHOTO)] if wish.kind is Kind.PICTURE else list(things(wish))
        if wish.kind is Kind.COUNT:
            counted = [item for item in objects.values() if answers_to(item, wish)]
            turns |= {item.id: wish.turn for item in counted}
            for item in counted:
                turns |= {Attribute(item.id, _with_attribute(item, label)[1]): wish.turn for label in wish.attributes}
        for id, name in tied:
            item = objects.setdefault(id, Object(id, name))
            objects[id], turns[id] = item if is_a(item.name, name) else replace(item, name=name), wish.turn
        if wish.kind is Kind.RELATION:
            between = [each for each in relations if {*ends(each)} == {*wish.objects}]
            relation = next(iter(between), Relation(wish.objects[0], wish.predicate, wish.objects[1]))
            relations += [relation] * (not between)
            turns[relation] = wish.turn
        elif tied and wish.attributes:
            objects[tied[0][0]], label = _with_attribute(objects[tied[0][0]], wish.attributes[0])
            turns[Attribute(tied[0][0], label)] = wish.turn
    for wish in (each for each in wanted.wishes if each.kind is Kind.COUNT):
        if short := _made_up(wish, Graph(tuple(objects.values())), turns):
            objects[short.id], turns[Attribute(short.id, short.attributes[-1])] = short, wish.turn
    parts: dict[Part, int] = {Object(k, objects[k].name) if isinstance(k, int) else k: n for k, n in turns.items()}
    newest = frozenset(part for part, turn in parts.items() if turn == max(parts.values()))
    ruled_out = tuple(absence_words(wish) for wish in wanted.wishes if wish.absent)[-_MOST_RULED_OUT:]
    last = [wish for wish in wanted.wishes if wish.turn == wanted.turn]
    just = frozenset(map(absence_words, last) if all(wish.absent for wish in last) else ())
    return Graph(tuple(objects.values()), tuple(relations)), Earlier(frozenset(parts), newest, ruled_out, just)


def _made_up(count: Wish, graph: Graph, wished: Container[object]) -> Object | None:
    """The object that stands in for the things that a graph is short of, with its new number as its last attribute."""
    missing = (count.count or (0, 0))[0] - lexicon.how_many(graph, count.name)
    item = next((each for each in graph.objects if each.id in wished and answers_to(each, count)), None)
    if item is None or missing <= 0 or not count.count or count.count[0] != count.count[1]:
        return None
    labels = (label for label in item.attributes if not lexicon.quantity(label))
    return replace(item, attributes=(*labels, str(lexicon.number_of(item) + missing)))


def _with_attribute(item: Object, wished: str) -> tuple[Object, str]:
    """The object with a wished attribute in place of its rivals, and the label that stands for it."""
    if held := [label for label in item.attributes if lexicon.attributes().is_a(label, wished)]:
        return item, held[0]
    kind = kind_of(wished)
    others = [label for label in item.attributes if kind not in EXCLUSIVE or kind_of(label) != kind]
    return replace(item, attributes=(*others, wished)), wished


def topics_first(graph: Graph, wanted: Wanted) -> Graph:
    """The same graph, with what was last spoken of at its front, a relation's subject first. No setting is "it"."""
    newest = sorted(wanted.wishes, key=lambda wish: (-wish.turn, wish.kind is not Kind.RELATION))
    ids = dict.fromkeys(id for wish in newest for id, name in _spoken_of(wish, graph) if not is_a(name, "setting"))
    objects = graph.by_id()
    return Graph(tuple(objects[id] for id in ids | dict.fromkeys(objects) if id in objects), graph.relations)


def _spoken_of(wish: Wish, graph: Graph) -> Iterable[tuple[int, str]]:
    """The id and the name of each object that a wish is tied to, or counts."""
    counted = graph.objects if wish.kind is Kind.COUNT else ()
    return *things(wish), *((item.id, item.name) for item in counted if answers_to(item, wish))


def as_shown(edit: Edit, source: Graph, graph: Graph) -> Edit:
    """An edit of `source` as an edit of `graph`, the one on screen: without the wishes that it left untouched."""
    changes, after, shown = diff(source, edit.graph), edit.graph.by_id(), graph.by_id()
    touched = {id for part in (*changes.new, *changes.gone) if not isinstance(part, Relation) for id in ends(part)}
    needed = {id for part in (*changes.new, *edit.kept, *edit.denied) for id in ends(part)}
    objects = {
        id: shown[id] if id in shown and id not in touched else item
        for id, item in after.items()
        if (id in shown or id in needed) and (item.name != PHOTO or id in shown)
    }
    had = {*graph.relations, *(part for part in (*changes.new, *edit.kept) if isinstance(part, Relation))}
    relations = [each for each in edit.graph.relations if each in had and objects.keys() >= {*ends(each)}]
    kept = tuple(part for part in edit.kept if objects.keys() & shown.keys() >= {*ends(part)})
    return replace(edit, graph=Graph(tuple(objects.values()), tuple(relations)), kept=kept)


def taken_out(graph: Graph, dropped: Sequence[Wish], anchor: Graph) -> Graph:
    """The graph less what it holds only for the dropped wishes. The anchor's attributes come back."""
    objects, relations = graph.by_id(), graph.relations
    for wish in dropped:
        tied = [objects[id] for id in wish.objects if id in objects]
        if wish.kind is Kind.RELATION:
            relations = tuple(each for each in relations if {*ends(each)} != {*wish.objects})
        elif wish.is_about_a_thing:
            objects = {id: item for id, item in objects.items() if item not in tied or _like(item, anchor)}
        elif wish.attributes:
            for item in tied or [each for each in objects.values() if wish.absent and is_a(each.name, wish.name)]:
                old = _like(item, anchor)
                labels = [each for each in item.attributes if not lexicon.attributes().is_a(each, wish.attributes[0])]
                labels += (
                    [each for each in old.attributes if kind_of(each) == kind_of(wish.attributes[0])] if old else []
                )
                objects[item.id] = replace(item, attributes=tuple(dict.fromkeys(labels)))
    return Graph(tuple(objects.values()), tuple(each for each in relations if objects.keys() >= {*ends(each)}))


def anchor_after(anchor: Graph, changes: Diff, graph: Graph, wanted: Wanted) -> Graph:
    """The anchor less the things that gave way for good. What is ruled out stays, as that may be taken back."""
    gone = {part.name for part in changes.gone if isinstance(part, Object)} - {item.name for item in graph.objects}
    return anchor.only({item.id for item in anchor.objects if item.name not in gone or _is_ruled_out(item, wanted)})


def recalled(graph: Graph, anchor: Graph, wanted: Wanted) -> tuple[Graph, frozenset[int]]:
    """The edited graph with what the hits since the anchor lost, and the ids of what they merely happened to hold."""
    wished = {id: name for wish in wanted.wishes for id, name in things(wish)}
    held, anchored = ({_name(item): item.id for item in each.objects} for each in (graph, anchor))
    incidental = frozenset(item.id for item in graph.objects if item.id not in wished and _name(item) not in anchored)
    first = min([0, *graph.by_id(), *wished]) - _LOOSE
    lost = [item for item in anchor.objects if _name(item) not in held][: _MOST_RECALLED * 4]
    lost = [
        item
        for item in lost
        if not _is_ruled_out(item, wanted) and not any(is_a(item.name, n) for n in wished.values())
    ]
    new = {item.id: first - n for n, item in enumerate(lost[:_MOST_RECALLED])}
    if not new or len(graph.objects) + len(new) > MAX_OBJECTS:
        return graph, incidental
    ids = {item.id: held[_name(item)] for item in anchor.objects if _name(item) in held} | new
    links = [each for each in anchor.relations if ids.keys() >= {*ends(each)} and new.keys() & {*ends(each)}]
    relations = (*graph.relations, *(Relation(ids[r.subject], r.predicate, ids[r.object]) for r in links))
    objects = (*graph.objects, *(replace(item, id=new[item.id]) for item in lost if item.id in new))
    return Graph(objects, relations[:MAX_RELATIONS]), incidental


def carried(wanted: Wanted, hit: Hit) -> Wanted:
    """What is wanted, tied to the hit's objects. A thing that the hit lacks gets an id that its graph does not use."""
    objects, ids = hit.graph.by_id(), dict[int, int]()
    loose = min([0, *objects]) - _LOOSE
    names = {id: name for wish in wanted.wishes for id, name in things(wish)}
    for id in sorted(names, key=lambda id: id not in hit.mapping):
        candidates = [objects[hit.mapping[id]]] if id in hit.mapping else hit.graph.objects
        alike = (item.id for item in candidates if is_a(item.name, names[id]) or is_a(names[id], item.name))
        ids[id] = next((each for each in alike if each not in ids.values()), loose - len(ids))
    return wanted.tied_to(ids)


def tied_anew(wish: Wish, graph: Graph, wanted: Wanted) -> list[Wish]:
    """A wish from outside the conversation as simple wishes, tied to the things of its names that are already known."""
    known = [*(pair for each in wanted.wishes for pair in things(each)), *((o.id, o.name) for o in graph.objects)]
    loose = min([0, *(id for id, _ in known)]) - _LOOSE
    names = enumerate((wish.name, wish.other))
    first, far = (next((id for id, own in known if is_a(own, name)), loose - n) for n, name in names)
    if wish.kind in (Kind.COUNT, Kind.ABSENCE):
        return [wish]
    details = [Wish.attribute(wish.name, label, first) for label in wish.attributes]
    details += [Wish.relation(wish.name, wish.predicate, wish.other, (first, far))] * bool(wish.predicate)
    return details or [Wish.thing(wish.name, first)]


def together(graphs: Sequence[Graph]) -> Graph:
    """The first graph, and the things that only the others hold."""
    objects = graphs[0].by_id()
    others = {_name(item): item for graph in graphs[1:] for item in graph.objects if not _like(item, graphs[0])}
    first = max([-1, *objects]) + 1
    more = [replace(item, id=first + n) for n, item in enumerate(others.values())]
    return Graph((*objects.values(), *more)[:MAX_OBJECTS], graphs[0].relations)


def _name(item: Object) -> str:
    return lexicon.names().canonical(item.name)


def _like(item: Object, graph: Graph) -> Object | None:
    return next((other for other in graph.objects if _name(other) == _name(item)), None)


def _is_ruled_out(item: Object, wanted: Wanted) -> bool:
    return any(wish.absent and not wish.predicate and answers_to(item, wish) for wish in wanted.wishes)
