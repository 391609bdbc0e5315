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

from photo_search import FAMILIES, read_labels, seen

from scenehop import Edit, Gallery, Graph, Object, Session, Wish
from scenehop.language import lexicon

ANSWERS, SHOWN = 6, 9


def names_the_thing(graph: Graph, request: str) -> Edit:
    """An editor that cannot misread the one word."""
    return Edit(Graph((Object(0, request),)), words=request, leans=False)


def covered(labels: dict[str, dict[str, float]]) -> dict[str, str]:
    """The label for each name that the labels can answer for. The members of a family count as one thing."""
    names = {name: name for things in labels.values() for name in things}
    names |= {member: name for name, members in FAMILIES.items() for member in members if name in names}
    return {lexicon.names().canonical(word): name for word, name in names.items()}


def answer(question: Wish, things: dict[str, float], label_of: dict[str, str]) -> bool | None:
    label = label_of.get(lexicon.names().canonical(question.name))
    return None if label is None or question.attributes or question.predicate else label in things


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("gallery")
    parser.add_argument("--photos", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    gallery = Gallery.open(arguments.gallery)
    labels = {photo: things for photo, things in read_labels(arguments.labels).items() if photo in gallery}
    label_of = covered(labels)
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
                turn = session.answer(question, holds := answer(question, labels[photo], label_of), SHOWN)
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
