"""One task's search: what each action does to it, what is logged of that, and how the log brings it back."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from scenehop import Edit, Graph, ScenehopError, Session
from scenehop.app import actions
from scenehop.app.study.design import Task
from scenehop.app.study.frozen import Frozen
from scenehop.app.study.log import Event
from scenehop.app.study.progress import Step
from scenehop.baseline import EmbeddingSession
from scenehop.conversation.session import MAX_REQUEST
from scenehop.editor.edit import Editor
from scenehop.editor.loading import load_editor

# What a participant may do, with the field that each action takes. "more" is not among them: with it one could leaf
# through all the pictures.
TURNS = {"ask": "request", "drop": "wish", "alone": None, "reread": "alternative", "pin": "object", "remove": "object"}
MOVES = {"pick": "id", "back": "turns"}
WORDS_ONLY = {"ask", *MOVES}  # all that embedding search offers

_EDIT = TypeAdapter(Edit)
_logger = logging.getLogger(__name__)


class _Replayable:
    """A condition's editor, which gives the logged edit instead while there is one."""

    def __init__(self, editor: Editor, condition: str) -> None:
        self.logged: Edit | None = None
        self.heeds_order = getattr(editor, "heeds_order", False)
        self._editor, self._condition = editor, condition

    def __call__(self, graph: Graph, request: str) -> Edit | Graph:
        try:
            return self.logged or self._editor(graph, request)
        except ScenehopError:
            raise
        except Exception as error:  # the researcher's own code
            _logger.exception("The editor of the condition %r failed", self._condition)
            raise ScenehopError("The search failed on that request. Please put it in other words.") from error


class Search:
    """Replays the step's events with the logged edits, so that even an editor that varies leads to the same place."""

    def __init__(self, frozen: Frozen, step: Step, clock: Callable[[], float]) -> None:
        assert step.task
        assert step.condition
        self.task: Task = step.task
        self.condition, self.limits = frozen.design.condition(step.condition), frozen.design.limits
        self.events, self._clock = step.events, clock
        self.turns, self.wrong_picks = len(step.of("turn")), len(step.of("choose"))
        self._lead = -frozen.design.tasks.target_seconds
        editor = _Replayable(load_editor(frozen.editor(self.condition).spec), self.condition.name)
        if self.condition.kind == "embedding":
            self.session: Session = EmbeddingSession(frozen.embedded, self.task.start, editor)
        else:
            self.session = Session(frozen.gallery, self.task.start, editor)
        for event in step.events:
            if event["type"] in ("turn", "move"):
                editor.logged = _EDIT.validate_python(event["edit"]) if "edit" in event else None
                with suppress(ScenehopError):  # an upgrade may rank otherwise, which must not shut anyone out
                    actions.apply(self.session, event["action"])
        editor.logged = None
        # The clock stands at the last event, so a participant loses no time while the server is down.
        self.set_clock(step.events[-1]["elapsed"] if step.events else self._lead)
        self.interrupted = bool(step.events)

    def set_clock(self, elapsed: float) -> None:
        self._began = self._clock() - elapsed

    @property
    def elapsed(self) -> float:
        """Seconds of searching. They are negative while a briefly shown target is in view."""
        return self._clock() - self._began

    def act(self, action: dict[str, Any]) -> Event | None:
        """Does what the action says, and returns its event. None: there was nothing to do."""
        do = action.get("do")
        if self.interrupted and self.elapsed < 0 and do in [*TURNS, *MOVES, "choose", "give_up"]:
            self.set_clock(0)  # no event marks the end of a brief showing, but their page is past it
        elapsed = self.elapsed
        if not self.events:
            event = {"type": "begin", **self.task.model_dump()} if do == "begin" else None
        elif elapsed >= self.limits.seconds:
            event = {"type": "timeout", "outcome": "out of time"}
        elif elapsed < 0:
            event = None
        elif do == "give_up":
            event = {"type": "give_up", "outcome": "out of turns" if self.turns >= self.limits.turns else "gave up"}
        elif do == "choose":
            event = self._choose(actions.field(action, "id", str))
        else:
            event = self._step(action) if do in [*TURNS, *MOVES] else None
        if event is None:
            return None
        elapsed = min(self.elapsed, self.limits.seconds) if self.events else self._lead
        event |= {"elapsed": round(elapsed, 3)} | ({"interrupted": True} if self.interrupted else {})
        self.interrupted = False
        return event

    def _choose(self, id: str) -> Event:
        if id != self.session.screen.picture:
            raise ScenehopError("Only the picture on screen can be chosen.")
        if id == self.task.target:
            return {"type": "choose", "picture": id, "outcome": "found"}
        self.wrong_picks += 1
        spent = self.wrong_picks >= self.limits.wrong_picks
        return {"type": "choose", "picture": id} | ({"outcome": "wrong picks"} if spent else {})

    def _step(self, action: dict[str, Any]) -> Event:
        do, key = action["do"], (TURNS | MOVES)[action["do"]]
        action = {"do": do} | ({key: action.get(key)} if key else {})
        began = self._clock()
        try:
            self._allow(do)
            actions.apply(self.session, action)
        except ScenehopError as error:
            said = {key: str(action[key])[: 2 * MAX_REQUEST]} if key else {}
            return {"type": "refused", "action": {"do": do} | said, "message": str(error)[:MAX_REQUEST]}
        if do in MOVES:
            return {"type": "move", "action": action, "shown": self.session.screen.picture}
        self.turns += 1
        turn, took = self.session.turns[-1], self._clock() - began
        event = {"type": "turn", "action": action, "turn": self.turns, "took": round(took, 3), **turn.to_dict()}
        del event["graph"]  # the edit holds it
        return event | {"edit": _EDIT.dump_python(turn.edit, mode="json"), "rank": self.session.rank(self.task.target)}

    def _allow(self, do: str) -> None:
        if do in TURNS and self.turns >= self.limits.turns:
            raise ScenehopError("You have no turns left. Choose the target if you see it, or go on to the next task.")
        on_graph = do in ("pin", "remove") and self.condition.kind == "hidden"
        if on_graph or (self.condition.kind == "embedding" and do not in WORDS_ONLY):
            raise ScenehopError("This search cannot do that.")
