"""Where batches of files are parsed: in this process, or on a Ray cluster. Both run `parse_files`."""

import io
import logging
import os
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from scenehop.errors import ScenehopError
from scenehop.gallery.pictures import Photo, Source, open_photo
from scenehop.gallery.store import Picture
from scenehop.scenes.photos.embedding import PIXELS, parse_photos

Results = list[Picture | ScenehopError]  # one for each file, in order
Opener = Callable[[Source, int], Photo]  # `open_photo`, or a function that also makes other use of the pixels
_DECODERS = min(os.cpu_count() or 1, 8)
_CLIENT_PORT = 10001
_ADDRESSES = f"Give ray://HOST:{_CLIENT_PORT}, or on one of the cluster's own nodes HOST:6379 or auto."


class Workers(NamedTuple):
    submit: Callable[[Sequence[Path], bool], Future[Results]]  # (files, refined)
    batch: int  # photos
    at_once: int  # batches


def parse_files(files: Sequence[Path | bytes | ScenehopError], refined: bool, opener: Opener = open_photo) -> Results:
    """Decodes and parses a batch of photos. A file that cannot be read gives its error in place of a picture."""

    def decode(file: Path | bytes | ScenehopError) -> Photo | ScenehopError:
        if isinstance(file, ScenehopError):
            return file
        try:
            return opener(io.BytesIO(file) if isinstance(file, bytes) else file, PIXELS[refined])
        except ScenehopError as error:
            return type(error)(str(error))  # without its traceback, which holds the decoder's memory

    with ThreadPoolExecutor(_DECODERS) as decoders:
        photos = list(decoders.map(decode, files))
    parsed = iter(parse_photos([each for each in photos if isinstance(each, Photo)], refined=refined))
    return [next(parsed) if isinstance(each, Photo) else each for each in photos]


def open_workers(ray: str | None, opener: Opener = open_photo) -> AbstractContextManager[Workers]:
    """The workers of the Ray cluster at this address, or without one those of this process, which use `opener`."""
    return _here(opener) if ray is None else _cluster(ray)


@contextmanager
def _here(opener: Opener) -> Iterator[Workers]:
    from scenehop.models.pretrained import best_device

    # A GPU is kept busy by decoding one batch while another runs; a CPU is busy either way.
    batch, at_once = (32, 2) if best_device().type == "cuda" else (8, 1)
    with ThreadPoolExecutor(at_once) as threads:
        yield Workers(lambda files, refined: threads.submit(parse_files, files, refined, opener), batch, at_once)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    """Joins a running Ray cluster. The files' bytes travel with each task, so the cluster need not see the folder."""
    address = _reachable(address)
    if not (find_spec("ray") and (find_spec("grpc") or not address.startswith("ray://"))):
        raise ScenehopError('--ray needs Ray and its client, here and on the cluster: pip install "ray[client]".')
    import ray

    connected = ray.is_initialized()
    try:
        ray.init(address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:  # the last says that the versions of Ray or Python differ
        raise ScenehopError(f"The Ray cluster at {address} cannot be joined ({error}). {_ADDRESSES}") from error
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


def _reachable(address: str) -> str:
    """Completes a cluster's address, and checks that something answers. Ray would try a wrong one for minutes."""
    if (address := address.strip()) == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address == "auto":
        return address
    if address in ("", "local"):  # with these Ray would start a cluster
        raise ScenehopError(f"--ray joins a running cluster and starts none. Leave it out to parse here. {_ADDRESSES}")
    try:
        head = urlsplit(address if "://" in address else f"//{address}")
        if head.scheme not in ("", "ray") or not head.hostname or not (head.port or head.scheme):
            raise ValueError("that is not the form of an address")
        socket.create_connection((head.hostname, head.port or _CLIENT_PORT), timeout=10).close()
    except (OSError, ValueError) as error:
        raise ScenehopError(f"No Ray cluster answers at {address} ({error}). {_ADDRESSES}") from error
    return address if head.port else f"ray://{head.netloc}:{_CLIENT_PORT}"


def _content(file: Path) -> bytes | ScenehopError:
    try:
        return file.read_bytes()
    except OSError as error:
        return ScenehopError(f"It cannot be read: {error.strerror}.")
