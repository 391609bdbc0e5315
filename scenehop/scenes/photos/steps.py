"""What a user's own models add to a parsed photo: their parser's graph, and their embedding model's look."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from scenehop.gallery.confidences import Confidences
from scenehop.gallery.pixels import PIXELS
from scenehop.gallery.store import Picture
from scenehop.graph import Graph
from scenehop.models.embedders import Embedder
from scenehop.scenes.photos import vocabulary
from scenehop.scenes.photos.own_parser import SIDE, OwnParser

_OF_NO_MODEL = (PIXELS,)  # the arrays that still hold when another model embeds the picture


@dataclass(frozen=True, slots=True)
class Step:
    """One of a user's own models, run on each photo.

    Its results are bytes, which the ledger keeps apart from the built-in parser's, so an upgrade does not undo them.
    """

    key: str  # differs whenever the results would
    title: str
    about: Mapping[str, Any]  # what the gallery records of it
    make: Callable[[Sequence[Image.Image]], list[bytes]]
    apply: Callable[[Picture, bytes], Picture]
    pixels: int  # the least that it wants of a photo
    batch: int = 1  # photos
    at_once: int = 1  # batches


def parser_step(parser: OwnParser) -> Step:
    confidences = Confidences(list(vocabulary.columns()))
    return Step(
        f"parser {parser.name}",
        f"Parsing with {parser.name}",
        {"parsed_by": parser.name},
        lambda images: [json.dumps(parser.parse(image).to_dict()).encode() for image in images],
        lambda picture, graph: confidences.reparsed(picture, Graph.from_dict(json.loads(graph))),
        pixels=SIDE * SIDE * 3 // 4,
        at_once=parser.at_once,
    )


def embedding_step(model: Embedder, about: Mapping[str, Any]) -> Step:
    """Makes the step that embeds photos with `model`.

    If the gallery's `about` is this model's, its probe is kept, since another machine would round differently.
    """
    probe = (about if model.made(about) and "embedding_probe" in about else model.about)["embedding_probe"]

    def apply(picture: Picture, look: bytes) -> Picture:
        arrays = {name: each for name, each in picture.arrays.items() if name in _OF_NO_MODEL}
        return replace(picture, look=np.frombuffer(look, "<f4"), arrays=arrays)

    return Step(
        f"embedding {zlib.crc32(json.dumps(probe).encode()):08x}",
        f"Embedding with {model.name}",
        model.about | {"embedding_probe": probe},
        lambda images: [look.astype("<f4").tobytes() for look in model.images(images)],
        apply,
        pixels=640 * 480,
        batch=8,
    )


def with_steps(pictures: list[Picture], images: Sequence[Image.Image], steps: Sequence[Step]) -> list[Picture]:
    """Runs the steps on pictures that go through no ledger."""
    for step in steps:
        pictures = list(map(step.apply, pictures, step.make(images)))
    return pictures
