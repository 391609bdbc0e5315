import io
import json
import os
import pickle
import random
import sys

import networkx as nx
import numpy as np
import pytest
from graphs import scene

from scenehop import Edit, Relation, ScenehopError
from scenehop.cli import main
from scenehop.editor.case_files import read_cases
from scenehop.editor.cases import Case, Target
from scenehop.editor.loading import load_editor
from scenehop.editor.measuring.judge import is_right
from scenehop.editor.measuring.rebuilt import Rebuilt, is_unseen
from scenehop.editor.measuring.scores import scores


def line(request, graph, *targets, **more):
    fields = {"request": request, "graph": graph.to_dict(), "targets": [each.to_dict() for each in targets]}
    return json.dumps(fields | more) + "\n"


def test_the_judge_forgives_wording_but_not_direction_or_the_wrong_twin():
    target = scene("dog/2", "dog/black", "sofa", relations=[(0, "sitting on", 2)])
    case = Case(scene(), "", (Target(target),))

    def judged(relation, absent=()):
        return is_right(case, Edit(scene("dogs/two", "black dog", "sofa", relations=[relation]), absent))

    assert judged((0, "on", 2))
    assert not judged((2, "on", 0))
    assert not judged((1, "on", 2))
    assert not judged((0, "behind", 2))
    assert not judged((0, "on", 2), absent=("cat",))
    implied = Case(scene(), "", (Target(target, implied=frozenset([Relation(0, "sitting on", 2)])),))
    assert is_right(implied, Edit(scene("dog/2", "dog/black", "sofa", relations=[(0, "behind", 2)])))


def test_the_judge_is_not_stalled_by_a_crowd_of_twins():
    crowd = ["person"] * 60
    case = Case(scene(), "", (Target(scene(*crowd, "hat", relations=[(0, "wearing", 60)])),))
    assert is_right(case, Edit(scene(*crowd, "hat", relations=[(59, "wearing", 60)])))
    assert not is_right(case, Edit(scene(*crowd, "hat", relations=[(59, "behind", 60)])))


def test_the_papers_metrics_are_micro_averaged_over_label_sets():
    first, second = scene("boy", "racket/blue", relations=[(0, "holding", 1)]), scene("cat")
    cases = [Case(scene(), "", (Target(each),)) for each in (first, second)]
    edits = [Edit(scene("boy", "racket/red", relations=[(1, "holding", 0)])), Edit(scene("cat", "cat"))]
    assert scores(cases, edits)["all"] == {"cases": 2, "right": 0, "node_f1": 75, "edge_f1": 50, "graph_accuracy": 50}


def test_eval_compares_editors_with_the_baseline_and_writes_each_case(tmp_path, capsys):
    cases = line("+cat", scene("dog"), scene("dog", "cat"), id="a") + "\n" + line("+cat", scene("dog"), scene("dog"))
    (tmp_path / "cases.jsonl").write_text(cases, "utf-8-sig", newline="\r\n")
    editors = ["graphs:scripted", "scenehop.editor.measuring.scores:copy_graph"]
    command = ["eval", str(tmp_path / "cases.jsonl"), *(f"--editor={each}" for each in editors), "--json"]
    assert main([*command, "--out", str(tmp_path / "out")]) == 0
    assert {name: each["all"]["right"] for name, each in json.loads(capsys.readouterr().out).items()} == dict.fromkeys(
        [*editors, "CopyGraph"], 50
    )
    rows = [json.loads(row) for row in (tmp_path / "out").read_text().splitlines()]
    assert [(row["id"], row["right"]) for row in rows] == [("a", True), ("a", False), ("3", False), ("3", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no labelled"),
        ("{", "line 1"),
        (line("x", scene()), "targets"),
        (line("x", scene(), scene(), absent=3), "absent"),
    ],
)
def test_a_bad_file_of_cases_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "cases.jsonl").write_text(text)
    with pytest.raises(ScenehopError, match=cause):
        read_cases(tmp_path / "cases.jsonl")


@pytest.mark.parametrize(
    ("spec", "cause"), [("nothing", "no editor"), ("nowhere:f", "imported"), ("os:sep", "function")]
)
def test_an_unknown_editor_is_named(spec, cause):
    with pytest.raises(ScenehopError, match=cause):
        load_editor(spec)


def test_edit_answers_every_line_in_its_place(monkeypatch, capsys):
    lines = line("without the lamp", scene("bed")) + "oops\n\n" + line("add a cat", scene("bed")).strip()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(lines.encode("utf-8-sig")))))
    assert main(["edit"]) == 1
    out, err = capsys.readouterr()
    first, bad, empty, last = map(json.loads, out.splitlines())
    assert (first["graph"], first["absent"]) == (scene("bed").to_dict(), ["lamp"])
    assert last["graph"] == scene("bed", "cat").to_dict()
    assert bad.keys() == empty.keys() == {"error"}
    assert "line 2" in err


def write_sgm(folder, source, target, protocol=2):
    (folder / "test_src_graph.bin").write_bytes(pickle.dumps(source, protocol) * 2)
    (folder / "test_tgt_graph.bin").write_bytes(pickle.dumps(target, protocol) * 2)
    (folder / "test_src_text.txt").write_text("a girl\nnot a boy\n")


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_sgm_files_are_read_as_cases(tmp_path, kind, protocol):
    def network(*labels):
        graph = kind()
        graph.add_nodes_from((n, {"feature": label}) for n, label in enumerate(labels))
        graph.add_edges_from([(0, 1, {"feature": "holding"}), (1, 2, {"feature": "att"})])
        assert len(graph.nodes) == 3  # a view, once used, is pickled along
        return graph

    write_sgm(tmp_path, network("boy", "racket", "blue"), network("girl", "racket", "blue"), protocol)
    for path in tmp_path, tmp_path / "test", tmp_path / "test_src_text.txt":
        _, case = read_cases(path)
        assert (case.request, case.graph) == ("not a boy", scene("boy", "racket/blue", relations=[(0, "holding", 1)]))
        assert case.targets[0].graph == scene("girl", "racket/blue", relations=[(0, "holding", 1)])


def test_a_pickle_that_is_no_graph_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    write_sgm(tmp_path, MakesAFolder(), MakesAFolder())
    with pytest.raises(ScenehopError, match="no part of a graph"):
        read_cases(tmp_path)
    assert not (tmp_path / "made").exists()


def test_the_rebuilt_test_split_shares_no_wording_and_no_operated_name_with_training():
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghij", k=5)) for _ in range(200)]
    pairs = (rng.sample(names, 2) for _ in range(400))
    graphs = [scene(f"{a}/{rng.choice('wxyz')}", b, relations=[(0, "on", 1)]) for a, b in pairs]
    train, test = (
        Rebuilt(graphs, split, lambda labels: np.random.default_rng(0).normal(size=(len(labels), 4)))
        for split in ("train", "test")
    )
    for operation in ("delete", "insert", "substitute"):
        assert not set(train.templates[operation]) & set(test.templates[operation])
    for split in train, test:
        for case in (split(rng, 1) for _ in range(200)):
            before, after = ({item.name for item in each.objects} for each in (case.graph, case.targets[0].graph))
            assert case.graph != case.targets[0].graph
            assert all(is_unseen(name) == split.test for name in (before ^ after if split.test else before | after))
