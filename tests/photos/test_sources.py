"""A gallery is updated from its own source, also after that has moved, and is overwritten by no other."""

import json
import shutil
from pathlib import Path

import pytest
from shades import put

from scenehop import Gallery
from scenehop.scenes.photos import Indexer, vocabulary


def coco(path, labels):
    """One labelled box in each picture."""
    names = sorted(set(labels.values()))
    content = {
        "images": [{"id": n, "file_name": id, "width": 8, "height": 8} for n, id in enumerate(labels)],
        "annotations": [
            {"id": n, "image_id": n, "category_id": names.index(name), "bbox": [0, 0, 4, 4]}
            for n, name in enumerate(labels.values())
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
    }
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(content))


def as_0_2_0_wrote_it(gallery):
    manifest = json.loads(Path(gallery, "gallery.json").read_text())
    del manifest["about"]["source"]
    Path(gallery, "gallery.json").write_text(json.dumps(manifest | {"format": 1}))


TRAIN = {"a.png": "dog", "2019/B.JPG": "cat", "c.png": "cow"}


@pytest.mark.parametrize("valid", [{"x.png": "dog"}, dict.fromkeys(TRAIN, "horse")])
@pytest.mark.parametrize("train_is", ["there", "gone", "unrecorded"])
def test_another_annotation_file_is_refused_unless_it_may_replace(scenehop, valid, train_is):
    coco("train/labels.json", TRAIN)
    coco("valid/labels.json", valid)
    scenehop("index train/labels.json")
    if train_is == "gone":
        shutil.rmtree("train")
    if train_is == "unrecorded":
        as_0_2_0_wrote_it("labels.gallery")
    old = Gallery.open("labels.gallery")
    refusal = scenehop("index valid/labels.json", 1)
    assert str(Path("valid/labels.json")) in refusal and "--replace" in refusal and not old.is_stale()
    assert str(Path("train/labels.json")) in refusal or train_is == "unrecorded"
    scenehop("index valid/labels.json --replace")
    assert {id: graph.objects[0].name for id, graph in Gallery.open("labels.gallery").items()} == valid


@pytest.mark.parametrize("file_is", ["there", "moved", "unrecorded"])
def test_the_same_annotation_file_updates_its_gallery(scenehop, file_is):
    coco(file := "train/labels.json", TRAIN)
    scenehop(f"index {file}")
    if file_is == "moved":
        file = Path("train").rename("data") / "labels.json"
    if file_is == "unrecorded":
        as_0_2_0_wrote_it("labels.gallery")
    coco(file, TRAIN | {"d.png": "pig"})
    scenehop(f"index {file}")
    assert len(Gallery.open("labels.gallery")) == 4


def test_an_update_keeps_the_pictures_folder_and_the_embeddings(scenehop, photos):
    coco("labels.json", {"a.png": "dog"})
    scenehop("index labels.json --images photos --embed")
    coco("labels.json", {"a.png": "cat", "2019/B.JPG": "cow"})
    scenehop("index labels.json")
    gallery = Gallery.open("labels.gallery")
    assert gallery.looks.tolist() == [[1, 1], [2, 1]] and gallery.path("a.png") == photos / "a.png"
    assert gallery["a.png"].objects[0].name == "cat"


@pytest.mark.parametrize("first_is_gone", [False, True])
def test_another_folder_is_refused_even_with_the_same_names(scenehop, photos, tmp_path, first_is_gone):
    scenehop("index photos --out x.gallery")
    for id, shade in {"a.png": 1, "2019/B.JPG": 12, "2019/été/写真.png": 13}.items():
        put(tmp_path / "others" / id, shade)
    if first_is_gone:
        shutil.rmtree(photos)
    old = Gallery.open("x.gallery")
    refusal = scenehop("index others --out x.gallery", 1)
    assert str(photos) in refusal and str(tmp_path / "others") in refusal and not old.is_stale()
    scenehop("index others --out x.gallery --replace")
    assert Gallery.open("x.gallery")["2019/B.JPG"].objects[0].name == "shade 12"


def test_a_part_of_the_folder_is_another_source(scenehop, photos):
    scenehop("index photos --out x.gallery")
    assert "--replace" in scenehop("index photos/2019 --out x.gallery", 1)


@pytest.mark.parametrize("out", ["--out x.gallery", ""])
@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_moved_folder_is_updated_without_parsing_again(scenehop, photos, parser, tmp_path, move, out):
    scenehop(f"index photos {out}")
    move(photos, tmp_path / "moved")
    put(tmp_path / "moved/new.png", 4)
    parser.calls.clear()
    scenehop(f"index moved {out}")
    gallery = Gallery.open("x.gallery" if out else Indexer("moved").gallery)
    assert {shade for shade, _ in parser.calls} == {4} and len(gallery) == 4
    assert gallery.path("a.png") == tmp_path / "moved/a.png"


def test_a_folder_that_was_moved_and_tidied_is_known_by_a_newer_parser(scenehop, photos, monkeypatch):
    scenehop("index photos --out x.gallery")
    photos.rename("moved")
    Path("moved/2019").rename("moved/long ago")
    Path("moved/a.png").unlink()
    monkeypatch.setattr(vocabulary, "version", lambda: "next")
    scenehop("index moved --out x.gallery")
    assert list(Gallery.open("x.gallery")) == ["long ago/B.JPG", "long ago/été/写真.png"]


def test_photos_and_annotations_do_not_overwrite_one_another(scenehop, photos):
    coco("labels.json", TRAIN)
    scenehop("index photos --out parsed")
    scenehop("index labels.json --images photos --out given")
    assert "--replace" in scenehop("index labels.json --images photos --out parsed", 1)
    assert "--replace" in scenehop("index photos --out given", 1)
    scenehop("index labels.json --out parsed --replace")
    assert Gallery.open("parsed").looks is None and not list(Path("parsed").glob("*.sqlite"))


def test_a_replacement_that_fails_loses_nothing(scenehop, photos, parser):
    scenehop("index photos --out x.gallery")
    Path("broken.json").write_text('{"annotations": [')
    scenehop("index broken.json --out x.gallery --replace", 1)
    scenehop("index broken.json", 1)
    parser.calls.clear()
    scenehop("index photos --out x.gallery")
    assert not parser.calls and not Path("broken.gallery").exists()


@pytest.mark.parametrize("other", [{"a": "dog", "b": "cat", "c": "cow"}, {"a": "pig", "b": "hen"}, {"x": "dog"}])
def test_another_file_of_our_own_format_is_not_taken_for_corrections(scenehop, other):
    for file, names in ("one.jsonl", {"a": "dog", "b": "cat"}), ("other.jsonl", other):
        lines = [{"id": id, "objects": [{"id": 0, "name": name}]} for id, name in names.items()]
        Path(file).write_text("\n".join(map(json.dumps, lines)))
    scenehop("index one.jsonl --out x.gallery")
    assert "--replace" in scenehop("index other.jsonl --out x.gallery", 1)
