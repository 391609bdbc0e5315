"""Says an edit again in other labels that mean the same, for a gallery that labels "a boulder" as a large rock."""

from collections.abc import Iterator
from dataclasses import replace

from scenehop.editor.edit import Edit
from scenehop.graph import Attribute, Graph, Object, Part, Relation, diff
from scenehop.graph.model import ends
from scenehop.language import equivalents, lexicon


def restated(edit: Edit, source: Graph) -> Iterator[Edit]:
    """The edit of `source` with one of its new parts said in another way, for each way that there is."""
    for part in diff(source, edit.graph).new:
        for graph in _other_ways(part, edit.graph, source):
            kept = tuple(each for each in edit.kept if graph.by_id().keys() >= {*ends(each)})
            yield replace(edit, graph=graph, kept=kept)


def _other_ways(part: Part, graph: Graph, source: Graph) -> Iterator[Graph]:
    objects = graph.by_id()
    item = objects[ends(part)[0]]
    if isinstance(part, Object) and (defined := equivalents.definition(part.name)):
        plain, qualities = defined
        old = source.by_id().get(item.id)  # "a pensioner instead of the man" is still a man
        name = old.name if old and lexicon.is_a(old.name, plain) else plain
        yield _with(graph, replace(item, name=name, attributes=(*item.attributes, *qualities)))
    elif isinstance(part, Attribute):
        bare = replace(item, attributes=tuple(each for each in item.attributes if each != part.label))
        if lexicon.names().knows(compound := f"{part.label} {item.name}"):  # a rocking horse
            yield _with(graph, replace(bare, name=compound))
        if feature := equivalents.feature_of(part.label):  # a bearded man has a beard
            new = Object(max([*objects, *source.by_id()]) + 1, feature)
            yield _with(graph, bare, new, relation=Relation(item.id, "with", new.id))
    elif isinstance(part, Relation) and part.object not in source.by_id():
        attribute = equivalents.attribute_with(objects[part.object].name)
        if attribute and lexicon.predicates().canonical(part.predicate) in ("has", "with", "wearing"):
            rest = graph.only(objects.keys() - {part.object})
            yield _with(rest, replace(item, attributes=(*item.attributes, attribute)))


def _with(graph: Graph, *items: Object, relation: Relation | None = None) -> Graph:
    objects = graph.by_id() | {each.id: each for each in items}
    return Graph(tuple(objects.values()), (*graph.relations, *filter(None, [relation])))
