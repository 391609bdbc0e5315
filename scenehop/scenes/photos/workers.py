"""Where batches of files are parsed: in this process, or on a Ray cluster. Both run `parse_files`."""

import io
import logging
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from scenehop.errors import ScenehopError
from scenehop.gallery.pictures import Photo, open_photo
from scenehop.gallery.store import Picture
from scenehop.scenes.photos.embedding import PIXELS, parse_photos

Results = list[Picture | ScenehopError]  # one for each file, in order
_DECODERS = min(os.cpu_count() or 1, 8)


class Workers(NamedTuple):
    submit: Callable[[Sequence[Path], bool], Future[Results]]  # (files, refined)
    batch: int  # photos
    at_once: int  # batches


def parse_files(files: Sequence[Path | bytes | ScenehopError], refined: bool) -> Results:
    def decode(file: Path | bytes | ScenehopError) -> Photo | ScenehopError:
        if isinstance(file, ScenehopError):
            return file
        try:
            return open_photo(io.BytesIO(file) if isinstance(file, bytes) else file, PIXELS[refined])
        except ScenehopError as error:
            return type(error)(str(error))  # without its traceback, which holds the decoder's memory

    with ThreadPoolExecutor(_DECODERS) as decoders:
        photos = list(decoders.map(decode, files))
    parsed = iter(parse_photos([each for each in photos if isinstance(each, Photo)], refined=refined))
    return [next(parsed) if isinstance(each, Photo) else each for each in photos]


def open_workers(ray: str | None) -> AbstractContextManager[Workers]:
    return _here() if ray is None else _cluster(ray)


@contextmanager
def _here() -> Iterator[Workers]:
    from scenehop.models.pretrained import best_device

    # A GPU is kept busy by decoding one batch while another runs; a CPU is busy either way.
    batch, at_once = (32, 2) if best_device().type == "cuda" else (8, 1)
    with ThreadPoolExecutor(at_once) as threads:
        yield Workers(lambda files, refined: threads.submit(parse_files, files, refined), batch, at_once)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    """The files' bytes travel with each task, so the cluster need not see the folder."""
    _knock(address)
    try:
        import ray
    except ImportError:
        raise ScenehopError('--ray needs Ray, here and on the cluster: pip install ".[ray]".') from None
    connected = ray.is_initialized()
    try:
        ray.init(address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise ScenehopError(f"No Ray cluster answers at {address}. ({error})") from error
    resources = ray.cluster_resources()
    gpus, cores = int(resources.get("GPU", 0)), int(resources.get("CPU", 1))
    share = min(max(cores, 1), 2)  # each worker holds the models, about 1.5 GB, so not one a core
    task = ray.remote(num_gpus=min(gpus, 1), num_cpus=share, max_calls=0)(parse_files)

    def submit(files: Sequence[Path], refined: bool) -> Future[Results]:
        return task.remote([_content(file) for file in files], refined).future()

    try:
        yield Workers(submit, 32 if gpus else 8, 2 * (gpus or max(cores // share, 1)))
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ScenehopError(f"The Ray cluster failed; is Scenehop installed on every node? ({cause})") from error
    finally:
        if not connected:
            ray.shutdown()


def _knock(address: str) -> None:
    """Ray itself would go on trying a wrong address for minutes."""
    try:
        head = urlsplit(address if "://" in address else f"//{address}")
        if head.port:
            socket.create_connection((head.hostname, head.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise ScenehopError(f"No Ray cluster answers at {address}. ({error})") from error


def _content(file: Path) -> bytes | ScenehopError:
    try:
        return file.read_bytes()
    except OSError as error:
        return ScenehopError(f"It cannot be read: {error.strerror}.")
