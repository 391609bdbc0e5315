"""`scenehop eval`: a retrieval benchmark by name, or editors on a file of labelled requests."""

import argparse
import json
import random
from pathlib import Path

from scenehop.errors import ScenehopError

BENCHMARKS = ("css", "crir")


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("eval", help="measure retrieval on a benchmark, or editors on labelled requests")
    parser.add_argument("name", metavar="NAME|FILE", help="css, crir, labelled requests, or an SGM folder or file")
    parser.add_argument(
        "--editor", action="append", help="ise, programs, a weights file or module:function; repeatable"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, metavar="N", help="measure on so many only")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write each case's answers there, as JSON lines")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.queries is not None and args.queries < 1:
        raise ScenehopError("--queries must be 1 or more.")
    if args.out and args.out.exists():
        raise ScenehopError(f"{args.out} exists. Choose another --out, or delete it.")
    if args.name in BENCHMARKS:
        _benchmark(args)
    else:
        _editors(args)


def _benchmark(args: argparse.Namespace) -> None:
    from scenehop.evaluation.shapes import benchmark

    editor, *others = args.editor or ["programs"]
    if others or args.out or not (editor == "programs" or Path(editor).is_file()):
        raise ScenehopError(f"{args.name} takes one --editor, the weights of a program editor, and no --out.")
    weights = None if editor == "programs" else Path(editor)
    result = benchmark.evaluate(args.name, seed=args.seed, queries=args.queries, weights=weights)
    print(json.dumps(result) if args.json else benchmark.table(result))


def _editors(args: argparse.Namespace) -> None:
    from scenehop.editor.cases import answer, read_cases
    from scenehop.editor.loading import edit_all, load_editor
    from scenehop.editor.measuring.judge import is_right
    from scenehop.editor.measuring.scores import copy_graph, scores, table

    try:
        cases = read_cases(Path(args.name))
    except FileNotFoundError as error:
        raise ScenehopError(f"There is no file {error.filename}. Give {', '.join(BENCHMARKS)} or a file.") from error
    if args.queries and args.queries < len(cases):
        cases = [cases[n] for n in sorted(random.Random(args.seed).sample(range(len(cases)), args.queries))]
    editors = {spec: load_editor(spec) for spec in args.editor or ["ise"]}
    questions = [(case.graph, case.request) for case in cases]
    answers = {spec: edit_all(editor, questions) for spec, editor in editors.items()}
    results = {spec: scores(cases, edits) for spec, edits in answers.items()}
    results["CopyGraph"] = {"all": scores(cases, edit_all(copy_graph, questions))["all"]}
    print(json.dumps(results) if args.json else table(results))
    if args.out:
        with args.out.open("w", encoding="utf-8") as file:
            for n, case in enumerate(cases):
                for spec, edits in answers.items():
                    about = {"id": case.id, "kind": case.kind, "request": case.request, "editor": spec}
                    print(json.dumps(about | {"right": is_right(case, edits[n])} | answer(edits[n])), file=file)
