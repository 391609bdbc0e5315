"""`scenehop eval` on each benchmark's own format, against examples that were worked out on paper."""

import json
import math
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from scenehop import Graph, Object, Picture
from scenehop.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
LETTERS = "abcdefgh"


def spelled(gallery, turns):
    """Ranks the pictures as the last request spells them: "c a" puts the third first, then the first."""
    own.heard.append(turns)
    return [gallery.ids[LETTERS.index(word)] for word in turns[-1][1].split() if word in [*LETTERS]]


own = SimpleNamespace(
    heard=[],
    spelled=spelled,
    fixed=lambda gallery, turns: list(gallery),
    broken=lambda gallery, turns: 1 / 0,
    empty=lambda gallery, turns: [],
    editor=lambda graph, request: Graph((Object(9, request),)),
)


@pytest.fixture(autouse=True)
def own_module(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "own", own)
    monkeypatch.chdir(tmp_path)
    own.heard.clear()


@pytest.fixture
def evaluate(make_gallery, capsys):
    """Gives the JSON that is printed, or the error."""

    def run(
        records, *options, ids=tuple(f"dev/{each}.png" for each in LETTERS), system=("own:spelled",), file="x.json"
    ):
        gallery = make_gallery(ids if isinstance(ids, dict) else {id: Graph((Object(0, "dog"),)) for id in ids})
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(records if isinstance(records, str) else json.dumps(records), "utf-8")
        code = main(["eval", file, "--gallery", str(gallery.folder), "--system", *system, "--json", *options])
        out, run.said = capsys.readouterr()
        return run.said if code else json.loads(out)

    return run


def picked(found, *scores, system="own:spelled"):
    return [found[system][score] for score in scores]


def cirr(id, caption, target="b"):
    record = {"pairid": id, "reference": "a", "caption": caption, "img_set": {"id": 0, "members": [*"abcdef"]}}
    return record | ({"target_hard": target, "target_soft": {target: 1, "g": 1}} if target else {})


def circo(id, caption, *right):
    known = {"target_img_id": right[0], "gt_img_ids": right, "semantic_aspects": ["negation"] * id} if right else {}
    return {"id": id, "reference_img_id": 1, "relative_caption": caption, "shared_concept": "a dog"} | known


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


COCO_IDS = [f"unlabeled2017/{n:012}.jpg" for n in range(1, 9)]


def test_cirr_leaves_the_reference_out_and_ranks_the_subset(evaluate):
    # Without a, the target b is 1st, 3rd, 7th and 4th; among b to f it is 1st, 1st, 5th and 3rd.
    rankings = "a b c d e f g h", "g a h b c d e f", "c d e f g h a b", "c g d b a e f h"
    found = evaluate([cirr(n, each) for n, each in enumerate(rankings)])
    assert picked(found, "recall_at_1", "recall_at_5", "recall_at_10", "recall_at_50") == [25, 75, 100, 100]
    assert picked(found, "recall_subset_at_1", "recall_subset_at_2", "recall_subset_at_3") == [50, 50, 75]
    assert own.heard[0] == [("dev/a.png", rankings[0])]


def test_cirr_searches_only_the_split_that_lies_beside_its_captions(evaluate):
    Path("image_splits").mkdir()
    Path("image_splits/split.rc2.val.json").write_text(json.dumps({each: f"./dev/{each}.png" for each in "abcdef"}))
    assert picked(evaluate([cirr(0, "g h b")], file="captions/cap.rc2.val.json"), "recall_at_1") == [100]
    assert picked(evaluate([cirr(0, "g h b")]), "recall_at_1") == [0]


def test_circos_map_counts_every_right_picture_and_its_recall_only_the_target(evaluate):
    # The first has right ones at 2, 4 and 7, behind its reference, which stays in. The second has six, five on top.
    records = [circo(0, "a c e d f g b h", 2, 3, 4), circo(1, "b c d e f a h g", 2, 3, 4, 5, 6, 7)]
    found = evaluate(records, ids=COCO_IDS)
    at_5, at_10 = [(1 / 2 + 2 / 4) / 3, 5 / 5], [(1 / 2 + 2 / 4 + 3 / 7) / 3, (5 + 6 / 8) / 6]
    expected = [50 * sum(at_5), 50 * sum(at_10), 100 * at_10[1], 50, 100]
    scores = "map_at_5", "map_at_10", "map_at_10_negation", "recall_at_5", "recall_at_10"
    assert picked(found, *scores) == pytest.approx(expected, abs=0.005)


def test_fashion_iq_joins_the_two_captions_and_keeps_the_reference_in(evaluate):
    records = [{"candidate": "a", "target": "b", "captions": each} for each in (["a.", "b"], ["", "b c"])]
    assert picked(evaluate(records), "recall_at_1", "recall_at_10") == [50, 100]
    assert [turns[0][1] for turns in own.heard] == ["a and b", "b c"]


def test_a_dialogue_is_ranked_after_each_round_and_a_hit_counts_from_then_on(evaluate):
    own.placing = lambda gallery, turns: [*gallery.ids[1 : int(turns[-1][1])], gallery.ids[0]]
    records = [{"img": COCO_IDS[0], "dialog": ranks} for ranks in (["30", "10", "20"], ["16", "11", "1"])]
    found = evaluate(records, ids=[f"{n:012}.jpg" for n in range(1, 41)], system=["own:placing"])
    by_round = [f"hits_at_10_round_{n}" for n in range(3)]
    assert picked(found, *by_round, "hits_at_1", "recall_at_10", system="own:placing") == [0, 50, 100, 50, 50]
    bris = [(math.log(a) / 2 + math.log(b) + math.log(c) / 2) / 2 for a, b, c in ((30, 10, 10), (16, 11, 1))]
    assert found["own:placing"]["bri"] == pytest.approx(sum(bris) / 2, abs=0.005)
    assert found["own:placing"]["intervals"]["bri"] == [0, round(math.log(40), 2)]


def test_a_system_hears_the_whole_dialogue_so_far(evaluate):
    evaluate([{"img": "b.jpg", "dialog": ["a", "b"]}])
    assert own.heard == [[(None, "a")], [(None, "a"), (None, "b")]]


def test_cocos_captions_find_their_photos_among_those_of_an_annotation_file(evaluate):
    gallery = {f"n{n}": Picture(f"n{n}", Graph(), {"file": f"val/{n:012}.jpg"}) for n in (1, 2)}
    images = [{"id": n, "file_name": f"COCO_val2014_{n:012}.jpg"} for n in (1, 2)]
    said = [(1, "a b\n"), (1, "b a"), (2, "b a"), (2, "b a")]
    captions = [{"id": n, "image_id": image, "caption": text} for n, (image, text) in enumerate(said)]
    assert picked(evaluate({"images": images, "annotations": captions}, ids=gallery), "recall_at_1") == [75]


def test_our_own_lines_take_one_request_or_several_and_any_target(evaluate):
    records = (
        {"start": "a", "request": "c b", "target": "b", "kind": "one turn"},
        {"turns": [[None, "a"], ["c", "d"]], "targets": [*"de"]},
    )
    found = evaluate("\ufeff" + lines(*records), "--out", "each.jsonl")
    assert picked(found, "recall_at_1", "recall_at_5", "map_at_5", "recall_at_1_one_turn") == [50, 100, 50, 0]
    first, second = map(json.loads, Path("each.jsonl").read_text().splitlines())
    assert (first["rank"], first["hits"], first["recall_at_1"]) == (2, ["dev/c.png", "dev/b.png"], 0)
    assert (second["ranks"], second["turns"]) == ([None, 1], [[None, "a"], ["dev/c.png", "d"]])
    assert "left the target out of a short ranking in 1 " in evaluate.said


def test_a_study_is_replayed_on_its_own_pictures(capsys):
    assert main(["eval", str(SAMPLES / "study-1"), "--system", "own:fixed", "scenehop", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["scenehop"]["hits_at_1"], found["scenehop"]["bri"]) == (100, 0)
    assert found["own:fixed"]["hits_at_5"] == 100 and found["own:fixed"]["bri"] > 0


def test_a_replay_forgets_what_was_undone_and_skips_clicks(evaluate):
    def event(type, **fields):
        return {"participant": "p-1", "step": 1, "condition": "full", "type": type} | fields

    def asked(before, request):
        return event("turn", action={"do": "ask", "request": request}, before=before)

    events = [event("begin", start="a", target="b"), asked("a", "c"), event("turn", action={"do": "pin", "object": 0})]
    back, forward = (event("move", action=action) for action in ({"do": "back", "turns": 0}, {"do": "forward"}))
    events += [back, forward, asked("c", "d"), event("move", action={"do": "back", "turns": 2}), asked("e", "b")]
    assert picked(evaluate(lines(*events) + '{"cut sho'), "hits_at_1") == [100]
    assert own.heard[1:] == [[("dev/a.png", "c"), ("dev/c.png", "d")], [("dev/a.png", "c"), ("dev/e.png", "b")]]


def test_scenehop_is_scored_as_its_own_hook_would_be(evaluate):
    from scenehop.systems import load_system

    names = "dog", "cat", "horse", "boat", "car", "tree", "cake", "bus"
    gallery = {id: Graph((Object(0, name),)) for id, name in zip(LETTERS, names, strict=True)}
    own.wrapped = lambda gallery, turns: load_system("scenehop", "own:editor")(gallery, turns)
    records = [cirr(n, name) for n, name in enumerate(["cat", "horse", "bus", "cat"])]
    found = evaluate(records, "--editor", "own:editor", ids=gallery, system=["scenehop", "own:wrapped"])
    assert found["scenehop"]["recall_at_1"] == 50
    assert found["scenehop"]["intervals"] == found["own:wrapped"]["intervals"]


def test_a_request_that_scenehop_refuses_is_a_miss_and_is_counted(evaluate):
    found = evaluate([cirr(0, "dog"), cirr(1, " ")], "--editor", "own:editor", system=["scenehop"])
    assert found["scenehop"]["recall_at_10"] == 50
    assert "scenehop refused a request in 1 of" in evaluate.said


def test_two_systems_get_a_paired_test(evaluate):
    found = evaluate([cirr(n, "c b", "c") for n in range(6)] + [cirr(6, "c b")], system=["own:spelled", "own:fixed"])
    test = found["own:spelled"]["against"]["own:fixed"]["recall_at_1"]
    assert test["difference"] == round(100 * 5 / 7, 2)
    assert test["p"] == pytest.approx(2 * (1 + 7) / 2**7)  # six wins to one
    assert set(found) == {"own:spelled", "own:fixed"}


def test_the_test_servers_get_their_own_names_for_the_pictures(evaluate):
    assert evaluate([cirr(7, "a h g f e d c b", None)], "--submission", "cirr") == {"own:spelled": {"intervals": {}}}
    files = {path.name: json.loads(path.read_text()) for path in Path("cirr").iterdir()}
    assert files == {
        "own-spelled-cirr-recall.json": {"version": "rc2", "metric": "recall", "7": [*"hgfedcb"]},
        "own-spelled-cirr-recall_subset.json": {"version": "rc2", "metric": "recall_subset", "7": [*"fed"]},
    }
    evaluate([circo(0, "h a b c d e f g")], "--submission", "circo", ids=COCO_IDS)
    assert json.loads(Path("circo/own-spelled-circo.json").read_text()) == {"0": [8, 1, 2, 3, 4, 5, 6, 7]}
    assert "too few" in evaluate([circo(0, "h a")], "--submission", "short", ids=COCO_IDS)


def test_the_page_shows_where_systems_differ_and_keeps_requests_as_text(capsys):
    shutil.copytree(SAMPLES / "study-1" / "frozen" / "pictures", "pictures")
    ids = json.loads(next(Path("pictures").glob("data-*/words")).read_text())["ids"]
    records = [{"request": request, "target": ids[n]} for request, n in (("<b>no</b> c", 2), ("alike a", 0))]
    Path("x.jsonl").write_text(lines(*records))
    assert (
        main(["eval", "x.jsonl", "--gallery", "pictures", "--system", "own:spelled", "own:fixed", "--html", "x.html"])
        == 0
    )
    page = Path("x.html").read_text("utf-8")
    assert "&lt;b&gt;no&lt;/b&gt; c" in page and "alike a" not in page and "data:image/jpeg" in page
    assert "own:spelled ranks the target higher on 1 query" in page
    assert "Recall@1 " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("records", "options", "complaint"),
    [
        ([cirr(0, "a", "z")], {}, "lacks 1 of the benchmark's 7 pictures, such as 'z'"),
        ([cirr(0, "a")], {"ids": [*(f"{each}.png" for each in LETTERS), "b.jpg"]}, "'b' could be"),
        ([cirr(0, "a"), cirr(0, "b")], {}, "2 queries have the id 0"),
        ([cirr(0, "a"), cirr(1, "b", None)], {}, "query 1 has no target"),
        ([cirr(0, "a", None)], {}, "names no targets"),
        ([cirr(0, "a"), {"pairid": 1}], {}, "record 2, read as CIRR: reference: field required"),
        (lines({"request": "a", "target": "a"}) + "{oops\n", {}, "line 2"),
        ([{"name": "x"}], {}, "no benchmark that Scenehop knows"),
        ([], {}, "holds no queries"),
        ([cirr(0, "a")], {"system": ["own:fixed", "own:broken"]}, "own:broken failed on 'a': ZeroDivisionError"),
        ([cirr(0, "a")], {"system": ["own:empty"]}, "own:empty found nothing"),
        ([cirr(0, "a")], {"system": ["text"]}, "no embeddings"),
    ],
)
def test_nothing_is_scored_on_a_fault(evaluate, records, options, complaint):
    assert complaint in evaluate(records, **options)


def test_a_benchmark_without_its_gallery_says_what_is_missing(capsys):
    Path("x.json").write_text(json.dumps([cirr(0, "a")]))
    assert main(["eval", "x.json"]) == 1
    assert "--gallery" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("./dev/a.png", ["img/dev/a.png", "img/test/a.png"]),
        ("dev\\a", ["dev/a.JPG", "test/a.JPG"]),
        ("a.png", ["x/a.png", "x/a.jpg"]),
        ("caf\u00e9.jpg", ["cafe\u0301.jpg", "cafe.jpg"]),
        (42, ["COCO_val2014_000000000042.jpg", "IMG_42.jpg"]),
        ("VisualDialog_val2018_000000000042.jpg", ["42", "420"]),
    ],
)
def test_a_name_finds_the_picture_that_fits_it_best(evaluate, name, ids):
    assert picked(evaluate(lines({"request": "a", "target": name}), ids=ids), "recall_at_1") == [100]
