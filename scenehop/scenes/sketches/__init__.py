"""The built-in gallery of everyday scenes: made from a seed, and each drawn on demand from its graph.

`catalogue` reads what there is to draw. `casting` and `families` decide what happens in each scene, `arrange` and
`layout` turn that into a graph with boxes, and `painter` turns a graph into a picture.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

    from scenehop.graph import Graph

VERSION = 8  # of the scenes: the cached gallery is keyed on it
OPENING = "0-0"
GRAPHS = "given"
CREDIT = "Sketches use emojis designed by OpenMoji, the open-source emoji and icon project (CC BY-SA 4.0)."


def scenes(count: int = 100_000, seed: int = 0) -> Iterator[tuple[str, Graph]]:
    """Ids ("FAMILY-MEMBER") and graphs. A larger count extends the same sequence."""
    from scenehop.scenes.sketches.families import endless

    return islice(endless(seed), count)


def svg(id: str, graph: Graph) -> str:
    """A self-contained 4:3 picture of a graph from `scenes`. The id's family only picks looks such as skin."""
    from scenehop.scenes.sketches.painter import paint

    return paint(id.partition("-")[0], graph)


def draw(id: str, graph: Graph, width: int) -> Image:
    import PIL.Image
    import resvg_py

    png = resvg_py.svg_to_bytes(svg(id, graph), width=width, skip_system_fonts=True)
    return PIL.Image.open(io.BytesIO(bytes(png))).convert("RGB")
