"""What an editor is told besides the graph and the request, and what it returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from scenehop.graph import Attribute, Graph, Object, Part, diff

MAX_REQUEST = 1000  # characters
PHOTO = "photo"  # the object that carries what is said of the picture as a whole, such as "darker"


@dataclass(frozen=True, slots=True)
class Earlier:
    """What the earlier requests asked for. An Object stands here with its id and name alone."""

    wanted: frozenset[Part] = frozenset()  # parts of the graph
    newest: frozenset[Part] = frozenset()  # those of them that were spoken of last, which "it" is likely to mean
    ruled_out: tuple[str, ...] = ()
    just_ruled_out: frozenset[str] = frozenset()  # those of them that the last request ruled out, if it did no more


class Verb(StrEnum):
    UNDO = "undo"
    RESTART = "restart"
    REJECT = "reject"
    LIKE = "like"
    UNCLEAR = "unclear"  # the request is in another language, or in none


@dataclass(frozen=True, slots=True)
class Act:
    """Something that a request does to the search, and not to the graph."""

    verb: Verb
    # The hit that is liked or rejected: "this", "all", "last", or its place from "1".
    # For UNDO: "this" turn, a number of turns, all since the "last" picture, or "forward" to redo.
    which: str = "this"


@dataclass(frozen=True, slots=True)
class Step:
    """One decision of an editor: a node of ISE's extended graph, or one module of a program."""

    label: str
    objects: tuple[int, ...] = ()  # ids of the objects that it attends to


@dataclass(frozen=True, slots=True)
class Edit:
    """What a request meant. Only `graph` is required."""

    graph: Graph  # an object keeps its id, also when it is replaced; a new one takes an id that the source lacks
    absent: tuple[str, ...] = ()  # what the request rules out although the source does not hold it: "car", "red car"
    kept: tuple[Part, ...] = ()  # parts that the source already holds and the request asks for
    steps: tuple[Step, ...] = ()
    confidence: float = 1.0
    alternatives: tuple[Edit, ...] = ()  # other readings that were nearly as likely
    note: str = ""  # what the user should be told, such as that the request points at nothing
    words: str | None = None  # what to search by: the request less its lead-in and what it rules out; None if not known
    ruled_out: tuple[str, ...] | None = None  # the user's words for what was removed; None for all of it, by its name
    denied: tuple[Attribute, ...] = ()  # attributes that a thing must not have, although the source does not have them
    called: tuple[Object, ...] = ()  # the user's own word for an object of the source: "car" for a taxi
    inferred: tuple[Part, ...] = ()  # new parts, and objects that it relates, for which the request has no word
    taken_back: tuple[Part | str, ...] = ()  # earlier wishes that no longer hold: parts, or what was ruled out
    dates: tuple[str, ...] = ()  # when the picture was taken: "last summer"
    places: tuple[str, ...] = ()
    acts: tuple[Act, ...] = ()
    leans: bool = True  # whether the request speaks of the picture on screen, or describes one by itself
    unsure: bool = False  # whether the reading is too doubtful to remove anything by

    def without_removals(self, source: Graph) -> Edit:
        """The same edit, but it rules nothing out, and removes only the details that new ones replace."""
        after, removed = self.graph.by_id(), diff(source, self.graph).removed
        gone = {item.id: item for item in source.objects if item.id not in after or after[item.id].name != item.name}
        for part in removed:
            if isinstance(part, Attribute) and part.object not in gone:
                after[part.object] = replace(item := after[part.object], attributes=(*item.attributes, part.label))
        first_free = max([-1, *after, *gone]) + 1
        successors = [replace(after[id], id=first_free + n) for n, id in enumerate(gone) if id in after]
        lost = [each for each in source.relations if each in removed or each.subject in gone or each.object in gone]
        graph = Graph((*(after | gone).values(), *successors), tuple(dict.fromkeys([*self.graph.relations, *lost])))
        return replace(self, graph=graph, absent=(), ruled_out=(), denied=())


Editor = Callable[[Graph, str], Edit | Graph]
