"""An editor's accuracy on labelled requests as they are, and with objects added that the requests do not speak of.

python benchmarks/editor_bystanders.py dev.jsonl
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from scenehop.editor.case_files import read_cases
from scenehop.editor.cases import Case
from scenehop.editor.ise.matching import Mentions
from scenehop.editor.loading import edit_all, load_editor
from scenehop.editor.measuring.scores import scores, table
from scenehop.editor.requests.dice import family, related
from scenehop.graph import Graph, Object, Relation
from scenehop.language import lexicon
from scenehop.language.words import WORD

COLOURS = ["red", "blue", "green", "white", "black", "brown"]


def crowded(case: Case, count: int, rng: random.Random) -> Case:
    """The bystanders are things, as another person or animal would change whom "he" or "it" may mean."""
    graphs = [case.graph, *(target.graph for target in case.targets)]
    present = {item.name for graph in graphs for item in graph.objects}
    said = Mentions(WORD.findall(case.request.lower()))
    names = [name for name in lexicon.names().parents if family(name) not in ("person", "animal", "setting")]
    rng.shuffle(names)
    fit = (name for name in names if not said.of(name) and not any(related(name, each) for each in present))
    first = max(item.id for graph in graphs for item in (*graph.objects, Object(0, ""))) + 1
    objects = [Object(first + n, next(fit), tuple(rng.sample(COLOURS, n % 2))) for n in range(count)]
    relations = [Relation(first + n, rng.choice(["on", "near"]), first + n + 1) for n in range(0, count - 1, 4)]

    def joined(graph: Graph) -> Graph:
        everything = [*graph.objects, *objects]
        return Graph(tuple(rng.sample(everything, len(everything))), (*graph.relations, *relations))

    targets = tuple(replace(target, graph=joined(target.graph)) for target in case.targets)
    return replace(case, graph=joined(case.graph), targets=targets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--editor", default="ise")
    parser.add_argument("--bystanders", type=int, default=20)
    args = parser.parse_args()
    editor, cases, rng = load_editor(args.editor), read_cases(args.requests), random.Random(0)
    sets = {"as they are": cases, "with bystanders": [crowded(case, args.bystanders, rng) for case in cases]}
    answers = {name: edit_all(editor, [(case.graph, case.request) for case in each]) for name, each in sets.items()}
    print(table({name: scores(sets[name], edits) for name, edits in answers.items()}))


if __name__ == "__main__":
    main()
