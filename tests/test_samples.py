"""What 0.3.0 stored opens whole. A sample is never written again: a new format gets a new one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from graphs import scene
from shades import Parser

from scenehop import Edit, Gallery, Session
from scenehop.cli import main
from scenehop.editor.loading import load_editor
from scenehop.gallery.store import Store
from scenehop.scenes.photos import vocabulary, workers

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def stored(tmp_path):
    """Three parsed photos. One has a date and a place, one was corrected, and the last was appended."""
    return shutil.copytree(SAMPLES / "gallery-2", tmp_path / "stored")


def test_a_gallery_of_format_2_gives_back_every_graph_date_and_array(stored, capsys):
    assert main(["export", str(stored / "gallery")]) == 0
    exported, expected = capsys.readouterr().out, (stored / "export.jsonl").read_text("utf-8")
    assert list(map(json.loads, exported.splitlines())) == list(map(json.loads, expected.splitlines()))
    gallery = Store(stored / "gallery", thorough=True)
    assert list(gallery) == ["2019/paris.jpg", "cubes.jpg", "added.jpg"]
    assert gallery.info("2019/paris.jpg")["geo"]["latitude"] == 48.85
    assert np.linalg.norm(gallery.looks, axis=1) == pytest.approx([1, 1, 1], abs=1e-3)
    assert gallery.presence.shape == (3, len(gallery.about["vocabulary"]))
    assert {name: len(rows) for name, rows in gallery.arrays.items()} == {"regions": 3, "hubness": 3, "pixels": 3}


def test_a_gallery_of_format_2_is_searched_by_its_graphs_and_dates(stored):
    def first_hit(edit):
        return Session(Gallery.open(stored / "gallery"), editor=lambda graph, request: edit).ask("this").hits[0].id

    assert first_hit(Edit(scene("boy"), words="")) == "cubes.jpg"
    assert first_hit(Edit(scene("boy"), words="", dates=("July 2019",))) == "2019/paris.jpg"


@pytest.mark.parametrize("is_parser_new", [False, True])
def test_a_gallery_of_format_2_keeps_its_correction_when_indexed_again(stored, monkeypatch, is_parser_new):
    def parse(photos, refined):
        parsed.extend(photos)
        return [Parser().picture(1, refined) for _ in photos]

    old, parsed = Gallery.open(stored / "gallery"), []
    monkeypatch.setenv("SCENEHOP_DEVICE", "cpu")
    monkeypatch.setattr(workers, "parse_photos", parse)
    monkeypatch.setattr(vocabulary, "version", lambda: "newer" if is_parser_new else old.about["parser"])
    assert main(["index", str(stored / "album"), "--out", str(stored / "gallery")]) == 0
    new = Gallery.open(stored / "gallery")
    assert sorted(new) == sorted(old) and new["cubes.jpg"] == old["cubes.jpg"]
    assert bool(parsed) == is_parser_new


def test_an_editor_of_format_2_still_answers(monkeypatch):
    monkeypatch.chdir(SAMPLES / "editor-2")  # it names its base by a relative path
    editor = load_editor(Path("editor.safetensors"))
    assert editor(scene("dog", "cat"), "zap the dog").graph == scene("dog/frozen", "cat")
    assert editor(scene("dog"), "zap cat").absent == ("cat",)
