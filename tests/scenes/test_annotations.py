import codecs
import json

import pytest
from graphs import graphs, scene
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scenehop import Graph, Object, Picture, Relation, ScenehopError
from scenehop.scenes.annotations import read
from scenehop.scenes.annotations.own import to_line

LEFT, RIGHT = {"x": 0, "y": 0, "w": 50, "h": 50}, {"x": 50, "y": 25, "w": 50, "h": 25}
BOY = Graph(
    [Object(0, "boy", ("tall",), (0, 0, 0.5, 1)), Object(1, "racket", (), (0.5, 0.5, 1, 1))],
    [Relation(0, "holding", 1)],
)
GQA = {
    "7": {
        "width": 100,
        "height": 50,
        "objects": {
            "11": {"name": "boy", "attributes": ["tall"], "relations": [{"name": "holding", "object": "12"}], **LEFT},
            "12": {"name": "racket", "attributes": [], "relations": [], **RIGHT, "w": 70},
        },
    }
}
GENOME = [
    {
        "relationships": [{"predicate": word, "subject_id": 11, "object_id": "12"} for word in ("HOLDING", "holding ")],
        "image_id": 7,
        "objects": [
            {"object_id": 11, "names": ["Boy"], "attributes": ["tall", "Tall", ""], **LEFT},
            {"object_id": 12, "names": ["racket"], **RIGHT},
        ],
    }
]
COCO = {
    "info": {"description": "made up"},
    "annotations": [
        {"image_id": "7", "category_id": 1, "bbox": [0, 0, 50, 50]},
        *({"image_id": 7, "category_id": 2, "bbox": [10 * n, 0, 10, 25]} for n in range(4)),
        {"image_id": 7, "category_id": 3, "bbox": [0, 0, 100, 50], "iscrowd": 1},
    ],
    "images": [{"id": 7, "file_name": "7.jpg", "width": 100, "height": 50}],
    "categories": [{"id": 1, "name": "Dog"}, {"id": 2, "name": "cup"}, {"id": 3, "name": "person"}],
}
COCO_GRAPH = Graph(
    [
        Object(0, "dog", (), (0, 0, 0.5, 1)),
        Object(1, "cup", ("4",), (0, 0, 0.4, 0.5)),
        Object(2, "person", ("many",), (0, 0, 1, 1)),
    ]
)
CLEVR = {
    "info": {},
    "scenes": [
        {
            "image_filename": "7.jpg",
            "objects": [
                {"shape": shape, "size": "small", "color": "red", "material": "metal"} for shape in ("cube", "sphere")
            ],
            "relationships": {"left": [[1], []]},
        }
    ],
}
CLEVR_GRAPH = scene("cube/small/red/metal", "sphere/small/red/metal", relations=[(1, "left of", 0)])
OWN = {"id": "7.jpg", "graph": BOY.to_dict()}
SAVED = {
    "clean": lambda data: json.dumps(data).encode(),
    "by Windows": lambda data: codecs.BOM_UTF8 + json.dumps(data, indent=2).replace("\n", "\r\n").encode(),
    "sorted, after blank lines": lambda data: b"\n\n " + json.dumps(data, sort_keys=True).encode() + b"\n\n",
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("data", "graph"),
    [
        (GQA, BOY),
        (GENOME, BOY),
        (COCO, COCO_GRAPH),
        (CLEVR, CLEVR_GRAPH),
        (OWN, BOY),
        ([OWN], BOY),
        ({"id": "7.jpg"} | BOY.to_dict(), BOY),
    ],
)
def test_each_format_is_told_apart_however_it_was_saved(load, saved, data, graph):
    assert load(SAVED[saved](data)) == ([Picture("7.jpg", graph)], [])


@settings(max_examples=25)
@given(graphs(labels=st.text(min_size=1).map(lambda text: f"<{text}>")))
def test_an_exported_line_is_read_back_unchanged(tmp_path_factory, graph):
    picture = Picture("Été/1.jpg", graph, {"taken": "2019-07-01T12:00:00"})
    (path := tmp_path_factory.mktemp("export") / "graphs.jsonl").write_text(to_line(picture))
    assert list(read(path, pytest.fail, allow_empty=True)) == [picture]


def test_bad_lines_are_named_and_skipped(load):
    lines = [
        "{oops",
        json.dumps(OWN),
        "",
        json.dumps(OWN),
        '{"id": "../x", "objects": []}',
        '{"graph": {}}',
        "[" * 100_000,
    ]
    pictures, warnings = load("\r\n".join(lines).encode() + b'\n{"id": "\xe9"}')
    assert pictures == [Picture("7.jpg", BOY)]
    causes = {1: "not valid JSON", 4: "earlier record", 5: "outside", 6: "'id' is missing", 7: "nested", 8: "UTF-8"}
    for warning, (line, cause) in zip(warnings, causes.items(), strict=True):
        assert warning.startswith(f"Skipped line {line}: ")
        assert cause in warning


def test_a_bad_record_costs_no_other(load):
    pictures, warnings = load({"6": {"objects": {"1": {"name": "dog"}}}} | GQA)
    assert (pictures, warnings) == ([Picture("7.jpg", BOY)], ["Skipped image 6: 'width' is missing."])
    strays = [
        {"image_id": 7, "category_id": 9, "bbox": [0, 0, 1, 1]},
        {"category_id": 1, "bbox": [0, 0, 1, 1]},
    ]
    pictures, warnings = load(COCO | {"annotations": [*strays, *COCO["annotations"]]})
    assert pictures == [Picture("7.jpg", COCO_GRAPH)]
    assert [warning.partition(":")[0] for warning in warnings] == ["Skipped annotation 1", "Skipped annotation 2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(GQA).encode()[:-9], "not whole"),
        (json.dumps(GQA).encode("utf-16"), "UTF-8"),
        (b"", "not whole"),
        (b"name,x\ndog,1\n", "valid JSON"),
        (b'{"questions": []}', "none of the formats"),
    ],
)
def test_a_broken_file_names_its_fault(load, content, cause):
    with pytest.raises(ScenehopError, match=cause):
        load(content)


def test_pictures_are_found_in_sub_folders_and_give_visual_genome_its_sizes(load, tmp_path):
    (tmp_path / "VG_100K_2").mkdir()
    Image.new("RGB", (200, 100)).save(tmp_path / "VG_100K_2" / "7.jpg")
    (picture, _), warnings = load([*GENOME, GENOME[0] | {"image_id": 8}], tmp_path)
    assert (picture.info, picture.graph.objects[0].box) == ({"file": "VG_100K_2/7.jpg"}, (0, 0, 0.25, 0.5))
    assert warnings == [f"1 of 2 pictures are not in {tmp_path}, such as 8.jpg. They will be shown as missing."]
