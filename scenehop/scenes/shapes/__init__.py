"""The built-in `shapes` gallery, whose graphs are read from pixels. It offers what `gallery.drawn.Drawn` asks for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

    from scenehop.graph import Graph

VERSION = 2
GRAPHS = "parsed"
OPENING = "00000"
CREDIT = ""


def scenes() -> Iterator[tuple[str, Graph]]:
    from scenehop.scenes.shapes import neighbourhood, world
    from scenehop.scenes.shapes.parser import Parser

    for n, things in enumerate(Parser.load().see(neighbourhood.scenes())):
        yield f"{n:05}", world.graph_of(things, world.FULL)


def draw(id: str, graph: Graph, width: int) -> Image:
    """Renders the true scene of an id. The graph is only what was read from it, and is not used."""
    from PIL.Image import fromarray

    from scenehop.scenes.shapes import neighbourhood
    from scenehop.scenes.shapes.render import render

    return fromarray(render(neighbourhood.scenes()[int(id)], width))
