"""How far Scenehop's questions narrow a search, answered by labels that people made and the product never sees.

    python benchmarks/questions.py ADE20K/labels.json ade.gallery [--photos N] [--seed N]

A simulated user has one photo in mind and names its largest thing. They answer each question by the photo's labels,
and with "don't know" if it is about anything that the labels do not cover, such as a room's kind or a colour.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from pathlib import Path

from photo_search import read_labels, seen

from scenehop import Edit, Gallery, Graph, Object, Session, Wish
from scenehop.language import lexicon

ANSWERS, SHOWN = 6, 9


def names_the_thing(graph: Graph, request: str) -> Edit:
    """An editor that cannot misread the one word."""
    return Edit(Graph((Object(0, request),)), words=request, leans=False)


def truths(path: Path) -> dict[str, set[str]]:
    """The names to which each photo's answer is yes. An armchair is a chair, but not every chair is an armchair."""
    own, canonical = json.loads(path.read_text()), lexicon.names().canonical
    labels = read_labels(path)  # has a family's name for each of its members
    return {photo: {*map(canonical, (*things, *own.get(photo, ())))} for photo, things in labels.items()}


def answer(question: Wish, held: set[str], covered: set[str]) -> bool | None:
    name = lexicon.names().canonical(question.name)
    return None if name not in covered or question.attributes or question.predicate else name in held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("gallery")
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    gallery = Gallery.open(arguments.gallery)
    labels = {photo: things for photo, things in read_labels(arguments.labels).items() if photo in gallery}
    held = truths(arguments.labels)
    covered = set().union(*held.values())
    photos = [photo for photo in sorted(labels) if seen(labels[photo])]
    photos = random.Random(arguments.seed).sample(photos, min(arguments.photos, len(photos)))
    shown, unknown, seconds = [0] * (ANSWERS + 1), Counter[str](), []
    for photo in photos:
        session = Session(gallery, editor=names_the_thing)
        turn = session.ask(max(seen(labels[photo]), key=labels[photo].__getitem__), SHOWN)
        for n in range(ANSWERS + 1):
            shown[n] += any(photo in (hit.id, *hit.burst) for hit in turn.hits)
            started = time.perf_counter()
            if n < ANSWERS and (question := session.question()):
                seconds.append(time.perf_counter() - started)
                turn = session.answer(question, holds := answer(question, held[photo], covered), SHOWN)
                unknown[str(question)] += holds is None
    print("Most often not known:", ", ".join(f"{name} ({n})" for name, n in unknown.most_common(12) if n))
    scores = {
        "among_nine_after_each_answer": [round(100 * n / len(photos), 1) for n in shown],
        "dont_know": round(100 * unknown.total() / len(seconds), 1),
        "question_ms": round(1000 * statistics.median(seconds), 1),
    }
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
