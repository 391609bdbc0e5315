"""Whether an edit is wholly right.

Inflection, number words, near-synonymous prepositions and where a name ends and its attributes begin are forgiven.
The direction of a relation, the identity of same-named objects and every untouched part are not.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment

from scenehop.editor.cases import Case, Target
from scenehop.editor.edit import Edit
from scenehop.graph import Graph, Object, Relation
from scenehop.language.words import stems

PLACES = stems("front behind left right under above near around between outside")


def is_right(case: Case, edit: Edit) -> bool:
    """The graph equals a target, and what is called absent is the case's, or else was removed."""
    return any(not wrong_absences(case, target, edit) and _same_graph(target, edit.graph) for target in case.targets)


def wrong_absences(case: Case, target: Target, edit: Edit) -> int:
    """How many absences are missed or made up."""
    ruled_out = [stems(name) for name in edit.absent]
    missed = sum(not any(stems(name) & given for given in ruled_out) for name in case.absent)
    if not ruled_out:
        return missed
    unwanted = stems(*case.absent) | {part[-1] for part in _words(case.graph) - _words(target.graph)}
    return missed + sum(not given & unwanted or len(given - unwanted) > 1 for given in ruled_out)


def same_predicate(one: str, other: str) -> bool:
    """One may say more than the other ("sitting on", "on"), but not name another place ("in front of", "in")."""
    a, b = stems(one), stems(other)
    here, there = (each & PLACES or each & {"on", "in"} for each in (a, b))
    nested = bool(a and b) and (a <= b or b <= a) and len(a ^ b) <= 2
    return a == b or (nested and (here == there or not here or not there))


def same_object(target: Target, wanted: Object, answer: Graph, given: Object) -> bool:
    if not stems(wanted.name) & stems(given.name):
        return wanted.name == given.name and sorted(wanted.attributes) == sorted(given.attributes)
    needed, said = stems(wanted.name, *wanted.attributes), stems(given.name, *given.attributes)
    allowed = needed | stems(*target.optional.get(wanted.id, ())) | _actions(target.graph, wanted) | {"1"}
    return said <= allowed and needed <= said | _actions(answer, given)


def _actions(graph: Graph, item: Object) -> frozenset[str]:
    """Words of the relations that start at `item`: "sitting" may be an attribute or part of "sitting on"."""
    return stems(*(each.predicate for each in graph.relations if each.subject == item.id))


def _words(graph: Graph) -> set[tuple]:
    objects = {(item.id, word) for item in graph.objects for word in stems(item.name, *item.attributes)}
    return objects | {(each.subject, each.object, word) for each in graph.relations for word in stems(each.predicate)}


def _same_graph(target: Target, answer: Graph) -> bool:
    objects, relations = target.graph.objects, target.graph.relations
    if (len(objects), len(relations)) != (len(answer.objects), len(answer.relations)):
        return False
    # Trying an object's own id first, and the objects with the fewest choices first, keeps crowds of twins cheap.
    choices = {
        wanted.id: sorted(
            (given.id for given in answer.objects if same_object(target, wanted, answer, given)), key=wanted.id.__ne__
        )
        for wanted in objects
    }
    related = {end for each in relations for end in (each.subject, each.object)}
    order = sorted(related, key=lambda id: len(choices[id]))

    def extend(partner: dict[int, int]) -> bool:
        settled = [each for each in relations if each.subject in partner and each.object in partner]
        fits = [
            [n for n, given in enumerate(answer.relations) if same_relation(each, given, partner)] for each in settled
        ]
        if not _can_pair(fits):
            return False
        if len(partner) == len(order):
            return _can_pair([[partner[id]] if id in partner else options for id, options in choices.items()])
        id = order[len(partner)]
        return any(extend(partner | {id: given}) for given in choices[id] if given not in partner.values())

    def same_relation(wanted: Relation, given: Relation, partner: dict[int, int]) -> bool:
        same_ends = (partner[wanted.subject], partner[wanted.object]) == (given.subject, given.object)
        return same_ends and (wanted in target.implied or same_predicate(wanted.predicate, given.predicate))

    return _can_pair(list(choices.values())) and extend({})


def _can_pair(options: Sequence[Sequence[int]]) -> bool:
    """Whether each row can have one of its options to itself."""
    columns = {option: n for n, option in enumerate(dict.fromkeys(chain.from_iterable(options)))}
    fits = np.zeros((len(options), len(columns)), bool)
    for row, own in zip(fits, options, strict=True):
        row[[columns[each] for each in own]] = True
    return fits[linear_sum_assignment(fits, maximize=True)].sum() == len(options)
