"""The baselines, on photos whose embedding is the sum of the words that name them."""

import json

import numpy as np
import pytest

from scenehop import Edit, Graph, Object, Picture, baseline
from scenehop.baseline import EmbeddingSession
from scenehop.cli import main
from scenehop.evaluation.benchmark import Benchmark, BenchmarkQuery, Protocol
from scenehop.evaluation.running import run_systems
from scenehop.models import texts
from scenehop.systems import load_system

WORDS = ["beach", "kitchen", "dog", "boat", "umbrella", "sand", "cake"]
SCENES = ["beach", "beach dog", "beach dog boat", "beach boat", "beach umbrella", "kitchen dog", "kitchen boat", "cake"]


def embedded(text):
    vector = np.pad(np.array([word in text.split() for word in WORDS] + [0.1], np.float32), (0, texts.WIDTH - 8))
    return vector / np.linalg.norm(vector)


def editor(graph, request):
    """Reads "no dog" and "with a dog", and takes any other request for a description that it cannot draw."""
    if request.startswith("no "):
        return Edit(graph.only({item.id for item in graph.objects if item.name != request[3:]}))
    if request.startswith("with a "):
        return Graph((*graph.objects, Object(9, request[7:])))
    return Edit(graph, leans=False)


@pytest.fixture
def gallery(make_gallery, monkeypatch):
    monkeypatch.setattr(texts, "_through_the_model", lambda said, about: np.array([*map(embedded, said)]))
    graphs = {id: Graph(tuple(Object(n, name) for n, name in enumerate(id.split()))) for id in SCENES}
    return make_gallery(
        {id: Picture(id, graph, look=embedded(id)) for id, graph in graphs.items()}, embedding="counted words"
    )


def test_text_sums_the_raw_requests_and_puts_the_start_last(gallery):
    assert baseline.text(gallery, [(None, "a kitchen"), ("cake", "no dog")])[0] == "kitchen dog"
    assert baseline.text(gallery, [("cake", "cake")])[-1] == "cake"


def test_embedding_adds_subtracts_and_remembers(gallery):
    session = EmbeddingSession(gallery, "beach", editor)
    shown = [session.ask(request).hit.id for request in ("with a dog", "with a boat", "no dog")]
    assert shown == ["beach dog", "beach dog boat", "beach boat"]
    assert session.rank("beach boat") == 1 and not session.turns[-1].message


def test_embedding_is_text_search_on_a_whole_description(gallery):
    turns = [("beach", "a dog in a kitchen by a boat")]
    hits = EmbeddingSession(gallery, "beach", editor).ask(turns[0][1]).hits
    assert {hit.id for hit in hits[:2]} == set(baseline.text(gallery, turns)[:2]) == {"kitchen dog", "kitchen boat"}


def test_the_picture_on_screen_breaks_a_tie_only_where_the_request_leans_on_it(gallery):
    assert EmbeddingSession(gallery, "kitchen dog", editor).ask("with a boat").hit.id == "kitchen boat"
    assert EmbeddingSession(gallery, "kitchen dog", editor).ask("a boat").hit.id == "beach boat"


def test_descriptions_are_tried_alone_from_a_look_alike_and_three_in_a_row(gallery, tmp_path, capsys):
    # The second photo is found by one description in three, and by the three together.
    said = {"cake": ["cake"] * 4 + ["dog"], "beach dog boat": ["dog boat", "cake", "kitchen boat beach"]}
    file, out = tmp_path / "said.jsonl", tmp_path / "out.jsonl"
    file.write_text("".join(json.dumps({"photo": photo, "said": each}) + "\n" for photo, each in said.items()))
    options = ["--system", "text", "scenehop", "--json", "--out", str(out)]
    assert main(["eval", str(file), "--gallery", str(gallery.folder), *options]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["text"]["recall_at_1"], found["text"]["after_three"]) == (round(100 * 5 / 7, 2), 100)
    assert found["scenehop"]["denied"] < found["scenehop"]["caught"] == 100 and "caught" not in found["text"]
    starts = [each for each in map(json.loads, out.read_text().splitlines()) if "from_a_look_alike" in each]
    assert len(starts) == 2 * 7 and all(each["turns"][0][0] not in (None, *each["targets"]) for each in starts)


@pytest.mark.parametrize("name", ["scenehop", "text", "embedding"])
def test_a_batch_of_queries_is_embedded_in_one_pass_and_edited_once(gallery, monkeypatch, name):
    passes, edited, through = [], [], texts._through_the_model
    monkeypatch.setattr(texts, "_through_the_model", lambda said, about: passes.append(said) or through(said, about))
    said = [f"{word} for {name}" for word in WORDS]
    queries = tuple(BenchmarkQuery(each, (((None, each),),), ("cake",)) for each in said)
    system = load_system(name, lambda graph, request: edited.append(request) or Edit(graph, words=request))
    run_systems([system], gallery, Benchmark(Protocol.PLAIN, queries))
    assert [each for each in passes if set(each) & set(said)] == [said]
    assert edited == ([] if name == "text" else said)
