"""Takes Sessions through turns that are given, as a benchmark or the hook `rank(gallery, turns)` gives them."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from scenehop.conversation.session import Session
from scenehop.errors import ScenehopError

Turns = Sequence[tuple[str | None, str]]  # the id on screen, or None, with each request


class Replay:
    """One search. Where a turn names no picture, the session's own last hit is on screen."""

    def __init__(self, start: Callable[[str | None], Session]) -> None:
        self._start = start
        self._turns: list[tuple[str | None, str]] = []
        self.waiting: deque[tuple[str | None, str]] = deque()
        self.refusal = ""  # why the session would not take a request, which then changed nothing

    def follow(self, turns: Turns) -> None:
        """Queues the turns that are new. Turns that do not go on from the last ones begin the search again."""
        turns = [(shown, request) for shown, request in turns]
        if not self._turns or turns[: len(self._turns)] != self._turns:
            self.session, self._turns = self._start(turns[0][0]), []
        self.waiting += turns[len(self._turns) :]
        self._turns = turns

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
    """Brings each replay to the end of its turns, with k hits."""
    for replay, turns in searches:
        replay.follow(turns)
    while going := [replay for replay, _ in searches if replay.waiting]:
        for replay in going:
            shown, request = replay.waiting.popleft()
            if shown and shown != replay.session.screen.picture:
                replay.session.show(shown)
            try:
                replay.session.ask(request, k)
            except ScenehopError as error:
                replay.refusal = str(error)
