"""`scenehop serve`: the page."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenehop.app.source import Source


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
    add_address(parser)
    parser.set_defaults(run=run)


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--host", help="default: 127.0.0.1; with 0.0.0.0 anyone on the network can see the pictures")


def run(args: argparse.Namespace) -> int:
    from scenehop.app import address

    host, port = address.choose(args.host, args.port)
    sources = _sources(args.galleries or ["sketches"], args.editor)

    from scenehop.app.site import Site
    from scenehop.app.source import Source

    # Unasked for, `shapes` is offered but not opened until a visitor chooses it.
    extra = [] if args.galleries else [Source("shapes", "shapes", args.editor)]
    page = Site([*sources, *extra]).launch(host, port)
    for source in sources:
        source.start()
    print(f"Scenehop is at {page.local_url}  (Ctrl+C stops it)", flush=True)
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


def _sources(names: list[str], editor: str | None) -> "list[Source]":
    """Galleries and editors are opened now, so that a mistake shows in the terminal."""
    from scenehop.app.source import Source
    from scenehop.editor.loading import load_editor

    sources: dict[str, Source] = {}
    for where in dict.fromkeys(names):
        path = Path(where).expanduser()
        stem = path.resolve().name.removesuffix(".gallery") or "pictures"
        name = next(each for each in (stem, *(f"{stem} {n + 2}" for n in range(len(names)))) if each not in sources)
        if _is_photo_folder(where, path):
            from scenehop.scenes.photos import Indexer

            load_editor(editor or "ise")
            indexer = Indexer(path)
            sources[name] = Source(name, indexer.gallery, editor, indexer)
        else:
            sources[name] = Source(name, where, editor)
            sources[name].open()
    return list(sources.values())


def _is_photo_folder(where: str, path: Path) -> bool:
    from scenehop.gallery import BUILT_IN
    from scenehop.gallery.store import MANIFEST

    return where not in BUILT_IN and path.is_dir() and path.suffix != ".gallery" and not (path / MANIFEST).exists()
