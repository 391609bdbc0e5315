"""What a drawn gallery must offer. It stores only graphs, and draws a picture when that is shown."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from scenehop.graph import Graph

if TYPE_CHECKING:
    from PIL.Image import Image


@runtime_checkable
class Drawn(Protocol):
    """A package of scenehop.scenes that makes a built-in gallery. Importing it must cost nothing."""

    VERSION: int  # raised whenever the scenes change, so that the cached gallery is made again
    OPENING: str  # the id of a good picture to start from
    GRAPHS: str  # "given", or "parsed" if they were read from the pictures
    CREDIT: str  # a line for the page's footer, or ""

    def scenes(self) -> Iterator[tuple[str, Graph]]:
        """Every picture's id and graph, the same on each call."""

    def draw(self, id: str, graph: Graph, width: int) -> "Image":
        """One of those pictures, in RGB."""


@runtime_checkable
class DrawnAsSvg(Drawn, Protocol):
    def svg(self, id: str, graph: Graph) -> str:
        """The picture as a self-contained SVG, which a browser gets instead of pixels."""


def drawn_by(name: str) -> Drawn:
    """The package of a built-in gallery. It is found by name, like a plug-in, and never imports the gallery."""
    return import_module(f"scenehop.scenes.{name}")
