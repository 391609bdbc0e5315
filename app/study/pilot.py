"""Simulated participants. They go through the same Study as people do, and their data stays in a folder of its own.

They read the target's graph, and name what differs from the picture on screen. Their times and answers are random.
"""

import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from scenehop import Graph, Object, ScenehopError, Wish
from scenehop.app import actions
from scenehop.app.study.design import AttentionCheck, Design, Question
from scenehop.app.study.frozen import PILOT, REPORTS, Frozen
from scenehop.app.study.log import Log
from scenehop.app.study.progress import Step
from scenehop.app.study.running import Study, View, Visitor
from scenehop.app.study.search import Search
from scenehop.app.study.tasks import likeness
from scenehop.graph.distance import align
from scenehop.language import lexicon

NOTICES = 0.9  # how often one spots the target among the hits
CLICKS = 0.3  # how often one gives feedback or answers a question in place of typing, where that is offered
FLOOR, CEILING = 0.4, 0.85  # the shares of successes between which conditions can differ either way


def run_pilot(frozen: Frozen, participants: int) -> list[Step]:
    """Runs a pilot and returns its searches. It replaces the last one only once it is whole."""
    with tempfile.TemporaryDirectory(dir=frozen.folder, prefix=".pilot-") as scratch:
        try:
            searches = _simulate(frozen, log := Log(Path(scratch, PILOT)), participants)
        except ScenehopError as error:
            if isinstance(error.__cause__, OSError):  # the researcher needs the cause, not a participant's comfort
                raise error.__cause__ from None
            raise
        for name in (PILOT, REPORTS[PILOT]):
            if (frozen.folder / name).exists():
                shutil.rmtree(frozen.folder / name)
        log.folder.rename(frozen.folder / PILOT)
    return searches


def findings(design: Design, searches: list[Step]) -> list[str]:
    """What a researcher should know of a pilot: the successes, the refusals, and a ceiling or a floor."""
    lines, rates = [], []
    for condition in design.conditions:
        steps = [step for step in searches if step.condition == condition.name]
        if found := [step.outcome == "found" for step in steps if step.number]:
            rates.append(rate := sum(found) / len(found))
            lines.append(f"  {condition.name}: found {sum(found)} of {len(found)} targets ({rate:.0%})")
        if refusals := Counter(event["message"] for step in steps for event in step.of("refused")):
            asked = refusals.total() + sum(len(step.of("turn")) for step in steps)
            lines.append(
                f"Warning: in the condition {condition.name!r}, {condition.editor or condition.ranked_by} refused "
                f"{refusals.total()} of {asked} requests, most often with: {refusals.most_common(1)[0][0]}"
            )
    if (mean := sum(rates) / len(rates)) > CEILING:
        lines.append(
            f"Warning: a ceiling. {mean:.0%} of the searches succeed, so success can hardly tell the conditions apart. "
            "Lower `limits.turns`, raise `pictures.count`, or use `pictures.alike` and harder `tasks.difficulties`."
        )
    elif mean < FLOOR:
        lines.append(
            f"Warning: a floor. Only {mean:.0%} of the searches succeed, so success can hardly tell the conditions "
            "apart. Raise the `limits`, lower `pictures.count`, or use easier `tasks.difficulties`."
        )
    return lines


def _simulate(frozen: Frozen, log: Log, participants: int) -> list[Step]:
    time, searches = 0.0, []
    study = Study(frozen, log, simulated=True, clock=lambda: time)
    for n in tqdm(range(participants), "Simulating", unit=" participants", disable=None):
        rng, visitor = random.Random(f"{frozen.design.tasks.seed} {n}"), Visitor(f"simulated {n}")
        action: dict[str, Any] | None = {"do": "consent"}
        stamp = ""
        while action:
            time += rng.uniform(5, 20) if action["do"] == "ask" else rng.uniform(1, 4)
            with study.visit(visitor, action, stamp) as view:
                assert view.participant
                action, stamp = next_action(view, rng), view.participant.stamp
                if failure := (progress := view.participant.progress).last.get("failure"):
                    raise ScenehopError(f"The pilot was stopped. {failure}")
        searches += [step for step in progress.steps if step.task]
    return searches


def next_action(view: View, rng: random.Random) -> dict[str, Any] | None:
    assert view.participant
    if view.stage == "search" and view.participant.search:
        return _search(view.participant.search, rng)
    if view.stage == "questions":
        questions = view.participant.step.questions
        return {"do": "answer"} | {f"q{n}": _answer(each, rng) for n, each in enumerate(questions)}
    return {"ready": {"do": "begin"}, "viewing": {"do": "show"}}.get(view.stage)


def _search(search: Search, rng: random.Random) -> dict[str, Any]:
    session, target = search.session, search.task.target
    if session.screen.picture == target:
        return {"do": "choose", "id": target}
    if session.turns and target in [hit.id for hit in session.turns[-1].hits] and rng.random() < NOTICES:
        return {"do": "pick", "id": target}
    said = {event["action"].get("request") for event in search.events if "action" in event}
    shown = session.gallery[str(session.screen.picture)]
    requests = [each for each in _requests(shown, session.gallery[target], rng) if each not in said]
    if search.turns >= search.limits.turns:
        return {"do": "give_up"}
    if session.turns and (not requests or rng.random() < CLICKS) and (clicks := _clicks(search)):
        return rng.choice(clicks)
    return {"do": "ask", "request": rng.choice(requests[:3])} if requests else {"do": "give_up"}


def _clicks(search: Search) -> list[dict[str, Any]]:
    """Lists the clicks that would help: a true answer, and liking a nearer hit or rejecting the picture."""
    session, target = search.session, search.session.gallery[search.task.target]
    clicks = [dict(actions.reply(question, _meets(target, question)))] if (question := search.question()) else []
    if search.condition.feedback and (hits := session.turns[-1].hits):
        nearest = max(hits, key=lambda hit: likeness(hit.graph, target))
        is_nearer = likeness(nearest.graph, target) > likeness(session.screen.graph, target)
        clicks.append({"do": "like", "id": nearest.id} if is_nearer else {"do": "reject", "id": session.screen.picture})
    return clicks


def _meets(graph: Graph, question: Wish) -> bool:
    """Whether a picture has the thing that is asked about, with its attributes and its relation."""
    objects = graph.by_id()

    def is_related(item: Object) -> bool:
        links = (each for each in graph.relations if each.subject == item.id and each.predicate == question.predicate)
        return not question.predicate or any(lexicon.is_a(objects[each.object].name, question.other) for each in links)

    return any(
        lexicon.is_a(item.name, question.name) and {*question.attributes} <= {*item.attributes} and is_related(item)
        for item in graph.objects
    )


def _requests(shown: Graph, target: Graph, rng: random.Random) -> list[str]:
    """Lists requests that lead from one graph to the target, the plainest first."""
    missing, extra = [lexicon.with_article(item.name) for item in _lacking(target, shown)], _lacking(shown, target)
    requests = [rng.choice(["add {}", "with {}"]).format(thing) for thing in missing]
    requests[1:1] = [f"replace the {item.name} with {thing}" for item, thing in zip(extra, missing[:1], strict=False)]
    requests += [f"remove the {item.name}" for item in extra]
    ours, theirs = shown.by_id(), align(target, shown).by_id()
    for id in ours | theirs:
        if id not in theirs or (id in ours and ours[id].name != theirs[id].name):
            requests.append(f"remove the {_in_full(ours[id])}")
        elif id not in ours:
            requests.append(f"add {lexicon.with_article(_in_full(theirs[id]))}")
        else:
            unlike = [label for label in theirs[id].attributes if label not in ours[id].attributes]
            requests += [f"make the {_in_full(ours[id])} {label}" for label in unlike[:1]]
    return requests


def _in_full(item: Object) -> str:
    return " ".join([*item.attributes[:3], item.name])


def _lacking(graph: Graph, other: Graph) -> list[Object]:
    names = {item.name for item in other.objects}
    return list({item.name: item for item in graph.objects if item.name not in names}.values())


def _answer(question: Question, rng: random.Random) -> str:
    if isinstance(question, AttentionCheck):
        return next(
            (each for each in question.options if each.casefold() == question.answer.casefold()), question.answer
        )
    return rng.choice(question.options or ["(simulated)"])
