"""What an edit says the user wants, and how that stands through later turns.

What was added or kept is wished for. What was removed or ruled out must be absent. A wish stands until the user takes
it back or contradicts it.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache

from scenehop.conversation.absences import absences, called, phrases, rules_out
from scenehop.editor.edit import Edit
from scenehop.graph import Attribute, Diff, Graph, Object, Part, Relation, diff
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many, is_a
from scenehop.retrieval.search import Hit
from scenehop.wish import UNLIMITED, Wish

MOST_WISHES = 40  # past this the oldest lapse
_MOST_DETAILS = 5 * MOST_WISHES  # of one edit's attributes and relations; earlier ones would lapse at once
_FEWEST_OF_MANY = 4
_SETTINGS = "time of day", "season", "event", "setting"  # the last stands for the places
_EXCLUSIVE = {"colour", "material", "size", "pose", "mood", "age", "place"}  # kinds of which a new one ends the old


def derive(
    standing: Sequence[Wish], source: Graph, edit: Edit, request: str, turn: int, known: Container[str]
) -> tuple[Wish, ...]:
    """The wishes after an edit, tied to the objects of the edited graph. `known` holds the gallery's names."""
    changes, said, objects = diff(source, edit.graph), phrases(request), edit.graph.by_id()
    heeded = _heeded(changes, objects)

    @cache
    def word(id: int) -> str:
        """Whoever asks for "more cars" while a taxi is on screen has not asked for taxis."""
        words = [] if _is_new(id, heeded) else called(objects[id].name, said, known)
        return [*words, objects[id].name][0]

    parts = *heeded.new, *_few(edit.kept)
    wanted = [wish for part in parts for wish in _wished(part, word, said, source, edit, heeded)]
    if "day" not in known:  # few graphs say that it is day
        wanted = [Wish.absence("night") if is_a(wish.name, "day") else wish for wish in wanted]
    new = [*wanted, *absences(source, edit, heeded, request, wanted, known)]
    new = [replace(wish, turn=turn) for wish in dict.fromkeys(new)]
    left = {id for wish in standing for id, name in _things(wish) if id not in objects and _moved_from(name, heeded)}
    standing = [wish for wish in standing if left.isdisjoint(wish.objects)]
    older = _rejoined(
        [each for wish in standing if (each := _after(wish, changes, source, edit.graph))], new, edit.graph
    )
    return (*(old for old in older if not any(_overrides(wish, old) for wish in new)), *new)[-MOST_WISHES:]


def carry(wishes: Sequence[Wish], hit: Hit) -> tuple[Wish, ...]:
    """Ties the wishes to the hit's objects. A thing that the hit lacks gets an id that its graph does not use."""
    objects, ids = hit.graph.by_id(), dict[int, int]()
    loose = min([0, *objects]) - 1000
    for id, name in {id: name for wish in wishes for id, name in _things(wish)}.items():
        found = objects[hit.mapping[id]].name if id in hit.mapping else ""
        ids[id] = hit.mapping[id] if found and (is_a(found, name) or is_a(name, found)) else loose - len(ids)
    return tuple(replace(wish, objects=tuple(ids[id] for id in wish.objects)) for wish in wishes)


def without(
    wishes: Sequence[Wish], dropped: Sequence[Wish], source: Graph, graph: Graph
) -> tuple[tuple[Wish, ...], Graph]:
    """The other wishes, and the edited graph less what was added for `dropped`. A thing takes its details along."""
    things = {wish.objects[0] for wish in dropped if len(wish.objects) == 1 and not wish.attributes}
    left = tuple(wish for wish in wishes if wish not in dropped and things.isdisjoint(wish.objects))
    parts = {Attribute(wish.objects[0], label) for wish in dropped if wish.objects for label in wish.attributes}
    relations = {Relation(wish.objects[0], wish.predicate, wish.objects[1]) for wish in dropped if wish.objects[1:]}
    new = diff(source, graph).new
    graph = Diff(removed=tuple(part for part in new if part in parts or part in relations)).apply(graph)
    return left, graph.only(
        graph.by_id().keys() - {part.id for part in new if isinstance(part, Object) and part.id in things}
    )


def topics_first(graph: Graph, wishes: Sequence[Wish]) -> Graph:
    """The same graph, with the things that were last spoken of at its front. A setting is seldom "it"."""
    newest = sorted(wishes, key=lambda wish: -wish.turn)
    ids = dict.fromkeys(id for wish in newest for id, name in _things(wish) if not is_a(name, "setting"))
    objects = graph.by_id()
    return Graph(tuple(objects[id] for id in ids | dict.fromkeys(objects) if id in objects), graph.relations)


def _heeded(changes: Diff, left: Container[int]) -> Diff:
    """Without the details that went with their objects, and with few enough others that no edit makes a turn hang."""
    removed = [part for part in changes.removed if isinstance(part, Object) or all(id in left for id in ends(part))]
    newer = set(_few([new for _, new in changes.replaced]))
    return Diff(_few(changes.added), _few(removed), tuple(pair for pair in changes.replaced if pair[1] in newer))


def _few(parts: Sequence[Part]) -> tuple[Part, ...]:
    details = [n for n, part in enumerate(parts) if not isinstance(part, Object)]
    first = details[-_MOST_DETAILS] if len(details) > _MOST_DETAILS else 0
    return tuple(part for n, part in enumerate(parts) if n >= first or isinstance(part, Object))


def _wished(
    part: Part, word: Callable[[int], str], said: list[str], source: Graph, edit: Edit, changes: Diff
) -> Iterator[Wish]:
    graph, objects = edit.graph, edit.graph.by_id()
    if isinstance(part, Relation):
        name, other = word(part.subject), word(part.object)
        if not (is_a(name, "setting") or is_a(other, "setting")):
            yield Wish(name, (), part.predicate, other, (part.subject, part.object))
            return
        # All that a picture holds is in its setting, whether one says "on", "at" or "by" the beach.
        yield from (Wish(name, objects=(part.subject,)), Wish(other, objects=(part.object,)))
        if (verb := part.predicate.partition(" ")[0]).endswith("ing") and verb in lexicon.attributes().main:
            yield Wish(name, (verb,), objects=(part.subject,))
    elif isinstance(part, Attribute):
        name, amount = word(part.object), lexicon.quantity(part.label)
        if not amount:
            yield Wish(name, (part.label,), objects=(part.object,))
            return
        now, then = how_many(source, name), how_many(graph, name)
        if not _is_new(part.object, changes):
            yield Wish(name, objects=(part.object,))
            # The editor writes "two people" on one of those on screen, and the others are among the two.
            then = int(amount) if amount.isdecimal() and _is_counted(name, amount, said) else then
        ranges = {"more": (now + 1, UNLIMITED), "fewer": (0, max(now - 1, 1)), "many": (_FEWEST_OF_MANY, UNLIMITED)}
        yield Wish(name, count=ranges.get(amount, (then, then)))
    else:
        name, attributes = lexicon.split(part.name) if part in changes.new else (word(part.id), ())
        plain = not objects[part.id].attributes and not any(part.id in (r.subject, r.object) for r in graph.relations)
        # "Another dog" is a count, as a crowd is one node. "A chair instead of the stool" is not, among other chairs.
        if part in changes.added and plain and not edit.absent and 0 < how_many(source, name) < how_many(graph, name):
            yield Wish(name, count=(how_many(graph, name), UNLIMITED))
        else:
            yield Wish(name, objects=(part.id,))
            yield from (Wish(name, (label,), objects=(part.id,)) for label in attributes if not lexicon.quantity(label))


def _is_new(id: int, changes: Diff) -> bool:
    return any(isinstance(part, Object) and part.id == id for part in changes.new)


def _is_counted(name: str, amount: str, said: list[str]) -> bool:
    pairs = (phrase.partition(" ") for phrase in said)
    return any(lexicon.quantity(first) == amount and is_a(name, rest) for first, _, rest in pairs)


def _moved_from(setting: str, changes: Diff) -> bool:
    """Whether the edit asks for another time or place. The editor cannot end one that the picture on screen lacks."""

    def kind(name: str) -> str:
        return next((each for each in _SETTINGS if is_a(name, each)), "")

    def ends_it(new: Object) -> bool:
        if kind(new.name) != kind(setting) or is_a(new.name, setting) or is_a(setting, new.name):
            return False
        may_join = kind(setting) == "setting" and not (is_a(setting, "indoors") or is_a(new.name, "indoors"))
        return not (may_join and new in changes.added)  # as a lake may be added to a park

    return bool(kind(setting)) and any(ends_it(part) for part in changes.new if isinstance(part, Object))


def _after(wish: Wish, changes: Diff, source: Graph, graph: Graph) -> Wish | None:
    """A standing wish after the edit: gone with its part, or about the object that replaced its own."""
    before, now = source.by_id(), graph.by_id()
    replaced = {old.id for old, _ in changes.replaced if isinstance(old, Object)}
    if len(wish.objects) == 1 and not wish.attributes and wish.objects[0] in replaced:
        return None
    if any(id in before and id not in now and is_a(name, before[id].name) for id, name in _things(wish)):
        return None
    for part in changes.gone:
        if isinstance(part, Attribute) and wish.objects == (part.object,):
            if any(lexicon.attributes().is_a(part.label, label) for label in wish.attributes):
                return None
        elif isinstance(part, Relation) and wish.predicate and {*wish.objects} == {part.subject, part.object}:
            return None
    names = [now[id].name if id in replaced else name for id, name in _things(wish)]
    return replace(wish, name=names[0], other=names[1] if wish.predicate else "") if names else wish


def _rejoined(standing: list[Wish], new: list[Wish], graph: Graph) -> list[Wish]:
    """A thing that was wished for in vain and is asked for again is one thing, not two."""
    canonical, held = lexicon.names().canonical, graph.by_id()
    asked = {canonical(name): id for wish in new for id, name in _things(wish)}
    return [
        replace(wish, objects=tuple(id if id in held else asked.get(canonical(name), id) for id, name in _things(wish)))
        for wish in standing
    ]


def _overrides(new: Wish, old: Wish) -> bool:
    """Whether the new wish repeats or contradicts the old."""
    if rules_out(new, old) or rules_out(old, new):
        return True
    if new.count and old.count:
        return _same(new, old) and new.predicate == old.predicate and new.other == old.other
    if new.count or old.count or {*new.objects} != {*old.objects}:
        return False
    if new.predicate or not (new.attributes and old.attributes):
        return bool(new.predicate and old.predicate) or _same(new, old)
    words = lexicon.attributes()
    new_kind, old_kind = (words.remark.get(words.canonical(each.attributes[0])) for each in (new, old))
    return _same(new, old) or (new_kind == old_kind and new_kind in _EXCLUSIVE)


def _same(a: Wish, b: Wish) -> bool:
    ours, theirs = ({*map(lexicon.attributes().canonical, wish.attributes)} for wish in (a, b))
    return ours == theirs and is_a(a.name, b.name) and is_a(b.name, a.name)


def _things(wish: Wish) -> Iterator[tuple[int, str]]:
    return zip(wish.objects, (wish.name, wish.other), strict=False)
