"""Supervised training alone against the 0/1 reward and the GED reward, for one seed and one share of the labels.

python benchmarks/editor_reward.py train-people.jsonl train-model.jsonl --test dev.jsonl --share 0.1 --seed 0

Only the share of the requests gives labelled steps; all of them give pairs of graphs. No generated request is used,
so that the labels are all there is. "supervised" goes on for as many further steps as the rewards get.
With --shipped the three go on from the shipped editor instead, on the mixture that it was trained on.
"""

import argparse
import copy
import json
import random
from pathlib import Path

from scenehop.editor.case_files import read_cases
from scenehop.editor.ise import weights
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config
from scenehop.editor.ise.model import Ise
from scenehop.editor.loading import SHIPPED
from scenehop.editor.measuring.scores import scores
from scenehop.editor.training.loop import Schedule
from scenehop.editor.training.reward import REWARDS, reinforce
from scenehop.editor.training.supervised import FURTHER_RATE, RATE, mixture, prepare, teach
from scenehop.models.pretrained import best_device


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", nargs="+", type=Path)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--share", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--further-steps", type=int, default=200)
    parser.add_argument("--further-rate", type=float, default=FURTHER_RATE)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--shipped", action="store_true")
    parser.add_argument("--captions", nargs="+", type=Path, default=[])
    parser.add_argument("--out", type=Path, help="a folder for the three editors")
    args = parser.parse_args()

    cases, test = [case for path in args.requests for case in read_cases(path)], read_cases(args.test)
    few = random.Random(args.seed).sample(cases, round(args.share * len(cases)))
    first = weights.load(SHIPPED).to(best_device()) if args.shipped else prepare(Config(), few, args.seed)
    labelled, pairs = (mixture(first.config, each, args.captions, generate=args.shipped) for each in (few, cases))

    def report(method: str, model: Ise) -> None:
        edits = IseEditor(model).batch((case.graph, case.request) for case in test)
        right = scores(test, edits)["all"]["right"]
        print(json.dumps({"share": args.share, "seed": args.seed, "method": method, "right": right}), flush=True)

    if not args.shipped:
        teach(first, labelled, Schedule(args.steps, args.batch, RATE, args.seed, workers=args.workers))
    report("before", first)
    further = Schedule(args.further_steps, args.batch, args.further_rate, args.seed + 100, workers=args.workers)
    for method, reward in (REWARDS | {"supervised": None}).items():
        model = copy.deepcopy(first)
        if reward:
            reinforce(model, labelled, pairs, reward, further)
        else:
            teach(model, labelled, further)
        report(method, model)
        if args.out:
            weights.save(model, args.out / f"{method}-{args.seed}.safetensors")


if __name__ == "__main__":
    main()
