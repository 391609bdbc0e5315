"""Downloads GQA's scene graphs and Visual Genome's photos. The next run fetches only the files that are missing."""

import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import filelock
import ijson
import pooch
from tqdm import tqdm

from scenehop.errors import ScenehopError
from scenehop.gallery import corrections
from scenehop.gallery.confidences import Confidences
from scenehop.gallery.manifest import about_of, writing
from scenehop.gallery.pictures import is_picture
from scenehop.gallery.sources import OtherSource
from scenehop.gallery.store import Picture, write
from scenehop.scenes import annotations
from scenehop.scenes.photos.ledger import delete_ledger

GRAPHS = "https://downloads.cs.stanford.edu/nlp/data/gqa/sceneGraphs.zip"
PHOTO_LIST = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset/image_data.json.zip"
CREDIT = "Scene graphs from GQA (Hudson and Manning 2019); photos from Visual Genome (Krishna et al. 2017)."
_SOURCE = "GQA"
_SPLITS = "val_sceneGraphs.json", "train_sceneGraphs.json"
_CONNECTIONS, _PIECE = 6, 60
_TRIES, _PATIENCE = 3, 30  # the latter in seconds
_OUTAGE = 8  # failed photos in a row


def get_gqa(
    out: Path, downloads: Path, limit: int | None, warn: Callable[[str], None], *, replace: bool = False
) -> int:
    """Writes a gallery of the first `limit` graphs, less those whose photo cannot be had, and counts it."""
    photos = downloads / "images"
    photos.mkdir(parents=True, exist_ok=True)
    with writing(out), filelock.FileLock(downloads / "download.lock"):
        if not replace and (old := about_of(out)) and old.get("credit") != CREDIT:
            raise OtherSource(out, old, _SOURCE)
        stored = {} if replace else {each.id: each for each in corrections.load(out)}
        pooch.get_logger().setLevel("WARNING")  # or it reports each file
        graphs = fetch(GRAPHS, downloads / "sceneGraphs.zip", zipfile.is_zipfile, bar=True)
        listing = fetch(PHOTO_LIST, downloads / "image_data.json.zip", zipfile.is_zipfile, bar=True)
        with _unzipped(listing, "image_data.json").open("rb") as file:
            urls = {f"{each['image_id']:d}.jpg": each["url"] for each in ijson.items(file, "item")}
        labelled = (each for split in _SPLITS for each in annotations.read(_unzipped(graphs, split), warn))
        pictures = _with_photos(islice(labelled, limit), urls, photos, warn)
        about = {"graphs": "given", "costs": "labelled", "pictures": str(photos.resolve()), "credit": CREDIT}
        pictures = corrections.over_source(pictures, stored, Confidences(()), warn)
        count = write(out, tqdm(pictures, "Photos", limit, unit=" photos", disable=None), about | {"source": _SOURCE})
        corrections.save(out, stored.values())
        delete_ledger(out)
        return count


def _with_photos(
    pictures: Iterator[Picture], urls: dict[str, str], folder: Path, warn: Callable[[str], None]
) -> Iterator[Picture]:
    def failure(picture: Picture) -> ScenehopError | None:
        if picture.id not in urls:
            return ScenehopError("Visual Genome does not list its photo.")
        try:
            fetch(urls[picture.id], folder / picture.id, is_picture)
        except ScenehopError as error:
            return error
        return None

    with ThreadPoolExecutor(_CONNECTIONS) as connections:
        while piece := list(islice(pictures, _PIECE)):
            failures = list(connections.map(failure, piece))
            if len(piece) >= _OUTAGE and all(failures[-_OUTAGE:]):  # the network is down: the old gallery must stay
                raise ScenehopError(f"{failures[-1]} No photo arrives any more. Run the command again to go on.")
            for picture, error in zip(piece, failures, strict=True):
                if error:
                    warn(f"Skipped {picture.id}. {error}")
                else:
                    yield picture


def fetch(url: str, path: Path, is_sound: Callable[[Path], bool], *, bar: bool = False) -> Path:
    """Downloads `url` unless `path` is there already. The file appears only once it is whole and sound."""
    if not url.startswith(("https://", "http://")):
        raise ScenehopError(f"{url!r} is not a web address.")
    downloader, problem = pooch.HTTPDownloader(bar and sys.stderr.isatty(), 1 << 16, timeout=_PATIENCE), ""
    for _ in range(0 if path.exists() else _TRIES):
        try:
            new = Path(pooch.retrieve(url, None, f"{path.name}.new", path.parent, downloader=downloader))
        except OSError as error:
            problem = str(error)
            continue
        if is_sound(new):
            return new.replace(path)
        new.unlink()
        problem = "the server sent something else"
    if problem:
        raise ScenehopError(f"{url} could not be downloaded ({problem}).")
    return path


def _unzipped(archive: Path, name: str) -> Path:
    path, partial = archive.with_name(name), archive.with_name(f"{name}.part")
    if not path.exists():
        try:
            with zipfile.ZipFile(archive) as zipped, partial.open("wb") as file:
                shutil.copyfileobj(zipped.open(name), file)
        except (zipfile.BadZipFile, zlib.error, KeyError) as error:
            archive.unlink()
            raise ScenehopError(
                f"{archive.name} holds no sound {name}. Run the command again to fetch it anew."
            ) from error
        partial.replace(path)
    return path
