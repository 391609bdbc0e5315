"""One interface for every search system: `rank(gallery, turns)` gives ids, the best first.

`turns` is the dialogue so far, as (the id on screen or None, the request). Scenehop is a Session that is replayed to
give such a ranking; anyone's function is a ranking that is wrapped to give a Session. `eval`, `serve` and studies use
either through `System`, and cannot tell them apart.
"""

import reprlib
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenehop import baseline
from scenehop.conversation.session import Session
from scenehop.conversation.turn import Screen, Turn
from scenehop.editor.edit import Edit, Editor
from scenehop.editor.loading import load_editor
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.plugins import import_function, names_a_function
from scenehop.replay import Replay, Turns, replay_all

Rank = Callable[[Gallery, Turns], Iterable[str]]

BUILT_IN = "scenehop", "text", "embedding"
NEED_EMBEDDINGS = "text", "embedding"
_HITS = 50  # that a Session finds as it does for the page; the rest of the gallery follows by distance


class SystemFailure(ScenehopError):
    """A system raised, or returned what is no ranking. The message is for its author, and may name their files."""


@dataclass(frozen=True)
class System(ABC):
    """A search system under its name. Call it as `rank(gallery, turns)`, or start a `session` with it."""

    name: str

    @property
    def reads_graphs(self) -> bool:
        """Whether its turns have wishes, verdicts and an edited graph. The others only rank."""
        return self.name == "scenehop"

    @abstractmethod
    def __call__(self, gallery: Gallery, turns: Turns) -> list[str]:
        """The ids for the last turn, the best first."""

    @abstractmethod
    def session(self, gallery: Gallery, start: Any = None, among: Iterable[str] | None = None, **more: Any) -> Session:
        """A search with this system. It takes what Session takes."""


@dataclass(frozen=True)
class FunctionSystem(System):
    """A function of a gallery and the turns. All that it returns is checked."""

    function: Rank

    def __call__(self, gallery: Gallery, turns: Turns) -> list[str]:
        try:
            answer = self.function(gallery, list(turns))
            ordered = isinstance(answer, Iterable) and not isinstance(answer, str | bytes | Set | Mapping)
            ids = list(answer) if ordered else None
        except (Exception, SystemExit) as error:
            raise SystemFailure(f"The system {self.name} failed on {turns[-1][1]!r}: {_described(error)}") from error
        if fault := _fault(answer, ids, gallery):
            raise SystemFailure(f"The system {self.name} answered {turns[-1][1]!r} with {fault}.")
        return list(map(str, ids or ()))

    def session(self, gallery: Gallery, start: Any = None, among: Iterable[str] | None = None, **more: Any) -> Session:
        if self.name in NEED_EMBEDDINGS:
            baseline.require_embeddings(gallery)
        return SystemSession(gallery, start, among=among, system=self, **more)


@dataclass(frozen=True)
class SessionSystem(System):
    """A kind of Session, which ranks by replaying the turns."""

    kind: type[Session]
    editor: Editor | str | None = None

    def __call__(self, gallery: Gallery, turns: Turns) -> list[str]:
        replay = self.replay(gallery)
        replay_all([(replay, turns)], _HITS)
        if replay.refusal and not replay.session.turns:
            raise ScenehopError(replay.refusal)
        return replay.hits(then=gallery)

    def replay(self, gallery: Gallery, among: Sequence[str] | None = None) -> Replay:
        """A search that is to be taken through given turns."""
        editor = self.editor or gallery.editor
        return Replay(
            partial(self.session, gallery, among=among), load_editor(editor) if isinstance(editor, str) else editor
        )

    def session(self, gallery: Gallery, start: Any = None, among: Iterable[str] | None = None, **more: Any) -> Session:
        return self.kind(gallery, start, more.pop("editor", self.editor), among, **more)


def load_system(spec: str, editor: Editor | str | None = None) -> System:
    """The system "scenehop", "text" or "embedding", or a `module:function`. Only the first and third use `editor`."""
    if spec in ("scenehop", "embedding"):
        return SessionSystem(spec, Session if spec == "scenehop" else baseline.EmbeddingSession, editor)
    if spec == "text":
        return FunctionSystem(spec, baseline.text)
    if not names_a_function(spec):
        raise ScenehopError(f"There is no system {spec!r}. Give {', '.join(BUILT_IN)} or module:function.")
    return FunctionSystem(spec, import_function(spec, "system"))


class SystemSession(baseline.RankingSession):
    """Any system behind Session's interface. It gets each request as it was typed, and its hits are shown in order."""

    def __init__(self, *arguments: Any, system: System, **options: Any) -> None:
        self.system = system
        self._answered: tuple[Any, NDArray[np.float64]] = None, np.empty(0)
        super().__init__(*arguments, **options)

    def _edit(self, screen: Screen, request: str) -> Edit:
        return Edit(screen.graph, words=request)

    @property
    def _ranks_words(self) -> bool:
        return True

    def _distances(self, turn: Turn, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each row's place in the system's answer; infinite if it was left out. The system is asked once a turn."""
        turns = list(turn.aim.wanted.said)
        if self._answered[0] != (self.gallery, turns):
            ranked = [self.gallery.row(id) for id in self.system(self.gallery, turns)] if turns else []
            places = np.full(len(self.gallery), np.inf)
            places[ranked] = np.arange(len(ranked))
            self._answered = (self.gallery, turns), places
        return self._answered[1][rows]


def _fault(answer: object, ids: list[Any] | None, gallery: Gallery) -> str:
    """What keeps an answer from being a ranking, if anything."""
    if ids is None:
        return f"{reprlib.repr(answer)}. It must return a list of ids, the best first"
    known = gallery.derived(frozenset)
    if strangers := [id for id in ids if not (isinstance(id, str) and id in known)]:
        return f"{reprlib.repr(strangers[0])}, which is no id of the gallery. Its ids look like {gallery.ids[0]!r}"
    return f"{Counter(ids).most_common(1)[0][0]!r} more than once" if len(set(ids)) < len(ids) else ""


def _described(error: BaseException) -> str:
    """An error with the line of the system's own function on which it arose."""
    if isinstance(error, ScenehopError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is our call
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"{type(error).__name__}: {error}" + (f" ({own[-1].filename}, line {own[-1].lineno})" if own else "")
