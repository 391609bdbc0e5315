"""One search, turn after turn."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation import wishes
from scenehop.conversation.explain import Census, shortfall
from scenehop.conversation.suggestions import descriptions, loosened, suggest
from scenehop.conversation.turn import Screen, Turn
from scenehop.editor.edit import Edit, Editor
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.gallery.store import Picture
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.retrieval.query import Query
from scenehop.retrieval.rerank import TIE
from scenehop.retrieval.search import Hit, searcher_of
from scenehop.wish import Wish

MAX_REQUEST = 1000  # characters
_REMEMBERED = 3  # earlier pictures whose looks still count


class Session:
    """A failed call changes nothing. A session serves one user; any number of them may share a gallery."""

    def __init__(
        self,
        gallery: Gallery,
        start: str | Graph | Picture | None = None,
        editor: Editor | str | None = None,
        among: Iterable[str] | None = None,
    ) -> None:
        """With no `start`, the first request describes the picture. `among` narrows the search to those ids."""
        self.turns: list[Turn] = []
        self._editor = editor or gallery.editor
        self.follow(gallery, among)
        if isinstance(start, Picture):
            self._start = Screen(None, start.graph, look=None if start.look is None else tuple(start.look.tolist()))
        elif isinstance(start, Graph) or start is None:
            self._start = Screen(None, start or Graph())
        else:
            self._start = Screen(start, gallery[start], look=start, seen=frozenset([start]))

    def ask(self, request: str, k: int = 10) -> Turn:
        """Edits the graph on screen as the request says, and puts the nearest picture on screen."""
        request, screen = _checked(request), self.screen
        return self._take(request, screen, self._edit(screen, request), k)

    def _take(self, request: str, screen: Screen, edit: Edit, k: int) -> Turn:
        number = 1 + max((turn.number for turn in self.turns), default=0)
        standing = wishes.derive(screen.wishes, screen.graph, edit, request, number, searcher_of(self.gallery).known)
        turn = Turn(request, screen, edit, standing, number)
        if turn.diff or edit.absent or edit.kept:
            return self._add(self._answer(turn, k))
        offered = [
            hit.id for earlier in self.turns if earlier.before == screen and not earlier.hit for hit in earlier.hits
        ]
        hits = self._search(turn, k, offered) or self._search(turn, k)
        advice = "Here are the next hits." if screen.graph.objects else "Describe the picture that you are looking for."
        return self._add(replace(turn, hits=hits, message=edit.note or f"That asks for no change. {advice}"))

    def _answer(self, turn: Turn, k: int) -> Turn:
        hits = self._search(turn, k)
        if not hits:
            return replace(turn, hits=(), hit=None, message="There is no other picture to search.")
        return self._showing(replace(turn, hits=hits), hits[0])

    def _search(self, turn: Turn, k: int, skipped: Iterable[str] = ()) -> tuple[Hit, ...]:
        """The picture on screen is no hit, and one that the user moved on from is not the first while others remain."""
        if k < 1:
            raise ScenehopError(f"Ask for one hit or more, not {k}.")
        barred = {*skipped, *filter(None, [turn.before.picture])}
        hits = self._rank(turn, k, barred)
        first = [hit for hit in hits if hit.id not in turn.before.seen][:1]
        first = first or self._rank(turn, 1, barred | turn.before.seen)
        return (*first, *(hit for hit in hits if hit not in first))[:k]

    def _rank(self, turn: Turn, k: int, barred: set[str]) -> list[Hit]:
        return searcher_of(self.gallery).search(turn.query, k, among=self._among, without=barred)

    def _distances(self, turn: Turn, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return searcher_of(self.gallery).distances(turn.query, rows)

    def _showing(self, turn: Turn, hit: Hit) -> Turn:
        message = f"{turn.edit.note} {shortfall(hit, hit is turn.hits[0], turn.before.seen, self._census)}"
        return replace(turn, hit=hit, message=message.strip())

    @property
    def screen(self) -> Screen:
        """The picture that the next request is about, with its graph and the standing wishes."""
        if not self.turns:
            return self._start
        turn = self.turns[-1]
        if turn.hit is None:
            return turn.before
        id, before = turn.hit.id, turn.before
        earlier = (*before.earlier, *filter(None, [before.look]))[-_REMEMBERED:]
        return Screen(id, turn.hit.graph, wishes.carry(turn.wishes, turn.hit), id, before.seen | {id}, earlier)

    # What a user can do besides asking.

    def pick(self, id: str) -> Turn:
        """Puts another of the last turn's hits on screen."""
        hit = next((hit for hit in self._last.hits if hit.id == id), None)
        if hit is None:
            raise ScenehopError(f"{id!r} is not among the hits.")
        self.turns[-1] = self._showing(self._last, hit)
        return self._last

    def more(self, k: int = 10) -> Turn:
        """Adds the next k hits to the last turn's."""
        turn = self._last
        known = {hit.id for hit in turn.hits}
        later = [hit for hit in self._search(turn, len(known) + k) if hit.id not in known]
        self.turns[-1] = replace(turn, hits=(*turn.hits, *later[:k]))
        return self._last

    def drop(self, wish: Wish, k: int = 10) -> Turn:
        """Searches again without one of the last turn's wishes."""
        if wish not in self._last.wishes:
            raise ScenehopError(f"There is no standing wish for {wish}.")
        return self._again(f"(never mind {wish})", [wish], k)

    def alone(self, k: int = 10) -> Turn:
        """Searches again for the last request, without the earlier wishes."""
        turn = self._last
        needed = {id for wish in turn.wishes if wish.turn == turn.number for id in wish.objects}
        older = [wish for wish in turn.wishes if wish.turn < turn.number]
        older = [wish for wish in older if wish.attributes or wish.predicate or needed.isdisjoint(wish.objects)]
        return self._again(f"{turn.request} (alone)", older, k)

    def reread(self, alternative: int = 0, k: int = 10) -> Turn:
        """Takes one of `turn.edit.alternatives` for the last request instead."""
        turn = self._last
        others = list(turn.edit.alternatives)
        if not 0 <= alternative < len(others):
            raise ScenehopError("There is no other reading of that request.")
        edit, others[alternative] = others[alternative], replace(turn.edit, alternatives=())
        return self._take(turn.request, turn.before, replace(edit, alternatives=tuple(others)), k)

    def pin(self, object: int, k: int = 10) -> Turn:
        """Wishes for an object on screen."""
        screen, item = self.screen, self._object(object)
        return self._take(f"keep the {item.name}", screen, Edit(screen.graph, kept=(Object(item.id, item.name),)), k)

    def remove(self, object: int, k: int = 10) -> Turn:
        screen, item = self.screen, self._object(object)
        edit = Edit(screen.graph.only(screen.graph.by_id().keys() - {item.id}))
        which = "that" if lexicon.how_many(edit.graph, item.name) else "the"
        return self._take(f"without {which} {item.name}", screen, edit, k)

    def back(self, turns: int | None = None) -> None:
        """Keeps only the first `turns` turns; by default, all but the last."""
        del self.turns[-1 if turns is None else turns :]

    def narrow(self, among: Iterable[str] | None, k: int = 10) -> None:
        """Searches only these ids from now on, or all if None, and answers the last turn again."""
        self.follow(self.gallery, among)
        if self.turns:
            self.turns[-1] = self._answer(self._last, k)

    def follow(self, gallery: Gallery, among: Iterable[str] | None = None) -> None:
        """Goes on in a newer opening of the gallery, such as one that indexing has grown."""
        self._among = None if among is None else np.unique(np.array([gallery.row(id) for id in among], np.int64))
        self.gallery, self._census = gallery, Census(gallery, self._among)

    def suggestions(self, n: int = 4) -> list[str]:
        """Requests that have an answer from here."""
        screen, scenes = self.screen, self.gallery.scenes
        if scenes and hasattr(scenes, "suggest"):
            return scenes.suggest(screen.graph)[:n]
        if not screen.graph.objects:
            rows = np.arange(len(self.gallery)) if self._among is None else self._among
            spread = rows[:: len(rows) // (2 * n + 1) + 1]
            return descriptions((self.gallery[self.gallery.ids[row]] for row in spread), n)
        query = Query(loosened(screen.graph), screen.wishes, screen.look)
        return suggest(
            screen.graph,
            searcher_of(self.gallery).search(query, 4 * n, among=self._among, without=screen.seen, varied=True),
            n,
        )

    def rank(self, id: str) -> int:
        """A picture's place from 1 in the last turn, among all that are searched. It comes last among its equals."""
        row, before = self.gallery.row(id), self._last.before.picture
        rows = np.union1d(np.arange(len(self.gallery)) if self._among is None else self._among, [row])
        if before in self.gallery and before != id:
            rows = rows[rows != self.gallery.row(str(before))]
        distances = self._distances(self._last, rows)
        return int((distances <= distances[np.searchsorted(rows, row)] + TIE).sum())

    def _again(self, request: str, dropped: list[Wish], k: int) -> Turn:
        turn = self._last
        left, graph = wishes.without(turn.wishes, dropped, turn.before.graph, turn.graph)
        edit = replace(turn.edit, graph=graph, alternatives=())
        return self._add(self._answer(replace(turn, request=request, edit=edit, wishes=left), k))

    def _edit(self, screen: Screen, request: str) -> Edit:
        if isinstance(self._editor, str):
            from scenehop.editor.loading import load_editor

            self._editor = load_editor(self._editor)
        heeds_order = getattr(self._editor, "heeds_order", False)
        graph = wishes.topics_first(screen.graph, screen.wishes) if heeds_order else screen.graph
        edit = self._editor(graph, request)
        if isinstance(edit, Graph):  # nothing says that its ids mean anything
            from scenehop.graph.distance import align

            return Edit(align(edit, graph))
        if not isinstance(edit, Edit):
            raise ScenehopError(f"The editor returned {type(edit).__name__}, not an Edit or a Graph.")
        return edit

    def _add(self, turn: Turn) -> Turn:
        self.turns.append(turn)
        return turn

    @property
    def _last(self) -> Turn:
        if not self.turns:
            raise ScenehopError("Make a request first.")
        return self.turns[-1]

    def _object(self, id: int) -> Object:
        if id not in (objects := self.screen.graph.by_id()):
            raise ScenehopError(f"The picture on screen has no object {id!r}.")
        return objects[id]


def _checked(request: str) -> str:
    if not isinstance(request, str) or not request.strip():
        raise ScenehopError('Say what should differ, such as "a girl instead of the boy" or "no cars".')
    if len(request) > MAX_REQUEST:
        raise ScenehopError(f"That request has {len(request):,} characters. Please keep it within {MAX_REQUEST:,}.")
    request = " ".join("".join(each if each.isprintable() else " " for each in request).split())
    if not any(each.isascii() and each.isalnum() for each in request):
        raise ScenehopError("That request has no words that Scenehop can read. It reads only English.")
    return request
