"""Attributes, relations, who-does-what and counts, beside the embedding baseline.

    python benchmarks/photo_details.py --facts gqa-facts.jsonl --sentences sentences.jsonl vg.gallery
    python benchmarks/photo_details.py --counts instances.json coco.gallery

Every figure is the percentage of pairs in the wrong order, a tie counting half, so guessing scores 50.
attributes: for "a red car", a photo labelled so against one whose car has another colour (or material, pose, …).
relations: for "a man holding a cup", a photo labelled so against another with a man; and against one with both things.
counts: for "3 dogs", a photo with three against one with another number of dogs.
who-does-what: for one photo, a true sentence against a false one with the same words, swapped or bound otherwise.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenehop import Gallery, Graph, Object, Relation, Session
from scenehop.baseline import EmbeddingSession
from scenehop.language import lexicon

name, attribute, predicate = (each.canonical for each in (lexicon.names(), lexicon.attributes(), lexicon.predicates()))


class Case(NamedTuple):
    kind: str
    request: str
    graph: Graph
    right: set[str]
    wrong: set[str]


def fact_cases(path: Path) -> Iterator[Case]:
    holding, facts, kinds = defaultdict(set), defaultdict(set), lexicon.attributes().remark
    for record in map(json.loads, path.read_text("utf-8").splitlines()):
        for thing in record["objects"]:
            holding[name(thing)].add(record["photo"])
        for a, link, b in record["facts"]:
            fact = (name(a), link, attribute(b)) if link == "is" else (name(a), predicate(link), name(b))
            facts[fact].add(record["photo"])
    for (a, link, b), right in sorted(facts.items()):
        if len(right) < 2:
            continue
        if link != "is":
            graph = Graph((Object(0, a), Object(1, b)), (Relation(0, link, 1),))
            request = f"{lexicon.with_article(a)} {link} {lexicon.with_article(b)}"
            yield Case("relations", request, graph, right, holding[a] - right)
            yield Case("relations, both things there", request, graph, right, (holding[a] & holding[b]) - right)
        elif kinds.get(b) not in (None, "other"):
            rivals = [
                photos for fact, photos in facts.items() if fact[:2] == (a, link) and kinds.get(fact[2]) == kinds[b]
            ]
            request = lexicon.with_article(f"{b} {a}")
            yield Case("attributes", request, Graph((Object(0, a, (b,)),)), right, set().union(*rivals) - right)


def count_cases(path: Path) -> Iterator[Case]:
    data, counts = json.loads(path.read_bytes()), defaultdict(Counter)
    names, files = (
        {each["id"]: each[key] for each in data[table]}
        for table, key in (("categories", "name"), ("images", "file_name"))
    )
    for each in data["annotations"]:
        counts[names[each["category_id"]]][files[each["image_id"]]] += 1 + 100 * each["iscrowd"]
    for thing, photos in sorted(counts.items()):
        for number in range(2, 6):
            right = {photo for photo, count in photos.items() if count == number}
            if len(right) >= 2:
                graph = Graph((Object(0, thing, (str(number),)),))
                yield Case("counts", f"{number} {lexicon.plural(thing)}", graph, right, photos.keys() - right)


def distances(session: Session, request: str, photos: list[str]) -> np.ndarray:
    rows = np.array([session.gallery.row(photo) for photo in photos])
    ascending = np.sort(rows)
    return session._distances(session.ask(request, 1), ascending)[np.searchsorted(ascending, rows)]


def misordered(right: np.ndarray, wrong: np.ndarray) -> float:
    return float(50 * (1 + np.sign(np.round(right[:, None] - wrong, 6))).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--facts", type=Path)
    parser.add_argument("--counts", type=Path)
    parser.add_argument("--sentences", type=Path)
    parser.add_argument("--editor", default="ise")
    parser.add_argument(
        "--right-words", action="store_true", help="leave the editor's mistakes out of facts and counts"
    )
    args = parser.parse_args()
    gallery = Gallery.open(args.gallery)
    cases = [*(fact_cases(args.facts) if args.facts else ()), *(count_cases(args.counts) if args.counts else ())]
    sentences = list(map(json.loads, args.sentences.read_text("utf-8").splitlines())) if args.sentences else []
    for title, kind in ("scenehop", Session), ("embedding", EmbeddingSession):
        errors = defaultdict(list)
        for case in (case for case in cases if case.wrong):
            editor = (lambda *_, graph=case.graph: graph) if args.right_words else args.editor
            found = distances(kind(gallery, editor=editor), case.request, [*case.right, *case.wrong])
            errors[case.kind].append(misordered(*np.split(found, [len(case.right)])))
        for record in sentences:
            # Left unedited, a sentence is embedded whole, which is the baseline's best chance here.
            editor = args.editor if kind is Session else lambda graph, _: graph
            true, false = (
                np.concatenate(
                    [distances(kind(gallery, editor=editor), text, [record["photo"]]) for text in record[side]]
                )
                for side in ("true", "false")
            )
            errors["who has what" if " and " in record["true"][0] else "who does what"].append(misordered(true, false))
        print(title, json.dumps({each: [round(np.mean(marks), 1), len(marks)] for each, marks in errors.items()}))


if __name__ == "__main__":
    main()
