"""What a Space runs. It imports the heavy libraries late, as ZeroGPU's `spaces` must come before them."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    from scenehop import Gallery, Picture

DEVICE = "SCENEHOP_DEVICE"
GPU_SECONDS = 30  # asked for at a time; it must fit into an anonymous visitor's two minutes a day


def serve_search(galleries: Sequence[str | Path], systems: Sequence[str] = (), modules: Path | None = None) -> None:
    """Serves the search page, as `serve` does. The systems' own files are in the folder `modules`."""
    sys.path += [str(modules)] if modules else []
    parse = _photo_parser()
    from scenehop import Gallery
    from scenehop.app.site import Site
    from scenehop.app.source import Source

    with _refusing():
        names = [each if isinstance(each, str) else Gallery.open(each).name for each in galleries]
        sources = [Source(name, each, systems=systems) for name, each in zip(names, galleries, strict=True)]
        sources[0].open()
        page = Site(sources, parse).launch()
    print(f"Scenehop is at {page.local_url}", flush=True)
    page.block_thread()


def serve_study(bucket: str | None) -> None:
    _photo_parser()  # a study takes no photos, but ZeroGPU starts only a Space that has a GPU function
    from scenehop.app.study.frozen import DATA, Frozen
    from scenehop.app.study.log import Log
    from scenehop.app.study.page import Page
    from scenehop.app.study.remote import Remote
    from scenehop.app.study.running import Study

    with _refusing(), tempfile.TemporaryDirectory() as scratch:
        if not bucket:
            raise ScenehopError("A study needs lasting storage. Run `scenehop space` again, with --push or --storage.")
        if not os.environ.get("HF_TOKEN"):
            raise ScenehopError(f"Add the secret HF_TOKEN in the Space's settings: a token that may write to {bucket}.")
        remote = Remote(Path(scratch), bucket)
        remote.check()
        remote.pull(everything=True)
        frozen = Frozen.open(remote.folder)
        frozen.check()
        page = Page(Study(frozen, Log(remote.folder / DATA, remote.save))).launch()
        print(f"The study is at {page.local_url}", flush=True)
        page.block_thread()


def _photo_parser() -> Callable[[bytes, "Gallery"], "Picture"] | None:
    """On ZeroGPU, makes a parser of uploads that borrows the GPU. Turns stay on the CPU, which answers sooner."""
    if os.environ.get("SPACES_ZERO_GPU", "").lower() not in ("1", "t", "true"):
        return None
    os.environ[DEVICE] = "cpu"  # there torch claims a GPU in this process too, where it may not be used
    import spaces

    from scenehop import Gallery
    from scenehop.scenes import photos

    @spaces.GPU(duration=GPU_SECONDS)
    def on_gpu(data: bytes, gallery: Path) -> "Picture":
        os.environ[DEVICE] = "cuda"  # in a forked process, so the server's own setting stays
        return photos.parse_upload(data, Gallery.open(gallery))

    def parse(data: bytes, gallery: Gallery) -> "Picture":
        try:
            return on_gpu(data, gallery.folder)
        except Exception as error:  # the quota is spent, or no GPU is free; a bad photo fails again below
            logging.getLogger(__name__).warning("Reading a photo on the CPU instead of the GPU: %s", error)
            return photos.parse_upload(data, gallery)

    return parse


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ScenehopError as error:
        sys.exit(f"This Space will not start. {error}")
