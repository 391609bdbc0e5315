"""Downloads GQA's scene graphs and Visual Genome's photos. Whatever stops it, the next run goes on from there."""

import shutil
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from http.client import HTTPException
from itertools import islice
from pathlib import Path

import filelock
import ijson
from tqdm import tqdm

from scenehop.errors import ScenehopError
from scenehop.gallery.pictures import is_picture
from scenehop.gallery.store import Picture, write, writing
from scenehop.scenes import annotations

GRAPHS = "https://downloads.cs.stanford.edu/nlp/data/gqa/sceneGraphs.zip"
PHOTO_LIST = "https://homes.cs.washington.edu/~ranjay/visualgenome/data/dataset/image_data.json.zip"
CREDIT = "Scene graphs from GQA (Hudson and Manning 2019); photos from Visual Genome (Krishna et al. 2017)."
_SPLITS = "val_sceneGraphs.json", "train_sceneGraphs.json"
_CONNECTIONS, _PIECE = 6, 60
_TRIES, _PATIENCE = 3, 30  # the latter in seconds
_OUTAGE = 8  # failed photos in a row


def get_gqa(out: Path, downloads: Path, limit: int | None, warn: Callable[[str], None]) -> int:
    """Writes a gallery of the first `limit` graphs, less those whose photo cannot be had, and counts it."""
    photos = downloads / "images"
    photos.mkdir(parents=True, exist_ok=True)
    with writing(out), filelock.FileLock(downloads / "download.lock"):
        graphs = fetch(GRAPHS, downloads / "sceneGraphs.zip", zipfile.is_zipfile, bar=True)
        listing = fetch(PHOTO_LIST, downloads / "image_data.json.zip", zipfile.is_zipfile, bar=True)
        with _unzipped(listing, "image_data.json").open("rb") as file:
            urls = {f"{each['image_id']:d}.jpg": each["url"] for each in ijson.items(file, "item")}
        labelled = (each for split in _SPLITS for each in annotations.read(_unzipped(graphs, split), warn))
        pictures = _with_photos(islice(labelled, limit), urls, photos, warn)
        about = {"graphs": "given", "costs": "labelled", "pictures": str(photos.resolve()), "credit": CREDIT}
        return write(out, tqdm(pictures, "Photos", limit, unit=" photos", disable=None), about)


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
    """`path` appears only once it is whole. Until then its bytes wait beside it, and are not asked for again."""
    if not url.startswith(("https://", "http://")):
        raise ScenehopError(f"{url!r} is not a web address.")
    partial, problem = path.with_name(f"{path.name}.part"), ""
    for _ in range(0 if path.exists() else _TRIES):
        try:
            _append(url, partial, bar)
        except (urllib.error.URLError, HTTPException, TimeoutError, ConnectionError) as error:
            problem = str(getattr(error, "reason", error))
            continue
        if is_sound(partial):
            return partial.replace(path)
        partial.unlink()
        problem = "the server sent something else"
    if problem:
        raise ScenehopError(f"{url} could not be downloaded ({problem}).")
    return path


def _append(url: str, partial: Path, bar: bool) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=_PATIENCE)
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is left
            return
        raise
    have *= response.status == HTTPStatus.PARTIAL_CONTENT  # a server may ignore the range
    total = response.length and have + response.length
    shown = tqdm(desc=partial.stem, total=total, initial=have, unit="B", unit_scale=True, disable=None if bar else True)
    with response, shown, partial.open("ab" if have else "wb") as file:
        while piece := response.read1(1 << 16):
            shown.update(file.write(piece))
    if response.length:
        raise ConnectionError("the connection broke off")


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
