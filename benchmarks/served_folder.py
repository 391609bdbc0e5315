"""How soon a photo that is copied into a large served folder can be searched, and how soon a moved one can.

    python benchmarks/served_folder.py PHOTOS [--pictures 50000] [--new 5]

The folder is filled with tiny files that borrow the parses of a few of PHOTOS. The new photos are really parsed.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image

from scenehop import Picture
from scenehop.app.source import Source
from scenehop.scenes.photos import Indexer, parse_image, workers

BORROWED = 8  # photos


def fill(folder: Path, gallery: Path, photos: list[Path], count: int) -> None:
    parsed, random = [parse_image(Image.open(photo)) for photo in photos], np.random.default_rng(0)

    def varied() -> Picture:
        picture = parsed[random.integers(len(parsed))]
        look = np.asarray(picture.look) + random.normal(0, 0.02, np.shape(picture.look))
        return replace(picture, look=look / np.linalg.norm(look))

    Image.new("RGB", (16, 12)).save(small := folder.with_name("small.jpg"))
    for n in range(count):
        (folder / str(n // 500)).mkdir(parents=True, exist_ok=True)
        (folder / str(n // 500) / f"IMG_{n}.jpg").write_bytes(small.read_bytes() + str(n).encode())
    with patch.object(workers, "parse_files", lambda files, *_: [varied() for _ in files]):
        Indexer(folder, gallery).run()


def sizes(gallery: Path) -> dict[Path, int]:
    return {path: path.stat().st_size for path in gallery.glob("data-*/*")}


def wait_for(source: Source, id: str, change: Callable[[], object]) -> float:
    """Makes a change in an idle server's folder, and gives the seconds until that picture can be searched."""
    time.sleep(5)
    started = time.perf_counter()
    change()
    while id not in source.gallery():
        time.sleep(0.02)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--pictures", type=int, default=50_000)
    parser.add_argument("--new", type=int, default=5)
    args = parser.parse_args()
    photos = sorted(args.photos.glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        fill(folder := Path(scratch, "photos"), gallery := Path(scratch, "gallery"), photos[:BORROWED], args.pictures)
        (source := Source("photos", gallery, indexer=Indexer(folder, gallery))).start()
        while source.is_busy:
            time.sleep(0.1)
        new, before = photos[BORROWED : BORROWED + args.new], sizes(gallery)
        seconds = [wait_for(source, photo.name, partial(shutil.copy, photo, folder)) for photo in new]
        written = sum(size - before.get(path, 0) for path, size in sizes(gallery).items()) / len(seconds)
        moving = wait_for(source, "moved.jpg", partial(shutil.move, folder / "0" / "IMG_0.jpg", folder / "moved.jpg"))
        source.stop()
        whole = sum(path.stat().st_size for path in gallery.rglob("*") if path.is_file()) / len(source.gallery())
    print(f"Among {args.pictures:,} photos, a new one is searchable after {statistics.median(seconds):.1f} s", end=" ")
    print(f"(at most {max(seconds):.1f} s), and adds {written / 1000:.0f} kB to the arrays.")
    print(f"A photo that is moved is searchable again after {moving:.1f} s.")
    print(f"A photo takes {whole / 1000:.0f} kB in the gallery, with the ledger.")


if __name__ == "__main__":
    main()
