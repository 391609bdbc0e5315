"""What the rest of Scenehop asks of the models. Each function imports torch only when it is called."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scenehop.errors import ScenehopError
from scenehop.gallery.pictures import Photo, open_photo
from scenehop.gallery.store import Picture
from scenehop.scenes.photos import vocabulary

PIXELS = {False: 360 * 360, True: 640 * 480}  # the least that the quick pass and the refining one want of a photo
_BATCH = 8


def parse_photos(photos: Sequence[Photo], *, refined: bool = True) -> list[Picture]:
    """Their ids are empty."""
    if not photos:
        return []
    from scenehop.scenes.photos.parser import parse

    parsed = parse([photo.image for photo in photos], refined=refined)
    return [
        replace(picture, info={"taken": photo.taken} if photo.taken else {})
        for picture, photo in zip(parsed, photos, strict=True)
    ]


def parse_image(image: Image.Image) -> Picture:
    return parse_photos([Photo(image.convert("RGB"), None)])[0]


def parse_upload(data: bytes) -> Picture:
    return parse_photos([open_photo(io.BytesIO(data), PIXELS[True])])[0]


@lru_cache(1024)
def embed_word(word: str) -> NDArray[np.float32]:
    """A name or a phrase, in the space of the looks. The text tower loads only for one outside the vocabulary."""
    known = vocabulary.embedding(word)
    if known is not None:
        return known
    from scenehop.models.siglip import text

    return text().describe([word], vocabulary.TEMPLATES)[0]


def embed_pictures(images: Iterable[Image.Image]) -> NDArray[np.float32]:
    """Unit looks, [pictures, width]."""
    from scenehop.models.siglip import vision

    images, looks = iter(images), []
    while batch := [image.convert("RGB") for image in islice(images, _BATCH)]:
        looks += [vision().look(patches).cpu().numpy() for patches in vision().see(batch)]
    return np.array(looks, np.float32)


def with_looks(pictures: Iterable[Picture], images: Path) -> Iterator[Picture]:
    """One whose file cannot be read is named, and keeps its graph with a look of zeros, which resembles nothing."""
    pictures, embedded, unread = iter(pictures), 0, 0
    while batch := list(islice(pictures, _BATCH)):
        photos = {n: photo for n, picture in enumerate(batch) if (photo := _photo(picture, images))}
        looks = np.zeros((len(batch), vocabulary.width()), np.float32)
        if photos:
            looks[list(photos)] = embed_pictures(photo.image for photo in photos.values())
        embedded, unread = embedded + len(photos), unread + len(batch) - len(photos)
        yield from (replace(picture, look=look) for picture, look in zip(batch, looks, strict=True))
    if unread and not embedded:
        raise ScenehopError(f"None of the {unread:,} pictures could be read below {images}. Is --images right?")


def _photo(picture: Picture, images: Path) -> Photo | None:
    from scenehop.gallery import stays_inside

    file = picture.info.get("file", picture.id)
    try:
        if not stays_inside(file):
            raise ScenehopError("Its file lies outside the folder of pictures.")
        return open_photo(images / file, PIXELS[False])
    except ScenehopError as error:
        print(f"No embedding for {picture.id!r}. {error}", file=sys.stderr)
        return None
