"""Which parts of a graph are worth a reader's eye."""

from collections.abc import Collection

from scenehop import Graph, Object, Relation
from scenehop.language import lexicon

OBJECTS = 10
RELATIONS = 9
_ORDERS = ("left of", "in front of", "above")  # each is transitive, and the vocabulary knows its converse


def salient(
    graph: Graph, first: Collection[int | Relation] = (), objects: int = OBJECTS, relations: int = RELATIONS
) -> Graph:
    """Cuts a graph down to its largest and surest objects and its most telling relations.

    The ids and relations in `first` are kept before any other.
    """
    ranked = sorted(graph.objects, key=lambda item: (item.id not in first, -_weight(item)))
    graph = graph.only({item.id for item in ranked[:objects]})
    orders = {each: _as_order(each) for each in graph.relations}
    implied = _implied({order for order in orders.values() if order})
    telling: dict[Relation, Relation] = {}  # of a relation and its converse, one is enough
    for each in sorted(orders, key=lambda each: (each not in first, orders[each] is not None)):
        if each in first:
            telling[each if orders[each] in telling else orders[each] or each] = each
        elif orders[each] not in implied:
            telling.setdefault(orders[each] or each, each)
    return Graph(graph.objects, tuple(telling.values())[:relations])


def _weight(item: Object) -> float:
    left, top, right, bottom = item.box or (0, 0, 1, 1)  # a setting has no box, and fills the picture
    return ((right - left) * (bottom - top)) ** 0.5 * (1 if item.score is None else item.score)


def _as_order(relation: Relation) -> Relation | None:
    """Rewrites a spatial relation in one direction: "a to the right of b" becomes "b left of a"."""
    words = lexicon.predicates()
    word = words.canonical(relation.predicate)
    for order in _ORDERS:
        if word == order:
            return Relation(relation.subject, order, relation.object)
        if word == words.remark.get(order):
            return Relation(relation.object, order, relation.subject)
    return None


def _implied(orders: set[Relation]) -> set[Relation]:
    """Finds the relations that follow from others: if a is left of b and b is left of c, then a is left of c."""
    ends: dict[tuple[int, str], set[int]] = {}
    for each in orders:
        if each.subject != each.object:
            ends.setdefault((each.subject, each.predicate), set()).add(each.object)
    return {
        Relation(start, order, far)
        for (start, order), middles in ends.items()
        for far in middles & set().union(*(ends.get((middle, order), ()) for middle in middles))
    }
