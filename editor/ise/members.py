"""Reads a request again beside a counted thing's members, as the network can tell only twins apart.

A picture's two dogs may be one node with the attribute "2". "One black and one white" needs a node for each.
"""

from collections.abc import Callable
from dataclasses import replace

from scenehop.editor.edit import Earlier, Edit
from scenehop.editor.ise.crowds import MOST_TWINS
from scenehop.graph import Attribute, Graph, Object, diff
from scenehop.graph.model import ends
from scenehop.language.lexicon import number_of, quantity

_DOUBTFUL = 0.6  # the confidence below which a second reading is worth its time


def in_question(graph: Graph, earlier: Earlier | None, edit: Edit) -> Object | None:
    """The node of a few things that were just spoken of, if the edit is doubtful and gives several attributes."""
    if not earlier or edit.confidence >= _DOUBTFUL or sum("attribute" in step.label for step in edit.steps) < 2:
        return None
    few = (item for item in graph.objects if 1 < number_of(item) <= MOST_TWINS)
    return next((item for item in few if Object(item.id, item.name) in earlier.newest), None)


def singled_out(
    graph: Graph, earlier: Earlier, item: Object, first_free: int, read: Callable[[Graph, Earlier], Edit]
) -> Edit | None:
    """The edit in which members of `item` become objects with attributes of their own. None if no member does."""
    one = _uncounted(item)
    others = [replace(one, id=first_free + n, box=None) for n in range(number_of(item) - 1)]
    objects = (each for own in graph.objects for each in ((one, *others) if own is item else (own,)))
    apart, named = Graph(tuple(objects), graph.relations), {Object(each.id, each.name) for each in others}
    edit = read(apart, replace(earlier, wanted=earlier.wanted | named, newest=earlier.newest | named))

    changes, ids = diff(apart, edit.graph), {each.id for each in others}
    parts = *changes.new, *changes.gone, *edit.kept
    if not all(isinstance(part, Attribute) and part.object in {item.id, *ids} for part in parts):
        return None
    said = [part for part in (*changes.new, *edit.kept) if isinstance(part, Attribute) and not quantity(part.label)]
    labels = {id: tuple(part.label for part in said if part.object == id) for id in (item.id, *sorted(ids))}
    singles = [Object(id, item.name, own) for id, own in labels.items() if own and own != labels[item.id]]
    if not singles:
        return None
    left, own = str(number_of(item) - len(singles)), _uncounted(edit.graph.by_id()[item.id]).attributes
    at = next(n for n, label in enumerate(item.attributes) if quantity(label))  # a diff pairs labels in their order
    rest = replace(item, attributes=(*own[:at], left, *own[at:]))
    return Edit(
        Graph((*(graph.by_id() | {item.id: rest}).values(), *singles), graph.relations),
        kept=tuple(part for part in edit.kept if ends(part) == (item.id,)),
        confidence=edit.confidence,
        inferred=(Attribute(item.id, left), *(Object(each.id, each.name) for each in singles)),
        **{name: getattr(edit, name) for name in ("steps", "words", "ruled_out", "unsure")},
    )


def _uncounted(item: Object) -> Object:
    return replace(item, attributes=tuple(label for label in item.attributes if not quantity(label)))
