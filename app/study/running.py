"""A study under way. It knows participants, logs what they do, and says what each should see; it draws nothing."""

import hashlib
import json
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from scenehop import ScenehopError
from scenehop.app.study.assignment import Order, next_order
from scenehop.app.study.design import Question
from scenehop.app.study.frozen import Frozen, now
from scenehop.app.study.log import Event, Log
from scenehop.app.study.progress import Progress, Step
from scenehop.app.study.search import ACTIONS, Search

MAX_ANSWER = 10_000  # characters
MAX_PARAMETER = 200
MAX_KEYS = 50  # links and browsers of one participant
NOT_SAVED = "The server could not save that, so it does not count yet. Nothing is lost: please try again in a moment."
BEHIND = "This page was out of date, so that did not count. It is up to date now."

Stage = Literal["consent", "ready", "viewing", "search", "questions", "done"]

_COUNTING = (*ACTIONS, "answer", "decline")  # a page that is out of date is told that these were not done

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visitor:
    token: str  # the browser's secret
    query: Mapping[str, str] = field(default_factory=dict)  # the parameters of their link


@dataclass
class Participant:
    progress: Progress
    search: Search | None = None  # of the step that they are at; made again from the events when None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def stamp(self) -> str:
        """Names the state that a page shows. An action counts only with the present one, and so never twice."""
        return f"{self.progress.id}:{self.progress.last['n']}"

    @property
    def step(self) -> Step:
        return self.progress.steps[self.progress.place]

    def has_sent(self, action: dict[str, Any], stamp: str) -> bool:
        """Whether this is the very action that was logged after that stamp, sent again."""
        for step in self.progress.steps:
            for event in step.events:
                if stamp == f"{self.progress.id}:{event['n'] - 1}":
                    return _is_logged_as(action, event, step)
        return False


@dataclass(frozen=True)
class View:
    stage: Stage
    participant: Participant | None = None
    error: str = ""


class Study:
    """Runs a study for its participants. Any number of threads may call `visit`."""

    def __init__(
        self, frozen: Frozen, log: Log, *, simulated: bool = False, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.frozen, self.design, self.log, self.simulated, self._clock = frozen, frozen.design, log, simulated, clock
        self._participants: dict[str, Participant] = {}
        self._ids: dict[str, str] = {}  # by the digests of tokens, links and recruiters' ids
        self._joining: dict[str, Order] = {}  # by key, while their consent is being saved
        self._door = threading.Condition()
        log.sweep()
        everyone = [log.events(id) for id in log.ids()]
        for events in sorted(everyone, key=lambda events: events[0]["time"]):
            if events[0]["design"] == frozen.record.fingerprint:
                self._admit(events, log.person(events[0]["participant"])["keys"])

    @contextmanager
    def visit(self, visitor: Visitor, action: dict[str, Any], stamp: str = "") -> Iterator[View]:
        """Takes an action, and holds the participant still while the caller reads the view. It is saved by then."""
        action = {key: _encodable(value) if isinstance(value, str) else value for key, value in action.items()}
        with _saving():
            participant = self._enrol(visitor) if action.get("do") == "consent" else self._known(self._keys(visitor))
        if participant is None:
            yield View("consent")
            return
        with participant.lock:
            is_current = stamp == participant.stamp
            is_lost = not is_current and action.get("do") in _COUNTING and not participant.has_sent(action, stamp)
            if action.get("do") == "begin" and not (is_current or is_lost) and (search := self._search(participant)):
                search.begin_again()
            with _saving():
                self._remember(participant.progress.id, visitor)
                event = None if participant.progress.finished else self._act(participant, action if is_current else {})
            yield View(self._stage(participant), participant, BEHIND if is_lost else _complaint(event))

    def _act(self, participant: Participant, action: dict[str, Any]) -> Event | None:
        progress, step, search = participant.progress, participant.step, self._search(participant)
        try:
            event = search.act(action) if search else _answers(step, action)
            if event is None:
                return None
            versions = {"versions": self.frozen.versions(step.condition)} if search and step.condition else {}
            event = {"step": progress.place, "condition": step.condition} | event | versions
            self.log.append(progress.id, event := self._event(progress.id, progress.last["n"] + 1, event))
        except ScenehopError:
            raise
        except Exception:
            participant.search = None  # it may be ahead of the log
            raise
        progress.add(event)
        if step.outcome:
            participant.search = None
        elif search:
            search.set_clock(event["elapsed"])  # waiting for the storage is not searching
        return event

    def _search(self, participant: Participant) -> Search | None:
        if participant.search is None and participant.step.task:
            participant.search = Search(self.frozen, participant.step, self._clock)
        return participant.search

    def _stage(self, participant: Participant) -> Stage:
        if participant.progress.finished:
            return "done"
        if (search := self._search(participant)) is None:
            return "questions"
        return "ready" if not search.events else "viewing" if search.elapsed < 0 else "search"

    def _event(self, id: str, n: int, content: Event) -> Event:
        return {
            "participant": id,
            "n": n,
            "time": now(),
            "simulated": self.simulated,
            "type": content["type"],
        } | content

    # Who is who.

    def _recruiter(self, visitor: Visitor) -> dict[str, str]:
        query = {name.casefold(): _encodable(value).strip() for name, value in visitor.query.items()}
        found = {name: query.get(name.casefold(), "")[:MAX_PARAMETER] for name in self.design.recruiting.parameters}
        # A link opened outside the recruiting service still holds placeholders, such as {{%PROLIFIC_PID%}}.
        return {name: value for name, value in found.items() if value and not value.startswith("{{")}

    def _keys(self, visitor: Visitor) -> dict[str, str]:
        """Makes the digests by which a returning participant is recognised, the strongest first.

        A whole link names a participant on any device, and outranks a browser that someone else has used.
        """
        recruiter, parameters = self._recruiter(visitor), self.design.recruiting.parameters
        keys: dict[str, object] = {"token": visitor.token}
        if parameters and parameters[0] in recruiter:
            keys = {"link": recruiter, "person": recruiter[parameters[0]]} | keys
        return {kind: hashlib.sha256(json.dumps([kind, key]).encode()).hexdigest() for kind, key in keys.items()}

    def _known(self, keys: dict[str, str]) -> Participant | None:
        ids = {kind: id for kind, key in keys.items() if (id := self._ids.get(key)) and id in self.log}
        if "person" in ids and ids["person"] not in (ids.get("link"), ids.get("token")):
            raise ScenehopError("You have begun this study already. To go on, open the link that you began with.")
        id = ids.get("person") or ids.get("token")
        if id and "person" in keys.keys() - ids and self._recruited(id):
            return None  # the next person at a shared computer
        return self._participants[id] if id else None

    def _recruited(self, id: str) -> bool:
        return self.design.recruiting.parameters[0] in self.log.person(id)["recruiter"]

    def _remember(self, id: str, visitor: Visitor) -> None:
        """Adds a link or a browser that a participant has not used before to the ways in which they are recognised."""
        new = [key for key in self._keys(visitor).values() if key not in self._ids or self._ids[key] not in self.log]
        if new and (person := self.log.person(id))["keys"] and len(person["keys"]) < MAX_KEYS:
            recruiter = self._recruiter(visitor) | person["recruiter"]
            self.log.update_person(id, {"recruiter": recruiter, "keys": person["keys"] + new})
            with self._door:
                self._ids |= dict.fromkeys(new, id)

    def _enrol(self, visitor: Visitor) -> Participant:
        keys = self._keys(visitor)
        key = keys.get("person", keys["token"])
        with self._door:
            self._door.wait_for(lambda: key not in self._joining)
            if known := self._known(keys):
                return known
            order = self._joining[key] = self._next_order()
        try:
            id = f"{'sim' if self.simulated else 'p'}-{secrets.token_hex(5)}"
            about = {"type": "consent", "order": order, "design": self.frozen.record.fingerprint}
            consent = self._event(id, 0, about)
            self.log.enrol(id, {"recruiter": self._recruiter(visitor), "keys": [*keys.values()]}, consent)
            with self._door:
                return self._admit([consent], [*keys.values()])
        finally:
            with self._door:
                del self._joining[key]
                self._door.notify_all()

    def _admit(self, events: list[Event], keys: list[str]) -> Participant:
        progress = Progress(self.design, self.frozen.record.tasks, events)
        self._participants[progress.id] = participant = Participant(progress)
        self._ids |= dict.fromkeys(keys, progress.id)
        return participant

    def _next_order(self) -> Order:
        """Chooses a new participant's order of conditions. It counts those whom the report will count, or still may."""
        lately = datetime.now(UTC) - timedelta(minutes=self.design.assignment.idle_minutes)
        finished, under_way = list[Order](), [*self._joining.values()]
        for id in self._participants.keys() & self.log.ids():
            progress = self._participants[id].progress
            if not progress.failed_checks and progress.finished:
                finished.append(progress.order)
            elif not progress.failed_checks and datetime.fromisoformat(progress.last["time"]) > lately:
                under_way.append(progress.order)
        return next_order(self.design, finished, under_way)


@contextmanager
def _saving() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _logger.error("A participant's action could not be saved, and does not count: %s", error)
        raise ScenehopError(NOT_SAVED) from error


def _encodable(text: str) -> str:
    """Replaces what UTF-8 cannot hold, such as half an emoji from a browser."""
    return text.encode(errors="replace").decode()


def _is_logged_as(action: dict[str, Any], event: Event, step: Step) -> bool:
    match event["type"]:
        case "answers":
            given = [str(action.get(f"q{n}", "")).strip() for n in range(len(step.questions))]
            return action["do"] == "answer" and given == [*event["answers"].values()]
        case "choose":
            return action["do"] == "choose" and action.get("id") == event["picture"]
    return all(action.get(key) == value for key, value in event.get("action", {"do": event["type"]}).items())


def _complaint(event: Event | None) -> str:
    if event and event["type"] == "choose" and "outcome" not in event:
        return "That is not the target. Look again."
    return event["message"] if event and event["type"] == "refused" else ""


def _answers(step: Step, action: dict[str, Any]) -> Event | None:
    if action.get("do") != "answer":
        return None
    answers = {each.name: _answer(each, action.get(f"q{n}", "")) for n, each in enumerate(step.questions)}
    return {"type": "answers", "answers": answers, "outcome": "answered"}


def _answer(question: Question, given: object) -> str:
    answer = given.strip() if isinstance(given, str) else ""
    if (not answer and question.required) or (answer and question.options and answer not in question.options):
        raise ScenehopError(f"Please answer this: {question.text}")
    if len(answer) > MAX_ANSWER:
        raise ScenehopError(f"Please keep each answer within {MAX_ANSWER:,} characters.")
    return answer
