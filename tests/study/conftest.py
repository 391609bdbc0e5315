import random
import runpy
import shutil
import sys
import zlib
from itertools import combinations
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parent))

from hub import TOKEN, Hub
from studies import THINGS, write_study

from scenehop import Picture
from scenehop.app.study import editors, remote
from scenehop.gallery.store import write
from scenehop.scenes import photos

_page = runpy.run_path(str(Path(__file__).parents[1] / "app" / "conftest.py"))
browser, staged = _page["browser"], _page["staged"]


@pytest.fixture(scope="session")
def gallery(tmp_path_factory):
    """Forty photos that say where and when they were taken, each of a boy and three things."""
    folder, pictures = tmp_path_factory.mktemp("private-album"), []
    for n, things in enumerate(random.Random(0).sample(list(combinations(THINGS, 3)), 40)):
        pictures.append(Picture(f"photo-{n:02}.jpg", staged.holding("boy", *things), {"taken": "2019-07-04T12:00:00"}))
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
        values = np.random.default_rng(zlib.crc32(content)).normal(size=16).astype(np.float32)
        return values / np.linalg.norm(values)

    def embed_pictures(images):
        seen.extend(images)
        return np.array([vector(image.tobytes()) for image in images])

    monkeypatch.setattr(photos, "embed_pictures", embed_pictures)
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
