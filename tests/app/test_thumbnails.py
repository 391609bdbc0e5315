"""A large photo is decoded for the page at most once, and its copies last as long as it does."""

import io
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import folder
import httpx
import pytest
from PIL import Image

from scenehop import Gallery, Graph, Picture
from scenehop.app import thumbnails
from scenehop.app.pictures import Pictures
from scenehop.app.render import MEDIUM, SMALL
from scenehop.gallery.store import write


@pytest.fixture(autouse=True)
def decoded(models, monkeypatch):
    """The names of the photos that were decoded for their copies alone."""
    names, open_picture = [], thumbnails.open_picture
    monkeypatch.setattr(thumbnails, "_SLOW", 5_000)
    monkeypatch.setattr(
        thumbnails, "open_picture", lambda path, size: names.append(path.name) or open_picture(path, size)
    )
    return names


@pytest.fixture
def gallery(tmp_path):
    for scene, (name, width) in enumerate({"large.jpg": 1600, "larger.jpg": 2400}.items()):
        folder.put(tmp_path / "photos" / name, scene, (width, width * 3 // 4))
    pictures = [Picture(name, Graph()) for name in ("large.jpg", "larger.jpg")]
    write(tmp_path / "gallery", pictures, {"pictures": "../photos"})
    return Gallery.open(tmp_path / "gallery")


def sizes_kept(gallery, id):
    original = thumbnails.original_of(gallery, id)
    return [size for size in (SMALL, MEDIUM) if thumbnails.stored(gallery, original, size)]


def test_indexing_leaves_both_copies_and_they_go_with_the_photo(tmp_path, decoded):
    folder.put(tmp_path / "photos" / "small.jpg", 0, (40, 30))
    folder.put(large := tmp_path / "photos" / "large.png", 1, (2400, 1800))
    with folder.serving(large.parent) as served:
        for size in SMALL, MEDIUM:
            query = {"gallery": "photos", "id": "large.png", "size": size}
            copy = Image.open(io.BytesIO(httpx.get(served.url + "picture", params=query, trust_env=False).content))
            assert (copy.format, copy.size) == ("JPEG", (size, size * 3 // 4)) and not copy.getexif()
        kept = list(thumbnails.folder_of(served.source.newest.folder).iterdir())
        assert len(kept) == 2 and not decoded
        large.unlink()
        folder.wait_until(lambda: not any(path.exists() for path in kept))


def test_keeping_copies_changes_nothing_that_the_parser_sees(gallery):
    path, opener = gallery.path("larger.jpg"), thumbnails.keeping_opener(gallery.folder)
    assert opener(path, 360 * 360) == thumbnails.open_photo(path, 360 * 360)
    assert sizes_kept(gallery, "larger.jpg") == [SMALL]  # a preview from so few pixels would be blurred
    assert opener(path, 640 * 480) == thumbnails.open_photo(path, 640 * 480)
    assert sizes_kept(gallery, "larger.jpg") == [SMALL, MEDIUM]


@pytest.mark.parametrize("has_room", [True, False])
def test_a_photo_that_many_ask_for_at_once_is_decoded_once(gallery, decoded, has_room, monkeypatch):
    if not has_room:
        monkeypatch.setenv("SCENEHOP_CACHE", str(gallery.path("large.jpg")))  # nothing can be written below a file
    original, sizes = thumbnails.original_of(gallery, "large.jpg"), [MEDIUM, SMALL] * 3
    with ThreadPoolExecutor(len(sizes)) as threads:
        copies = list(threads.map(lambda size: thumbnails.copies_of(gallery, original)[size], sizes))
    assert [Image.open(io.BytesIO(each)).width for each in copies] == sizes and decoded == ["large.jpg"]


def test_only_the_slowest_photos_get_a_preview_in_advance(gallery, decoded, monkeypatch):
    monkeypatch.setattr(thumbnails, "_PREVIEWS", 1)
    assert not thumbnails.prepare(gallery, lambda: True) and not decoded
    assert thumbnails.prepare(gallery, lambda: False) and thumbnails.prepare(gallery, lambda: False)
    assert decoded == ["larger.jpg", "large.jpg"]
    assert (sizes_kept(gallery, "larger.jpg"), sizes_kept(gallery, "large.jpg")) == ([SMALL, MEDIUM], [SMALL])


def test_the_copies_outlast_an_unplugged_drive(gallery, tmp_path):
    thumbnails.prepare(gallery, lambda: False)
    shutil.move(tmp_path / "photos", tmp_path / "away")
    thumbnails.prepare(gallery, lambda: False)
    shutil.move(tmp_path / "away", tmp_path / "photos")
    assert sizes_kept(gallery, "large.jpg") == [SMALL, MEDIUM]


def test_a_photo_that_was_edited_is_not_shown_from_its_old_copy(gallery):
    old = thumbnails.copies_of(gallery, thumbnails.original_of(gallery, "large.jpg"))[SMALL]
    folder.put(gallery.path("large.jpg"), 9, (1200, 1600))
    new = thumbnails.copies_of(gallery, thumbnails.original_of(gallery, "large.jpg"))[SMALL]
    assert [Image.open(io.BytesIO(each)).size for each in (old, new)] == [(400, 300), (300, 400)]


def test_the_first_row_does_not_wait_behind_the_thumbnails_of_an_earlier_grid(gallery):
    pictures, released = Pictures({"photos": lambda: gallery}), threading.Event()
    for _ in range(8):
        pictures._later.submit(released.wait)
    try:
        pictures.prefetch(gallery, "large.jpg", SMALL)
        folder.wait_until(lambda: sizes_kept(gallery, "large.jpg") == [SMALL, MEDIUM] and not pictures._urgent)
    finally:
        released.set()
