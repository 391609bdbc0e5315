"""Scores each query by its benchmark's rules. `results.py` averages these scores."""

import math
import re

from scenehop.evaluation import descriptions, scores
from scenehop.evaluation.benchmark import Answer, Benchmark, BenchmarkQuery, Protocol

QueryScores = dict[str, float]  # by the score's name; all but BRI are in per cent

_RECALL_KS = {Protocol.CIRCO: (1, 5, 10, 25, 50)}
_BY_KIND = {Protocol.CIRCO: "map_at_10", Protocol.STUDY: "hits_at_10"}  # the score that each kind of query also gets
_SUBSET_KS = 1, 2, 3
_MAP_KS = 5, 10, 25, 50
_HITS_KS = 1, 5, 10
_HITS_K_BY_ROUND = 10  # the K that ChatIR reports for each round


def score_queries(benchmark: Benchmark, answers: list[Answer | None], pictures: int) -> list[QueryScores]:
    """Scores one system's answer to each query. A query without a target or without an answer gets no scores."""
    with_map = benchmark.protocol is Protocol.CIRCO or any(len(query.relevant) > 1 for query in benchmark.queries)
    by_kind = _BY_KIND.get(benchmark.protocol, "recall_at_1")
    ks, scored = _RECALL_KS.get(benchmark.protocol, (1, 5, 10, 50)), list[QueryScores]()
    for query, answer in zip(benchmark.queries, answers, strict=True):
        if answer is None or not query.targets:
            scored.append({})
        elif benchmark.protocol is Protocol.DESCRIPTIONS:
            scored.append(_description_scores(query, answer))
        else:
            own = _recalls(answer.ranks[-1], ks)
            own |= _subset_recalls(query, answer) if query.subset else {}
            own |= _average_precisions(query, answer) if with_map else {}
            own |= _dialogue_scores(answer, benchmark.rounds, pictures) if benchmark.has_dialogues else {}
            scored.append(own | {f"{by_kind}_{_key(kind)}": own[by_kind] for kind in query.kinds})
    return scored


def label(score: str) -> str:
    """A score's name as papers print it: "Recall@10" for recall_at_10."""
    words = score.replace("_at_", "@").replace("_", " ").replace("look alike", "look-alike").capitalize()
    words = re.sub(r"(@\d+) ", r"\1, ", words).replace("Recall subset", "Subset recall")
    return {"Bri": "BRI"}.get(words, words.replace("Map@", "mAP@"))


def upper_bound(score: str, pictures: int) -> float:
    """The highest value that a score can take. The lowest is 0."""
    return scores.worst_bri(pictures) if score == "bri" else 100.0


def _recalls(rank: int | None, ks: tuple[int, ...], name: str = "recall") -> QueryScores:
    return {f"{name}_at_{k}": 100.0 * ((rank or math.inf) <= k) for k in ks}


def _subset_recalls(query: BenchmarkQuery, answer: Answer) -> QueryScores:
    return _recalls(scores.target_rank(answer.subset, query.targets), _SUBSET_KS, "recall_subset")


def _average_precisions(query: BenchmarkQuery, answer: Answer) -> QueryScores:
    return {f"map_at_{k}": 100 * scores.average_precision(answer.top, query.relevant, k) for k in _MAP_KS}


def _dialogue_scores(answer: Answer, rounds: int, pictures: int) -> QueryScores:
    """Scores a dialogue by Hits@K and BRI. A target stays a hit once it has been among the first K."""
    found = [rank or math.inf for rank in answer.ranks]
    k = _HITS_K_BY_ROUND
    by_round = {f"hits_at_{k}_round_{n}": 100.0 * (min(found[: n + 1]) <= k) for n in range(rounds)}
    best = scores.best_ranks([rank or pictures for rank in answer.ranks], rounds, pictures)
    return {f"hits_at_{k}": 100.0 * (min(found) <= k) for k in _HITS_KS} | by_round | {"bri": scores.bri(best)}


def _description_scores(query: BenchmarkQuery, answer: Answer) -> QueryScores:
    """Scores a query of the descriptions protocol, as its kind demands."""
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
    """Turns a query's kind into a part of a score's name."""
    return re.sub(r"\W", "_", kind)
