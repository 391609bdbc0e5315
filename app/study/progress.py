"""Where a participant stands, worked out from their events alone. The server and the report both read it here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenehop.app.study.design import AttentionCheck, Design, Question, Task
from scenehop.app.study.log import Event


@dataclass
class Step:
    """One step of a participant's way through the study: a search if it has a task, or else a page of questions."""

    condition: str | None  # None for the questions at the end
    period: int  # from 1; the practice is 0
    number: int = 0  # the task's place in the study; the practice is 0
    task: Task | None = None
    questions: Sequence[Question] = ()
    events: list[Event] = field(default_factory=list)

    @property
    def outcome(self) -> str | None:
        """How the step ended, or None while it goes on."""
        return self.events[-1].get("outcome") if self.events else None

    @property
    def answers(self) -> dict[str, str]:
        return self.events[-1].get("answers", {}) if self.events else {}

    @property
    def ranks(self) -> list[int]:
        """The target's rank after each turn."""
        return [shown_rank(event, self.task.target) for event in self.of("turn")] if self.task else []

    def of(self, type: str) -> list[Event]:
        return [event for event in self.events if event["type"] == type]


def place_among_hits(turn: Event, id: str) -> int | None:
    """Where a picture stood among the hits that a turn showed, from 1."""
    return next((place for place, hit in enumerate(turn["hits"], 1) if hit["id"] == id), None)


def shown_rank(turn: Event, target: str) -> int:
    """The target's rank in a turn. It is never better than the place at which the participant could see it."""
    return max(turn["rank"], place_among_hits(turn, target) or len(turn["hits"]) + 1)


class Progress:
    def __init__(self, design: Design, tasks: Sequence[Task], events: Sequence[Event]) -> None:
        self.consent = self.last = events[0]
        self.id: str = self.consent["participant"]
        self.order: tuple[str, ...] = tuple(self.consent["order"])
        self.steps = _steps(design, tasks, self.order)
        for event in events[1:]:
            self.add(event)

    def add(self, event: Event) -> None:
        self.steps[event["step"]].events.append(event)
        self.last = event

    @property
    def place(self) -> int:
        """The index of the step that they are at."""
        return sum(step.outcome is not None for step in self.steps)

    @property
    def finished(self) -> bool:
        return self.place == len(self.steps)

    @property
    def failed_checks(self) -> list[str]:
        return [
            check.name
            for step in self.steps
            for check in step.questions
            if isinstance(check, AttentionCheck) and step.outcome
            if step.answers.get(check.name, "").casefold() != check.answer.casefold()
        ]


def _steps(design: Design, tasks: Sequence[Task], order: Sequence[str]) -> list[Step]:
    """Lists a participant's steps: the practice, then each condition's tasks and questions, then the last questions.

    A period has the same tasks for everyone, so the Latin square gives each task to each condition equally often.
    """
    each = design.tasks.per_condition
    asked = {when: [q for q in design.all_questions if q.after == when] for when in ("condition", "study")}
    steps = [Step(order[0], 0, 0, tasks[0])]
    for period, condition in enumerate(order, 1):
        steps += [Step(condition, period, n, tasks[n]) for n in range(1 + (period - 1) * each, 1 + period * each)]
        steps.append(Step(condition, period, questions=asked["condition"]))
    steps.append(Step(None, len(order), questions=asked["study"]))
    return [step for step in steps if step.task or step.questions]
