"""`scenehop get`: downloads a gallery of real photos whose graphs people labelled."""

import argparse
import sys
from pathlib import Path
from typing import Any

from scenehop.cli.index import add_replace
from scenehop.errors import ScenehopError


def add_command(commands: Any) -> None:
    parser = commands.add_parser("get", help="download a gallery of real photos whose graphs people labelled")
    parser.add_argument("name", choices=["gqa"])
    parser.add_argument("--limit", type=int, default=5000, metavar="N", help="how many photos (default: %(default)s)")
    parser.add_argument("--out", type=Path, default=Path("gqa.gallery"), metavar="GALLERY", help="the gallery's folder")
    add_replace(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from scenehop.cache import cache_folder
    from scenehop.scenes.download import get_gqa

    if args.limit < 1:
        raise ScenehopError(f"--limit must be 1 or more, not {args.limit}.")
    count = get_gqa(
        args.out,
        cache_folder() / "gqa",
        args.limit,
        lambda message: tqdm.write(message, file=sys.stderr),
        replace=args.replace,
    )
    print(f"{count:,} pictures are in the gallery {args.out}")
