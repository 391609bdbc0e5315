"""Runs systems on a benchmark's queries, a batch at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from tqdm import tqdm

from scenehop.baseline import require_embeddings
from scenehop.evaluation.benchmark import DEPTH, Answer, Benchmark, BenchmarkQuery
from scenehop.evaluation.scores import target_rank
from scenehop.gallery import Gallery
from scenehop.models.texts import embed_texts
from scenehop.replay import Replay, replay_all
from scenehop.systems import NEED_EMBEDDINGS, SessionSystem, System, SystemFailure

_BATCH = 64  # queries whose words are embedded together


def run_systems(
    systems: Sequence[System], gallery: Gallery, benchmark: Benchmark, *, for_submission: bool = False
) -> dict[str, list[Answer | None]]:
    """Returns each system's answer to each query, by the system's name.

    A query that only tests verdicts gets None from a system that gives none. The systems take turns on each batch, so
    that a fault in any of them shows early. With `for_submission`, a ranking too short for a test server is a fault.
    """
    if any(system.name in NEED_EMBEDDINGS for system in systems):
        require_embeddings(gallery)
    queries, answers = benchmark.queries, {system.name: dict[str, Answer]() for system in systems}
    with tqdm(total=len(queries) * len(systems), unit=" queries", disable=None, delay=1) as progress:
        for first, system in product(range(0, len(queries), _BATCH), systems):
            batch, own = queries[first : first + _BATCH], answers[system.name]
            asked = [query for query in batch if query.among is None or system.reads_graphs]
            progress.set_description(system.name, refresh=False)
            progress.update(len(batch) - len(asked))
            for query, answer in zip(asked, _answers(system, gallery, benchmark, asked), strict=True):
                if for_submission:
                    _check_length(system, query, answer, len(benchmark.split or gallery))
                own[query.id] = answer
                progress.update()
            if own and not any(each.top for each in own.values()):
                why = next((f" {each.refusal}" for each in own.values() if each.refusal), "")
                raise SystemFailure(f"The system {system.name} found nothing for any of {len(own)} queries.{why}")
    return {name: [own.get(query.id) for query in queries] for name, own in answers.items()}


def _answers(
    system: System, gallery: Gallery, benchmark: Benchmark, batch: Sequence[BenchmarkQuery]
) -> Iterable[Answer]:
    if isinstance(system, SessionSystem):
        return _session_answers(system, gallery, benchmark, batch)
    return _function_answers(system, gallery, benchmark, batch)


def _function_answers(
    system: System, gallery: Gallery, benchmark: Benchmark, batch: Sequence[BenchmarkQuery]
) -> Iterator[Answer]:
    """Answers queries with a `rank` function, which is called once for each round."""
    split = benchmark.split and set(benchmark.split)
    if system.name == "text":  # embed the whole batch in one pass; `text` then finds the results cached
        embed_texts([said for query in batch for turns in query.rounds for _, said in turns], gallery.about)
    for query in batch:
        ranks = []
        for turns in query.rounds:
            ids = system(gallery, turns)
            ids = [id for id in ids if id != query.barred and (not split or id in split)]
            ranks.append(target_rank(ids, query.targets))
        subset = tuple(filter(set(query.subset).__contains__, ids)) if query.subset else ()
        yield Answer(tuple(ranks), tuple(ids[:DEPTH]), subset)


def _session_answers(
    system: SessionSystem, gallery: Gallery, benchmark: Benchmark, batch: Sequence[BenchmarkQuery]
) -> list[Answer]:
    """Answers queries with one session each. They advance together, so that each round's words share one pass."""
    replays = [system.replay(gallery, query.among or benchmark.split) for query in batch]
    answers = [Answer((), ()) for _ in batch]
    for number in range(benchmark.rounds):
        going = [n for n, query in enumerate(batch) if number < len(query.rounds)]
        replay_all([(replays[n], batch[n].rounds[number]) for n in going], DEPTH + 1)
        for n in going:
            answers[n] = _with_round(answers[n], replays[n], batch[n], exact=benchmark.has_dialogues)
    return answers if system.reads_graphs else [replace(answer, denied=None) for answer in answers]


def _with_round(answer: Answer, replay: Replay, query: BenchmarkQuery, *, exact: bool) -> Answer:
    """Adds the replay's latest round to an answer. With `exact`, a target beyond the hits gets its rank too."""
    ids = [id for id in replay.hits() if id != query.barred]
    rank, best = target_rank(ids, query.targets), min(filter(None, answer.ranks), default=math.inf)
    if exact and ids and not rank and best > len(ids):  # BRI needs the best rank so far, however low
        rank = max(len(ids) + 1, min(map(replay.session.rank, query.targets)))
    subset = [id for id in replay.hits(then=query.subset) if id in query.subset]
    return Answer((*answer.ranks, rank), tuple(ids[:DEPTH]), tuple(subset), replay.denied, replay.refusal)


def _check_length(system: System, query: BenchmarkQuery, answer: Answer, pictures: int) -> None:
    """Raises if an answer ranks too few pictures for a test server."""
    needed = min(DEPTH, pictures - bool(query.barred))
    if len(answer.top) < needed or len(answer.subset) < min(3, len(query.subset)):
        raise SystemFailure(
            f"The system {system.name} ranked too few pictures for query {query.id} to be submitted. "
            f"{answer.refusal or 'Have it return all the ids of the gallery.'}"
        )
