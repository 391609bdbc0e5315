"""`scenehop search`: the page's turns in a terminal."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop import Turn


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "search",
        help="search in the terminal, one request a turn",
        usage="scenehop search [GALLERY] [--start ID] REQUEST… [--json] [-k N] [--editor EDITOR]",
    )
    parser.add_argument("words", nargs="+", metavar="REQUEST", help="a gallery (default: sketches), then each request")
    parser.add_argument("--start", metavar="ID", help="the picture to start from; without it, describe one first")
    parser.add_argument("-k", type=int, default=5, metavar="N", help="hits a turn (default: 5)")
    parser.add_argument("--json", action="store_true", help="print each turn as one line of JSON")
    parser.add_argument("--editor", help="trained weights, or module:function")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from scenehop import Gallery, Session

    named = _is_gallery(args.words[0])
    if named and len(args.words) == 1:
        raise ScenehopError(f'Add a request: scenehop search {args.words[0]} "a dog on a beach"')
    session = Session(Gallery.open(args.words[0] if named else "sketches"), args.start, args.editor)
    for request in args.words[named:]:
        turn = session.ask(request, args.k)
        print(json.dumps(turn.to_dict()) if args.json else _as_text(turn), flush=True)


def _is_gallery(word: str) -> bool:
    """Whether the first word names a gallery. Anything like a path does, so that a mistyped one is reported."""
    from scenehop.gallery import BUILT_IN
    from scenehop.gallery.store import MANIFEST

    looks_like_a_path = word.endswith(".gallery") or (" " not in word and any(mark in word for mark in "/\\"))
    return word in BUILT_IN or looks_like_a_path or (0 < len(word) < 200 and Path(word, MANIFEST).exists())


def _as_text(turn: "Turn") -> str:
    lines = [f"> {turn.request}"]
    lines += [f"  wishes: {', '.join(map(str, turn.wishes))}"] * bool(turn.wishes)
    lines += [f"  {turn.message}"] * bool(turn.message)
    for place, hit in enumerate(turn.hits, 1):
        things = ", ".join(" ".join([*item.attributes, item.name]) for item in hit.graph.objects[:8])
        misses = f"  (misses: {', '.join(map(str, hit.missed))})" if hit.missed else ""
        lines.append(f"  {place:2}. {hit.id}  {hit.distance:.2f}  {things}{misses}")
    # Labels come from people's files, and must not steer the terminal.
    return "\n".join("".join(each if each.isprintable() else "?" for each in line) for line in lines)
