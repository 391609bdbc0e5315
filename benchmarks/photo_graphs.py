"""How true a parsed gallery's graphs and confidences are, against labels that people made.

    python benchmarks/photo_graphs.py ADE20K/labels.json ade.gallery [--half 1] [--thresholds]

right: of the drawn names that the set has a label for, the percentage that are labelled in that photo.
found: of the labelled things that cover 0.5% of a photo or more, the percentage that are drawn. Neither counts walls,
floors and the other labels that nobody searches for. --thresholds prints assets/photos/thresholds.tsv as these photos
would have it; the shipped one is from `--half 0` of ADE20K.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
from photo_search import FAMILIES, NEVER_NAMED, VISIBLE, Labels, read_labels
from scipy.optimize import brentq
from scipy.special import expit, logit

from scenehop import Gallery, Graph
from scenehop.language import lexicon
from scenehop.scenes.photos import vocabulary

CANDIDATE = -1.0  # the log odds from which a photo has a say in a name's threshold
FEWEST = 20  # such photos, without which a name keeps the usual threshold


def labels_by_name(labels: Labels) -> dict[str, set[str]]:
    """The set's labels under the lexicon's word for each, and for each member of its family."""
    found = defaultdict(set)
    for label in {label for things in labels.values() for label in things}:
        for word in label, *FAMILIES.get(label, ()):
            found[lexicon.names().canonical(word)].add(label)
    return dict(found)


def score(labels: Labels, drawn: Mapping[str, Iterable[str]]) -> dict[str, float]:
    by_name, right, found = labels_by_name(labels), [], []
    for photo in labels.keys() & drawn.keys():
        meanings = [
            {label for sense in lexicon.names().senses(name) for label in by_name.get(sense, ())}
            for name in set(drawn[photo])
        ]
        right += [not each.isdisjoint(labels[photo]) for each in meanings if each]
        found += [label in set().union(*meanings) for label, share in labels[photo].items() if share >= VISIBLE]
    return {"right": round(100 * fmean(right), 1), "found": round(100 * fmean(found), 1), "names": len(right)}


def unworn(graph: Graph) -> list[str]:
    """The names in a graph, less the clothes that people have on, which the sets do not label."""
    worn = {each.object for each in graph.relations if each.predicate == "wearing"}
    return [item.name for item in graph.objects if item.id not in worn or not lexicon.is_a(item.name, "clothing")]


def thresholds(labels: Labels, odds: Mapping[str, np.ndarray]) -> dict[str, float]:
    """For each name that is often seen, the models' log odds at which it is labelled as often as not."""
    by_name, photos, found = labels_by_name(labels), sorted(labels.keys() & odds.keys()), {}
    for name, each in vocabulary.names().items():
        meanings = {label for sense in lexicon.names().senses(name) for label in by_name.get(sense, ())}
        worn = lexicon.is_a(name, "clothing or accessory")  # the sets leave out what people have on
        if not meanings or worn or each.kind not in ("thing", "stuff") or vocabulary.basic(name) != name:
            continue
        seen = np.array([odds[photo][vocabulary.columns()[name]] for photo in photos])
        labelled = np.array([not meanings.isdisjoint(labels[photo]) for photo in photos])[seen > CANDIDATE]
        if len(labelled) >= FEWEST:
            found[name] = round(_threshold(seen[seen > CANDIDATE], labelled), 1)
    return {name: threshold for name, threshold in found.items() if abs(threshold) >= 0.3}


def _threshold(odds: np.ndarray, labelled: np.ndarray) -> float:
    """A logistic regression of the offset alone, drawn a little towards 0."""
    return brentq(lambda at: (expit(odds - at) - labelled).sum() - 1.5 * at, -9, 9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="ADE20K's shares of each photo, or COCO's instances.json")
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--half", type=int, choices=(0, 1), help="only every second photo, from the first or second")
    parser.add_argument("--thresholds", action="store_true")
    args = parser.parse_args()
    gallery, labels = Gallery.open(args.gallery), read_labels(args.labels)
    ids = sorted(gallery) if args.half is None else sorted(gallery)[args.half :: 2]
    if args.thresholds:
        odds = logit(gallery.presence.astype(np.float32).clip(1e-4, 1 - 1e-3)) + vocabulary.thresholds()
        for name, threshold in thresholds(labels, {id: odds[gallery.row(id)] for id in ids}).items():
            print(name, threshold, sep="\t")
        return
    named = {
        id: {name: each for name, each in things.items() if name not in NEVER_NAMED} for id, things in labels.items()
    }
    print(json.dumps(score(named, {id: unworn(gallery[id]) for id in ids})))


if __name__ == "__main__":
    main()
