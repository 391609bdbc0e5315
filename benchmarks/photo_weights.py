"""Fits the one set of costs for photos, and gives each part's share in finding a described photo.

    python benchmarks/photo_weights.py --described descriptions.jsonl photobook.gallery
        --described captions.json coco.gallery --labelled labels.json ade.gallery [--fit] [--shares] [--verdicts]

The searches are made once: descriptions from nothing, from a look-alike and three in a row, and photo_search.py's
requests and dialogues. --fit then takes one step towards the costs under which the right photos are likeliest. Put them
into retrieval/costs.py and run it again, until they stand still.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import photo_search
from scipy.optimize import minimize
from scipy.special import logsumexp

from scenehop import Gallery, Session, Turn
from scenehop.gallery.regions import HUBNESS, REGIONS
from scenehop.retrieval.costs import COSTS
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of

PHOTOS = COSTS["photos"]
FITTED = "context", "extra", "look", "names", "described", "detail"  # against `wish` and `words`
RIVALS = 60  # the nearest photos, among which the right one is to be picked
SEED = 1  # the scores that are reported are from seed 0


class Case(NamedTuple):
    kind: str
    gallery: Gallery
    turn: Turn
    right: set[str]


def read_descriptions(path: Path) -> dict[str, list[str]]:
    """What was said of each photo, from PhotoBook's lines or COCO's captions."""
    if path.suffix == ".jsonl":
        return {row["photo"]: row["said"] for row in map(json.loads, path.read_text("utf-8").splitlines())}
    data, said = json.loads(path.read_bytes()), defaultdict(list)
    files = {image["id"]: image["file_name"] for image in data["images"]}
    for row in data["annotations"]:
        said[files[row["image_id"]]].append(row["caption"].strip())
    return {photo: texts for photo, texts in said.items() if len(texts) >= 3}


def described(path: Path, gallery: Gallery, editor: str, each: int) -> Iterator[Case]:
    rng = random.Random(SEED)
    for photo, texts in read_descriptions(path).items():
        alike = np.argsort(-gallery.looks @ gallery.looks[gallery.row(photo)])[1:6]
        for text in texts[:each]:
            yield Case(f"{gallery.name}: from words", gallery, Session(gallery, editor=editor).ask(text, 1), {photo})
        session = Session(gallery, gallery.ids[rng.choice(alike)], editor)
        yield Case(f"{gallery.name}: from a look-alike", gallery, session.ask(texts[0], 1), {photo})
        session = Session(gallery, editor=editor)
        yield Case(f"{gallery.name}: after three", gallery, [session.ask(text, 1) for text in texts[:3]][-1], {photo})


def requested(path: Path, gallery: Gallery, editor: str | None) -> Iterator[Case]:
    labels, sessions = photo_search.read_labels(path), list[Session]()

    def kept(*arguments: object) -> Session:
        sessions.append(Session(*arguments))
        return sessions[-1]

    start = photo_search.searching(gallery, kept, editor)
    cases = photo_search.composed_cases(labels, random.Random(SEED), 100)
    photo_search.score_composed(cases, start)
    yield from (
        Case(f"{gallery.name}: composed", gallery, s.turns[-1], case[3])
        for s, case in zip(sessions, cases, strict=True)
    )
    sessions.clear()
    photo_search.score_dialogue(labels, random.Random(SEED), 200, start)
    for session, target in zip(sessions, photo_search.targets(labels, random.Random(SEED), 200), strict=True):
        yield from (Case(f"{gallery.name}: dialogue", gallery, turn, {target}) for turn in session.turns[1:3])


def distances(case: Case, rows: np.ndarray, query: Query | None = None, **changes: float) -> np.ndarray:
    searcher = searcher_of(case.gallery)
    searcher.costs = replace(PHOTOS, **changes)
    try:
        return searcher.distances(query or case.turn.query, rows)
    finally:
        searcher.costs = PHOTOS


def rivals(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The rows that could come first, and which of them are right."""
    right = [case.gallery.row(id) for id in case.right]
    every = distances(case, np.arange(len(case.gallery)))
    rows = np.union1d(np.argsort(every)[:RIVALS], [min(right, key=every.__getitem__)])
    return rows, np.isin(rows, right)


def linearised(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The rivals' distances, then their slopes in each cost relative to its size; and which rivals are right."""
    rows, right = rivals(case)
    base = distances(case, rows)
    slopes = [(distances(case, rows, **{name: 1.25 * getattr(PHOTOS, name)}) - base) * 4 for name in FITTED]
    padding = RIVALS + 1 - len(rows)
    parts = np.pad(np.stack([base - base.min(), *slopes], axis=1), ((0, padding), (0, 0)))
    parts[len(rows) :, 0] = 1000
    return parts, np.pad(right, (0, padding))


def fit(cases: list[Case]) -> dict[str, float]:
    """Every kind of search counts alike, and has its own temperature."""
    parts, right = map(np.array, zip(*map(linearised, cases), strict=True))
    kinds, kind_of, sizes = np.unique([case.kind for case in cases], return_inverse=True, return_counts=True)

    def loss(values: np.ndarray) -> float:
        scores = -(parts @ np.r_[1, values[: len(FITTED)]]) * np.exp(values[len(FITTED) :])[kind_of, None]
        chances = np.exp(logsumexp(scores, b=right, axis=1) - logsumexp(scores, axis=1))
        return float(-(np.log(chances + 1e-3) / sizes[kind_of]).sum())

    bounds = [(-0.7, 1.5)] * len(FITTED) + [(-3, 3)] * len(kinds)
    steps = minimize(loss, np.zeros(len(bounds)), bounds=bounds).x
    return {name: round(getattr(PHOTOS, name) * (1 + step), 3) for name, step in zip(FITTED, steps, strict=False)}


def shares(cases: list[Case]) -> Iterator[tuple[str, dict[str, float]]]:
    """The first hits that are right from words, as the parts are added one by one."""
    cases = [case for case in cases if case.kind.endswith("from words")]
    no_graph = {"wish": 0.0, "context": 0.0, "extra": 0.0}
    whole = {case.gallery: dict(case.gallery.arrays) for case in cases}

    def first_hits(*lacking: str, query=lambda case: None, **changes: float) -> dict[str, float]:
        marks = defaultdict(list)
        for gallery, arrays in whole.items():
            gallery.arrays = {
                name: each * (name not in lacking) if name in lacking else each for name, each in arrays.items()
            }
        for case in cases:
            found = distances(case, np.arange(len(case.gallery)), query(case), **changes)
            marks[case.gallery.name].append(case.gallery.ids[found.argmin()] in case.right)
        return {name: round(100 * fmean(each), 1) for name, each in marks.items()}

    yield "the graph alone", first_hits(query=lambda case: replace(case.turn.query, words=()))
    yield "the words alone", first_hits(REGIONS, HUBNESS, **no_graph)
    yield "and regions", first_hits(HUBNESS, **no_graph)
    yield "and hubness", first_hits(**no_graph)
    yield "and the graph", first_hits()


def verdicts(cases: list[Case]) -> Iterator[tuple[str, dict[str, float]]]:
    """How often a described photo, and one that is unlike it, are said to miss a wish, or only to be unsure."""
    rng, marks = random.Random(SEED), defaultdict(Counter)
    for case in (case for case in cases if case.kind.endswith("from words")):
        gallery, row = case.gallery, case.gallery.row(*case.right)
        unrelated = rng.choice(np.argsort(gallery.looks @ gallery.looks[row])[: len(gallery) // 2])
        for kind, among in ("the photo", row), ("an unrelated one", unrelated):
            hit = searcher_of(gallery).search(case.turn.query, 1, among=np.array([among]))[0]
            marks[f"{gallery.name}: {kind}"]["missed" if hit.missed else "unsure" if hit.unsure else "met"] += 1
    for kind, counts in marks.items():
        yield kind, {verdict: round(100 * count / counts.total(), 1) for verdict, count in sorted(counts.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in "--described", "--labelled":
        parser.add_argument(name, nargs=2, type=Path, action="append", default=[], metavar=("FILE", "GALLERY"))
    parser.add_argument("--each", type=int, default=4, help="descriptions of one photo")
    parser.add_argument("--right-words", action="store_true", help="leave the editor's mistakes out of --labelled")
    for name in "--fit", "--shares", "--verdicts":
        parser.add_argument(name, action="store_true")
    parser.add_argument("--editor", default="ise")
    args = parser.parse_args()
    editor = args.editor
    cases = [case for path, at in args.described for case in described(path, Gallery.open(at), editor, args.each)]
    for path, at in args.labelled:
        cases += requested(path, Gallery.open(at), None if args.right_words else editor)
    for kind in dict.fromkeys(case.kind for case in cases):
        marks = [case.turn.after.picture in case.right for case in cases if case.kind == kind]
        print(f"{kind}: {100 * fmean(marks):.1f}% of {len(marks)}", flush=True)
    for title, figures in [*(shares(cases) if args.shares else ()), *(verdicts(cases) if args.verdicts else ())]:
        print(title, json.dumps(figures))
    if args.fit:
        print(json.dumps(fit(cases)))


if __name__ == "__main__":
    main()
