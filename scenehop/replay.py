"""Takes Sessions through turns that are given, as a benchmark or the hook `rank(gallery, turns)` gives them."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from scenehop.conversation.session import MAX_REQUEST, Session
from scenehop.editor.edit import Edit, Editor
from scenehop.errors import ScenehopError
from scenehop.graph import Graph
from scenehop.models.texts import embed_texts

Turns = Sequence[tuple[str | None, str]]  # the id on screen, or None, with each request


class _Remembering:
    """An editor that gives its last edit again for the same arguments, so that a request can be read ahead."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._last: tuple[tuple[Any, ...], Any] = (), None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._editor, name)

    def __call__(self, *arguments: Any) -> Edit | Graph:
        if arguments != self._last[0]:
            self._last = arguments, self._editor(*arguments)
        return self._last[1]


class Replay:
    """One search. Where a turn names no picture, the session's own last hit is on screen."""

    def __init__(self, start: Callable[..., Session], editor: Editor) -> None:
        """`start(id or None, editor=…)` makes the session."""
        self._start, self._editor = start, _Remembering(editor)
        self._turns: list[tuple[str | None, str]] = []
        self.waiting: deque[tuple[str | None, str]] = deque()
        self.refusal = ""  # why the session would not take a request, which then changed nothing

    def follow(self, turns: Turns) -> None:
        """Queues the turns that are new. Turns that do not go on from the last ones begin the search again."""
        turns = [(shown, request) for shown, request in turns]
        if not self._turns or turns[: len(self._turns)] != self._turns:
            self.session, self._turns = self._start(turns[0][0], editor=self._editor), []
        self.waiting += turns[len(self._turns) :]
        self._turns = turns

    def read_ahead(self) -> str | None:
        """Puts the next turn's picture on screen, and gives the words that its request will be searched by."""
        (shown, request), session = self.waiting[0], self.session
        if shown and shown != session.screen.picture:
            with suppress(ScenehopError):  # this session rejected it, in words that another did not heed
                session.show(shown)
        if session.gallery.looks is None or not 0 < len(request := " ".join(request.split())) <= MAX_REQUEST:
            return None
        with suppress(ScenehopError):  # `ask` meets it again
            return getattr(self._editor(*session.editor_input(session.screen, request)), "words", None)
        return None

    def ask(self, k: int) -> None:
        """Takes the next turn."""
        try:
            self.session.ask(self.waiting.popleft()[1], k)
        except ScenehopError as error:
            self.refusal = str(error)

    def hits(self, then: Iterable[str] = ()) -> list[str]:
        """The picture on screen and the hits, each with its near-duplicates, and the rest of `then` by distance."""
        session = self.session
        if not session.turns:
            return []
        hits = [id for hit in session.turns[-1].hits for id in (hit.id, *hit.burst)]
        first = dict.fromkeys([*filter(None, [session.screen.picture]), *hits])
        rest = [id for id in then if id not in first]
        order = np.argsort(session.distances(rest), kind="stable").tolist() if rest else []
        return [*first, *(rest[n] for n in order)]

    @property
    def denied(self) -> bool:
        """Whether the first hit is said to miss a wish."""
        return any(hit.missed for turn in self.session.turns[-1:] for hit in turn.hits[:1])


def replay_all(searches: Sequence[tuple[Replay, Turns]], k: int) -> None:
    """Brings each replay to the end of its turns, with k hits. Their words are embedded in one pass a turn."""
    for replay, turns in searches:
        replay.follow(turns)
    while going := [replay for replay, _ in searches if replay.waiting]:
        if words := [text for replay in going if (text := replay.read_ahead())]:
            embed_texts(words, going[0].session.gallery.about)  # each search then finds its own remembered
        for replay in going:
            replay.ask(k)
