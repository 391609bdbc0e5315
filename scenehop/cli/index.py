"""`scenehop index`: a folder of photos, or an annotation file, becomes a gallery."""

import argparse
import sys
from pathlib import Path
from typing import Any

from scenehop.errors import ScenehopError


def add_command(commands: Any) -> None:
    parser = commands.add_parser("index", help="make a gallery from a folder of photos or an annotation file")
    parser.add_argument(
        "source", type=Path, help="a folder of photos, or COCO, Visual Genome, GQA, CLEVR or JSON lines"
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="where an annotation file's pictures are")
    parser.add_argument("--out", type=Path, metavar="GALLERY", help="the gallery's folder")
    parser.add_argument(
        "--embed", action="store_true", help="add the pictures' embeddings to an annotation file's graphs"
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="spread the parsing of photos over this Ray cluster")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    for path in filter(None, [args.source, args.images]):
        if not path.exists():
            raise ScenehopError(f"{path} does not exist.")
    out = _index_photos(args) if args.source.is_dir() else _index_annotations(args)

    from scenehop.gallery.store import pictures_in

    print(f"{pictures_in(out):,} pictures are in the gallery {out}")


def _index_photos(args: argparse.Namespace) -> Path:
    from scenehop.scenes.photos import Indexer

    if args.images:
        raise ScenehopError("--images goes with an annotation file, not with a folder of photos.")
    indexer = Indexer(args.source, args.out, ray=args.ray)
    indexer.run()
    return indexer.gallery


def _index_annotations(args: argparse.Namespace) -> Path:
    from tqdm import tqdm

    from scenehop.gallery.store import write
    from scenehop.scenes import annotations

    if args.ray:
        raise ScenehopError("--ray goes with a folder of photos, not with an annotation file.")
    if (args.embed or args.images) and not (args.images and args.images.is_dir()):
        raise ScenehopError("Name the folder that holds the pictures with --images DIR.")
    pictures = annotations.read(args.source, lambda message: tqdm.write(message, file=sys.stderr), args.images)
    if args.embed:
        from scenehop.scenes.photos import with_looks

        pictures = with_looks(pictures, args.images)
    out = args.out or Path(f"{args.source.stem}.gallery")
    about = {
        "graphs": "given",
        "costs": "labelled",
        "editor": "ise",
        "pictures": args.images and str(args.images.resolve()),
    }
    write(out, tqdm(pictures, "Indexing", unit=" pictures", disable=None), about)
    return out
