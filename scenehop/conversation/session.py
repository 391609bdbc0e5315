"""One search, turn after turn."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation import acts, context, meaning, questions, saving
from scenehop.conversation.chips import by_chips
from scenehop.conversation.explain import Census, drift, shortfall, untold
from scenehop.conversation.restating import restated
from scenehop.conversation.scope import Scope, Scopes
from scenehop.conversation.suggestions import suggest
from scenehop.conversation.turn import Screen, Turn
from scenehop.editor.edit import MAX_REQUEST, Act, Edit, Editor, Verb
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.gallery.store import Picture
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.retrieval.rerank import TIE
from scenehop.retrieval.search import Hit, searcher_of
from scenehop.wish import Kind, Wish

_NOT_UNDERSTOOD = "That was not understood, so nothing was changed. Scenehop reads English."
_BY_WORDS_ALONE = "That was not read as English, so it was searched by its words alone."


class Session:
    """One user's search. A failed call changes nothing, and any number of sessions may share a gallery."""

    def __init__(
        self,
        gallery: Gallery,
        start: str | Graph | Picture | Screen | None = None,
        editor: Editor | str | None = None,
        among: Iterable[str] | None = None,
        feedback: bool = True,
    ) -> None:
        """With no `start`, the first request describes the picture. `among` narrows the search to those ids.

        Without `feedback`, a request cannot like or reject a hit.
        """
        self.turns: list[Turn] = []
        self._editor, self._feedback = editor or gallery.editor, feedback
        self.follow(gallery, among)
        self._start = start if isinstance(start, Screen) else Screen.starting_from(start, gallery)

    @property
    def screen(self) -> Screen:
        """The picture that the next request is about, with its graph and what is wanted."""
        return self.turns[-1].after if self.turns else self._start

    def ask(self, request: str, k: int = 10) -> Turn:
        """Finds out what the request means, adds that to what is wanted, and puts the best picture on screen."""
        request, screen = _checked(request, self._ranks_words), self.screen
        turn = self._take(request, screen, self._edit(screen, request), k)
        return self._add(self._restated(turn, k) or turn)

    def _take(self, request: str, screen: Screen, edit: Edit, k: int) -> Turn:
        if Act(Verb.UNCLEAR) in edit.acts:
            note = _BY_WORDS_ALONE if self._ranks_words else _NOT_UNDERSTOOD
            edit = Edit(self._source(screen), confidence=edit.confidence, note=note, words=request, leans=False)
        elif edit.acts and self._only_describes(edit, screen):
            edit = replace(edit, acts=(), words=edit.words or request)
        elif edit.acts:
            return self._act(request, screen, edit, k)
        turn = self._meant(request, screen, edit)
        return self._next_hits(turn, k) if turn.aim is screen else self._answer(turn, k)

    def _only_describes(self, edit: Edit, screen: Screen) -> bool:
        """Whether an edit's acts are a misreading: they are doubtful, or speak of hits before there are any."""
        is_too_soon = not self.turns and acts.need_hits(edit.acts, screen)
        return bool(edit.unsure and edit.words) or (is_too_soon and bool(edit.words or self._ranks_words))

    def _restated(self, turn: Turn, k: int) -> Turn | None:
        """The turn for the same request in other labels, if a picture has those and none has the request's own."""
        if self._ranks_words or turn.edit.acts or not turn.readings or not turn.misses:
            return None
        first = turn.readings[0]
        for edit in restated(first, self._source(turn.before)):
            other = self._take(turn.request, turn.before, replace(edit, alternatives=(first,)), k)
            if other.hit and not other.misses:
                return other
        return None

    def _meant(self, request: str, screen: Screen, edit: Edit) -> Turn:
        known = searcher_of(self.gallery).known
        return meaning.merged(request, screen, self._source(screen), edit, known, self._ranks_words)

    def _act(self, request: str, screen: Screen, edit: Edit, k: int) -> Turn:
        """Does what a request says of the search itself, and then makes its edit from where that leads."""
        if not self._feedback and any(act.verb in (Verb.LIKE, Verb.REJECT) for act in edit.acts):
            raise ScenehopError("Hits cannot be liked or rejected here. Say what should differ.")
        aim, note = acts.done(edit.acts, screen, self.turns, self.gallery)
        if self._meant(request, screen, replace(edit, words="")).aim is not screen:
            edit = edit if aim.graph == screen.graph else self._edit(aim, request)
            return self._answer(self._meant(request, aim, replace(edit, note=note)), k)
        turn = Turn(request, screen, Edit(screen.graph, acts=edit.acts, note=note), aim)
        return self._settle(turn, k)

    def _answer(self, turn: Turn, k: int) -> Turn:
        """Puts the best hit on screen. The picture that is there stays if none is better."""
        hits = self._search(turn, k)
        if not hits:
            return replace(turn, hits=(), hit=None, message="There is no other picture to search.")
        here = next((hit for hit in hits if hit.id == turn.aim.picture), None)
        if here and here.distance <= hits[0].distance + TIE:
            hits = (here, *(hit for hit in hits if hit is not here))
        return self._showing(replace(turn, hits=hits), hits[0])

    def _settle(self, turn: Turn, k: int) -> Turn:
        """Answers a turn that leaves its picture on screen, unless that is rejected or no longer searched."""
        id = turn.aim.picture
        if id is None and not turn.aim.wanted.turn:
            return replace(turn, message=turn.edit.note)
        if id is None or id in turn.aim.wanted.rejected or not self._searches(id, turn.aim):
            return self._answer(turn, k)
        here = self._hit(turn, id)
        return self._showing(replace(turn, hits=(here, *self._search(turn, k, [id]))[:k]), here)

    def _next_hits(self, turn: Turn, k: int) -> Turn:
        """Answers a request that asks for nothing."""
        screen = turn.before
        idle = (each for each in self.turns if not each.hit and each.before == screen)
        shown = list(filter(None, [screen.picture]))
        hits = self._search(turn, k, [*shown, *(hit.id for each in idle for hit in each.hits)])
        advice = "Here are the next hits." if screen.graph.objects else "Describe the picture that you are looking for."
        message = turn.edit.note or f"That asks for no change. {advice}"
        return replace(turn, hits=hits or self._search(turn, k, shown), message=message)

    def _search(self, turn: Turn, k: int, skipped: Iterable[str] = ()) -> tuple[Hit, ...]:
        if k < 1:
            raise ScenehopError(f"Ask for one hit or more, not {k}.")
        return tuple(self._rank(turn, k, {*skipped, *turn.aim.wanted.rejected}, self._scope(turn.aim).rows))

    def _rank(self, turn: Turn, k: int, barred: set[str], among: NDArray[np.int64] | None) -> list[Hit]:
        scope = self._scope(turn.aim)
        hits = searcher_of(self.gallery).search(scope.with_words(turn.query), k, among=among, without=barred)
        return [by_chips(scope.judged(hit), turn.wishes) for hit in hits]

    def _distances(self, turn: Turn, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return searcher_of(self.gallery).distances(self._scope(turn.aim).with_words(turn.query), rows)

    def _hit(self, turn: Turn, id: str) -> Hit:
        """Any picture as a hit of the turn."""
        hits = self._rank(turn, 1, set(), np.array([self.gallery.row(id)]))
        return hits[0] if hits else Hit(id, self.gallery[id], 0.0)

    def _showing(self, turn: Turn, hit: Hit) -> Turn:
        is_best = hit is turn.hits[0] and not turn.aim.chosen and not turn.picked
        scope = self._scope(turn.aim)
        unexplained = replace(hit, lacking=tuple(wish for wish in hit.lacking if wish not in scope.idle))
        limits = scope.message(turn.number), untold(turn, self.gallery)
        sentences = turn.edit.note, *limits, shortfall(unexplained, is_best, self._census), drift(turn, hit)
        return replace(turn, hit=hit, message=" ".join(filter(None, sentences)))

    # What a user can do besides asking.

    def pick(self, id: str) -> Turn:
        """Puts another picture on screen, usually one of the last turn's hits."""
        turn, id = replace(self._last, picked=True), self._own(id)
        if id in turn.aim.wanted.rejected:
            raise ScenehopError(f"{id!r} was rejected. Go back to before that to see it again.")
        if not (hit := next((hit for hit in turn.hits if hit.id == id), None)):
            turn = replace(turn, hits=(*turn.hits, hit := self._hit(turn, id)))
        self.turns[-1] = self._showing(turn, hit)
        return self._last

    def show(self, id: str) -> None:
        """Puts any picture on screen, while what is wanted stands."""
        if not self.turns:
            self._start = acts.showing(self._start, self._own(id), self.gallery)
        elif id != self.screen.picture:
            self.pick(id)

    def more(self, k: int = 10) -> Turn:
        """Adds the next k hits to the last turn's."""
        turn = self._last
        known = {hit.id for hit in turn.hits} | ({str(turn.before.picture)} if turn.hit is None else set())
        later = [hit for hit in self._search(turn, len(known) + k) if hit.id not in known]
        self.turns[-1] = replace(turn, hits=(*turn.hits, *later[:k]))
        return self._last

    def like(self, id: str, k: int = 10) -> Turn:
        """Puts a picture on screen, and ranks those that resemble it, and any others that were liked, higher."""
        return self._clicked("more like this one", acts.liking(self.screen, [self._own(id)], self.gallery), k)

    def reject(self, id: str, k: int = 10) -> Turn:
        """Rules a picture out for the rest of the search."""
        return self._clicked("not this one", acts.rejecting(self.screen, [self._own(id)]), k)

    def question(self) -> Wish | None:
        """The wish that is most worth asking the user about, or None."""
        turn = self.turns[-1] if self.turns else Turn("", self._start, Edit(self._start.graph), self._start)
        return questions.best(self.gallery, turn.query, turn.aim.wanted, self._scope(turn.aim).rows)

    def answer(self, wish: Wish, holds: bool | None, k: int = 10) -> Turn:
        """Takes the user's answer on whether their picture meets a wish: True, False, or None for "don't know"."""
        screen, reply = self.screen, {True: "yes", False: "no", None: "don't know"}[holds]
        leans = not self.turns or screen.chosen or self._last.edit.leans  # a hit for a description is only a guess
        turn = Turn(f"{wish}? {reply}", screen, Edit(screen.graph, leans=leans), meaning.answered(screen, wish, holds))
        return self._add(self._settle(turn, k) if holds is None else self._answer(turn, k))

    def drop(self, wish: Wish, k: int = 10) -> Turn:
        """Searches again as if a wish had never been made. A picture that the user picked stays."""
        turn, screen = self._last, self.screen
        parts = dict(zip(turn.aim.wanted.wishes, screen.wanted.wishes, strict=False))
        if wish not in screen.wishes and not all(part in parts for part in wish.parts):
            raise ScenehopError(f"There is no standing wish for {wish}.")
        dropped = wish.parts if wish in screen.wishes else [parts[part] for part in wish.parts]
        counted = {each.name for each in screen.wanted.wishes if each.kind is Kind.COUNT and each not in dropped}
        dropped = [each for each in dropped if not (each.objects and each.is_about_a_thing and each.name in counted)]
        turn = meaning.dropping(f"(never mind {wish})", screen, dropped)
        return self._add(self._settle(turn, k) if screen.chosen else self._answer(turn, k))

    def alone(self, k: int = 10) -> Turn:
        """Searches again for the last request, without the earlier wishes."""
        return self._add(self._answer(meaning.alone(self._last), k))

    def reread(self, alternative: int = 0, k: int = 10) -> Turn:
        """Takes one of `turn.edit.alternatives` for the last request instead."""
        turn = self._last
        readings = list(turn.readings)
        if not 0 <= alternative < len(readings) - 1:
            raise ScenehopError("There is no other reading of that request.")
        edit, readings[alternative + 1] = readings[alternative + 1], readings[0]
        return self._add(self._take(turn.request, turn.before, replace(edit, alternatives=tuple(readings[1:])), k))

    def pin(self, object: int, k: int = 10) -> Turn:
        """Wishes for an object on screen. The picture stays."""
        screen, item = self.screen, self._object(object)
        edit = Edit(self._source(screen), kept=(Object(item.id, item.name),))
        return self._add(self._settle(self._meant(f"keep the {item.name}", screen, edit), k))

    def remove(self, object: int, k: int = 10) -> Turn:
        """Rules out an object on screen, but not its twins."""
        screen, item = self.screen, self._object(object)
        source = self._source(screen)
        edit = Edit(source.only(source.by_id().keys() - {item.id}))
        which = "that" if lexicon.how_many(edit.graph, item.name) else "the"
        return self._add(self._take(f"without {which} {item.name}", screen, edit, k))

    def back(self, turns: int | None = None) -> None:
        """Keeps only the first `turns` turns; by default, all but the last."""
        del self.turns[-1 if turns is None else turns :]

    def narrow(self, among: Iterable[str] | None, k: int = 10) -> None:
        """Searches only these ids from now on, or all if None, and answers the last turn again."""
        self.follow(self.gallery, among)
        if self.turns and self._last.aim is self._last.before:
            self.turns[-1] = self._next_hits(self._last, k)
        elif self.turns:
            turn, chosen = replace(self._last, picked=False), self.screen.picture if self.screen.chosen else None
            self.turns[-1] = self._answer(turn, k) if turn.diff or not turn.edit.acts else self._settle(turn, k)
            if chosen and self._searches(chosen, turn.aim):
                self.pick(chosen)

    def follow(self, gallery: Gallery, among: Iterable[str] | None = None) -> None:
        """Goes on in a newer opening of the gallery, such as one that indexing has grown."""
        rows = None if among is None else np.unique(np.array([gallery.row(id) for id in among], np.int64))
        self.gallery, self._census, self._scopes = gallery, Census(gallery, rows), Scopes(gallery, rows)

    def suggestions(self, n: int = 4) -> list[str]:
        """Requests that have an answer from here."""
        hits = self.turns[-1].hits if self.turns else ()
        return suggest(self.gallery, self.screen, hits, self._scope(self.screen).rows, n)

    def rank(self, id: str) -> int:
        """A picture's place from 1 in the last turn, among all that are searched. It comes last among its equals."""
        row, turn = self.gallery.row(id), self._last
        rows = np.arange(len(self.gallery)) if (among := self._scope(turn.aim).rows) is None else among
        barred = [self.gallery.row(each) for each in turn.aim.wanted.rejected if each in self.gallery]
        rows = np.union1d(np.setdiff1d(rows, barred), [row])
        if self._searches(id, Screen()) and not self._searches(id, turn.aim):  # a wished date or place rules it out
            return self._scopes.size
        distances = self._distances(turn, rows)
        return int((distances <= distances[np.searchsorted(rows, row)] + TIE).sum())

    def distances(self, ids: Iterable[str]) -> NDArray[np.float64]:
        """How far each of these pictures is from what the last turn searched for."""
        rows, places = np.unique(np.array([self.gallery.row(id) for id in ids], np.int64), return_inverse=True)
        return self._distances(self._last, rows)[places]

    def state(self) -> dict[str, Any]:
        """The screen as plain JSON, from which `Session(gallery, Screen.from_dict(state))` goes on."""
        return saving.saved(self.screen.with_short_history())

    @property
    def _ranks_words(self) -> bool:
        return self.gallery.looks is not None

    def _loaded_editor(self) -> Editor:
        if isinstance(self._editor, str):
            from scenehop.editor.loading import load_editor

            self._editor = load_editor(self._editor)
        return self._editor

    def _source(self, screen: Screen) -> Graph:
        """The graph that edits are made of: the one on screen, with all that is wanted if the editor follows that."""
        follows = screen.wanted.wishes and getattr(self._loaded_editor(), "follows_conversation", False)
        return context.as_wanted(screen.graph, screen.wanted)[0] if follows else screen.graph

    def editor_input(self, screen: Screen, request: str) -> tuple[Any, ...]:
        """The arguments that the editor is called with for a request."""
        editor = self._loaded_editor()
        follows = getattr(editor, "follows_conversation", False)
        graph, earlier = context.as_wanted(screen.graph, screen.wanted) if follows else (screen.graph, None)
        graph = context.topics_first(graph, screen.wanted) if getattr(editor, "heeds_order", False) else graph
        return (graph, request, earlier) if follows else (graph, request)

    def _edit(self, screen: Screen, request: str) -> Edit:
        arguments = self.editor_input(screen, request)
        edit = self._loaded_editor()(*arguments)
        if isinstance(edit, Graph):  # nothing says that its ids mean anything
            from scenehop.graph.distance import align

            return Edit(align(edit, arguments[0]))
        if not isinstance(edit, Edit):
            raise ScenehopError(f"The editor returned {type(edit).__name__}, not an Edit or a Graph.")
        return edit

    def _clicked(self, request: str, aim: Screen, k: int) -> Turn:
        return self._add(self._settle(Turn(request, self.screen, Edit(self.screen.graph), aim), k))

    def _scope(self, screen: Screen) -> Scope:
        return self._scopes.of(screen.wanted.wishes)

    def _searches(self, id: str, screen: Screen) -> bool:
        among = self._scope(screen).rows
        return id in self.gallery and (among is None or self.gallery.row(id) in among)

    def _own(self, id: str) -> str:
        return self.gallery.ids[self.gallery.row(id)]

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


def _checked(request: str, any_script: bool) -> str:
    """The request on one line, if it is of a length and in a script that can be searched for."""
    if not isinstance(request, str) or not request.strip():
        raise ScenehopError('Say what should differ, such as "a girl instead of the boy" or "no cars".')
    if len(request) > MAX_REQUEST:
        raise ScenehopError(f"That request has {len(request):,} characters. Please keep it within {MAX_REQUEST:,}.")
    request = " ".join("".join(each if each.isprintable() else " " for each in request).split())
    if not any(each.isalnum() and (any_script or each.isascii()) for each in request):
        raise ScenehopError("That request has no words that Scenehop can read. It reads only English.")
    return request
