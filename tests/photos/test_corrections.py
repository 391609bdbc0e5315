"""`export`, an edit, and `index` onto the same gallery."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from shades import put

from scenehop import Gallery, Graph, Object, Session
from scenehop.scenes.photos import vocabulary


@pytest.fixture
def parsed(scenehop, photos):
    scenehop("index photos --out x.gallery")
    return Gallery.open("x.gallery")


def edit(scenehop, id="a.png", old="dog", new="cat", *, alone=False):
    lines = scenehop("export x.gallery").splitlines()
    edited = [line.replace(f'"{old}"', f'"{new}"') if json.loads(line)["id"] == id else line for line in lines]
    Path("graphs.jsonl").write_text("\n".join(each for each in edited if not (alone and each in lines)))


def animals(gallery="x.gallery"):
    return {
        id: graph.objects[-1].name for id, graph in Gallery.open(gallery).items() if graph.objects[-1].name != "dog"
    }


def confidence(id, name, gallery="x.gallery"):
    return Gallery.open(gallery).record(id).presence[vocabulary.columns()[name]]


@pytest.mark.parametrize("options", ["", "--images photos", "--images photos --embed"])
@pytest.mark.parametrize("alone", [False, True])
def test_a_correction_changes_one_graph_and_keeps_all_else(scenehop, parsed, parser, options, alone):
    edit(scenehop, alone=alone)
    parser.calls.clear()
    assert "Corrected 1 picture," in scenehop(f"index graphs.jsonl --out x.gallery {options}")
    gallery = Gallery.open("x.gallery")
    assert animals() == {"a.png": "cat"} and list(gallery) == list(parsed) and not parser.calls
    assert np.array_equal(gallery.looks, parsed.looks) and gallery.path("a.png") == parsed.path("a.png")
    assert np.array_equal(gallery.arrays["shades"], parsed.arrays["shades"])
    assert [confidence("a.png", name) for name in ("dog", "cat", "animal", "kite")] == [0, 1, 1, 0.25]
    assert np.array_equal(gallery.record("2019/B.JPG").presence, parsed.record("2019/B.JPG").presence)


def test_a_correction_counts_in_search(scenehop, parsed):
    edit(scenehop)
    scenehop("index graphs.jsonl --out x.gallery")
    session = Session(Gallery.open("x.gallery"), "2019/B.JPG", lambda graph, _: Graph((Object(9, "cat"),)))
    hit = session.ask("a cat and no dog").hits[0]
    assert hit.id == "a.png" and not hit.missed


def test_a_correction_survives_new_photos_moves_and_a_new_parser(scenehop, parsed, photos, monkeypatch):
    edit(scenehop)
    scenehop("index graphs.jsonl --out x.gallery")
    put(photos / "new.png", 4)
    scenehop("index photos --out x.gallery")
    assert animals() == {"a.png": "cat"}
    (photos / "a.png").rename(photos / "b.png")
    put(photos / "a.png", 5)
    shutil.move(photos, "moved")
    monkeypatch.setattr(vocabulary, "version", lambda: "next")
    scenehop("index moved --out x.gallery")
    assert animals() == {"b.png": "cat"} and confidence("b.png", "dog") == 0


def test_a_correction_outlives_an_edit_of_the_tags_but_not_of_the_pixels(scenehop, parsed, photos):
    edit(scenehop)
    scenehop("index graphs.jsonl --out x.gallery")
    tagged = (photos / "a.png").read_bytes() + b"five stars"
    for content, expected in (tagged, {"a.png": "cat"}), (None, {}), (tagged, {"a.png": "cat"}):
        (photos / "a.png").write_bytes(content) if content else put(photos / "a.png", 9)
        scenehop("index photos --out x.gallery")
        assert animals() == expected and ("set aside" in scenehop.warnings) == (not expected)


def test_corrections_add_up_and_can_be_taken_back(scenehop, parsed):
    for id, old, new in ("a.png", "dog", "cat"), ("2019/B.JPG", "dog", "cow"), ("a.png", "cat", "dog"):
        edit(scenehop, id, old, new, alone=True)
        scenehop("index graphs.jsonl --out x.gallery")
    assert animals() == {"2019/B.JPG": "cow"} and confidence("a.png", "cat") == 0
    scenehop("index photos --out x.gallery")
    assert animals() == {"2019/B.JPG": "cow"} and confidence("a.png", "dog") == 0.875


def test_a_date_can_be_corrected(scenehop, parsed, photos):
    line = {"id": "a.png", "graph": parsed["a.png"].to_dict(), "info": {"taken": "1999-01-02T00:00:00"}}
    Path("graphs.jsonl").write_text(json.dumps(line))
    scenehop("index graphs.jsonl --out x.gallery")
    scenehop("index photos --out x.gallery")
    assert Gallery.open("x.gallery").info("a.png")["taken"].startswith("1999-01-02")


def test_another_gallerys_export_is_no_correction(scenehop, parsed, tmp_path):
    for n, id in enumerate(parsed):
        put(tmp_path / "others" / id, 20 + n)
    scenehop("index others --out y.gallery")
    Path("graphs.jsonl").write_text(scenehop("export y.gallery").replace("dog", "cat"))
    assert "--replace" in scenehop("index graphs.jsonl --out x.gallery", 1)
    assert not parsed.is_stale()


@pytest.mark.parametrize("original_is_there", [True, False])
def test_an_export_indexed_as_a_new_gallery_has_the_same_looks_and_confidences(
    scenehop, parsed, parser, original_is_there
):
    edit(scenehop)
    if not original_is_there:
        Path("x.gallery").rename("elsewhere")
    parser.calls.clear()
    scenehop("index graphs.jsonl --images photos --embed --out new.gallery")
    new = Gallery.open("new.gallery")
    assert animals("new.gallery") == {"a.png": "cat"} and bool(parser.calls) != original_is_there
    assert np.array_equal(new.looks, parsed.looks) and np.array_equal(new.presence[:2], parsed.presence[:2])
    assert new.about["costs"] == parsed.about["costs"] and confidence("a.png", "cat", "new.gallery") > 0.8


def test_given_graphs_can_be_corrected_until_their_source_changes(scenehop, photos):
    def label(**names):
        lines = [{"id": f"{id}.png", "objects": [{"id": 0, "name": name}]} for id, name in names.items()]
        Path("labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
        scenehop("index labels.jsonl --images photos --embed --out x.gallery")

    label(a="dog", b="dog", c="dog")
    edit(scenehop)
    scenehop("index graphs.jsonl --out x.gallery")
    gallery = Gallery.open("x.gallery")
    assert animals() == {"a.png": "cat"} and gallery.looks[0].any() and gallery.path("a.png").exists()
    label(a="dog", b="cow", c="dog")
    assert animals() == {"a.png": "cat", "b.png": "cow"}
    label(a="pig", b="dog", c="dog")
    assert animals() == {"a.png": "pig"} and "since it was corrected" in scenehop.warnings
