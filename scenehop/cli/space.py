"""`scenehop space`: a folder that runs as a Hugging Face Space, and its upload."""

import argparse
import os
import re
import sys
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenehop.cli.study import add_amend
from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop import Gallery

TOKEN = "SCENEHOP_SPACE_TOKEN"  # never the researcher's own login, which may do far more than a Space should


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "space", help="host the page or a study on Hugging Face", description="Writes a folder that runs as a Space."
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="a new folder, or one that this command wrote")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--gallery", help="a gallery, a folder of photos, sketches or shapes (default: sketches and shapes)"
    )
    what.add_argument("--study", type=Path, metavar="DIR", help="serve this study; its Space is public")
    parser.add_argument(
        "--system", action="extend", nargs="+", default=[], metavar="S", help="serve this system, as `serve` does"
    )
    parser.add_argument("--requirements", type=Path, metavar="FILE", help="what your system needs from pip")
    parser.add_argument("--push", type=_hub_name, metavar="USER/NAME", help="upload it as this Space")
    parser.add_argument("--public", action="store_true", help="let anyone see the Space and its pictures")
    parser.add_argument("--hardware", help="for a new Space (default: a CPU, or ZeroGPU on a free account)")
    parser.add_argument(
        "--storage", type=_hub_name, metavar="USER/NAME", help="send the study to this bucket (default: NAME-data)"
    )
    parser.add_argument("--yes", action="store_true", help="do not ask before photos leave this machine")
    add_amend(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.study and (args.system or args.requirements):
        raise ScenehopError("A study names its systems in study.toml, and what they need in its requirements.txt.")
    if len(args.system) > 2:
        raise ScenehopError("--system takes the system to serve, and at most one more to stand beside it.")
    if args.study:
        _study(args)
    elif args.storage or args.amend:
        raise ScenehopError("--storage and --amend go with --study.")
    else:
        _search(args)


def _search(args: argparse.Namespace) -> None:
    from scenehop.app.space.folder import SYSTEMS, write_search
    from scenehop.app.space.upload import create_space, upload_space

    copy = write_search(args.out, args.gallery, args.system, args.requirements)
    own = ", ".join(path.name for path in (args.out / SYSTEMS).glob("*.py"))
    print(f"Wrote {args.out}." + f" Whoever can see the Space can read {own}." * bool(own))
    if args.push:
        _confirm(copy, f"the {'PUBLIC' if args.public else 'private'} Space {args.push}", args.yes)
        url = upload_space(args.out, create_space(args.push, public=args.public, hardware=args.hardware))
        print(f"Once it is built, the Space is at {url}")


def _study(args: argparse.Namespace) -> None:
    from scenehop.app.space.folder import write_study
    from scenehop.app.space.upload import create_space, has_run, upload_space, upload_study
    from scenehop.app.study.frozen import claimed, freeze
    from scenehop.app.study.remote import Remote
    from scenehop.app.study.search import try_conditions

    bucket, space = args.storage or (args.push and f"{args.push}-data"), None
    if known := Remote.of(args.study):
        if args.storage not in (None, known.bucket) or (known.space and args.push not in (None, known.space)):
            raise ScenehopError(f"This study runs as {known.space or 'a Space'} on the bucket {known.bucket} already.")
        known.pull()
        bucket, space = known.bucket, known.space
    frozen = freeze(args.study, args.amend)
    if any(frozen.editor(each).module for each in frozen.design.conditions):
        try_conditions(frozen)
    write_study(args.out, frozen, bucket)
    print(f"Wrote {args.out}. It holds none of the study's design, pictures or data.")
    if not args.push and not args.storage:
        print("Nothing was uploaded. The Space starts only once --push or --storage has sent the study to its storage.")
        return
    _confirm(frozen.gallery, f"the private bucket {bucket}, and be shown to anyone who opens the Space", args.yes)
    with claimed(args.study):
        made = create_space(args.push, public=True, hardware=args.hardware) if args.push else None
        remote = upload_study(frozen, bucket, space)
    print(f"The study is in the private bucket {bucket}.")
    token, needed = "", f"a fine-grained token that may write to {bucket}, from {remote.api.endpoint}/settings/tokens"
    if made:
        token = os.environ.get(TOKEN, "").strip()
        if not token and not has_run(made) and not args.yes and sys.stdin.isatty():
            token = getpass(f"The Space needs {needed}.\nPaste it, or press Enter to add it later: ").strip()
        url = upload_space(args.out, made, study=True, token=token)
        remote.remember(args.push)
        print(f"The Space is public. Once it is built, the link for participants is {url}")
    if not token:
        print(f"It starts only with the secret HF_TOKEN in its settings: {needed}")


def _confirm(gallery: "Gallery | None", where: str, yes: bool) -> None:
    if gallery is None or gallery.scenes:
        print("No photo leaves this machine: the Space draws its pictures itself.")
        return
    names = ", ".join(map(repr, gallery.ids[:5])) + ", …" * (len(gallery) > 5)
    print(f"{len(gallery):,} photos, with their names and graphs and without EXIF, will go to {where}:\n  {names}")
    print(f"They are all in {gallery.folder / 'photos'}.")
    try:
        agreed = yes or input("Upload them? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        agreed = False
    if not agreed:
        raise ScenehopError("Nothing was uploaded. Answer y, or add --yes.")


def _hub_name(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", name, re.ASCII):
        raise argparse.ArgumentTypeError(f"{name!r} is not of the form USER/NAME")
    return name
