"""Trains ISE from the pretrained base on the rebuilt benchmark, and scores it there.

python benchmarks/editor_rebuilt.py factual-train.csv factual-test.csv --variant paper
"""

import argparse
import random
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from scenehop.editor.cases import Case
from scenehop.editor.ise import weights
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config
from scenehop.editor.loading import edit_all
from scenehop.editor.measuring.rebuilt import Rebuilt, is_unseen
from scenehop.editor.measuring.scores import copy_graph, scores, table
from scenehop.editor.requests.captions import read_captions
from scenehop.editor.training.loop import Schedule
from scenehop.editor.training.supervised import RATE, prepare, teach, teacher_of
from scenehop.graph import Graph
from scenehop.language.words import WORD
from scenehop.models import pretrained

OURS = Config(verbatim=True)
PAPER = replace(OURS, separate=True)
VARIANTS = {
    "ours": OURS,
    "paper": PAPER,
    "rebuild": replace(PAPER, rebuild=True),
    "no-copy": replace(PAPER, copy=False),
}

COMMON = slice(1996, 8000)  # BERT's vocabulary is sorted by frequency, and its whole words begin here


def predicates(*graphs: Graph) -> list[str]:
    return [each.predicate for graph in graphs for each in graph.relations]


def nodes(*graphs: Graph) -> list[str]:
    return [label for graph in graphs for item in graph.objects for label in (item.name, *item.attributes)]


class Garbled:
    """Words that are no label are dropped, changed or joined by others, or sixty wordings would be learned by heart.

    The others are drawn as often as English uses them, from all words but those of names and attributes.
    """

    def __init__(self, split: Rebuilt) -> None:
        common = (pretrained.fetch(OURS.base) / "vocab.txt").read_text("utf-8").split("\n")[COMMON]
        uses = Counter(WORD.findall(" ".join(nodes(*split.graphs))))
        uses.subtract(WORD.findall(" ".join(predicates(*split.graphs))))
        taken = {word for word, times in uses.items() if times > 1}
        self.split = split
        self.words = [word for word in common if word.isalpha() and word not in taken and not is_unseen(word)]
        self.shares = list(accumulate(1 / (rank + 30) for rank in range(len(self.words))))  # Zipf's law

    def __call__(self, rng: random.Random) -> Case:
        case, rate, said = self.split(rng), rng.choice([0, 0.3, 0.6]), []
        graphs = case.graph, case.targets[0].graph
        labels = set(WORD.findall(" ".join(nodes(*graphs) + predicates(*graphs))))

        def some() -> list[str]:
            return rng.choices(self.words, cum_weights=self.shares, k=rng.choice([0, 1, 1, 2, 3]))

        for word in case.request.split():
            said += some() if labels.isdisjoint(WORD.findall(word)) and rng.random() < rate else [word]
        before, after = (some() if rng.random() < rate else [] for _ in range(2))
        return replace(case, request=" ".join([*before, *said, *after]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", nargs="+", type=Path, help="FACTUAL's CSV files")
    parser.add_argument("--variant", choices=VARIANTS, default="ours")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument(
        "--cases", type=int, default=3000, help="test cases of one operation; a third as many of several"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--out", type=Path, help="a file for the trained editor")
    args = parser.parse_args()

    pieces, reader = prepare(OURS, [], 0).encoder.pieces.cpu().numpy(), teacher_of(OURS).reader

    def embed(labels: list[str]) -> np.ndarray:
        return np.stack([pieces[reader.read(Graph(), label).tokens[1:-1, 0]].mean(0) for label in labels])

    graphs = [graph for path in args.captions for _, graph in read_captions(path)]
    train, test = Rebuilt(graphs, "train", embed), Rebuilt(graphs, "test", embed)
    rng = random.Random(0)
    one = [test(rng, 1) for _ in range(args.cases)]
    several = [test(rng, rng.choice([2, 2, 3])) for _ in range(args.cases // 3)]
    config = VARIANTS[args.variant]
    model = prepare(config, [] if config.copy else [train(rng) for _ in range(10 * args.cases)], args.seed)
    schedule = Schedule(args.steps, args.batch, RATE / 2, args.seed, args.minutes, args.workers)
    steps = teach(model, Garbled(train), schedule)
    if args.out:
        weights.save(model, args.out)
    editors = {args.variant: IseEditor(model), "CopyGraph": copy_graph}
    print(f"{steps} steps of {args.batch}")
    for cases in one, several:
        questions = [(case.graph, case.request) for case in cases]
        print(table({name: scores(cases, edit_all(editor, questions)) for name, editor in editors.items()}))


if __name__ == "__main__":
    main()
