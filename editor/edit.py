"""What every editor returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from scenehop.graph import Graph, Part


@dataclass(frozen=True, slots=True)
class Step:
    """One decision of an editor: a node of ISE's extended graph, or one module of a program."""

    label: str
    objects: tuple[int, ...] = ()  # ids of the objects that it attends to


@dataclass(frozen=True, slots=True)
class Edit:
    graph: Graph  # an object keeps its id, also when it is replaced; a new one takes an id that the source lacks
    absent: tuple[str, ...] = ()  # what the request rules out although the source does not hold it: "car", "red car"
    kept: tuple[Part, ...] = ()  # parts that the source already holds and the request asks for
    steps: tuple[Step, ...] = ()
    confidence: float = 1.0
    alternatives: tuple[Edit, ...] = ()  # other readings that were nearly as likely
    note: str = ""  # what the user should be told, such as that the request points at nothing
    words: str | None = None  # what to search by: the request less its lead-in and what it rules out; None if not known


Editor = Callable[[Graph, str], Edit | Graph]
