"""The indexer, with a parser that names each photo by its colour."""

import json
import os
import shutil
import socket
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pytest
from shades import put

from scenehop import Gallery, ScenehopError
from scenehop.gallery.manifest import read_manifest
from scenehop.scenes.photos import Indexer, Progress, indexer, vocabulary
from scenehop.scenes.photos.folder import scan
from scenehop.scenes.photos.ledger import Ledger


def shades(folder):
    gallery = Gallery.open(Indexer(folder).gallery)
    return {id: int(gallery[id].objects[0].name.split()[1]) for id in gallery}


def index(folder):
    Indexer(folder).run()
    return shades(folder)


def test_every_photo_is_found_and_nothing_else(photos, capsys):
    put(photos / "scan without an extension", 4)
    for passed_over in "._a.png", ".thumbnails/a.png", "@eaDir/a.png", "raw.NEF":
        put(photos / passed_over, 9)
    (photos / "notes.txt").write_text("not a picture")
    before = sorted(photos.rglob("*"))
    assert index(photos) == {"a.png": 1, "2019/B.JPG": 2, "2019/été/写真.png": 3, "scan without an extension": 4}
    assert sorted(photos.rglob("*")) == before
    assert not capsys.readouterr().err


def test_the_arrays_of_a_parser_reach_the_gallery(photos):
    index(photos)
    gallery = Gallery.open(Indexer(photos).gallery)
    assert gallery.arrays["shades"].shape == (3, 2, 3) and gallery.arrays["shades"].dtype == np.int8
    assert gallery.record("2019/B.JPG").arrays["shades"].tolist() == [[2] * 3] * 2


def test_a_second_run_parses_only_what_changed(photos, parser):
    index(photos)
    parser.calls.clear()
    (photos / "2019").rename(photos / "moved")
    (photos / "moved/B.JPG").unlink()
    times = (photos / "a.png").stat()
    put(photos / "a.png", 5)  # the same size
    os.utime(photos / "a.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    put(photos / "new.png", 6)
    assert index(photos) == {"a.png": 5, "new.png": 6, "moved/été/写真.png": 3}
    assert sorted(parser.calls) == [(5, False), (5, True), (6, False), (6, True)]


def test_an_unchanged_folder_is_neither_read_nor_written(photos, monkeypatch):
    index(photos)
    gallery = Gallery.open(Indexer(photos).gallery)
    monkeypatch.setattr(indexer, "open_workers", None)
    again = Indexer(photos)
    again.run()
    assert not gallery.is_stale()
    assert str(again.progress) == "3 photos are indexed."


def test_a_new_photo_is_added_without_writing_the_others_again(photos, parser, monkeypatch):
    (running := Indexer(photos)).run()
    old = Gallery.open(running.gallery)
    parser.calls.clear()
    monkeypatch.setattr("scenehop.gallery.store.write", None)
    for id, shade in ("0.png", 4), ("z.png", 5):
        put(photos / id, shade)
        running.run()
        assert shades(photos)[id] == shade
    assert parser.calls == [(4, True), (5, True)]
    assert old.is_stale() and len(old) == len(old.looks) == 3


def test_deleting_moving_or_editing_photos_reads_no_other_from_the_ledger(photos, tmp_path, monkeypatch):
    for n in range(10, 20):
        put(photos / f"{n}.png", n)
    (running := Indexer(photos)).run()
    (photos / "10.png").unlink()
    (photos / "13.png").rename(photos / "moved.png")
    put(photos / "16.png", 30)
    read, picture = [], Ledger.picture
    monkeypatch.setattr(Ledger, "picture", lambda ledger, id: read.append(id) or picture(ledger, id))
    running.run()
    assert read == ["16.png", "moved.png"]
    Indexer(photos, tmp_path / "anew").run()
    updated, anew = (read_manifest(each)["arrays"] for each in (running.gallery, tmp_path / "anew"))
    assert updated == anew  # their checksums too


def test_a_sidecar_dates_and_places_its_own_copy_of_a_photo_whenever_it_comes(photos):
    def infos():
        index(photos)
        gallery = Gallery.open(Indexer(photos).gallery)
        return {id: gallery.info(id) for id in gallery if gallery.info(id)}

    shutil.copy(photos / "a.png", photos / "copy.png")
    assert not infos()
    noted = {"photoTakenTime": {"timestamp": "1561982400"}, "geoData": {"latitude": 51.5, "longitude": 0.5}}
    (photos / "a.png.json").write_text(json.dumps(noted))
    assert infos() == {"a.png": {"taken": "2019-07-01T12:00:00", "geo": noted["geoData"]}}
    (photos / "a.png.json").unlink()
    assert not infos()


def test_an_empty_folder_is_refused_before_anything_is_written(tmp_path, parser):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/notes.txt").write_text("no photo")
    for call in "check", "run":
        with pytest.raises(ScenehopError, match="no photos"):
            getattr(empty := Indexer(tmp_path / "empty"), call)()
    assert not empty.gallery.exists()


def test_one_indexer_names_a_broken_photo_once(photos, capsys):
    (photos / "C.jpg").write_bytes(b"\xff\xd8\xff\xe0 cut short")
    (running := Indexer(photos)).run()
    running.run()
    assert list(running.skipped) == ["C.jpg"] and capsys.readouterr().err.count("Skipped") == 1


def test_nothing_is_kept_of_a_deleted_photo(photos):
    index(photos)
    (photos / "a.png").unlink()
    index(photos)
    files = [path for path in Indexer(photos).gallery.rglob("*") if path.is_file()]
    assert not any(b"shade 1" in path.read_bytes() for path in files)


def test_a_broken_photo_is_named_and_shifts_no_labels(photos, capsys):
    (photos / "2019/C.jpg").write_bytes(b"\xff\xd8\xff\xe0 cut short")
    for _ in range(2):
        assert index(photos) == {"a.png": 1, "2019/B.JPG": 2, "2019/été/写真.png": 3}
        assert "Skipped 2019/C.jpg" in capsys.readouterr().err
    put(photos / "2019/C.jpg", 7)
    assert index(photos)["2019/C.jpg"] == 7


def test_photos_can_be_searched_before_the_rest_are_read(photos, parser):
    for n in range(10, 27):
        put(photos / f"{n}.png", n)
    running, seen = Indexer(photos), []

    def look():
        gallery = Gallery.open(running.gallery) if parser.calls else {}
        seen.append((running.progress.stage, running.progress.done, len(gallery)))

    parser.before_batch = look
    running.run()
    assert seen[:2] == [("reading", 0, 0), ("reading", 8, 8)] and seen[3] == ("refining", 0, 20)
    assert all(graph.objects[0].attributes == ("refined",) for graph in Gallery.open(running.gallery).values())


@pytest.mark.parametrize("batches", range(6))
def test_a_crash_loses_one_batch_at_most(photos, parser, batches):
    old = index(photos)
    for n in range(10, 30):
        put(photos / f"{n}.png", n)
    parser.calls.clear()
    parser.before_batch = iter([None] * batches).__next__
    with pytest.raises((StopIteration, RuntimeError)):
        index(photos)
    assert shades(photos).items() >= old.items()
    parser.before_batch = lambda: None
    assert len(index(photos)) == 23
    assert sorted(parser.calls) == [(n, refined) for n in range(10, 30) for refined in (False, True)]


def test_stopping_keeps_what_was_read(photos, parser):
    for n in range(10, 30):
        put(photos / f"{n}.png", n)
    running = Indexer(photos)
    parser.before_batch = running.stop
    running.run()
    assert len(shades(photos)) == 8 and running.progress.finished


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_does_not_empty_the_gallery(photos, mount_point_stays):
    old = index(photos)
    shutil.rmtree(photos)
    if mount_point_stays:
        photos.mkdir()
    with pytest.raises(ScenehopError, match="unplugged"):
        index(photos)
    assert shades(photos) == old


def test_a_drive_unplugged_midway_breaks_no_photo(photos, parser):
    away = photos.with_name("away")

    def unplug():
        if len(parser.calls) == 3:
            photos.rename(away)

    parser.before_batch = unplug
    assert len(index(photos)) == 3
    parser.before_batch = lambda: None
    away.rename(photos)
    assert len(index(photos)) == 3


def test_photos_behind_a_link_to_an_unplugged_drive_stay(photos, tmp_path, capsys):
    put(tmp_path / "drive/far.png", 8)
    (photos / "link").symlink_to(tmp_path / "drive")
    (photos / "loop").symlink_to(photos)
    old = index(photos)
    assert old["link/far.png"] == 8 and len(old) == 4
    shutil.rmtree(tmp_path / "drive")
    assert index(photos) == old
    assert "cannot be reached" in capsys.readouterr().err


def test_an_empty_mount_point_is_unplugged_but_an_empty_folder_is_emptied(photos):
    for name in "usb", "old":
        (photos / name).mkdir()
    found = scan(photos, drives=["usb"])
    assert not found.lost("usb/a.jpg") and found.lost("old/a.jpg") and found.lost("usb2/a.jpg")


@pytest.mark.skipif(sys.platform != "linux", reason="others refuse the name")
def test_a_name_that_is_not_unicode_is_indexed(photos):
    put(photos / os.fsdecode(b"caf\xe9.png"), 4)
    put(photos / os.fsdecode(b"caf\xe8.png"), 5)
    put(photos / "caf%E8.png", 6)
    assert index(photos).items() >= {"caf%E9.png": 4, "caf%E8.png~": 5, "caf%E8.png": 6}.items()
    gallery = Gallery.open(Indexer(photos).gallery)
    assert gallery.picture("caf%E9.png").getpixel((0, 0)) == (4, 0, 0)
    assert gallery.own_id(os.fsdecode(b"caf\xe9.png")) == "caf%E9.png"


def test_a_second_indexer_is_refused_and_the_first_goes_on(photos, parser):
    def second():
        with pytest.raises(ScenehopError, match="Another program"):
            Indexer(photos).run()

    parser.before_batch = second  # runs in another thread
    assert len(index(photos)) == 3


def test_a_damaged_gallery_is_written_again_without_parsing(photos, parser):
    old = index(photos)
    parser.calls.clear()
    next(Indexer(photos).gallery.glob("data-*/names")).write_bytes(b"damage")
    assert index(photos) == old and not parser.calls


def test_a_full_disk_is_named_and_loses_nothing(photos, monkeypatch):
    old, connect = index(photos), sqlite3.connect
    for n in range(10, 30):
        put(photos / f"{n}.png", n)

    def full(path):
        (database := connect(path)).execute("pragma max_page_count = 1")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", full)
        with pytest.raises(ScenehopError, match="full"):
            index(photos)
    assert shades(photos) == old and len(index(photos)) == 23


def test_a_new_parser_parses_every_photo_again(photos, parser, monkeypatch):
    index(photos)
    monkeypatch.setattr(vocabulary, "version", lambda: "next")
    assert len(index(photos)) == 3 and len(parser.calls) == 12


def test_the_gallery_is_never_among_the_photos(photos):
    with pytest.raises(ScenehopError, match="among the photos"):
        Indexer(photos, Path(photos, "2019", "my.gallery"))


def test_a_ray_address_where_nothing_answers_is_refused_at_once(photos):
    with socket.socket() as silent, pytest.raises(ScenehopError, match="No Ray cluster answers"):
        silent.bind(("127.0.0.1", 0))
        Indexer(photos, ray=f"127.0.0.1:{silent.getsockname()[1]}").run()


def test_progress_reads_as_a_sentence():
    assert str(Progress("reading", 120, 5000, 900)) == "Indexing: 120 of 5,000 photos, about 15 minutes left."
