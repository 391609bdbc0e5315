"""Adds embeddings to pictures whose graphs come from an annotation file."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scenehop.errors import ScenehopError
from scenehop.gallery import stays_inside
from scenehop.gallery.confidences import Confidences
from scenehop.gallery.pictures import Photo, open_photo
from scenehop.gallery.store import Picture, Store
from scenehop.graph import Graph
from scenehop.models.embedders import Embedder
from scenehop.scenes.photos import embedding
from scenehop.scenes.photos.publisher import about_parsed
from scenehop.scenes.photos.steps import embedding_step, with_steps

_BATCH = 8


class Looks:
    def __init__(
        self, images: Path, model: Embedder | None = None, *, parsed: bool = False, kept: Store | None = None
    ) -> None:
        """`parsed` graphs get the built-in parser's confidences too. What `kept` holds is not worked out again."""
        self._images, self._parsed, self._kept = images, parsed, kept
        self._steps = [embedding_step(model, kept.about if kept else {})] if model else []
        self.about: dict[str, Any] = about_parsed(images) if parsed else {}
        if parsed and kept:
            self.about |= {key: kept.about.get(key) for key in ("parser", "vocabulary")}
        self.about |= self._steps[0].about if model else {}
        self._confidences = Confidences(self.about.get("vocabulary", ()))

    def added(self, pictures: Iterable[Picture]) -> Iterator[Picture]:
        """Adds the embeddings. An unreadable picture is reported, and gets zeros, which match nothing."""
        pictures, count, unread = iter(pictures), 0, 0
        while batch := list(islice(pictures, _BATCH)):
            done = {n: known for n, picture in enumerate(batch) if (known := self._known(picture))}
            photos = {n: photo for n, each in enumerate(batch) if n not in done and (photo := self._photo(each))}
            seen = dict(zip(photos, self._see(list(photos.values())), strict=True)) if photos else {}
            count, unread = count + len(batch), unread + len(batch) - len(done) - len(seen)
            for n, picture in enumerate(batch):
                merged = done.get(n) or self._confidences.reparsed(seen.get(n) or self._blank, picture.graph)
                yield replace(merged, id=picture.id, info=picture.info)
        if unread and unread == count:
            raise ScenehopError(
                f"None of the {unread:,} pictures could be read below {self._images}. Is --images right?"
            )

    def _known(self, picture: Picture) -> Picture | None:
        if not self._kept or picture.id not in self._kept:
            return None
        old = self._kept.record(picture.id)
        is_same_file = Path(self._kept.file(picture.id)).name == Path(picture.info.get("file", picture.id)).name
        return self._confidences.corrected(old, picture.graph) if is_same_file and np.any(old.look) else None

    def _photo(self, picture: Picture) -> Photo | None:
        file = picture.info.get("file", picture.id)
        try:
            if not stays_inside(file):
                raise ScenehopError("Its file lies outside the folder of pictures.")
            pixels = max([embedding.PIXELS[self._parsed], *(step.pixels for step in self._steps)])
            return open_photo(self._images / file, pixels)
        except ScenehopError as error:
            print(f"No embedding for {picture.id!r}. {error}", file=sys.stderr)
            return None

    def _see(self, photos: Sequence[Photo]) -> list[Picture]:
        images = [photo.image for photo in photos]
        if self._parsed:
            if self.about["parser"] != about_parsed(self._images)["parser"]:
                raise ScenehopError("An earlier Scenehop parsed these pictures. To add others, give --embed --replace.")
            seen = embedding.parse_photos(photos)
        else:
            seen = embedding.measure_images(images) if self._steps else embedding.embed_images(images)
        seen = with_steps(seen, images, self._steps)
        if self._kept:  # an older gallery lacks some arrays
            return [replace(x, arrays={k: v for k, v in x.arrays.items() if k in self._kept.arrays}) for x in seen]
        return seen

    @cached_property
    def _blank(self) -> Picture:
        """Zeros in the shape of every array."""
        like = (
            self._kept.record(self._kept.ids[0])
            if self._kept
            else self._see([Photo(Image.new("RGB", (8, 8)), None)])[0]
        )
        presence = None if like.presence is None else np.zeros_like(like.presence)
        arrays = {name: np.zeros_like(each) for name, each in like.arrays.items()}
        return Picture("", Graph(), {}, np.zeros_like(like.look), presence, arrays)
