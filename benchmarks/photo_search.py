"""Photo search beside the embedding baseline, scored against labels that people made and the product never sees.

    scenehop index ADE20K/images --out ade.gallery
    python benchmarks/photo_search.py ADE20K/labels.json ade.gallery [--seed N] [--right-words] [--only val2017]

composed: from one photo, one or two requests ("without the lamp"). The first hit is right when its labels obey
    every request and the rest resemble the first photo's. Only requests that most look-alikes disobey are asked.
dialogue: a simulated user has one photo in mind, starts from a random one, and each turn names the plainest
    difference between the first hit and that photo. Hits@10 counts the photo once it has been among the first ten.
"""

import argparse
import json
import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scenehop import Edit, Gallery, Graph, Object, Session
from scenehop.baseline import EmbeddingSession
from scenehop.language import lexicon

VISIBLE = 0.005  # share of the picture from which a thing counts as seen
ALIKE = 0.5  # cosine of two photos' labels from which they resemble each other
TURNS = 5
FAMILIES = {  # ADE20K tells these apart; someone searching does not
    "chair": ["armchair", "swivel chair", "seat"], "building": ["house", "skyscraper"], "pillow": ["cushion"],
    "water": ["sea", "river", "lake"], "table": ["coffee table", "desk"], "stairs": ["stairway", "step"],
    "lamp": ["sconce", "chandelier"], "mountain": ["hill"], "tree": ["palm tree"], "shelf": ["bookcase"],
    "cabinet": ["wardrobe", "chest of drawers", "sideboard"], "railing": ["banister"], "car": ["van"],
    "grass": ["field"], "counter": ["countertop", "kitchen island"], "stove": ["oven"], "boat": ["ship"],
}  # fmt: skip
NEVER_NAMED = {"wall", "floor", "ceiling", "ground", "land", "light", "brand name", "box", "pole", "pedestal", "pot"}
UNCOUNTED = {"sky", "grass", "water", "sand", "stairs", "food", "clothes", "broccoli", "skis", "scissors"}
ADD = ["add {a}", "with {a}", "same but with {a}", "I'd like to see {a} too", "there should be {a}", "can it have {a}?"]
REMOVE = [
    "remove the {x}",
    "without the {x}",
    "no {x} please",
    "I don't want {a}",
    "get rid of the {x}",
    "same but no {x}",
]
REPLACE = ["{a} instead of the {x}", "replace the {x} with {a}", "swap the {x} for {a}", "I want {a}, not the {x}"]

Labels = dict[str, dict[str, float]]


@dataclass
class Request:
    text: str
    add: str | None
    remove: str | None


Ask = Callable[[Request], list[str]]  # one turn: photo names, best first
Start = Callable[[str], Ask]  # opens a search at a photo


def read_labels(path: Path) -> Labels:
    """Each photo's things and their share of the picture, from ADE20K's labels.json or COCO's instances.json."""
    data = json.loads(path.read_text())
    if "annotations" in data:
        names = {c["id"]: c["name"] for c in data["categories"]}
        images = {i["id"]: i for i in data["images"]}
        rows = [(images[a["image_id"]], names[a["category_id"]], a["area"]) for a in data["annotations"]]
        shares = [(i["file_name"], name, area / (i["width"] * i["height"])) for i, name, area in rows]
    else:
        family = {member: name for name, members in FAMILIES.items() for member in members}
        shares = [(photo, family.get(name, name), share) for photo in data for name, share in data[photo].items()]
    labels: Labels = {}
    for photo, name, share in shares:
        labels.setdefault(photo, Counter())[name] += share
    return {photo: dict(things) for photo, things in labels.items()}


def phrase(rng: random.Random, add: str | None, remove: str | None) -> Request:
    thing = add or remove or ""
    a = thing if thing in UNCOUNTED else f"{'an' if thing[0] in 'aeiou' else 'a'} {thing}"
    return Request(rng.choice(REPLACE if add and remove else ADD if add else REMOVE).format(a=a, x=remove), add, remove)


def seen(things: dict[str, float]) -> list[str]:
    return sorted(name for name, share in things.items() if share >= VISIBLE and name not in NEVER_NAMED)


def salience(labels: Labels) -> Labels:
    """Large and rare things weigh most."""
    photos = Counter(name for things in labels.values() for name in things)
    return {
        p: {n: s**0.25 * math.log(len(labels) / photos[n]) for n, s in things.items()} for p, things in labels.items()
    }


def cosine(a: dict[str, float], b: dict[str, float], ignore: set[str]) -> float:
    a, b = ({n: w for n, w in each.items() if n not in ignore} for each in (a, b))
    return sum(w * b.get(n, 0) for n, w in a.items()) / (math.hypot(*a.values()) * math.hypot(*b.values()) or 1)


def composed_cases(labels: Labels, rng: random.Random, per_kind: int) -> list[tuple[str, str, list[Request], set[str]]]:
    weights, photos, cases = salience(labels), sorted(labels), []
    for kind in ("add", "remove", "replace", "two turns"):
        found = 0
        for source in rng.choices(photos, k=40 * per_kind):
            others = [photo for photo in photos if photo != source]
            near = sorted(others, key=lambda photo: -cosine(weights[source], weights[photo], set()))[:20]
            other = labels[rng.choice(near)]
            new = [name for name in seen(other) if name not in labels[source]]
            gone = [name for name in seen(labels[source]) if name not in other]
            if (kind != "remove" and not new) or (kind != "add" and not gone):
                continue
            add, remove = (None if kind == "remove" else rng.choice(new)), (None if kind == "add" else rng.choice(gone))
            obeys = {photo for photo in others if (not add or add in labels[photo]) and remove not in labels[photo]}
            right = {photo for photo in obeys if cosine(weights[source], weights[photo], {add, remove}) >= ALIKE}
            if len(right) < 3 or len(obeys.intersection(near)) > 6:
                continue
            steps = rng.sample([(add, None), (None, remove)], 2) if kind == "two turns" else [(add, remove)]
            cases.append((kind, source, [phrase(rng, *step) for step in steps], right))
            found += 1
            if found == per_kind:
                break
    return cases


def score_composed(cases: list[tuple[str, str, list[Request], set[str]]], start: Start) -> dict[str, float]:
    """Percentage of cases whose first hit is right, by kind and in all."""
    marks: dict[str, list[bool]] = {}
    for kind, source, requests, right in cases:
        ask = start(source)
        hits = [ask(request) for request in requests][-1]
        for key in (kind, "all"):
            marks.setdefault(key, []).append(bool(hits) and hits[0] in right)
    return {kind: round(100 * sum(each) / len(each), 1) for kind, each in marks.items()}


def targets(labels: Labels, rng: random.Random, searches: int) -> list[str]:
    """The photos that the simulated users have in mind."""
    return rng.sample([photo for photo in sorted(labels) if len(seen(labels[photo])) >= 2], searches)


def score_dialogue(labels: Labels, rng: random.Random, searches: int, start: Start) -> list[float]:
    """Hits@10 in per cent after each turn."""
    weights, photos, found = salience(labels), sorted(labels), [0] * TURNS
    for target in targets(labels, rng, searches):
        own = random.Random(target)
        shown = own.choice([photo for photo in photos if photo != target])
        ask, said = start(shown), set()
        for turn in range(TURNS):
            new = [(weights[target][n], n) for n in seen(labels[target]) if n not in labels[shown] and n not in said]
            gone = [(weights[shown][n], n) for n in seen(labels[shown]) if n not in labels[target] and n not in said]
            unsaid = [(weights[target][n], n) for n in seen(labels[target]) if n not in said]
            add = max(new or ([] if gone else unsaid), default=(0, None))[1]
            remove = max(gone, default=(0, None))[1]
            if not add and not remove:
                break
            said |= {add, remove}
            hits = ask(phrase(own, add, remove))
            if target in hits[:10]:
                found[turn:] = [count + 1 for count in found[turn:]]
                break
            shown = hits[0] if hits else shown
    return [round(100 * count / searches, 1) for count in found]


def right_words(graph: Graph, request: Request) -> Edit:
    """What a faultless editor would make of a request."""
    is_a, absent, kept = lexicon.names().is_a, (), ()
    if request.remove:
        absent = (request.remove,)
        graph = graph.only({item.id for item in graph.objects if not is_a(item.name, request.remove)})
    if request.add and (held := [item for item in graph.objects if item.name == request.add]):
        kept = (Object(held[0].id, held[0].name),)
    elif request.add:
        graph = Graph((*graph.objects, Object(1000, request.add)), graph.relations)
    return Edit(graph, absent, kept)


def searching(gallery: Gallery, kind: type[Session], editor: str | None, among: list[str] | None = None) -> Start:
    """With no editor, the session is handed the right words."""

    def start(photo: str) -> Ask:
        asked: list[Request] = []
        session = kind(gallery, photo, editor or (lambda graph, _: right_words(graph, asked[-1])), among)

        def ask(request: Request) -> list[str]:
            asked.append(request)
            return [hit.id for hit in session.ask(request.text, k=10).hits]

        return ask

    return start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="ADE20K's shares of each photo, or COCO's instances.json")
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--editor", default="ise")
    parser.add_argument("--right-words", action="store_true", help="leave the editor's mistakes out")
    parser.add_argument("--only", metavar="SPLIT", help="only the COCO photos whose address names this split")
    args = parser.parse_args()
    labels, gallery, among = read_labels(args.labels), Gallery.open(args.gallery), None
    if args.only:
        images = json.loads(args.labels.read_bytes())["images"]
        among = [image["file_name"] for image in images if f"/{args.only}/" in image["coco_url"]]
        labels = {photo: labels[photo] for photo in among if photo in labels}
    cases = composed_cases(labels, random.Random(args.seed), 100)
    searches = min(200, sum(len(seen(things)) >= 2 for things in labels.values()))
    for name, kind in ("scenehop", Session), ("embedding", EmbeddingSession):
        start = searching(gallery, kind, None if args.right_words else args.editor, among)
        scores = {"composed": score_composed(cases, start), "cases": len(cases), "searches": searches}
        print(
            name, json.dumps(scores | {"dialogue": score_dialogue(labels, random.Random(args.seed), searches, start)})
        )


if __name__ == "__main__":
    main()
