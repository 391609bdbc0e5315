"""The parts of `scenehop train` that belong to the shapes world: its parser and its program generators."""

from __future__ import annotations

import argparse
from pathlib import Path

from scenehop.errors import ScenehopError

PARTS = {
    "shapes-parser": "the network that reads shapes from pixels",
    "shapes-editor": "the program generator of the shapes gallery",
    "css": "the program generator of the CSS benchmark",
    "crir": "the program generator of the CRIR benchmark",
}


def add_parts(parts: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    for name, what in PARTS.items():
        parser = parts.add_parser(name, help=what, description=f"Train {what}.")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where the weights go")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--steps", type=_count, help="instead of the usual number")
        if name in ("css", "crir"):
            parser.add_argument("--reward", choices=("ged", "binary"), default="ged")
            parser.add_argument("--labels", type=_count, help="how many labelled programs; the paper's by default")
            parser.add_argument("--queries", type=_count, help="how many to train on; the paper's by default")
        parser.set_defaults(run=run, shapes_part=name)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def run(arguments: argparse.Namespace) -> None:
    from scenehop.evaluation.shapes import generator_training, parser_training
    from scenehop.evaluation.shapes.benchmark import parse_benchmark
    from scenehop.evaluation.shapes.queries import generate
    from scenehop.scenes.shapes.parser import Parser

    name, out, seed, steps = arguments.shapes_part, arguments.out, arguments.seed, arguments.steps
    if out.is_dir():
        raise ScenehopError(f"{out} is a folder. Give --out the name of a file, such as {name}.safetensors.")
    out.parent.mkdir(parents=True, exist_ok=True)  # a place that cannot be written should fail before the training
    if name == "shapes-parser":
        parser_training.train(seed, parser_training.STEPS if steps is None else steps).save(out)
    elif name == "shapes-editor":
        generator_training.train_for_the_page(seed, generator_training.PAGE_STEPS if steps is None else steps).save(out)
    else:
        with parse_benchmark(generate(name, "train", 0, arguments.queries), Parser.load()) as parsed:
            curve = generator_training.train_on_benchmark(parsed, arguments.reward, seed, arguments.labels, steps)
            for progress in curve:
                print(f"step {progress.step:,}: {progress.right:.1f}% of validation programs are right", flush=True)
        progress.generator.save(out)
    print(f"Wrote {out}")
