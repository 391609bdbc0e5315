"""`scenehop index`: a folder of photos, or an annotation file, becomes a gallery."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop.scenes.photos.own_parser import OwnParser


def add_command(commands: Any) -> None:
    parser = commands.add_parser("index", help="make a gallery from a folder of photos or an annotation file")
    parser.add_argument(
        "source",
        type=Path,
        help="a folder of photos; COCO, Visual Genome, GQA, CLEVR or JSON lines; or a gallery's export, corrected",
    )
    parser.add_argument("--images", type=Path, metavar="DIR", help="where an annotation file's pictures are")
    parser.add_argument("--out", type=Path, metavar="GALLERY", help="the gallery's folder")
    add_replace(parser)
    parser.add_argument(
        "--embed", action="store_true", help="add the pictures' embeddings to an annotation file's graphs"
    )
    parser.add_argument(
        "--embed-model", metavar="MODEL", help="embed with this image-text model from the Hugging Face Hub or a folder"
    )
    add_parser_options(parser)
    parser.add_argument(
        "--ray",
        metavar="ADDRESS",
        help="spread the parsing over a Ray cluster: ray://HOST:10001, or auto on one of its nodes",
    )
    parser.set_defaults(run=run)


def add_replace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replace", action="store_true", help="overwrite a gallery that was made from another source")


def add_parser_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--parser",
        help="your own parser of photos: module:function, or the URL of an OpenAI-compatible server, which is sent "
        "the photos and the key in OPENAI_API_KEY",
    )
    parser.add_argument("--parser-model", metavar="NAME", help="which of that server's models, if it has several")


def chosen_parser(args: argparse.Namespace) -> "OwnParser | None":
    """The parser that the options of `add_parser_options` name, or None for the built-in one."""
    if args.parser is None:
        if args.parser_model:
            raise ScenehopError("--parser-model goes with --parser URL.")
        return None
    from scenehop.scenes.photos.own_parser import load_parser

    return load_parser(args.parser, args.parser_model)


def run(args: argparse.Namespace) -> None:
    for path in filter(None, [args.source, args.images]):
        if not path.exists():
            raise ScenehopError(f"{path} does not exist.")
    out = _index_photos(args) if args.source.is_dir() else _index_annotations(args)

    from scenehop.gallery.ids import as_text
    from scenehop.gallery.manifest import pictures_in

    count = pictures_in(out)
    print(f"{count:,} {'picture is' if count == 1 else 'pictures are'} in the gallery {as_text(str(out))}")


def _index_photos(args: argparse.Namespace) -> Path:
    from scenehop.scenes.photos import Indexer

    if args.images:
        raise ScenehopError("--images goes with an annotation file, not with a folder of photos.")
    indexer = Indexer(
        args.source,
        args.out,
        ray=args.ray,
        parser=chosen_parser(args),
        embed_model=args.embed_model,
        replace=args.replace,
    )
    indexer.run()
    return indexer.gallery


def _index_annotations(args: argparse.Namespace) -> Path:
    from tqdm import tqdm

    from scenehop.scenes.importing import Importer

    for option, given in ("--ray", args.ray), ("--parser", args.parser or args.parser_model):
        if given:
            raise ScenehopError(f"{option} goes with a folder of photos, not with an annotation file.")
    if args.images and not args.images.is_dir():
        raise ScenehopError("Name the folder that holds the pictures with --images DIR.")
    out = (args.out or Path(f"{args.source.stem}.gallery")).expanduser()
    corrected = Importer(
        args.source,
        out,
        lambda message: tqdm.write(message, file=sys.stderr),
        images=args.images,
        embed=args.embed,
        embed_model=args.embed_model,
        replace=args.replace,
    ).run()
    if corrected is not None:
        print(f"Corrected {corrected:,} picture{'s' * (corrected != 1)}, and left the others as they were.")
    return out
