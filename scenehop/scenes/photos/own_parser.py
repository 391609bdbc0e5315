"""Anyone's parser: a function from a PIL image to a Graph, or a vision-language model on a server."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

from scenehop.errors import ScenehopError
from scenehop.graph import Graph, GraphError
from scenehop.plugins import import_function, names_a_function

SIDE = 1024  # pixels on the longer side of the image that a parser is given, at most
_REQUESTS = 4  # sent to a server at once


@dataclass(frozen=True, slots=True)
class OwnParser:
    name: str  # what a gallery remembers of it: module:function or the model's name, and never an address
    function: Callable[[Image.Image], object]
    at_once: int = 1

    def parse(self, image: Image.Image) -> Graph:
        """The image's graph, checked. Any failure is a ScenehopError that names the parser."""
        (image := image.convert("RGB")).thumbnail((SIDE, SIDE))
        try:
            graph = self.function(image)
        except ScenehopError:
            raise
        except Exception as error:  # it is the user's own code
            raise ScenehopError(f"The parser {self.name} raised {type(error).__name__}: {error}") from error
        if not isinstance(graph, Graph):
            raise ScenehopError(f"The parser {self.name} must return a Graph, and it gave a {type(graph).__name__}.")
        try:
            return Graph.from_dict(graph.to_dict())
        except (GraphError, TypeError, AttributeError) as error:
            raise ScenehopError(f"The parser {self.name} gave a malformed graph: {error}.") from error


def load_parser(spec: str, model: str | None = None) -> OwnParser:
    """The parser `module:function`, or the `model` on the OpenAI-compatible server at the URL `spec`."""
    if spec.lower().startswith(("http://", "https://")):
        from scenehop.scenes.photos.served_parser import ServedParser

        served = ServedParser(spec, model, os.environ.get("OPENAI_API_KEY"))
        return OwnParser(served.model, served.parse, _REQUESTS)
    if not names_a_function(spec):
        raise ScenehopError(f"There is no parser {spec!r}. Give module:function, or a URL that starts with http.")
    if model:
        raise ScenehopError("--parser-model goes with a server's URL, not with module:function.")
    return OwnParser(spec, import_function(spec, "parser"))
