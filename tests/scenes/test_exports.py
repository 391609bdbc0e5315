"""Annotation files as labelling tools, data sets and people's scripts write them."""

import json
from itertools import groupby

import numpy as np
import pytest
from PIL import ExifTags, Image

from scenehop import Graph, Object, Relation, ScenehopError, Session
from scenehop.gallery.dates import iso_date
from scenehop.gallery.pictures import open_picture
from scenehop.scenes.annotations import is_own_format
from scenehop.scenes.annotations.boxes import outline_box

BBOX, BOX = [10, 10, 50, 40], (0.05, 0.1, 0.3, 0.5)
DOG = Object(0, "dog", (), BOX)
SIZE = {"width": 200, "height": 100}


def coco(*annotations, images=({"file_name": "a.jpg", **SIZE},), **more):
    """Without annotations, each image has one dog."""
    annotations = annotations or [{"image_id": n, "bbox": BBOX} for n in range(1, len(images) + 1)]
    return {
        "images": [{"id": n} | image for n, image in enumerate(images, 1)],
        "annotations": [{"image_id": 1, "category_id": 1} | each for each in annotations],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "car"}],
    } | more


def named(*names):
    return coco(images=[{"file_name": name, **SIZE} for name in names])


def lines(*records):
    return "\n".join(map(json.dumps, records)).encode()


@pytest.fixture
def folder(tmp_path):
    def folder(*names, orientation=1):
        for name in names:
            (path := tmp_path / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
            (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
            (image := Image.new("RGB", (200, 100))).paste("white", (10, 10, 60, 50))
            image.save(path, exif=exif)
        return tmp_path / "pictures"

    return folder


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": {"x": 10, "y": 10, "width": 50, "height": 40}},
        {"bbox": {"xmin": 10, "ymin": 10, "xmax": 60, "ymax": 50}},
        {"bbox": ["10", "10.0", "50", "40"], "iscrowd": "false", "category_id": "1"},
        {"bbox": "[10, 10, 50, 40]"},
        {"bbox": [60, 50, -50, -40]},
        {"bbox": [10, 10, 60, 50], "bbox_mode": 0},
        {"bbox": BBOX, "area": float("nan"), "id": 2**70},
        {"bbox": [], "segmentation": [[10, 10, 60, 10, 30, 30], [20, 50, 25, 45, 30, 45]]},
        {"bbox": [0, 0, 0, 0], "segmentation": [10, 10, 60, 10, 60, 50]},
        {"bbox": None, "keypoints": [10, 10, 2, 0, 0, 0, 60, 50, 1]},
        {"segmentation": {"size": [100, 200], "counts": [1010, 40, 4860, 40, 14050]}},
        {"segments_info": [{"id": 5, "category_id": 1, "bbox": BBOX, "iscrowd": 0}], "file_name": "a.png"},
        {"bbox": BBOX, "category_id": None, "category_name": "Dog"},
        {"bbox": BBOX, "iscrowd": 1, "segmentation": {"counts": []}, "attributes": {"occluded": False}},
    ],
)
def test_each_way_to_write_an_instance_gives_the_same_object(load, annotation):
    (picture,), warnings = load(coco(annotation))
    assert (picture.graph.objects, warnings) == ((DOG,), [])


@pytest.mark.parametrize("seed", range(5))
def test_a_masks_box_is_that_of_its_pixels(seed):
    mask = np.random.default_rng(seed).random((7, 9)) < 0.1 + seed / 20
    runs = [0] * int(mask[0, 0]) + [len(list(run)) for _, run in groupby(mask.T.ravel())]
    rows, columns = np.nonzero(mask)
    expected = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    assert outline_box({"size": [7, 9], "counts": runs}, None) == expected


def test_a_compressed_mask_gives_its_box():
    assert outline_box({"size": [100, 200], "counts": "bo0X1l10R`4ROl`K0ld="}, None) == (10, 10, 60, 50)


@pytest.mark.parametrize("annotation", [{}, {"bbox": [0, 0, 0, 0]}, {"bbox": "?"}, {"bbox": [900, 900, 5, 5]}])
def test_a_label_without_a_usable_box_is_kept(load, annotation):
    assert load(coco(annotation))[0][0].graph.objects == (Object(0, "dog"),)


def test_an_empty_box_among_real_ones_is_named_and_makes_no_object(load):
    (picture,), (warning,) = load(coco({"bbox": BBOX}, {"id": 9, "category_id": 2, "bbox": [0, 0, 0, 0], "area": 0}))
    assert picture.graph.objects == (DOG,) and "annotation 2 (id 9)" in warning


def test_boxes_that_are_all_fractions_are_read_so(load):
    assert load(coco({"bbox": [0.05, 0.1, 0.25, 0.4]}))[0][0].graph.objects == (DOG,)


def test_a_missing_size_comes_from_the_photo(load, folder):
    unsized = coco(images=[{"file_name": "a.jpg", "width": None, "height": 0}])
    assert load(unsized, folder("a.jpg"))[0][0].graph.objects == (DOG,)
    (picture,), (warning,) = load(unsized)
    assert picture.graph.objects == (Object(0, "dog"),) and "size" in warning


def test_cvats_attributes_are_read_or_named_once(load):
    given = {
        "occluded": False,
        "color": "Red",
        "is_parked": True,
        "make": "__undefined__",
        "rotation": 30,
        "track_id": 4,
    }
    (picture,), (warning,) = load(coco(*[{"bbox": BBOX, "attributes": given}] * 4, {"bbox": BBOX}))
    assert [item.attributes for item in picture.graph.objects] == [("4", "red", "parked"), ()]
    assert "'rotation'" in warning


def test_a_key_that_holds_data_and_is_not_read_is_named_once(load):
    _, warnings = load(coco(*[{"bbox": BBOX, "pose": "sitting", "extra": {}}] * 9, relations=[[0, 1]]))
    assert len(warnings) == 2 and "'pose'" in warnings[0] and "4 more" in warnings[0] and "'relations'" in warnings[1]


def test_labels_are_never_given_to_the_wrong_picture_or_class(load):
    images = [{"id": id, "file_name": f"{name}.jpg", **SIZE} for id, name in zip([1, 1, 3], "abc", strict=True)]
    pictures, warnings = load(coco({"bbox": BBOX}, {"image_id": 3, "bbox": BBOX}, images=images))
    assert [each.id for each in pictures] == ["c.jpg"] and "a.jpg and b.jpg have the same id" in warnings[0]
    with pytest.raises(ScenehopError, match="cat and dog have the same id"):
        load(coco(categories=[{"id": 1, "name": "dog"}, {"id": 1, "name": "cat"}]))


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_box_on_the_stored_pixels_turns_with_the_photo(load, folder, orientation):
    images = folder("a.jpg", orientation=orientation)
    box = load(coco(), images)[0][0].graph.objects[0].box
    white = open_picture(images / "a.jpg", 200).convert("L").point(lambda level: level > 128).getbbox()
    assert np.multiply(box, [100, 200, 100, 200]) == pytest.approx(white)


@pytest.mark.parametrize("size", [SIZE, {"width": 100, "height": 200}, {}])
def test_a_box_on_the_upright_photo_stays_whatever_size_is_stated(load, folder, size):
    images = [{"file_name": name, **size} for name in ("a.jpg", "b.jpg")]
    data = coco({"bbox": [10, 120, 80, 70]}, {"image_id": 2, "bbox": BBOX}, images=images)
    boxes = [each.graph.objects[0].box for each in load(data, folder("a.jpg", "b.jpg", orientation=6))[0]]
    assert boxes == [(0.1, 0.6, 0.9, 0.95), (0.1, 0.05, 0.6, 0.25)]


@pytest.mark.parametrize(
    "image",
    [
        *(
            {"file_name": name}
            for name in [
                "/home/kim/set/2019/a b.jpg",
                "C:\\Users\\kim\\set\\A B.JPG",
                "..\\..\\label-studio\\media\\upload\\1\\0a1b2c3d-a b.jpg",
                "/data/local-files/?d=set%2F2019%2Fa%20b.jpg",
                "s3://bucket/2019/a b.jpg",
                "\\\\server\\share\\a b.jpg",
            ]
        ),
        {"coco_url": "http://example.org/2019/a%20b.jpg?size=large"},
    ],
)
def test_a_name_from_another_machine_is_found_below_the_folder(load, folder, image):
    (picture,), _ = load(coco(images=[image]), folder("2019/a b.jpg"))
    assert (picture.id, picture.info, picture.graph.objects) == ("2019/a b.jpg", {}, (DOG,))
    assert not load(coco(images=[image]))[0][0].id.startswith(("/", "..", "C:", "http"))


def test_a_picture_outside_the_folder_is_never_taken(load, folder):
    images = folder("a.jpg", "../secret.jpg")
    pictures, warnings = load(named("a.jpg", "../secret.jpg", str(images.parent / "secret.jpg")), images)
    assert [each.id for each in pictures] == ["a.jpg"] and all("outside" in each for each in warnings)


@pytest.mark.parametrize(
    ("names", "files", "below", "found"),
    [
        (["train/1.jpg", "val/1.jpg"], ["val/1.jpg"], "", [None, "val/1.jpg"]),
        (["train/1.jpg", "val/1.jpg"], ["val/1.jpg"], "val", [None, "1.jpg"]),
        (["train/1.jpg"], ["val/1.jpg"], "", [None]),
        (["train/images/1.jpg"], ["valid/images/1.jpg"], "valid/images", [None]),
        (["north/1.jpg", "south/1.jpg"], ["1.jpg"], "", [None, None]),
        (["north/1.jpg", "1.jpg"], ["1.jpg"], "", [None, "1.jpg"]),
        (["1.jpg", "south/1.jpg"], ["south/1.jpg"], "", [None, "south/1.jpg"]),
        (["north/1.jpg"], ["north/2.jpg", "south/1.jpg"], "", [None]),
        (["1.jpg"], ["north/1.jpg", "south/1.jpg"], "", [None]),
        (["x/north/1.jpg", "x/south/1.jpg"], ["north/1.jpg", "south/1.jpg"], "", ["north/1.jpg", "south/1.jpg"]),
        (["JPEGImages\\1.jpg", "2", "x" * 5000], ["1.jpg", "2.jpg"], "", ["1.jpg", "2.jpg", None]),
    ],
)
@pytest.mark.parametrize("is_own", [False, True])
def test_a_record_gets_its_own_photo_or_none(load, folder, names, files, below, found, is_own):
    data = lines(*({"id": name, "objects": ["dog"]} for name in names)) if is_own else named(*names)
    pictures, warnings = load(data, folder(*files) / below)
    paths = [each.info.get("file", each.id) for each in pictures]
    there = {name.removeprefix(f"{below}/") for name in files}
    assert [path if path in there else None for path in paths] == found
    assert any("missing" in each for each in warnings) == (None in found)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (coco(categories=[]), "no category 1"),
        (coco() | {"annotations": []}, "None of its pictures has an object"),
        (coco({"caption": "A dog."}, categories=[]), "captions"),
        ({"images": [], "categories": []}, 'no "annotations"'),
        ([{"image_id": 1, "category_id": 1, "bbox": BBOX, "score": 0.9}], "detector's results"),
        ([{"id": 1, "annotations": [], "data": {}}], "Label Studio"),
        ({"shapes": [], "imagePath": "a.jpg"}, "labelme"),
        (b"<annotations/>", "export COCO"),
        (lines({"id": "a", "objects": []}), "None of its pictures has an object"),
    ],
)
def test_a_file_without_a_label_is_refused_with_the_reason(load, data, why):
    with pytest.raises(ScenehopError, match=why):
        load(data)


def test_own_records_are_read_under_other_peoples_keys(load, tmp_path):
    objects = [{"label": "dog", "attribute": "red", "bbox": [0.1, 0.1, 0.5, 0.5]}, {"name": "car", "colour": "blue"}]
    relations = [{"source": 0, "relation": "in", "target": 1}, [1, "behind", 0]]
    (picture,), warnings = load(
        lines({"file_name": "a.jpg", "graph": {"objects": objects, "relationships": relations}})
    )
    assert picture.graph == Graph(
        [Object(0, "dog", ("red",), (0.1, 0.1, 0.5, 0.5)), Object(1, "car")],
        [Relation(0, "in", 1), Relation(1, "behind", 0)],
    )
    assert ["'bbox'" in warnings[0], "'colour'" in warnings[1], len(warnings)] == [True, True, 2]
    assert is_own_format(tmp_path / "annotations.json") and not is_own_format(tmp_path)


@pytest.mark.parametrize(
    ("given", "box", "is_named"),
    [
        ([-0.002, 0, 1.0000001, 0.5], (0, 0, 1, 0.5), False),
        ([10, 10, 60, 50], BOX, True),
        ([10, 20, 200, 300], None, True),
        ([0.5, 0.5, 0.1, 0.1], None, True),
    ],
)
def test_an_odd_box_never_costs_its_picture(load, folder, given, box, is_named):
    (picture,), warnings = load(lines({"id": "a.jpg", "objects": [{"name": "dog", "box": given}]}), folder("a.jpg"))
    assert (picture.graph.objects[0].box, ["line 1" in each for each in warnings]) == (box, [True] * is_named)


@pytest.mark.parametrize(
    "written",
    [
        *["2019-07-01T12:00:00+02:00", "2019:07:01 12:00:00", "2019/07/01", "2019-7-1 3:05 pm", "01.07.2019", "1.7.19"],
        *["1 Jul 2019", "July 1st, 2019", "Mon, 01 Jul 2019 12:00:00 GMT", "20190701", "20190701_120000", 20190701],
        *[1561982400, 1561982400000],
    ],
)
def test_a_date_is_read_however_it_is_written(written):
    assert iso_date(written)[:10] == "2019-07-01"


@pytest.mark.parametrize("written", ["7/1/2019", "July 2019", "2019", "2019-02-30", "0000:00:00", "soon", True, [1]])
def test_a_date_that_names_no_one_day_is_not_guessed(written):
    assert iso_date(written) is None


def test_an_ambiguous_date_is_named_unless_the_others_settle_it(load):
    def dated(*dates):
        pictures, warnings = load(lines(*({"id": each, "objects": ["dog"], "taken": each} for each in dates)))
        return [each.info for each in pictures], warnings

    infos, (warning,) = dated("2019:07:01 12:00:00", "7/1/2019")
    assert infos == [{"taken": "2019-07-01T12:00:00"}, {"taken_as_written": "7/1/2019"}]
    assert "ambiguous" in warning and "line 2: '7/1/2019'" in warning
    assert dated("7/1/2019", "12/25/2019") == ([{"taken": "2019-07-01"}, {"taken": "2019-12-25"}], [])


def damaged(value):
    """Each copy of a JSON value in which one part is something else."""
    yield from (None, "?", -1, [], [[1]], {"?": {}})
    if isinstance(value, dict):
        yield from (value | {key: other} for key in value for other in damaged(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:n], other, *value[n + 1 :]] for n, each in enumerate(value) for other in damaged(each))


@pytest.mark.parametrize(
    "data",
    [
        coco({"id": 1, "bbox": BBOX, "attributes": {"a": "b"}}, {"segmentation": {"size": [9, 9], "counts": [1, 2]}}),
        {"id": "a", "objects": [{"name": "x", "box": BBOX}], "relations": [[0, "on", 0]], "info": {"file": "a.jpg"}},
        {"1": {"objects": {"2": {"name": "x", "x": 1, "y": 1, "w": 1, "h": 1, "relations": []}}, **SIZE}},
    ],
)
def test_no_damage_to_a_file_gives_a_python_error(load, folder, data):
    images, said = folder("a.jpg"), []
    for each in damaged(data):
        try:
            said += load(each, images)[1]
        except ScenehopError as error:
            said.append(str(error))
    assert said and not [each for each in said if any(word in each for word in ("NoneType", "' object", "convert "))]


def test_a_coco_file_that_is_cut_anywhere_or_doubled_is_refused(load):
    whole = json.dumps(coco({"bbox": BBOX, "area": float("nan")})).encode()
    for data in *(whole[:length] for length in range(len(whole))), whole + whole:
        with pytest.raises(ScenehopError, match=r"not whole|several JSON documents"):
            load(data)


@pytest.mark.parametrize(
    "name", ["car_(automobile)", "Car (Vehicle)", "car/truck", "car-other-merged", "car, auto, automobile", "car_1"]
)
def test_a_class_name_is_understood_as_data_sets_write_it(load, make_gallery, name):
    data = named("start.jpg", "with.jpg", "without.jpg")
    data["annotations"] += [{"image_id": 1, "category_id": 2}, {"image_id": 2, "category_id": 3}]
    data["categories"].append({"id": 3, "name": name})
    gallery = make_gallery({each.id: each for each in load(data)[0]})
    hits = Session(gallery, "start.jpg").ask("no cars").hits
    assert {hit.id for hit in hits if not hit.missed} == {"without.jpg"}
