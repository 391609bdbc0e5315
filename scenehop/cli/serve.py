"""`scenehop serve`: the page."""

import argparse
import os
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenehop.cli.index import add_parser_options, chosen_parser
from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop.app.source import Source
    from scenehop.scenes.photos.own_parser import OwnParser

PASSWORD = "SCENEHOP_PASSWORD"


def add_command(commands: Any) -> None:
    parser = commands.add_parser("serve", help="search in the browser", description="Serves the search page.")
    parser.add_argument(
        "galleries",
        nargs="*",
        metavar="GALLERY",
        help="a gallery, sketches, shapes, or a folder of photos, which is indexed as it is served "
        "(default: sketches and shapes)",
    )
    parser.add_argument("--editor", help="a weights file or module:function, in place of each gallery's own editor")
    parser.add_argument(
        "--system",
        action="append",
        default=[],
        metavar="S",
        help="scenehop, text, embedding or module:function. The first is served, and a second is what Side by side "
        "shows (default: text beside Scenehop, and Scenehop beside any other)",
    )
    add_parser_options(parser)
    add_address(parser)
    parser.add_argument("--password", help=f"asked of every visitor (default: ${PASSWORD}, which others cannot read)")
    parser.add_argument("--public", action="store_true", help="let other machines see photos without a password")
    parser.set_defaults(run=run)


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--host", help="default: 127.0.0.1; with 0.0.0.0 other machines can reach the page")


def run(args: argparse.Namespace) -> int:
    from scenehop.app import address

    if len(args.system) > 2:
        raise ScenehopError("Give --system at most twice: one to serve, and one to set beside it.")
    host, port = address.choose(args.host, args.port)
    password, on_space = args.password or os.environ.get(PASSWORD, ""), bool(os.environ.get("SPACE_ID"))
    parser = chosen_parser(args)
    sources = _sources(args, parser)
    has_photos = any(source.indexer or (source.newest and not source.newest.scenes) for source in sources)
    if has_photos and not (password or args.public or on_space or address.is_private(host)):
        raise ScenehopError(
            f"Anyone who reaches this page would see the photos. Set a password in {PASSWORD} or with --password, "
            "or give --public if they are meant for everyone."
        )

    from scenehop.app.owner import Owner
    from scenehop.app.site import Site
    from scenehop.app.source import Source
    from scenehop.scenes.photos import parse_upload

    # Unasked for, `shapes` is offered but not opened until a visitor chooses it.
    extra = [] if args.galleries else [Source("shapes", "shapes", args.editor, systems=args.system)]
    owner = Owner() if has_photos and not on_space else None
    page = Site([*sources, *extra], partial(parse_upload, parser=parser), owner).launch(host, port, password)
    for source in sources:
        source.start()
    print(f"Scenehop is at {page.local_url}  (Ctrl+C stops it)", flush=True)
    if owner:
        advice = "To get your original files there, open this once, and keep it to yourself:"
        print(f"{advice} {page.local_url}{owner.link}", flush=True)
    try:
        while not all(source.failure and source.newest is None for source in sources):
            time.sleep(0.5)
        return 1  # each source has said why
    except KeyboardInterrupt:
        return 0
    finally:
        for source in sources:
            source.stop()
        page.close(verbose=False)


def _sources(args: argparse.Namespace, parser: "OwnParser | None") -> "list[Source]":
    """Opens the galleries, editors and systems now, so that a mistake shows in the terminal."""
    from scenehop.app.source import Source
    from scenehop.editor.loading import load_editor
    from scenehop.gallery import is_photo_folder
    from scenehop.gallery.ids import as_text
    from scenehop.scenes.photos import Indexer
    from scenehop.systems import load_system

    for spec in args.system:
        load_system(spec)
    names, sources = args.galleries or ["sketches"], dict[str, Source]()
    for where in dict.fromkeys(names):
        path = Path(where).expanduser()
        stem = as_text(path.resolve().name.removesuffix(".gallery")) or "pictures"
        name = next(each for each in (stem, *(f"{stem} {n + 2}" for n in range(len(names)))) if each not in sources)
        if is_photo_folder(where):
            (indexer := Indexer(path, parser=parser)).check()
            load_editor(args.editor or "ise")
            sources[name] = Source(name, indexer.gallery, args.editor, indexer, args.system)
        else:
            sources[name] = Source(name, where, args.editor, systems=args.system)
            sources[name].open()
    return list(sources.values())
