"""What an edit rules out: what it removed, under the user's own word, and what it calls absent."""

import re
from collections.abc import Container, Iterator, Sequence

from scenehop.editor.edit import Edit
from scenehop.graph import Attribute, Diff, Graph, Object, Relation
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many, is_a
from scenehop.wish import Wish

_POINTING = {"that", "this", "other", "first", "second", "third", "last"}
_ALL_PEOPLE = re.compile(r"\b(nobody|no[- ]one|everybody|everyone)\b")


def absences(
    source: Graph, edit: Edit, changes: Diff, request: str, wanted: Sequence[Wish], known: Container[str]
) -> list[Wish]:
    """None of them contradicts another, or what the same edit wants."""
    before, said = source.by_id(), phrases(request)
    gone = {part.id for part in changes.gone if isinstance(part, Object)}
    named = {id for id, item in before.items() if any(is_a(item.name, phrase) for phrase in said)}
    found: list[Wish] = []
    linked: dict[int, set[int]] = {id: set() for id in before}
    for each in source.relations:
        linked[each.subject].update(ends(each))
        linked[each.object].update(ends(each))
    for id in sorted(gone):
        neighbours = linked[id]
        if id in named or not neighbours & named & gone:  # else it only went along, as a shirt does with its wearer
            by_its_neighbour = bool(neighbours & named - {id})
            found += _of_object(before[id], edit.graph, said, by_its_neighbour, wanted, known)
    for part in changes.removed:
        if isinstance(part, Attribute) and part.object not in gone:
            name = before[part.object].name
            found.append(
                _recount(edit.graph, name) if lexicon.quantity(part.label) else Wish.absence(name, (part.label,))
            )
        elif isinstance(part, Relation) and gone.isdisjoint((part.subject, part.object)):
            made_way_for_the_new = any(part.subject in wish.objects for wish in wanted)
            if not made_way_for_the_new:
                found.append(Wish.absence(before[part.subject].name, (), part.predicate, before[part.object].name))
    found += map(_of_phrase, edit.absent)
    found = [each for each in dict.fromkeys(found) if not any(rules_out(each, wish) for wish in wanted)]
    return [each for each in found if not any(rules_out(other, each) for other in found)]


def rules_out(absence: Wish, wish: Wish) -> bool:
    """Whether no picture could meet both."""
    if not absence.absent or wish.absent:
        return False
    if absence.predicate:
        does = bool(wish.predicate) and lexicon.predicates().is_a(wish.predicate, absence.predicate)
        return does and is_a(wish.name, absence.name) and is_a(wish.other, absence.other)
    has = all(any(lexicon.attributes().is_a(own, label) for own in wish.attributes) for label in absence.attributes)
    at_far_end = bool(wish.other) and not absence.attributes and is_a(wish.other, absence.name)
    return at_far_end or (has and (not absence.name or is_a(wish.name, absence.name)))


def _of_object(
    item: Object, graph: Graph, said: list[str], by_its_neighbour: bool, wanted: Sequence[Wish], known: Container[str]
) -> Iterator[Wish]:
    """No such thing at all, unless the request singles one out."""
    attributes = lexicon.attributes()
    spoken = {attributes.canonical(phrase) for phrase in said}
    marks = tuple(
        label for label in item.attributes if attributes.canonical(label) in spoken and not lexicon.quantity(label)
    )
    pointed_at = by_its_neighbour or any(
        word in _POINTING or lexicon.quantity(word) or attributes.remark.get(word) in ("place", "size")
        for word in spoken
    )
    staying = [*wanted, *(Wish(other.name, other.attributes) for other in graph.objects if marks or pointed_at)]
    for name in [*called(item.name, said, known), item.name]:
        absence = Wish.absence(name, marks)
        if not any(rules_out(absence, each) for each in staying):
            yield absence
            return
    if not any(is_a(wish.name, item.name) for wish in wanted):
        yield _recount(graph, item.name)


def called(name: str, said: list[str], known: Container[str]) -> list[str]:
    """The request's word for a thing, if it is another: "people" for a man, or "waterfall" for water.

    A narrower word counts only if the gallery knows it. Where all puppies are labelled dog, it would rule out nothing.
    """
    names = lexicon.names()
    words = [names.canonical(phrase) for phrase in said]
    if names.canonical(name) in words:
        return []
    narrower = [word for word in words if word in known and is_a(word, name)]
    return narrower + [sense for sense in names.senses(name) if sense in words]


def _recount(graph: Graph, name: str) -> Wish:
    return Wish.counted(name, *(how_many(graph, name),) * 2)


def _of_phrase(phrase: str) -> Wish:
    phrase = phrase.casefold()
    if lexicon.names().canonical(phrase) not in lexicon.names().parents and phrase in lexicon.attributes().main:
        return Wish.absence("", (phrase,))
    name, attributes = lexicon.split(phrase)
    return Wish.absence(name, tuple(label for label in attributes if not lexicon.quantity(label)))


def phrases(request: str) -> list[str]:
    """Every run of up to three words."""
    words = re.findall(r"[\w-]+", _ALL_PEOPLE.sub("people", request.casefold()))
    return [" ".join(words[start : start + n]) for n in (1, 2, 3) for start in range(len(words) - n + 1)]
