"""`scenehop eval`: systems on a retrieval benchmark, editors on labelled requests, or the CSS and CRIR benchmarks."""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop.evaluation.benchmark import Benchmark
    from scenehop.evaluation.results import Results
    from scenehop.gallery import Gallery

BENCHMARKS = ("css", "crir")
_FOR_SYSTEMS = "gallery", "system", "split", "descriptions", "html", "submission"

_Item = TypeVar("_Item")


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("eval", help="score systems on a retrieval benchmark, or editors on labelled requests")
    parser.add_argument(
        "name",
        metavar="FILE|NAME",
        help="CIRR, CIRCO, FashionIQ, ChatIR's dialogues, COCO's captions, JSON lines of queries, or a study; "
        "for editors, labelled requests or an SGM folder; or css or crir",
    )
    parser.add_argument(
        "--editor", action="append", help="ise, programs, a weights file or module:function; repeatable"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, metavar="N", help="measure on so many only")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write each query's answers there, as JSON lines")
    group = parser.add_argument_group("for a retrieval benchmark")
    group.add_argument("--gallery", help="the benchmark's pictures, indexed; a study brings its own")
    group.add_argument(
        "--system",
        action="extend",
        nargs="+",
        metavar="S",
        help="scenehop (the default), text, embedding or module:function",
    )
    group.add_argument("--split", type=Path, metavar="FILE", help="search only the pictures that this JSON file names")
    group.add_argument(
        "--descriptions", action="store_true", help="also try COCO's captions from look-alikes, and three in a row"
    )
    group.add_argument("--html", type=Path, metavar="FILE", help="write a page of where the first two systems differ")
    group.add_argument("--submission", type=Path, metavar="DIR", help="write the files for CIRR's or CIRCO's server")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.queries is not None and args.queries < 1:
        raise ScenehopError("--queries must be 1 or more.")
    _check_outputs({f"--{name}": path for name in ("out", "html", "submission") if (path := getattr(args, name))})
    given = [name for name in _FOR_SYSTEMS if getattr(args, name)]
    if args.name in BENCHMARKS:
        if given:
            raise ScenehopError(f"{args.name} makes its own pictures and queries, and takes no --{given[0]}.")
        _benchmark(args)
    elif given or _is_for_systems(Path(args.name)):
        _systems(args)
    else:
        _editors(args)


def _check_outputs(paths: dict[str, Path]) -> None:
    """Refuses, before a long run, a place that would be overwritten or could not be written."""
    for option, path in paths.items():
        if path.exists() and not (option == "--submission" and path.is_dir() and not any(path.iterdir())):
            raise ScenehopError(f"{path} exists. Choose another {option}, or delete it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch()
            path.unlink()
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ScenehopError(f"Give {' and '.join(paths)} different places.")


def _is_for_systems(path: Path) -> bool:
    from scenehop.evaluation.formats import is_benchmark

    return is_benchmark(path)


def _systems(args: argparse.Namespace) -> None:
    from scenehop.evaluation.results import Results
    from scenehop.evaluation.running import run_systems
    from scenehop.systems import load_system

    specs, editors = list(dict.fromkeys(args.system or ["scenehop"])), args.editor or [None]
    if len(editors) > 1:
        raise ScenehopError("A retrieval benchmark takes one --editor.")
    if args.html and len(specs) < 2:
        raise ScenehopError("--html compares two systems. Give both to --system.")
    benchmark, gallery = _opened(args)
    systems = [load_system(spec, editors[0]) for spec in specs]
    answers = run_systems(systems, gallery, benchmark, for_submission=bool(args.submission))
    results = Results(benchmark, len(benchmark.split or gallery), answers)
    for caveat in results.caveats():
        print(caveat, file=sys.stderr)
    if args.json:
        print(json.dumps(results.summary()))
    elif benchmark.has_targets:
        tables = (table.to_string() for table in results.tables())
        print(f"{results.heading}. Brackets hold 95% intervals.", *tables, sep="\n\n")
    _write(args, results, gallery)


def _opened(args: argparse.Namespace) -> "tuple[Benchmark, Gallery]":
    """The benchmark as it is to be run, with the gallery's ids."""
    from scenehop.evaluation import descriptions, formats, names, study_log, submissions
    from scenehop.evaluation.benchmark import Protocol
    from scenehop.gallery import Gallery

    path = Path(args.name)
    benchmark = formats.read_benchmark(path, args.split)
    if args.submission and (benchmark.protocol not in submissions.WITH_TEST_SERVER or args.queries):
        raise ScenehopError("--submission is for all the queries of CIRR or CIRCO.")
    if not benchmark.has_targets and (args.html or not (args.submission or args.out)):
        raise ScenehopError(
            f"{path} names no targets, so it cannot be scored here. Give --submission DIR or --out FILE."
        )
    if not (folder := args.gallery or (benchmark.protocol is Protocol.STUDY and study_log.study_gallery(path))):
        raise ScenehopError(f"{path} is a retrieval benchmark. Index its pictures, and give them as --gallery.")
    gallery = Gallery.open(folder)
    benchmark = names.match_to_gallery(benchmark, gallery)
    if args.descriptions or benchmark.protocol is Protocol.DESCRIPTIONS:
        benchmark = descriptions.expand_descriptions(benchmark, gallery, args.seed)
    return replace(benchmark, queries=tuple(_sample(benchmark.queries, args))), gallery


def _write(args: argparse.Namespace, results: "Results", gallery: "Gallery") -> None:
    from scenehop.evaluation.differences import differences_page
    from scenehop.evaluation.submissions import submission_files

    files = {}
    if args.out:
        files[args.out] = "".join(json.dumps(record) + "\n" for record in results.by_query())
    if args.html:
        files[args.html] = differences_page(results, gallery)
    if args.submission:
        args.submission.mkdir(exist_ok=True)
        for system, answers in results.answers.items():
            made = submission_files(results.benchmark, system, answers)
            files |= {args.submission / name: content for name, content in made.items()}
    for path, content in files.items():
        path.write_text(content, "utf-8", errors="replace")
        print(f"Wrote {path}", file=sys.stderr)


def _sample(items: Sequence[_Item], args: argparse.Namespace) -> list[_Item]:
    """Draws as many queries as --queries asks for, at random, and keeps their order."""
    size = min(args.queries or len(items), len(items))
    return [items[n] for n in sorted(random.Random(args.seed).sample(range(len(items)), size))]


def _benchmark(args: argparse.Namespace) -> None:
    from scenehop.evaluation.shapes import benchmark

    editor, *others = args.editor or ["programs"]
    if others or args.out or not (editor == "programs" or Path(editor).is_file()):
        raise ScenehopError(f"{args.name} takes one --editor, the weights of a program editor, and no --out.")
    weights = None if editor == "programs" else Path(editor)
    result = benchmark.evaluate(args.name, seed=args.seed, queries=args.queries, weights=weights)
    print(json.dumps(result) if args.json else benchmark.table(result))


def _editors(args: argparse.Namespace) -> None:
    from scenehop.editor.case_files import read_cases
    from scenehop.editor.cases import answer
    from scenehop.editor.loading import edit_all, load_editor
    from scenehop.editor.measuring.judge import is_right
    from scenehop.editor.measuring.scores import copy_graph, scores, table

    try:
        cases = read_cases(Path(args.name))
    except FileNotFoundError as error:
        raise ScenehopError(f"There is no file {error.filename}. Give {', '.join(BENCHMARKS)} or a file.") from error
    cases = _sample(cases, args)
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
