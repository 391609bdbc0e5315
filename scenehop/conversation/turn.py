"""One turn of a search. It holds all that the next turn needs, so going back is forgetting the later ones."""

from dataclasses import dataclass
from typing import Any

from scenehop.editor.edit import Edit
from scenehop.graph import Diff, Graph, diff
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Hit
from scenehop.wish import Look, Wish


@dataclass(frozen=True, slots=True)
class Screen:
    """What the user is looking at when they make a request."""

    picture: str | None = None  # None before the first request, and for a picture that is not the gallery's
    graph: Graph = Graph()  # noqa: RUF009
    wishes: tuple[Wish, ...] = ()  # tied to the objects of `graph`
    look: Look | None = None
    seen: frozenset[str] = frozenset()  # this picture and those that the user moved on from
    earlier: tuple[Look, ...] = ()  # the looks of the last few pictures before this one


@dataclass(frozen=True, slots=True)
class Turn:
    request: str
    before: Screen
    edit: Edit
    wishes: tuple[Wish, ...]  # all that stand, tied to the objects of the edited graph
    number: int  # its wishes carry this
    hits: tuple[Hit, ...] = ()
    hit: Hit | None = None  # the one on screen; None if the request asked for nothing, and the picture stayed
    message: str = ""  # what the user must know, such as which wish no picture meets

    @property
    def graph(self) -> Graph:
        """The edited graph."""
        return self.edit.graph

    @property
    def diff(self) -> Diff:
        """What the request changed."""
        return diff(self.before.graph, self.edit.graph)

    @property
    def query(self) -> Query:
        return Query(self.edit.graph, self.wishes, self.before.look, self.before.earlier)

    @property
    def conflicts(self) -> bool:
        """Whether the best hit misses a wish while earlier ones stand, so that the request alone may fare better."""
        older = [wish.turn < self.number for wish in self.wishes]
        return bool(self.hits and self.hits[0].missed) and any(older) and not all(older)

    def to_dict(self) -> dict[str, Any]:
        return {
            "request": self.request,
            "before": self.before.picture,
            "graph": self.graph.to_dict(),
            "diff": self.diff.to_dict(),
            "confidence": self.edit.confidence,
            "wishes": [str(wish) for wish in self.wishes],
            "message": self.message,
            "shown": self.hit.id if self.hit else self.before.picture,
            "hits": [
                {
                    "id": hit.id,
                    "distance": round(hit.distance, 6),
                    "met": [str(wish) for wish in hit.met],
                    "missed": [str(wish) for wish in hit.missed],
                }
                for hit in self.hits
            ],
        }
