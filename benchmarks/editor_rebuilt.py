"""Trains ISE from the pretrained base on the rebuilt benchmark, and scores it there.

python benchmarks/editor_rebuilt.py factual-train.csv factual-test.csv --variant paper
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenehop import pretrained
from scenehop.editor.cases import Case
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config
from scenehop.editor.loading import edit_all
from scenehop.editor.measuring.rebuilt import Rebuilt
from scenehop.editor.measuring.scores import copy_graph, scores, table
from scenehop.editor.requests.captions import read_captions
from scenehop.editor.training.loop import Schedule
from scenehop.editor.training.supervised import RATE, prepare, teach, teacher_of
from scenehop.editor.words import WORD
from scenehop.graph import Graph

OURS = Config(verbatim=True)
PAPER = replace(OURS, separate=True)
VARIANTS = {
    "ours": OURS,
    "paper": PAPER,
    "rebuild": replace(PAPER, rebuild=True),
    "no-copy": replace(PAPER, copy=False),
}

COMMON = slice(1996, 5000)  # BERT's vocabulary is sorted by frequency, and its whole words begin here


def label_words(graphs: list[Graph]) -> set[str]:
    labels = [label for graph in graphs for item in graph.objects for label in (item.name, *item.attributes)]
    return set(WORD.findall(" ".join(labels + [each.predicate for graph in graphs for each in graph.relations])))


def garbled(case: Case, words: list[str], rng: random.Random) -> Case:
    """Words that are no label are dropped, changed or joined by others, or sixty wordings would be learned by heart."""
    labels, rate, said = label_words([case.graph, case.targets[0].graph]), rng.choice([0, 0.3, 0.6]), []

    def some() -> list[str]:
        return rng.choices(words, k=rng.choice([0, 1, 1, 2, 3]))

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
    common = (pretrained.fetch(config.base) / "vocab.txt").read_text("utf-8").split("\n")[COMMON]
    labels = label_words(train.graphs)
    words = [word for word in common if word.isalpha() and word not in labels]
    schedule = Schedule(args.steps, args.batch, RATE / 2, args.seed, args.minutes, args.workers)
    steps = teach(model, lambda rng: garbled(train(rng), words, rng), schedule)
    editors = {args.variant: IseEditor(model), "CopyGraph": copy_graph}
    print(f"{steps} steps of {args.batch}")
    for cases in one, several:
        questions = [(case.graph, case.request) for case in cases]
        print(table({name: scores(cases, edit_all(editor, questions)) for name, editor in editors.items()}))


if __name__ == "__main__":
    main()
