"""Search on graphs that people labelled: python benchmarks/labelled_search.py instances.json coco.gallery

Scores the composed requests of photo_search.py, then the same cases in other words, then whether wishes stand.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from photo_search import Labels, Request, composed_cases, read_labels, score_composed, searching

from scenehop import Gallery, Session
from scenehop.language import lexicon

# Model-written.
ADD = [
    "could one of them show {a}",
    "anything like it that has {a} in it?",
    "{a} as well",
    "needs {a}",
    "Now include {a}.",
]
REMOVE = ["lose the {x}", "one with no {xs} in it", "take the {x} away", "I'd rather not see any {xs}", "minus the {x}"]
REPLACE = [
    "make that {x} {a}",
    "{a} rather than the {x}",
    "no {x}, but {a}",
    "trade the {x} for {a}",
    "{a} in place of the {x}",
]
OTHER_NAMES = {
    "couch": "sofa", "tv": "television", "bicycle": "bike", "motorcycle": "motorbike", "airplane": "plane",
    "cell phone": "phone", "refrigerator": "fridge", "dining table": "table", "potted plant": "houseplant",
    "sports ball": "ball", "tennis racket": "racket", "donut": "doughnut", "handbag": "purse",
    "suitcase": "luggage", "teddy bear": "teddy", "fire hydrant": "hydrant", "backpack": "rucksack",
    "tie": "necktie", "remote": "remote control",
}  # fmt: skip


def reworded(rng: random.Random, request: Request) -> Request:
    add, remove = (OTHER_NAMES.get(name or "", name or "") for name in (request.add, request.remove))
    template = rng.choice(REPLACE if add and remove else ADD if add else REMOVE)
    text = template.format(a=lexicon.with_article(add), x=remove, xs=lexicon.plural(remove))
    return Request(text, request.add, request.remove)


def wishes_stand(labels: Labels, gallery: Gallery, rng: random.Random, searches: int) -> float:
    """After "no X", then "with a Y", where some third picture obeys both: how often the first hit does."""
    photos, obeyed = sorted(labels), Counter[bool]()
    while obeyed.total() < searches:
        start, answer = rng.sample(photos, 2)
        gone, new = rng.choice(sorted(labels[start])), rng.choice(sorted(labels[answer]))
        if gone not in labels[answer] and new not in labels[start]:
            session = Session(gallery, start)
            between = session.ask(f"no {lexicon.plural(gone)}").hits[0].id
            if between != answer:
                things = labels.get(session.ask(f"with {lexicon.with_article(new)}").hits[0].id, {})
                obeyed[new in things and gone not in things] += 1
    return round(100 * obeyed[True] / searches, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    labels, gallery, rng = read_labels(args.labels), Gallery.open(args.gallery), random.Random(args.seed)
    cases, start = composed_cases(labels, rng, 100), searching(gallery, Session, "ise")
    print("First hit right:", score_composed(cases, start))
    cases = [(kind, source, [reworded(rng, each) for each in asked], right) for kind, source, asked, right in cases]
    print("In other words:", score_composed(cases, start))
    print("Wishes stand:", wishes_stand(labels, gallery, rng, 300))


if __name__ == "__main__":
    main()
