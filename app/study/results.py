"""From a study's logs to tidy tables, with one row an observation."""

import math
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scenehop import ScenehopError
from scenehop.app.study.design import AttentionCheck
from scenehop.app.study.frozen import DATA, DRAWINGS, PILOT, Frozen, editor_of
from scenehop.app.study.log import Event, Log
from scenehop.app.study.people import identify
from scenehop.app.study.progress import Progress, Step
from scenehop.evaluation import scores, statistics

KS = 1, 5, 10
_CLICKS = {"like": "likes", "reject": "rejections", "reply": "questions_answered"}
_OF_QUESTIONS = ["question", "condition", "answer", "count", "percent", *statistics.Estimate._fields]

Row = dict[str, Any]


class Measure(NamedTuple):
    label: str
    better: str = ""  # "higher" or "lower"
    digits: int = 1
    least: float = 0
    most: float = math.inf


MEASURES = {
    "success": Measure("Success, %", "higher", most=100),
    "turns": Measure("Turns", "lower"),
    "seconds": Measure("Seconds", "lower"),
    "turns_when_found": Measure("Turns, when found", "lower"),
    "seconds_when_found": Measure("Seconds, when found", "lower"),
    "hits_at_10": Measure("Hits@10 by the last turn, %", "higher", most=100),
    "bri": Measure("BRI", "lower", digits=2),
    "sus": Measure("SUS", "higher", most=100),
    "tlx": Measure("Raw NASA-TLX", "lower", most=100),
}


class Results:
    def __init__(self, frozen: Frozen, *, simulated: bool = False, exclude: Collection[str] = ()) -> None:
        self.frozen, self.design, self.simulated = frozen, frozen.design, simulated
        self.log = Log(frozen.folder / (PILOT if simulated else DATA))
        self.people: list[Progress] = []
        self.exclusions: dict[str, str] = {}
        exclude = {id for who in exclude for id in identify(self.log, self.design, who)}
        for events in sorted(map(self.log.events, self.log.ids()), key=lambda events: events[0]["time"]):
            id = events[0]["participant"]
            if id in self.exclusions or id in [each.id for each in self.people]:
                raise ScenehopError(f"Two files in {self.log.folder / 'events'} are logs of {id}. Remove the copy.")
            if any(event["simulated"] != simulated for event in events):
                self.exclusions[id] = "is a real participant" if simulated else "is simulated"
            elif events[0]["design"] != frozen.record.fingerprint:
                self.exclusions[id] = "took part under another design"
            else:
                self.people.append(person := Progress(self.design, frozen.record.tasks, events))
                if reason := _reason_to_exclude(person, exclude):
                    self.exclusions[id] = reason
        self.included = [person for person in self.people if person.id not in self.exclusions]
        self.conditions = [each.name for each in self.design.conditions]
        self.measures = MEASURES | {"bri": MEASURES["bri"]._replace(most=scores.worst_bri(frozen.record.pictures))}
        # Their keys cannot be taken for one of ours, whatever the researcher calls a question.
        self.measures |= {
            f"question:{each.name}": Measure(f"“{each.text}”", least=each.scale[0], most=each.scale[1])
            for each in self.design.questions
            if each.scale and (each.after == "condition" or self.design.periods == 1)
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "participants": pd.DataFrame(self._participants()),
            "searches": pd.DataFrame(self._about(*each) | self._search(each[1]) for each in self.searches()),
            "turns": pd.DataFrame(self._turns()),
            "answers": pd.DataFrame(self._answers()),
            "questions": pd.DataFrame(self._questions(), columns=_OF_QUESTIONS),
            "scores": self.scores,
            "summary": self.summary,
            "comparisons": self.comparisons,
            "hits_by_turn": self.hits_by_turn,
            "versions": self.versions,
        }
        return {name: table.assign(simulated=self.simulated) for name, table in tables.items()}

    def searches(self) -> Iterator[tuple[Progress, Step]]:
        return ((person, step) for person in self.people for step in person.steps if step.task and step.events)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each included participant's mean of each measure in each condition. All that follows is made from these."""
        rows = [
            (person.id, step.condition or person.order[0], measure, value)
            for person in self.included
            for step in person.steps
            if step.period
            for measure, value in self._measure(step).items()
        ]
        table = pd.DataFrame(rows, columns=["participant", "condition", "measure", "value"])
        return table.groupby(["participant", "condition", "measure"], sort=False, as_index=False).mean()

    def values(self, measure: str, condition: str) -> pd.Series:
        """Each participant's score on one measure in one condition."""
        chosen = self.scores[(self.scores.measure == measure) & (self.scores.condition == condition)]
        return chosen.set_index("participant").value

    @cached_property
    def summary(self) -> pd.DataFrame:
        rows = [
            (name, condition, *statistics.estimate(values.to_numpy(), measure.least, measure.most))
            for name, measure in self.measures.items()
            for condition in self.conditions
            if len(values := self.values(name, condition))
        ]
        return pd.DataFrame(rows, columns=["measure", "condition", *statistics.Estimate._fields])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        rows, within = [], self.design.assignment.design == "within"
        for measure in self.summary.measure.unique():
            for pair in combinations(self.conditions, 2):
                a, b = (self.values(measure, condition) for condition in pair)
                a, b = a.align(b, join="inner") if within else (a, b)
                span = self.measures[measure].most - self.measures[measure].least
                test = (statistics.paired if within else statistics.unpaired)(a.to_numpy(), b.to_numpy(), span)
                rows.append((measure, *pair, "paired" if within else "unpaired", *test))
        table = pd.DataFrame(rows, columns=["measure", "a", "b", "test", *statistics.Comparison._fields])
        return table.assign(p_holm=table.groupby("measure").p.transform(lambda p: statistics.holm(p.to_numpy())))

    @cached_property
    def hits_by_turn(self) -> pd.DataFrame:
        """How often the target has been among the first k by each turn, in per cent."""
        rows = [
            (str(step.condition), k, turn, person.id, 100.0 * (rank <= k))
            for person in self.included
            for step in person.steps
            if step.task and step.period
            for k in KS
            for turn, rank in enumerate(self._best_ranks(step), 1)
        ]
        keys = ["condition", "k", "turn"]
        means = pd.DataFrame(rows, columns=[*keys, "id", "hit"]).groupby([*keys, "id"]).hit.mean()
        found = [(*key, *statistics.estimate(each.to_numpy(), 0, 100)) for key, each in means.groupby(keys)]
        return pd.DataFrame(found, columns=[*keys, *statistics.Estimate._fields])

    @cached_property
    def versions(self) -> pd.DataFrame:
        """Each version that someone met of each part of the search. It is read from the events, which cannot lag."""
        rows = [
            (part, version, person.id, event["time"])
            for person, step in self.searches()
            for event in step.events
            for part, version in self._versions(event).items()
            if version != "none"
        ]
        met = pd.DataFrame(rows, columns=["part", "version", "id", "time"]).groupby(["part", "version"], as_index=False)
        table = met.agg(first=("time", "min"), last=("time", "max"), participants=("id", "nunique"))
        return table.sort_values(["part", "first"])

    @property
    def changed(self) -> list[str]:
        """The parts of the search that were not the same throughout."""
        return [*self.versions.part[self.versions.part.duplicated()].unique()]

    @property
    def failures(self) -> dict[str, list[str]]:
        """Lists, by condition, what went wrong each time that its system or editor broke."""
        found: dict[str, list[str]] = {}
        for _, step in self.searches():
            for event in step.events:
                if "failure" in event:
                    found.setdefault(event["condition"], []).append(event["failure"])
        return found

    def _versions(self, event: Event) -> dict[str, str]:
        logged = event["versions"]
        return {
            "Scenehop": logged["scenehop"],
            "the gallery": logged["gallery"],
            DRAWINGS: logged.get("drawings", self.frozen.record.versions[DRAWINGS]),  # the first logs leave it out
            editor_of(self.design.condition(event["condition"])): logged["editor"],
        }

    def _best_ranks(self, step: Step) -> Any:
        return scores.best_ranks(step.ranks, self.design.limits.turns, self.frozen.record.pictures)

    def _measure(self, step: Step) -> dict[str, float]:
        if step.task:
            row = self._search(step)
            found = {f"{key}_when_found": row[key] for key in ("turns", "seconds") if row["found"]}
            marks = {"success": 100.0 * row["found"], "hits_at_10": 100.0 * (row["best_rank"] <= 10)}
            return marks | {key: row[key] for key in ("turns", "seconds", "bri")} | found
        own = {f"question:{name}": answer for name, answer in step.answers.items() if answer}
        standard = self.design.questionnaires.standard if step.condition else ()
        scored = {str(name): {"sus": scores.sus, "tlx": scores.tlx}[name](step.answers) for name in standard}
        return {**scored, **{name: float(answer) for name, answer in own.items() if name in self.measures}}

    def _about(self, person: Progress, step: Step) -> Row:
        row = {"participant": person.id, "included": person.id not in self.exclusions}
        row |= {"condition": step.condition or "", "period": step.period}
        return row | ({"task": step.number, "practice": not step.number} if step.task else {})

    def _search(self, step: Step) -> Row:
        assert step.task
        best = self._best_ranks(step)
        return step.task.model_dump() | {
            "outcome": step.outcome or "unfinished",
            "found": step.outcome == "found",
            "turns": len(step.of("turn")),
            "seconds": max(step.events[-1]["elapsed"], 0),
            "wrong_picks": sum(event["picture"] != step.task.target for event in step.of("choose")),
            **{name: sum(each["action"]["do"] == do for each in step.of("turn")) for do, name in _CLICKS.items()},
            "best_rank": int(best[-1]),
            "bri": scores.bri(best),
            "interrupted": any("interrupted" in event for event in step.events),
            "editor": " > ".join(dict.fromkeys(event["versions"]["editor"] for event in step.events)),
        }

    def _participants(self) -> Iterator[Row]:
        people = {person.id: person for person in self.people}
        for id in people | self.exclusions:
            row = {"participant": id, "included": id not in self.exclusions, "exclusion": self.exclusions.get(id, "")}
            if person := people.get(id):
                row |= {"order": " > ".join(person.order), "began": person.consent["time"], "last": person.last["time"]}
            yield row

    def _turns(self) -> Iterator[Row]:
        for person, step in self.searches():
            for event, rank in zip(step.of("turn"), step.ranks, strict=True):
                yield self._about(person, step) | {
                    "turn": event["turn"],
                    "action": event["action"]["do"],
                    "request": event["action"].get("request", event["request"]),
                    "wishes": "; ".join(event["wishes"]),
                    "about": event["action"].get("id", ""),
                    "question": event.get("question", ""),
                    "shown": event["shown"],
                    "rank": rank,
                    "seconds": event["elapsed"],
                    "system_seconds": event["took"],
                    "editor": event["versions"]["editor"],
                }

    def _questions(self) -> Iterator[Row]:
        """Sums up the researcher's scales and choices: a row for each answer that could be given."""
        for question in self.design.questions:
            given: dict[str, list[str]] = {}
            for person in self.included:
                for step in person.steps:
                    if question.options and (answer := step.answers.get(question.name)):
                        condition = step.condition or (person.order[0] if self.design.periods == 1 else "")
                        given.setdefault(condition, []).append(answer)
            for condition in filter(given.__contains__, [*self.conditions, ""]):
                answers = given[condition]
                about: Row = {"question": question.name, "condition": condition, "n": len(answers)}
                if question.scale:
                    about |= statistics.estimate(np.array(answers, float), *question.scale)._asdict()
                for option in question.options:
                    count = answers.count(option)
                    yield about | {"answer": option, "count": count, "percent": 100 * count / len(answers)}

    def _answers(self) -> Iterator[Row]:
        for person in self.people:
            for step in person.steps:
                for question in step.questions if step.outcome else ():
                    answer, is_check = step.answers[question.name], isinstance(question, AttentionCheck)
                    yield self._about(person, step) | {
                        "question": question.name,
                        "attention_check": is_check,
                        "value": int(answer) if question.scale and answer else None,
                        "text": "" if question.scale else answer,
                    }


def _reason_to_exclude(person: Progress, listed: Collection[str]) -> str:
    if person.id in listed:
        return "was excluded by the researcher"
    if not person.finished:
        return f"has not finished ({person.place} of {len(person.steps)} steps)"
    return (
        f"failed the attention check {', '.join(dict.fromkeys(person.failed_checks))}" if person.failed_checks else ""
    )
