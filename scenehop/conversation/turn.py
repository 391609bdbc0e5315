"""One turn of a search. It holds all that the next turn needs, so going back is forgetting the later ones."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from scenehop.conversation import context, saving
from scenehop.conversation.chips import chips
from scenehop.conversation.wanted import Wanted
from scenehop.editor.edit import Edit
from scenehop.gallery import Gallery
from scenehop.gallery.store import Picture
from scenehop.graph import Diff, Graph, diff
from scenehop.retrieval.qualities import reference_to
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Hit
from scenehop.wish import Kind, Look, Reference, Wish

_REMEMBERED = 3  # earlier pictures whose looks still count
_MOST_UNDONE = 30  # screens that can be gone back to, besides the first
_SAVED = 2  # of those, in a saved screen


@dataclass(frozen=True, slots=True)
class Screen:
    """What the user is looking at when they make a request."""

    picture: str | None = None  # None before the first request, and for a picture that is not the gallery's
    graph: Graph = Graph()  # noqa: RUF009
    wanted: Wanted = Wanted()  # noqa: RUF009  # tied to the objects of `graph`
    look: Look | None = None
    seen: frozenset[str] = frozenset()  # this picture and those before it
    earlier: tuple[Look, ...] = ()  # the looks of the last few pictures before this one
    anchor: Graph = Graph()  # noqa: RUF009  # the last picture that the user chose, which keeps hits from drifting
    chosen: bool = False  # whether the user picked this picture among the hits
    history: tuple[Screen, ...] = field(default=(), repr=False)  # the first screen, then those that "undo" leads to
    pixels: tuple[float, ...] = ()  # the statistics of a picture that is not the gallery's

    @property
    def reference(self) -> str | Reference | None:
        """What "darker" or "the same layout" compares with."""
        if self.picture is not None or not (self.graph.objects or self.look or self.pixels):
            return self.picture
        return Reference(self.graph, self.look if isinstance(self.look, tuple) else (), self.pixels)

    @property
    def wishes(self) -> tuple[Wish, ...]:
        """The standing wishes, one for each thing."""
        return chips(self.wanted.wishes)

    @property
    def liked(self) -> tuple[str, ...]:
        return self.wanted.liked

    @property
    def rejected(self) -> tuple[str, ...]:
        return self.wanted.rejected

    @classmethod
    def starting_from(cls, start: str | Graph | Picture | None, gallery: Gallery) -> Screen:
        if isinstance(start, str):
            id, graph = gallery.ids[gallery.row(start)], gallery[start]
            return cls(id, graph, look=id, seen=frozenset([id]), anchor=graph)
        own = reference_to(start) if isinstance(start, Picture) else Reference(start or Graph())
        return cls(None, own.graph, look=own.look or None, anchor=own.graph, pixels=own.pixels)

    @classmethod
    def from_dict(cls, state: Any) -> Screen:
        """The screen that `Session.state` saved."""
        return saving.restored(cls, state)

    def onward(self, **changes: Any) -> Screen:
        """The screen with changes that "undo" takes back."""
        history = (*self.history, replace(self, history=()))
        return replace(self, history=(*history[:1], *history[1:][-_MOST_UNDONE:]), **changes)

    def back(self, steps: int = 1) -> Screen:
        """The screen so many steps before this one, or the first."""
        history = self.history[: max(len(self.history) - steps, 0) + 1]
        return replace(history[-1], history=history[:-1]) if history else self

    def with_short_history(self) -> Screen:
        return replace(self, history=(*self.history[:1], *self.history[1:][-_SAVED:]))

    def moved_to(self, hit: Hit) -> Screen:
        """The screen with a hit on it, and what is wanted tied to the hit's objects."""
        stays = hit.id == self.picture
        return replace(
            self,
            picture=hit.id,
            graph=hit.graph,
            wanted=context.carried(self.wanted, hit),
            look=hit.id,
            pixels=(),
            seen=self.seen | {hit.id},
            earlier=self.earlier if stays else (*self.earlier, *filter(None, [self.look]))[-_REMEMBERED:],
            chosen=self.chosen and stays,
        )


@dataclass(frozen=True)
class Turn:
    request: str
    before: Screen
    edit: Edit  # of the graph that was on screen
    aim: Screen  # what is searched from: the edited graph with what is now wanted, or a screen that was gone back to
    hits: tuple[Hit, ...] = ()
    hit: Hit | None = None  # the one on screen; None if the request asked for nothing, and the picture stayed
    message: str = ""  # what the user must know, such as which wish no picture meets
    picked: bool = False  # whether the user chose `hit`
    readings: tuple[Edit, ...] = field(
        default=(), repr=False
    )  # as the editor gave them: the one taken, then the others

    @property
    def graph(self) -> Graph:
        """The edited graph."""
        return self.edit.graph

    @property
    def diff(self) -> Diff:
        """What the request changed."""
        return diff(self.before.graph, self.edit.graph)

    @property
    def misses(self) -> bool:
        """Whether the picture on screen lacks something that this request asked for."""
        return bool(self.hit and any(wish.turn == self.number for wish in self.hit.lacking))

    @cached_property
    def wishes(self) -> tuple[Wish, ...]:
        """All that stand, one for each thing."""
        return self.aim.wishes

    @property
    def number(self) -> int:
        """The `turn` of this turn's wishes."""
        return self.aim.wanted.turn

    @cached_property
    def query(self) -> Query:
        aim, wanted = self.aim, self.aim.wanted
        graph, incidental = context.recalled(aim.graph, aim.anchor, wanted)
        return Query(
            graph,
            wanted.about_things,
            aim.look,
            aim.earlier,
            words=wanted.words,
            qualities=tuple(wish for wish in wanted.wishes if wish.kind is Kind.PICTURE),
            liked=wanted.liked,
            rejected=wanted.rejected,
            incidental=incidental,
            leans=self.edit.leans,
            fresh=bool(self.readings) and aim is not self.before and not self.edit.taken_back,
            subject=wanted.subject,
        )

    @cached_property
    def after(self) -> Screen:
        """The screen that the next request is about."""
        if self.hit is None:
            return self.before if self.aim.picture == self.before.picture and self.diff else self.aim
        screen = self.aim.moved_to(self.hit)
        return replace(screen, anchor=screen.graph, chosen=True) if self.picked else screen

    @property
    def conflicts(self) -> bool:
        """Whether the best hit misses a wish while earlier ones stand, so that the request alone may fare better."""
        older = [wish.turn < self.number for wish in self.aim.wanted.wishes]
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
            "shown": self.after.picture,
            "hits": [
                {"id": hit.id, "distance": round(hit.distance, 6)}
                | {verdict: [str(wish) for wish in getattr(hit, verdict)] for verdict in ("met", "missed", "unsure")}
                for hit in self.hits
            ],
        }

    def state(self) -> dict[str, Any]:
        """The turn as plain JSON, without the hits' graphs or any other reading of the request."""
        hits = tuple(replace(hit, graph=Graph()) for hit in self.hits)
        bare = replace(self, hits=hits, hit=None, readings=(), edit=replace(self.edit, alternatives=()))
        before = self.before.with_short_history() if self.hit is None else replace(self.before, history=())
        bare = replace(bare, before=before, aim=self.aim.with_short_history())
        return saving.saved(bare) | {"shown": self.hit and self.hit.id}

    @classmethod
    def from_state(cls, state: Any, gallery: Gallery) -> Turn:
        turn = saving.restored(cls, state)
        hits = tuple(replace(hit, graph=gallery[hit.id]) for hit in turn.hits)
        return replace(turn, hits=hits, hit=next((hit for hit in hits if hit.id == state.get("shown")), None))
