"""What the rest of Scenehop asks of the models. Each function imports torch only when it is called."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scenehop.gallery import pixels
from scenehop.gallery.pictures import Photo, open_photo
from scenehop.gallery.store import Picture, Store
from scenehop.graph import Graph
from scenehop.models.embedders import embedder_of
from scenehop.scenes.photos.own_parser import OwnParser
from scenehop.scenes.photos.steps import embedding_step, parser_step, with_steps

PIXELS = {False: 360 * 360, True: 640 * 480}  # the least that the quick pass and the refining one want of a photo
_BATCH = 8


def parse_photos(photos: Sequence[Photo], *, refined: bool = True) -> list[Picture]:
    """Parses each photo into a Picture. The caller sets the ids."""
    if not photos:
        return []
    from scenehop.scenes.photos.parser import parse

    parsed = parse([photo.image for photo in photos], refined=refined)
    return [
        _measured(replace(picture, info={"taken": photo.taken} if photo.taken else {}), photo.image)
        for picture, photo in zip(parsed, photos, strict=True)
    ]


def parse_image(image: Image.Image) -> Picture:
    return parse_photos([Photo(image.convert("RGB"), None)])[0]


def parse_upload(data: bytes, gallery: Store | None = None, parser: OwnParser | None = None) -> Picture:
    """Parses a file's bytes into a picture to search `gallery` from, with the embedding that its pictures have.

    The graph is the built-in parser's unless `parser` is given: a gallery's own word is not enough to run one.
    """
    steps = [embedding_step(model, gallery.about)] if gallery and (model := embedder_of(gallery.about)) else []
    steps += [parser_step(parser)] if parser else []
    photo = open_photo(io.BytesIO(data), max([PIXELS[True], *(step.pixels for step in steps)]))
    return with_steps(parse_photos([photo]), [photo.image], steps)[0]


def embed_pictures(images: Iterable[Image.Image]) -> NDArray[np.float32]:
    """Embeds each image as a vector of unit length: [pictures, width]."""
    from scenehop.models.siglip import vision

    images, looks = iter(images), []
    while batch := [image.convert("RGB") for image in islice(images, _BATCH)]:
        looks += [vision().look(patches).cpu().numpy() for patches in vision().see(batch)]
    return np.array(looks, np.float32)


def embed_images(images: Sequence[Image.Image]) -> list[Picture]:
    """Makes the embeddings and statistics that a gallery of given graphs keeps. The caller sets ids and graphs."""
    from scenehop.scenes.photos.parser import embed

    return list(map(_measured, embed([image.convert("RGB") for image in images]), images))


def measure_images(images: Sequence[Image.Image]) -> list[Picture]:
    """Makes each image's statistics alone, for a caller that has another model embed them."""
    return [_measured(Picture("", Graph()), image) for image in images]


def _measured(picture: Picture, image: Image.Image) -> Picture:
    return replace(picture, arrays={**picture.arrays, pixels.PIXELS: pixels.measure(image)})
