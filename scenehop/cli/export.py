"""`scenehop export`: a gallery's graphs as the JSON lines that `scenehop index` reads."""

import argparse
from typing import Any


def add_command(commands: Any) -> None:
    parser = commands.add_parser("export", help="write a gallery's graphs to standard output as JSON lines")
    parser.add_argument("gallery", help="a gallery's folder, or `sketches` or `shapes`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from scenehop import Gallery
    from scenehop.scenes.annotations.own import to_line

    gallery = Gallery.open(args.gallery)
    for id in gallery:
        print(to_line(gallery.record(id)))
