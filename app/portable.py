"""A copy of a gallery that can leave this machine: it holds its own pictures, and no EXIF, date or local path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from scenehop import Gallery, Picture
from scenehop.gallery.store import write

SIZE = 1024  # pixels on a photo's longer side
_ABOUT = ("drawn", "graphs", "costs", "editor", "vocabulary", "credit", "embedding", "embedding_probe")
_INFO = ("credit", "license")


def copy_gallery(source: Gallery, ids: Sequence[str], folder: Path, **more: str) -> None:
    def pictures() -> Iterator[Picture]:
        for n, id in enumerate(tqdm(ids, "Copying the pictures", unit=" pictures", disable=None, delay=1)):
            picture = source.record(id)
            info = {key: picture.info[key] for key in _INFO if key in picture.info}
            if not source.scenes:
                info["file"] = f"{n // 1000}/{n}.jpg"  # the Hub takes only so many files in a folder
                (path := folder / "photos" / info["file"]).parent.mkdir(parents=True, exist_ok=True)
                source.picture(id, SIZE).save(path, quality=90)
            yield replace(picture, info=info)

    about = {key: source.about[key] for key in _ABOUT if key in source.about} | {"name": source.name} | more
    write(folder, pictures(), about if source.scenes else about | {"pictures": "photos"})
