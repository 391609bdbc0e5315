"""Pretraining only, the 0/1 reward and the GED reward side by side, with the paper's labels, with fewer and with none.

python benchmarks/shapes_rewards.py FOLDER trains every run that FOLDER lacks, measures each on the test split, prints
the table of docs/experiments.md and draws its learning curves. The curves need matplotlib.
"""

import argparse
import json
import multiprocessing
import os
import sys
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).parents[1]))

import torch

from scenehop.editor.programs.generator import ProgramGenerator
from scenehop.evaluation.shapes.benchmark import ParsedBenchmark, parse_benchmark, score
from scenehop.evaluation.shapes.generator_training import train_on_benchmark
from scenehop.evaluation.shapes.queries import generate
from scenehop.scenes.shapes.parser import Parser

SETTINGS = [("css", 30), ("crir", 300), ("crir", 30), ("css", 0), ("crir", 0)]  # benchmark, labelled programs
REWARDS = {"binary": "0/1 reward", "ged": "GED reward"}
SEEDS = (0, 1, 2)
RUNS = [(name, labels, reward, seed) for (name, labels), reward, seed in product(SETTINGS, REWARDS, SEEDS)]
RUNS = [run for run in RUNS if run[:3] != ("crir", 0, "binary")]  # the slowest, where even the GED reward fails

_parsed: dict[str, ParsedBenchmark] = {}  # forked workers inherit it


def file(folder: Path, run: tuple, suffix: str) -> Path:
    return folder / f"{'-'.join(map(str, run))}.{suffix}"


def train_one(folder: Path, run: tuple) -> None:
    name, labels, reward, seed = run
    torch.set_num_threads(1)
    start, curve = time.process_time(), []
    for progress in train_on_benchmark(_parsed[name], reward, seed, labels):
        if labels and not curve:
            progress.generator.save(file(folder, (name, labels, "pretrained", seed), "safetensors"))
        curve.append((progress.step, progress.right))
    progress.generator.save(file(folder, run, "safetensors"))
    file(folder, run, "json").write_text(json.dumps({"curve": curve, "seconds": time.process_time() - start}))
    print(*run, f"{curve[0][1]:.1f} -> {curve[-1][1]:.1f} in {time.process_time() - start:.0f} s", flush=True)


def train(folder: Path, jobs: int, queries: int) -> None:
    with ExitStack() as stack:
        runs = [run for run in RUNS if not file(folder, run, "json").exists()]
        for name in {name for name, *_ in runs}:
            _parsed[name] = parsed = stack.enter_context(
                parse_benchmark(generate(name, "train", 0, queries), Parser.load())
            )
            parsed.distance(parsed.graph(0), 0)  # compiles the kernel once for all the workers
        pool = stack.enter_context(multiprocessing.get_context("fork").Pool(jobs))
        pool.starmap(train_one, [(folder, run) for run in runs], chunksize=1)


def measure(folder: Path, seed: int, queries: int) -> None:
    print("| Benchmark | Labelled programs | Pretraining only | 0/1 reward | GED reward |\n|---|---|---|---|---|")
    for name in ("css", "crir"):
        with parse_benchmark(generate(name, "test", seed, queries), Parser.load()) as parsed:
            for labels in (labels for each, labels in SETTINGS if each == name):
                cells = [cell(folder, parsed, labels, method) for method in ("pretrained", *REWARDS)]
                print(f"| {name.upper()} | {labels} | {' | '.join(cells)} |", flush=True)


def cell(folder: Path, parsed: ParsedBenchmark, labels: int, method: str) -> str:
    paths = [file(folder, (parsed.benchmark.name, labels, method, seed), "safetensors") for seed in SEEDS]
    if not (recalls := [score(parsed, ProgramGenerator.load(path))["recall_at_1"] for path in paths if path.exists()]):
        return "–"
    return f"{mean(recalls):.1f} ({', '.join(f'{each:.1f}' for each in recalls)})"


def draw(folder: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 2.9), layout="constrained")
    for axes, (name, labels) in zip(figure.subplots(1, len(SETTINGS), sharey=True), SETTINGS, strict=True):
        for (reward, label), style in zip(REWARDS.items(), ("C1--", "C0-"), strict=True):
            for seed in (seed for seed in SEEDS if (name, labels, reward, seed) in RUNS):
                steps, right = zip(
                    *json.loads(file(folder, (name, labels, reward, seed), "json").read_text())["curve"], strict=True
                )
                axes.plot(steps, right, style, linewidth=1.2, label=label if seed == SEEDS[0] else None)
                if labels and reward == "ged":
                    axes.axhline(right[0], color="gray", linestyle=":", label=None if seed else "pretraining only")
        axes.set(title=f"{name.upper()}, {labels or 'no'} labelled programs", xlabel="REINFORCE steps", ylim=(-2, 102))
    figure.axes[0].set_ylabel("right programs, %")
    figure.axes[0].legend(loc="lower right", frameon=False)
    figure.savefig(folder / "shapes-curves.png", dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time, each on one core")
    parser.add_argument("--seed", type=int, default=1, help="of the test scenes")
    parser.add_argument("--queries", type=int, default=2000, help="to measure each run on")
    parser.add_argument("--train-queries", type=int, default=6000, help="to train each run on")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    train(arguments.folder, arguments.jobs, arguments.train_queries)
    measure(arguments.folder, arguments.seed, arguments.queries)
    draw(arguments.folder)
