"""`scenehop train`: the ISE editor, or a part of the shapes world."""

import argparse
from pathlib import Path

from scenehop.cli.train_shapes import add_parts
from scenehop.errors import ScenehopError


def add_command(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "train",
        help="train the ISE editor, or fine-tune it on your own requests",
        description="Trains ISE on labelled requests and on requests that it generates. "
        "After an interruption the same command resumes from the checkpoint beside --out.",
    )
    many = {"nargs": "+", "action": "extend", "default": [], "type": Path, "metavar": "FILE"}
    parser.add_argument("--requests", help="labelled requests: JSON lines, or a file of an SGM split", **many)
    parser.add_argument("--captions", help="captions: FACTUAL's CSV with scene graphs, or ChatIR's JSON", **many)
    parser.add_argument("--from", dest="start", metavar="EDITOR", help="fine-tune these weights: ise, or a file")
    parser.add_argument("--out", type=Path, default=Path("editor.safetensors"), help="default: editor.safetensors")
    parser.add_argument("--reward", choices=["ged", "binary"], help="fine-tune with REINFORCE on this reward")
    parser.add_argument("--steps", type=_positive, help="default: 4000, or 300 with --from")
    parser.add_argument("--batch", type=_positive, default=32, help="requests a step (default: 32)")
    parser.add_argument("--rate", type=float, help="the peak learning rate (default: 2e-4, or 4e-5 with --from)")
    parser.add_argument("--minutes", type=_positive, help="stop the steps after this time; loading comes on top")
    parser.add_argument("--seed", type=int, default=0)
    study = parser.add_argument_group("for research")
    study.add_argument("--as-is", action="store_true", help="only --requests, unvaried, and copy words as typed")
    study.add_argument("--base", metavar="NAME", help="another pretrained BERT, by name or folder")
    study.add_argument("--separate", action="store_true", help="the paper's separate encoders over a frozen base")
    study.add_argument("--rebuild", action="store_true", help="ablation: generate the whole target graph")
    study.add_argument("--no-copy", action="store_true", help="ablation: take every label from a vocabulary")
    parser.set_defaults(run=run)
    add_parts(parser.add_subparsers(title="other things to train", metavar="[PART]"))


def run(args: argparse.Namespace) -> None:
    _check(args)
    from scenehop.editor.case_files import read_cases
    from scenehop.editor.ise import weights
    from scenehop.editor.ise.encoder import Config
    from scenehop.editor.loading import SHIPPED
    from scenehop.editor.training import supervised
    from scenehop.editor.training.loop import Schedule
    from scenehop.editor.training.reward import REWARDS, reinforce

    cases = [case for path in args.requests for case in read_cases(path)]
    start: Config | Path
    if args.start:
        start = SHIPPED if args.start == "ise" else Path(args.start)
    else:
        options = {"separate": args.separate, "rebuild": args.rebuild, "copy": not args.no_copy, "verbatim": args.as_is}
        start = Config(args.base or Config.base, **options)
    model = supervised.prepare(start, cases, args.seed, converses=not args.as_is)
    source = supervised.as_they_are(cases) if args.as_is else supervised.mixture(model.config, cases, args.captions)
    steps, rate = (300, supervised.FURTHER_RATE) if args.start else (4000, supervised.RATE)
    schedule = Schedule(args.steps or steps, args.batch, args.rate or rate, args.seed, args.minutes)
    checkpoint = args.out.with_name(args.out.name + ".checkpoint")
    recipe = repr([args.start, args.reward, args.as_is, args.captions, [(each.request, each.graph) for each in cases]])
    if args.reward:
        # With requests of one's own, rewards are earned on those alone, as they are: their steps are never needed.
        pairs = supervised.as_they_are(cases) if cases else source
        reinforce(model, source, pairs, REWARDS[args.reward], schedule, checkpoint, recipe)
    else:
        supervised.teach(model, source, schedule, checkpoint, recipe)
    weights.save(model, args.out)
    checkpoint.unlink(missing_ok=True)
    print(f"Wrote {args.out}. Use it with --editor {args.out}")


def _check(args: argparse.Namespace) -> None:
    if args.out.exists():
        raise ScenehopError(f"{args.out} exists. Choose another --out, or delete it.")
    if not args.out.parent.is_dir():
        raise ScenehopError(f"There is no folder {args.out.parent} to write the editor into.")
    if args.start and (args.base or args.separate or args.rebuild or args.no_copy):
        raise ScenehopError("--from keeps that editor's design: leave out --base, --separate, --rebuild and --no-copy.")
    if args.reward and not args.start:
        raise ScenehopError("--reward fine-tunes a trained editor. Name one with --from.")
    if args.as_is and (args.captions or not args.requests):
        raise ScenehopError("--as-is trains on --requests, and on nothing else.")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
