"""Tells a folder of photos that has moved from another folder, by the photos' content."""

import shutil
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

from scenehop.errors import ScenehopError
from scenehop.gallery import corrections
from scenehop.gallery.manifest import about_of, writing
from scenehop.gallery.sources import parsed_folder
from scenehop.scenes.photos import folder as folders
from scenehop.scenes.photos.ledger import LEDGERS, known_photos

_SAMPLE = 100  # photos that are compared


def has_moved(gallery: Path, old: Path | None, new: Path) -> bool:
    """Whether `new` is the folder that a gallery was made from at `old`.

    Once the photos have left `old`, most of them must be in `new`, under any name. While they are still there, `new`
    must be a whole copy.
    """
    known = known_photos(gallery)
    sample = dict(list(known.items())[:: max(len(known) // _SAMPLE, 1)])
    files, by_size = folders.scan(new).files, defaultdict[str, list[str]](list)
    for id, signature in files.items():
        by_size[folders.size(signature)].append(id)

    @cache
    def digest(id: str) -> str | None:
        with suppress(OSError):
            return folders.digest(new / id)
        return None

    if old and any((old / id).exists() for id in sample):
        return known.keys() <= files.keys() and all(digest(id) == file.digest for id, file in sample.items())
    found = sum(
        any(digest(each) == file.digest for each in (id, *by_size[folders.size(file.signature)]))
        for id, file in sample.items()
    )
    return 2 * found > len(sample)


def inherit(gallery: Path, folder: Path, parser: str | None) -> None:
    """Gives a new gallery in the cache the results and corrections of the one that its folder had before it moved."""
    for other in sorted(gallery.parent.glob("*.gallery")):
        with suppress(ScenehopError):  # it is busy, damaged or from a newer Scenehop
            old = parsed_folder(other, about := about_of(other))
            if old and about.get("parsed_by") == parser and has_moved(other, old, folder):
                with writing(other):
                    for path in *other.glob(LEDGERS), *other.glob(corrections.FILE):
                        shutil.copyfile(path, gallery / "copying")
                        (gallery / "copying").replace(gallery / path.name)
                return
