"""How true a parsed gallery's graphs and confidences are, against labels that people made.

    python benchmarks/photo_graphs.py ADE20K/labels.json ade.gallery

right: of the drawn names that the set has a label for, the percentage that are labelled in that photo.
found: of the labelled things that cover 0.5% of a photo or more, the percentage that are drawn.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean

from photo_search import FAMILIES, VISIBLE, Labels, read_labels

from scenehop import Gallery
from scenehop.language import lexicon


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="ADE20K's shares of each photo, or COCO's instances.json")
    parser.add_argument("gallery", type=Path)
    args = parser.parse_args()
    drawn = {id: [item.name for item in graph.objects] for id, graph in Gallery.open(args.gallery).items()}
    print(json.dumps(score(read_labels(args.labels), drawn)))


if __name__ == "__main__":
    main()
