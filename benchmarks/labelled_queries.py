"""Makes queries for `scenehop eval` from labels that people made: COCO's instances.json or ADE20K's labels.json.

    python benchmarks/labelled_queries.py instances.json > queries.jsonl
    scenehop eval queries.jsonl --gallery coco.gallery

add, remove, replace, two turns: from one photo, one or two requests. A hit is right when its labels obey them and
    the rest resemble the first photo's. Only requests that most look-alikes disobey are asked.
--reworded: the same, in other words and with synonyms.
--standing: "no X", and then "with a Y". A hit is right when it obeys both.
"""

import argparse
import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from photo_search import Labels, Request, composed_cases, read_labels

from scenehop.language import lexicon

Case = tuple[str, str, list[Request], set[str]]  # its kind, the first photo, the requests, and the right photos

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


def standing_cases(labels: Labels, rng: random.Random) -> Iterator[Case]:
    photos = sorted(labels)
    while True:
        start, answer = rng.sample(photos, 2)
        gone, new = rng.choice(sorted(labels[start])), rng.choice(sorted(labels[answer]))
        if gone not in labels[answer] and new not in labels[start]:
            first = Request(f"no {lexicon.plural(gone)}", None, gone)
            second = Request(f"with {lexicon.with_article(new)}", new, None)
            yield (
                "",
                start,
                [first, second],
                {id for id, things in labels.items() if new in things and gone not in things},
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reworded", action="store_true")
    parser.add_argument("--standing", action="store_true")
    args = parser.parse_args()
    labels, rng = read_labels(args.labels), random.Random(args.seed)
    cases = islice(standing_cases(labels, rng), 300) if args.standing else composed_cases(labels, rng, 100)
    for kind, start, requests, right in cases:
        said = [(reworded(rng, each) if args.reworded else each).text for each in requests]
        turns = [(None if n else start, text) for n, text in enumerate(said)]
        print(json.dumps({"kind": kind, "turns": turns, "targets": sorted(right)}))


if __name__ == "__main__":
    main()
