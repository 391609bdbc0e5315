"""The command line. Each module here adds one command, and imports what it needs only when that command runs."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from scenehop import __version__
from scenehop.errors import ScenehopError
from scenehop.graph import GraphError

_COMMANDS = "serve", "search", "index", "export", "get", "edit", "train", "evaluate", "study", "space"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="scenehop", description='Find "a picture like this one, but…".')
    parser.add_argument("--version", action="version", version=f"scenehop {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        import_module(f"{__name__}.{module}").add_command(commands)
    args, rest = parser.parse_known_args(arguments)
    if rest:  # argparse takes only one run of positionals, and `search GALLERY --start ID REQUEST` has two
        if "words" not in args or any(word.startswith("-") for word in rest):
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        args.words += rest
    gc.set_threshold(50_000)  # at the usual 700, collecting takes a fifth of a start, and of a large import
    atexit.register(gc.freeze)  # and a last collection of torch's and numba's objects would take as long
    try:
        return args.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stderr.close()
        return 0
    except (ScenehopError, GraphError, OSError) as error:
        print(f"scenehop: {error}", file=sys.stderr)
        return 1
    except RuntimeError as error:
        if "CUDA" not in str(error):  # a GPU that worked at the start has filled up, or failed
            raise
        cause = str(error).strip().partition("\n")[0].partition(". ")[0]
        print(f"scenehop: The GPU failed ({cause}). Run again with SCENEHOP_DEVICE=cpu.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
