"""Past a limit comes a clear refusal. Each command runs under a cap on memory and on processor time."""

import json
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from graphs import scene

from scenehop import Edit, Gallery, Graph
from scenehop.conversation.wishes import MOST_WISHES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

GOOD = json.dumps({"id": "good", "graph": scene("dog").to_dict()})
HEED_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] * (sys.platform == "linux" and os.geteuid() == 0)


def capped(*arguments, megabytes=1000, stdin=""):
    caps = ["prlimit", f"--data={megabytes * 2**20}", "--cpu=120"]
    few_threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "SCENEHOP_DEVICE": "cpu"}  # each takes memory
    command = [*HEED_PERMISSIONS, *caps, sys.executable, "-m", "scenehop", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | few_threads)
    assert "Traceback" not in done.stderr and done.returncode in (0, 1), done.stderr[-2000:]
    assert max(map(len, done.stderr.splitlines()), default=0) < 600
    return done


def objects(count, **fields):
    return [{"id": id, "name": "dog"} | fields for id in range(count)]


def nested(depth):
    return "[" * depth + "]" * depth


GRAPHS_PAST_A_LIMIT = {
    "1,000 objects": {"objects": objects(50_000)},
    "20,000 relations": {"objects": objects(2), "relations": [{"subject": 0, "predicate": "on", "object": 1}] * 50_000},
    "100 texts": {"objects": objects(1, attributes=["red"] * 100_000)},
    "300 characters": {"objects": objects(1, name="dog" * 1_000_000)},
}


def test_records_past_a_limit_are_named_and_cost_no_other(tmp_path):
    lines = {limit: json.dumps({"id": limit, "graph": graph}) for limit, graph in GRAPHS_PAST_A_LIMIT.items()}
    lines |= {
        "nested": f'{{"id": "deep", "objects": [], "info": {{"a": {nested(500)}}}}}',
        "nested ": f'{{"id": "deeper", "objects": [], "info": {{"a": {nested(1_000_000)}}}}}',
        "20 MB": f'{{"id": "long", "objects": [], "info": {{"a": [{"{}," * 20_000_000}0]}}}}',
    }
    (tmp_path / "graphs.jsonl").write_text("\n".join([GOOD, *lines.values(), GOOD.replace("good", "last")]))
    said = capped("index", tmp_path / "graphs.jsonl", "--out", tmp_path / "out").stderr.splitlines()
    assert [limit.strip() in line for limit, line in zip(lines, said, strict=True)] == [True] * len(lines)
    assert list(Gallery.open(tmp_path / "out")) == ["good", "last"]


@pytest.mark.parametrize(
    "document",
    ["{deep}", '{{"annotations": [], "categories": [{deep}]}}', '{{"1": {{"objects": {deep}}}}}'],
    ids=["no format", "COCO", "GQA"],
)
def test_a_document_that_is_nested_too_deeply_is_refused(tmp_path, document):
    (tmp_path / "deep.json").write_text(document.format(deep=nested(1_000_000)))
    done = capped("index", tmp_path / "deep.json", "--out", tmp_path / "out")
    assert done.returncode == 1 and "nested" in done.stderr


def largest():
    relations = [{"subject": n % 1000, "predicate": "on", "object": n // 20} for n in range(20_000)]
    return {"objects": objects(1000, attributes=[f"trait {n}" for n in range(100)]), "relations": relations}


def grow_or_strip(graph, request):
    return Edit(Graph.from_dict(largest() if request == "grow" else {"objects": objects(1000)}))


def test_a_turn_ends_however_much_an_editor_changes(make_gallery, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    gallery = make_gallery({"cat": scene("cat"), "dog": scene("dog"), "largest": Graph.from_dict(largest())})
    arguments = "--start", "cat", "grow", "strip", "--json", "--editor", "test_limits:grow_or_strip"
    grown, stripped = map(json.loads, capped("search", gallery.folder, *arguments, megabytes=3000).stdout.splitlines())
    assert grown["shown"] == "largest" and 0 < len(grown["wishes"]) <= MOST_WISHES
    assert stripped["shown"] == "dog" and "no dogs on a dog" in stripped["wishes"]


def test_the_editor_answers_every_line_however_large():
    dog, most = scene("dog").to_dict(), largest()
    lines = [json.dumps({"graph": graph, "request": "no dogs"}) for graph in GRAPHS_PAST_A_LIMIT.values()]
    lines += [nested(1_000_000), f"[{'{},' * 20_000_000}0]"]
    lines += [json.dumps({"graph": dog, "request": text}) for text in ("q" * 10**7, "no dgos " * 10**6)]
    lines += [json.dumps({"graph": most, "request": "no dogs"})]
    answers = list(map(json.loads, capped("edit", megabytes=3000, stdin="\n".join(lines)).stdout.splitlines()))
    for limit, answer in zip([*GRAPHS_PAST_A_LIMIT, "nested", "20 MB"], answers, strict=False):
        assert limit in answer["error"]
    assert ["Only the first" in answer["note"] for answer in answers[-3:-1]] == [True, True]
    assert answers[-1]["graph"]["objects"] == []


def test_a_long_request_is_refused(make_gallery):
    done = capped("search", make_gallery({"dog": scene("dog")}).folder, "a dog " * 10_000)
    assert done.returncode == 1 and "within 1,000" in done.stderr


def test_a_small_file_of_too_many_pixels_is_named_and_not_decoded(tmp_path):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    (photos := tmp_path / "photos").mkdir()
    for side in 20_000, 2_000_000:
        head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        (photos / f"{side}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(10**6))))
    done = capped("index", photos, "--out", tmp_path / "out", megabytes=3000)
    assert done.stderr.count("more than 260 megapixels") == 2


def test_a_read_only_gallery_is_read_and_a_write_to_it_loses_nothing(make_gallery, tmp_path):
    folder = make_gallery({"old": scene("cat")}).folder
    (tmp_path / "graphs.jsonl").write_text(GOOD)
    (photos := tmp_path / "photos").mkdir()
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o555)
    for source, out in (tmp_path / "graphs.jsonl", folder), (photos, folder), (photos, folder / "new"):
        done = capped("index", source, "--out", out)
        assert done.returncode == 1 and f"{out} cannot be written" in done.stderr
    assert json.loads(capped("export", folder).stdout)["id"] == "old"
