"""Each benchmark's own scores, for one query at a time. A benchmark's figure is their mean."""

import math
import re

from scenehop.evaluation import descriptions, scores
from scenehop.evaluation.benchmark import Answer, Benchmark, BenchmarkQuery, Protocol

Marks = dict[str, float]  # by score; in per cent, but for BRI

_RECALL_KS = {Protocol.CIRCO: (1, 5, 10, 25, 50)}
_BY_KIND = {Protocol.CIRCO: "map_at_10", Protocol.STUDY: "hits_at_10"}  # the score that each kind of query also gets
_SUBSET_KS = 1, 2, 3
_MAP_KS = 5, 10, 25, 50
_HITS_KS = 1, 5, 10
_HITS_K_BY_ROUND = 10  # ChatIR's


def mark(benchmark: Benchmark, answers: list[Answer | None], pictures: int) -> list[Marks]:
    """Each query's marks. It has none if it has no target, or if it was not put to the system."""
    with_map = benchmark.protocol is Protocol.CIRCO or any(len(query.relevant) > 1 for query in benchmark.queries)
    by_kind = _BY_KIND.get(benchmark.protocol, "recall_at_1")
    ks, marks = _RECALL_KS.get(benchmark.protocol, (1, 5, 10, 50)), list[Marks]()
    for query, answer in zip(benchmark.queries, answers, strict=True):
        if answer is None or not query.targets:
            marks.append({})
        elif benchmark.protocol is Protocol.DESCRIPTIONS:
            marks.append(_described(query, answer))
        else:
            own = _recalls(answer.ranks[-1], ks)
            own |= _subset_recalls(query, answer) if query.subset else {}
            own |= _precisions(query, answer) if with_map else {}
            own |= _by_round(answer, benchmark.rounds, pictures) if benchmark.scores_rounds else {}
            marks.append(own | {f"{by_kind}_{_key(kind)}": own[by_kind] for kind in query.kinds})
    return marks


def label(score: str) -> str:
    """A score's name as papers print it: "Recall@10" for recall_at_10."""
    words = score.replace("_at_", "@").replace("_", " ").replace("look alike", "look-alike").capitalize()
    words = re.sub(r"(@\d+) ", r"\1, ", words).replace("Recall subset", "Subset recall")
    return {"Bri": "BRI"}.get(words, words.replace("Map@", "mAP@"))


def most(score: str, pictures: int) -> float:
    """The highest value that a score can take. The lowest is 0."""
    return scores.worst_bri(pictures) if score == "bri" else 100.0


def _recalls(rank: int | None, ks: tuple[int, ...], name: str = "recall") -> Marks:
    return {f"{name}_at_{k}": 100.0 * ((rank or math.inf) <= k) for k in ks}


def _subset_recalls(query: BenchmarkQuery, answer: Answer) -> Marks:
    return _recalls(scores.place(answer.subset, query.targets), _SUBSET_KS, "recall_subset")


def _precisions(query: BenchmarkQuery, answer: Answer) -> Marks:
    return {f"map_at_{k}": 100 * scores.average_precision(answer.top, query.relevant, k) for k in _MAP_KS}


def _by_round(answer: Answer, rounds: int, pictures: int) -> Marks:
    """Hits@K counts a target from the first round in which it is among the first K. Rounds count from 0."""
    found = [rank or math.inf for rank in answer.ranks]
    k = _HITS_K_BY_ROUND
    marks = {f"hits_at_{k}_round_{n}": 100.0 * (min(found[: n + 1]) <= k) for n in range(rounds)}
    best = scores.best_ranks([rank or pictures for rank in answer.ranks], rounds, pictures)
    return {f"hits_at_{k}": 100.0 * (min(found) <= k) for k in _HITS_KS} | marks | {"bri": scores.bri(best)}


def _described(query: BenchmarkQuery, answer: Answer) -> Marks:
    right = answer.ranks[-1] == 1
    match query.kinds[0]:
        case descriptions.FROM_WORDS:
            verdict = {"denied": 100.0 * answer.denied} if right and answer.denied is not None else {}
            return _recalls(answer.ranks[-1], (1, 5, 10)) | verdict
        case descriptions.UNRELATED:
            return {"caught": 100.0 * bool(answer.denied)}
        case kind:
            return {_key(kind): 100.0 * right}


def _key(kind: str) -> str:
    return re.sub(r"\W", "_", kind)
