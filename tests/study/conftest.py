import importlib
import random
import runpy
import shutil
import sys
import zlib
from contextlib import nullcontext
from itertools import combinations
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD
from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parent))

from hub import TOKEN, Hub
from studies import THINGS, write_study

from scenehop import Picture, baseline
from scenehop.app.study import editors, remote
from scenehop.app.study.page import Page
from scenehop.gallery.store import PLACE, write
from scenehop.scenes import photos

_page = runpy.run_path(str(Path(__file__).parents[1] / "app" / "conftest.py"))
browser, staged = _page["browser"], _page["staged"]
hosted = importlib.import_module("hosted")  # the page's tests have put their folder on the path


@pytest.fixture
def context(browser):
    expect.set_options(timeout=30_000)  # for a loaded machine
    with browser.new_context() as context, hosted.sealed(context):
        errors = []
        context.on("weberror", lambda each: errors.append(each.error))
        yield context
        assert not errors


@pytest.fixture
def where():
    return "space"


@pytest.fixture
def serve(where):
    """Serves a study in place of the last one, at the same address, as after a restart."""
    now = {}

    def serve(study):
        if now.get("study") is not study:
            if now:
                now["page"].close(verbose=False)
            now.update(study=study, page=Page(study).launch("127.0.0.1", now["page"].server_port if now else 0))
        return now["page"].local_url

    with hosted.as_a_space() if where == "space" else nullcontext():
        yield serve
    if now:
        now["page"].close(verbose=False)


@pytest.fixture
def visit(serve, context):
    """Opens a study in a new tab."""

    def visit(study, query=""):
        (page := context.new_page()).goto(serve(study) + query)
        page.wait_for_selector("#scenehop[aria-busy=false]", state="attached")
        return page

    return visit


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """Forty photos that say where and when they were taken, each of a boy and three things."""
    folder, pictures = tmp_path_factory.mktemp("private-album"), []
    for n, things in enumerate(random.Random(0).sample(list(combinations(THINGS, 3)), 40)):
        info = {"taken": "2019-07-04T12:00:00", PLACE: {"latitude": 48.8534, "longitude": 2.3488}, "city": "Paris"}
        pictures.append(Picture(f"photo-{n:02}.jpg", staged.holding("boy", *things), info))
        (folder / pictures[-1].id).write_bytes(staged.photo(pictures[-1].graph, (160, 120)))
    write(folder / "album.gallery", pictures, {"pictures": str(folder), "graphs": "given"})
    return folder / "album.gallery"


@pytest.fixture
def make_study(gallery, tmp_path):
    return lambda **changes: write_study(tmp_path / "study", gallery, **changes)


@pytest.fixture
def shipped(monkeypatch, tmp_path):
    """The file that stands for the shipped ISE. It holds the small program editor, and a test may overwrite it."""
    path = shutil.copy(editors.SHIPPED["programs"], tmp_path / "ise.safetensors")
    monkeypatch.setitem(editors.SHIPPED, "ise", path)
    return path


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    """Stands in for SigLIP, and lists the pictures that it was given."""
    seen = []

    def vector(content):
        values = np.random.default_rng(zlib.crc32(content)).normal(size=768).astype(np.float32)
        return values / np.linalg.norm(values)

    def embed_pictures(images):
        seen.extend(images)
        return np.array([vector(image.tobytes()) for image in images])

    monkeypatch.setattr(photos, "embed_pictures", embed_pictures)
    monkeypatch.setattr(baseline, "embed_texts", lambda texts, about: np.array([vector(t.encode()) for t in texts]))
    return seen


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path_factory):
    """Every test, and every process that it starts, has the stand-in for its Hub."""
    folder = tmp_path_factory.mktemp("hub")
    with Hub(folder / "contents") as hub:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(remote, "PACE", 0.0)
        for name, value in {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_XET_CACHE": str(folder / "cache")}.items():
            monkeypatch.setenv(name, value)
        yield hub
        hub.shutdown()


parser = runpy.run_path(str(Path(__file__).parents[1] / "photos" / "conftest.py"))["parser"]


@pytest.fixture
def staged_photos(tmp_path):
    """A plain folder of four photos with GPS tags."""
    (folder := tmp_path / "holiday").mkdir()
    for n in range(4):
        (exif := Image.Exif())[IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 0.0), 3: "E", 4: (2.0, 21.0, 0.0)}
        Image.new("RGB", (160, 120), (20 * n + 10, 0, 0)).save(folder / f"{n}.jpg", exif=exif)
    return folder
