"""A folder of photos that is indexed and watched as it is served, with stand-ins for the models."""

import io
import time
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

import hosted
import numpy as np
import staged
from PIL import Image

from scenehop import Picture
from scenehop.app import server
from scenehop.app.owner import Owner
from scenehop.app.site import Site
from scenehop.app.source import Source
from scenehop.models import texts
from scenehop.scenes.photos import Indexer, embedding, vocabulary, workers

PATIENCE = 120  # seconds
SCENES = [
    staged.holding(who, what, *others)
    for others in ([], ["dog"], ["cat"], ["horse"], ["dog", "tree"])
    for who in ("boy", "girl", "man", "woman")
    for what in ("kite", "umbrella")
]
SHEEP = len(SCENES)  # no photo shows this scene until a test adds one
SCENES.append(staged.holding("man", "rope", "sheep"))
BURST = [f"2019/burst/shot {n}.jpg" for n in range(3)]
SCENES.append(staged.holding("woman", "camera", "giraffe"))


def name(scene):
    return f"{2019 + scene % 2}/{'-'.join(item.name for item in SCENES[scene].objects)}.jpg"


def put(path, scene, size=(160, 120), second=0):
    """Writes a photo with a date and a place, whose top row of pixels tells the stand-in parser its scene."""
    image = Image.open(io.BytesIO(staged.photo(SCENES[scene], size)))
    exif = image.getexif()
    exif[0x0132] = f"{2019 + scene % 2}:07:{1 + scene % 28:02} 12:30:{second:02}"
    image.paste((5 * scene,) * 3, (0, 0, size[0], size[1] // 7))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=exif, quality=95)


def fill(folder):
    for scene in range(SHEEP):
        put(folder / name(scene), scene)
    for n, id in enumerate(BURST):
        put(folder / id, len(SCENES) - 1, (1600, 1200), n)
    (folder / "cut short.jpg").write_bytes(b"\xff\xd8\xff\xe0 nothing more")
    return folder


def embed(words):
    """Texts that share words are alike, and others are not."""
    seeds = [zlib.crc32(word.encode()) for word in words]
    vector = sum(np.random.default_rng(seed).normal(size=texts.WIDTH) for seed in seeds)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def parse(photos, *, refined=True):
    pictures = []
    for photo in photos:
        graph = SCENES[round(photo.image.getpixel((2, 2))[0] / 5)]
        names = [item.name for item in graph.objects]
        presence = np.array([0.99 if column in names else 0.001 for column in vocabulary.columns()])
        pictures.append(Picture("", graph, {"taken": photo.taken} if photo.taken else {}, embed(names), presence))
    return pictures


def stand_in(patch, cache):
    patch.setenv("SCENEHOP_CACHE", str(cache))
    patch.setenv("SCENEHOP_DEVICE", "cpu")
    patch.setattr(workers, "parse_photos", parse)
    patch.setattr(embedding, "parse_photos", parse)
    patch.setattr(texts, "_known", {})
    patch.setattr(texts, "_through_the_model", lambda phrases, about: [embed(each.split()) for each in phrases])


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def launch(site, port=0, password=""):
    """Launches as a Space, with a page that waits long enough for a loaded machine."""
    with hosted.as_a_space(), mock.patch.object(server, "PATIENCE", PATIENCE):
        return site.launch("127.0.0.1", port, password)


@dataclass
class Served:
    folder: object
    source: Source
    site: Site
    url: str

    @property
    def owners_link(self):
        return self.url + self.site.owner.link


@contextmanager
def serving(folder, port=0, password="", systems=()):
    indexer = Indexer(folder)
    source = Source("photos", indexer.gallery, staged.edit, indexer, systems)
    source.start()
    try:
        wait_until(lambda: not source.is_busy)
        assert not source.failure
        page = launch(site := Site([source], owner=Owner()), port, password)
        try:
            yield Served(folder, source, site, page.local_url)
        finally:
            page.close(verbose=False)
    finally:
        source.stop()
