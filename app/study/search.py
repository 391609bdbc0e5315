"""One task's search: what each action does to it, what is logged of that, and how the log brings it back."""

import logging
from collections.abc import Callable
from typing import Any

from scenehop import Edit, Graph, ScenehopError, Session, Turn, Wish
from scenehop.app import actions
from scenehop.app.study.design import Task
from scenehop.app.study.frozen import Frozen
from scenehop.app.study.log import Event
from scenehop.app.study.progress import Step
from scenehop.app.study.resuming import packed, resume
from scenehop.conversation import saving
from scenehop.conversation.session import MAX_REQUEST
from scenehop.editor.edit import Editor
from scenehop.editor.loading import load_editor
from scenehop.systems import SystemFailure, load_system

# What a participant may do. "more" is not among it: with that one could leaf through all the pictures.
TURNS, MOVES = tuple(actions.TURNS), ("pick", "back", "forward")
ACTIONS = (*TURNS, *MOVES, "begin", "choose", "give_up")
FAILED = "The search failed on that request, which cost you no turn. Please put it in other words."

_logger = logging.getLogger(__name__)


class _Checked:
    """Wraps an editor, so that a result of the wrong type counts as its failure, and not the participant's."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._editor, name)

    def __call__(self, *arguments: Any) -> Edit | Graph:
        if not isinstance(edit := self._editor(*arguments), Edit | Graph):
            raise TypeError(f"it returned {type(edit).__name__}, not an Edit or a Graph")
        return edit


class Search:
    """One task's search. It goes on from the step's events, without editing or ranking anything again."""

    def __init__(self, frozen: Frozen, step: Step, clock: Callable[[], float]) -> None:
        assert step.task
        assert step.condition
        self.task: Task = step.task
        self.condition, self.limits = frozen.design.condition(step.condition), frozen.design.limits
        self.events, self._clock = step.events, clock
        self.turns, self.wrong_picks = len(step.of("turn")), len(step.of("choose"))
        self._lead = -frozen.design.tasks.target_seconds
        self._spec = frozen.editor(self.condition).spec
        editor = _Checked(load_editor(self._spec)) if self.condition.has_editor else None
        gallery = frozen.embedded if self.condition.needs_embeddings else frozen.gallery
        system = load_system(self.condition.ranked_by, editor)
        self.session: Session = system.session(gallery, self.task.start, feedback=self.condition.feedback)
        self.furthest: list[Turn] = []  # the turns as they were before the participant went back
        for event in step.events:
            if event["type"] in ("turn", "move"):
                self._apply(event["action"], event)
        # The clock stands at the last event, so a participant loses no time while the server is down. A brief showing
        # of the target counts as over, or it would be shown twice.
        self.set_clock(max(step.events[-1]["elapsed"], 0) if step.events else self._lead)
        self.interrupted = bool(step.events)

    def set_clock(self, elapsed: float) -> None:
        self._began = self._clock() - elapsed

    def begin_again(self) -> None:
        """Gives a brief showing of the target to a page whose Start was logged, but not answered, before a restart."""
        if self.interrupted and len(self.events) == 1:
            self.set_clock(self._lead)

    @property
    def elapsed(self) -> float:
        """Seconds of searching. They are negative while a briefly shown target is in view."""
        return self._clock() - self._began

    def act(self, action: dict[str, Any]) -> Event | None:
        """Does what the action says, and returns its event. None: there was nothing to do."""
        do = action.get("do")
        elapsed = self.elapsed
        if not self.events:
            switches = self.condition.model_dump(include={"feedback", "questions"})
            event = {"type": "begin", **self.task.model_dump(), **switches} if do == "begin" else None
        elif elapsed >= self.limits.seconds:
            event = {"type": "timeout", "outcome": "out of time"}
        elif elapsed < 0:
            event = None
        elif do == "give_up":
            event = {"type": "give_up", "outcome": "out of turns" if self.turns >= self.limits.turns else "gave up"}
        elif do == "choose":
            event = self._choose(actions.field(action, "id", str))
        else:
            event = self.step(action) if do in [*TURNS, *MOVES] else None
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
        if any(event.get("picture") == id for event in self.events):
            raise ScenehopError("That is not the target, and you have tried it before, so it cost no further try.")
        self.wrong_picks += 1
        spent = self.wrong_picks >= self.limits.wrong_picks
        return {"type": "choose", "picture": id} | ({"outcome": "wrong picks"} if spent else {})

    def step(self, action: dict[str, Any]) -> Event:
        """Does a turn or a move, and returns its event."""
        do, began = action["do"], self._clock()
        action = {"do": do} if do == "forward" else actions.checked(action)
        try:
            self._allow(action)
            self._apply(action)
        except Exception as error:  # the researcher's own code can raise anything
            said = {key: str(value)[: 2 * MAX_REQUEST] for key, value in action.items()}
            return {"type": "refused", "action": said} | self._reasons(error)
        if do in MOVES:
            state = {"state": packed(self.session.turns[-1])} if do == "pick" else {}
            return {"type": "move", "action": action, "shown": self.session.screen.picture} | state
        self.turns += 1
        turn, took = self.session.turns[-1], self._clock() - began
        event = {"type": "turn", "action": action, "turn": self.turns, "took": round(took, 3), **turn.to_dict()}
        del event["graph"]  # the edit holds it
        is_lost = self.task.target in turn.after.rejected
        event["rank"] = len(self.session.gallery) if is_lost else self.session.rank(self.task.target)
        if self.condition.feedback:
            event |= {"liked": turn.after.liked, "rejected": turn.after.rejected}
        if question := self.question():
            event["question"] = str(question)
        return event | {"edit": saving.saved(turn.edit), "state": packed(turn)}

    def question(self) -> Wish | None:
        """What Scenehop asks now, if the condition has questions and a turn is left to answer with."""
        return self.session.question() if self.condition.questions and self.turns < self.limits.turns else None

    def _apply(self, action: dict[str, Any], logged: Event | None = None) -> None:
        """Does a turn or a move. Going back forgets nothing until the next turn, as there may be no turn left."""
        do, turns = action["do"], [*self.session.turns]
        if do == "forward":
            self.session.turns[:] = self.furthest
        elif logged and do != "back":
            resume(self.session, logged, self.events)
        else:
            actions.apply(self.session, action)
        if do not in ("back", "pick"):
            self.furthest = []
        elif len(self.session.turns) < len(turns):
            self.furthest = self.furthest or turns

    def _reasons(self, error: Exception) -> dict[str, str]:
        """The message for the participant and, if the system or the editor broke, the failure for the researcher."""
        is_named = isinstance(error, SystemFailure)
        if isinstance(error, ScenehopError) and not is_named:
            return {"message": str(error)[:MAX_REQUEST]}
        cause = str(error) if is_named else f"The search with the editor {self._spec} failed: {error!r}"
        failure = f"In the condition {self.condition.name!r}: {cause}"[:MAX_REQUEST]
        _logger.error("%s", failure, exc_info=not is_named)
        return {"message": FAILED, "failure": failure}

    def _allow(self, action: dict[str, Any]) -> None:
        """Refuses what the condition's page does not offer now."""
        do, condition, session = action["do"], self.condition, self.session
        if do in TURNS and self.turns >= self.limits.turns:
            raise ScenehopError("You have no turns left. Choose the target if you see it, or go on to the next task.")
        offered = {
            **dict.fromkeys(["ask", "pick", "back"], True),
            **dict.fromkeys(["pin", "remove"], condition.has_graphs),
            **dict.fromkeys(["like", "reject"], condition.feedback),
            "reply": condition.questions,
            "forward": bool(self.furthest),
        }
        shown = [session.screen.picture, *(hit.id for turn in session.turns[-1:] for hit in turn.hits)]
        if not offered.get(do, condition.has_wishes) or action.get("id", shown[0]) not in shown:
            raise ScenehopError("This search cannot do that.")


def try_conditions(frozen: Frozen) -> list[Search]:
    """Makes a first request in each condition, which loads its models. Raises if a system or an editor breaks."""
    searches = []
    for condition in frozen.design.conditions:
        search = Search(frozen, Step(condition.name, 0, task=frozen.record.tasks[0]), lambda: 0.0)
        if failure := search.step({"do": "ask", "request": "add a purple dog"}).get("failure"):
            raise ScenehopError(f"A first search failed, so the study cannot run. {failure}")
        searches.append(search)
    return searches
