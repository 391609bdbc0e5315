"""What is searched for: an edited graph, the wishes that stand, and the user's own words."""

from dataclasses import dataclass
from typing import NamedTuple

from scenehop.graph import Graph
from scenehop.wish import Look, Wish


class Words(NamedTuple):
    """What one request said is wanted, without its lead-in and without what it ruled out."""

    text: str
    turn: int
    wishes: tuple[Wish, ...] = ()  # that they asked for


@dataclass(frozen=True, slots=True)
class Query:
    graph: Graph
    wishes: tuple[Wish, ...] = ()  # simple ones, about things
    look: Look | None = None  # of the picture on screen
    earlier: tuple[Look, ...] = ()  # of the last few before it
    words: tuple[Words, ...] = ()
    qualities: tuple[Wish, ...] = ()  # wishes about the whole picture
    liked: tuple[str, ...] = ()  # ids of the pictures that the user wants more like
    rejected: tuple[str, ...] = ()
    incidental: frozenset[int] = frozenset()  # objects of `graph` that a hit merely happened to hold
    leans: bool = True  # whether the newest request speaks of the picture on screen, or describes one by itself
    fresh: bool = False  # whether the newest wishes were made just now, with this very picture on screen
    subject: int | None = None  # the object that the search is about
