"""Reads a request again beside only a few of many twins, as the network loses count when it deletes them singly."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from scenehop.editor.edit import Edit
from scenehop.editor.ise.extended import Kind, Node
from scenehop.editor.ise.reading import Reading, hints
from scenehop.editor.ise.slots import MAX_STEPS
from scenehop.graph import Graph, Object

MOST_TWINS = 4


def may_have_lost_count(graph: Graph, edit: Edit) -> bool:
    """Whether an edit deleted twins one at a time until most were gone, or most of its steps were spent."""
    singly = {step.objects for step in edit.steps if step.label == "delete"} - {(id,) for id in edit.graph.by_id()}
    crowds = (each for each in _twins(graph) if len(each) > MOST_TWINS) if len(singly) >= MOST_TWINS else ()
    return any(2 * sum((item.id,) in singly for item in each) > min(len(each), MAX_STEPS) for each in crowds)


def thinned(graph: Graph) -> Graph:
    """The graph without the later twins that no label, relation or box tells from the first few."""
    surplus = {item.id for twins in _twins(graph) for item in twins[MOST_TWINS:]} - hints(graph.objects).keys()
    return graph.only(graph.by_id().keys() - surplus)


def followers(reading: Reading, nodes: Sequence[Node]) -> list[Node]:
    """Deletes the twins that were not shown, if most of those shown are deleted or replaced."""
    gone = {part for node in nodes if node.kind in (Kind.DELETE, Kind.REPLACE) for part in node.edges}
    shown, unseen = set(reading.parts.values()), []
    for twins in _twins(reading.graph) if len(gone) > 1 else ():
        seen = [item for item in twins if item in shown]
        if 2 * len(gone.intersection(seen)) > len(seen) > 1:
            unseen += [item for item in twins if item not in shown and item not in gone]
    return [Node(Kind.DELETE, tuple(unseen))] if unseen else []


def _twins(graph: Graph) -> list[list[Object]]:
    """The objects, grouped by their labels and their relations."""
    objects, links = graph.by_id(), defaultdict(list)
    for each in graph.relations:
        links[each.subject].append((True, each.predicate, objects[each.object].name))
        links[each.object].append((False, each.predicate, objects[each.subject].name))
    groups: dict[Hashable, list[Object]] = defaultdict(list)
    for item in graph.objects:
        groups[item.name, item.attributes, frozenset(links[item.id])].append(item)
    return list(groups.values())
