import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from graphs import graphs, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scenehop import Gallery, Graph, Object, Picture, ScenehopError
from scenehop.gallery import is_photo_folder, store
from scenehop.gallery.manifest import writing
from scenehop.gallery.store import Stored, append, write

DOG, CAT = Picture("dog.jpg", scene("dog")), Picture("cat.jpg", scene("cat"))


@settings(max_examples=20)
@given(st.dictionaries(st.text(min_size=1), graphs(labels=st.text(min_size=1)), min_size=1, max_size=4))
def test_any_graphs_come_back_as_written(tmp_path_factory, stored):
    folder = tmp_path_factory.mktemp("gallery")
    write(folder, (Picture(id, graph) for id, graph in stored.items()), {})
    assert list(Gallery.open(folder).items()) == list(stored.items())


def test_boxes_scores_and_info_come_back_across_pieces(tmp_path):
    pictures = [
        Picture(str(n), Graph([Object(n, "dog", ("big",) * (n % 2), (0.1, 0.2, 0.3, n / 1200), 0.123456789)]), {"n": n})
        for n in range(1200)
    ]
    write(tmp_path, pictures, {})
    gallery = Gallery.open(tmp_path)
    assert [gallery.record(id) for id in gallery] == pictures


def test_the_stored_sample_of_format_1_opens():
    gallery = Gallery.open(Path(__file__).parents[1] / "samples" / "gallery-1")
    boy = Object(0, "boy", ("smiling",), (0.1, 0.2, 0.5, 0.9), 0.98)
    assert list(gallery) == ["2019/IMG_7.jpg", "empty.png"]
    assert gallery["2019/IMG_7.jpg"] == Graph(
        [boy, Object(1, "racket")], scene("", "", relations=[(0, "holding", 1)]).relations
    )
    assert gallery.info("2019/IMG_7.jpg") == {"taken": "2019-07-01T12:00:00"}
    assert (gallery.looks.tolist(), gallery.presence.tolist()) == ([[1, 0], [0, 1]], [[0.5], [0.25]])


@settings(max_examples=20)
@given(st.lists(graphs(), min_size=3, max_size=6))
def test_pictures_that_are_appended_come_back_as_if_written_at_once(tmp_path_factory, stored):
    folder, pictures = tmp_path_factory.mktemp("gallery"), [Picture(str(n), x, {"n": n}) for n, x in enumerate(stored)]
    write(folder, pictures[:1], {})
    for more in pictures[1:2], pictures[2:]:
        append(Gallery.open(folder), more, {})
    gallery = Gallery.open(folder)
    assert [gallery.record(id) for id in gallery] == pictures


@settings(max_examples=20)
@given(st.lists(st.tuples(graphs(), st.sampled_from(["copied", "new", "left out"])), min_size=1, max_size=7))
def test_pictures_that_are_copied_give_the_same_bytes_as_if_written_anew(tmp_path_factory, fates):
    old, copied, anew = (tmp_path_factory.mktemp("gallery") for _ in range(3))
    pictures = [
        Picture(str(n), graph, {"n": n} if n % 2 else {}, np.full(2, n), np.full(3, n), {"regions": np.full((2, 2), n)})
        for n, (graph, _) in enumerate(fates)
    ]
    write(old, pictures, {})
    source, rows = Gallery.open(old), [n for n, (_, fate) in enumerate(fates) if fate != "left out"] or [0]
    write(copied, [Stored(source, n) if fates[n][1] == "copied" else pictures[n] for n in rows], {})
    write(anew, [pictures[n] for n in rows], {})
    assert Gallery.open(copied).version == Gallery.open(anew).version


def test_a_gallery_of_format_1_can_grow(tmp_path):
    old = Gallery.open(shutil.copytree(Path(__file__).parents[1] / "samples" / "gallery-1", tmp_path / "old"))
    append(old, [Picture("new", CAT.graph, {}, np.ones(2), np.ones(1))], old.about)
    assert dict(Gallery.open(old.folder)) == dict(old) | {"new": CAT.graph}


def test_a_failed_append_leaves_the_gallery_whole_and_able_to_grow(tmp_path):
    write(tmp_path, [DOG], {})
    with pytest.raises(ScenehopError, match="Two pictures"):
        append(Gallery.open(tmp_path), [*(Picture(str(n), scene("cow")) for n in range(600)), DOG], {})
    append(Gallery.open(tmp_path), [CAT], {})
    assert dict(Gallery.open(tmp_path)) == {"dog.jpg": DOG.graph, "cat.jpg": CAT.graph}


def test_files_that_a_backup_shares_are_not_added_to(tmp_path):
    write(tmp_path / "live", [DOG], {})
    shutil.copytree(tmp_path / "live", tmp_path / "backup", copy_function=os.link)
    assert not Gallery.open(tmp_path / "live").can_grow()


def test_large_embeddings_are_read_whole_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_QUICKLY_READ", 0)
    write(tmp_path, [Picture("a", DOG.graph, look=np.ones(4))], {})
    (looks := next(tmp_path.glob("data-*/looks"))).write_bytes(bytes(16))
    assert list(Gallery.open(tmp_path)) == ["a"]
    with pytest.raises(ScenehopError, match="damaged"):
        store.Store(tmp_path, thorough=True)
    looks.write_bytes(bytes(8))
    with pytest.raises(ScenehopError, match="damaged"):
        Gallery.open(tmp_path)


@pytest.mark.parametrize(("stored", "typed"), [("e\u0301te\u0301.jpg", "\xe9t\xe9.jpg"), ("\xe9.jpg", "e\u0301.jpg")])
def test_an_id_is_found_however_its_accents_are_typed(make_gallery, stored, typed):
    gallery = make_gallery({"other": CAT.graph, stored: DOG.graph})
    assert typed in gallery and gallery[typed] == DOG.graph and gallery.own_id(typed) == stored
    both = make_gallery({stored: DOG.graph, typed: CAT.graph})
    assert (both[stored], both[typed]) == (DOG.graph, CAT.graph)


def test_a_mistyped_folder_is_called_missing(tmp_path):
    with pytest.raises(ScenehopError, match="There is no gallery or folder"):
        Gallery.open(tmp_path / "Picturs")


@pytest.mark.parametrize("content", ['{"title": "Summer", "format": "grid"}', "[1]", "", '{"format": 3}'])
def test_another_programs_gallery_json_makes_no_gallery(tmp_path, content):
    (tmp_path / "gallery.json").write_text(content)
    assert is_photo_folder(tmp_path)
    for attempt in (lambda: Gallery.open(tmp_path), lambda: write(tmp_path, [CAT], {})):
        with pytest.raises(ScenehopError, match="not a gallery"):
            attempt()
    assert (tmp_path / "gallery.json").read_text() == content


def test_a_failed_write_leaves_the_old_gallery_whole(tmp_path):
    def disk_fills():
        yield from (Picture(str(n), CAT.graph) for n in range(600))
        raise OSError("No space left on device")

    write(tmp_path, [DOG], {})
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(OSError, match="No space"):
        write(tmp_path, disk_fills(), {})
    assert sorted(tmp_path.rglob("*")) == before
    assert dict(Gallery.open(tmp_path)) == {"dog.jpg": DOG.graph}


def test_an_open_gallery_outlives_a_rewrite(tmp_path):
    write(tmp_path, [DOG], {})
    old = Gallery.open(tmp_path)
    assert not old.is_stale()
    write(tmp_path, [CAT], {})
    assert (old["dog.jpg"], old.is_stale(), list(Gallery.open(tmp_path))) == (DOG.graph, True, ["cat.jpg"])


def test_a_second_writer_is_refused(tmp_path):
    refusals = []

    def second():
        with pytest.raises(ScenehopError) as refusal:
            write(tmp_path, [CAT], {})
        refusals.append(str(refusal.value))

    with writing(tmp_path):
        write(tmp_path, [DOG], {})
        (thread := threading.Thread(target=second)).start()
        thread.join()
    assert "Another program" in refusals[0]
    assert list(Gallery.open(tmp_path)) == ["dog.jpg"]


def test_a_folder_of_other_things_is_not_written_into(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(ScenehopError, match="not a gallery"):
        write(tmp_path, [DOG], {})
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_newer_gallery_is_neither_read_nor_overwritten(tmp_path):
    write(tmp_path, [DOG], {})
    manifest = tmp_path / "gallery.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    for attempt in (lambda: Gallery.open(tmp_path), lambda: write(tmp_path, [CAT], {})):
        with pytest.raises(ScenehopError, match="newer Scenehop"):
            attempt()


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(b"\xff" * 8)]
)
def test_damage_to_any_file_is_reported_and_indexing_again_mends_it(tmp_path, damage):
    write(whole := tmp_path / "whole", [Picture("a", scene("dog/big", "cat", relations=[(0, "on", 1)]), {"a": 1})], {})
    for n, file in enumerate([whole / "gallery.json", *whole.glob("data-*/*")]):
        copy = Path(shutil.copytree(whole, tmp_path / str(n)))
        damage(copy / file.relative_to(whole))
        with pytest.raises(ScenehopError, match=r"damaged|not a gallery"):
            Gallery.open(copy)
        assert write(copy, [CAT], {}) == len(Gallery.open(copy))


def test_pictures_are_found_scaled_and_confined_to_their_folder(tmp_path, make_gallery):
    (tmp_path / "in").mkdir()
    for path in "in/a.png", "secret.png":
        Image.new("RGB", (400, 200)).save(tmp_path / path)
    gallery = make_gallery(
        dict.fromkeys(["a.png", "gone.png", "../secret.png"], Graph()), pictures=str(tmp_path / "in")
    )
    assert gallery.picture("a.png", 100).size == (100, 50)
    for id, cause in ("gone.png", "missing"), ("../secret.png", "outside"):
        with pytest.raises(ScenehopError, match=cause):
            gallery.picture(id)


def test_a_gallery_cannot_name_code_as_its_editor(make_gallery):
    assert make_gallery({"a": Graph()}, editor="os:system").editor == "ise"
