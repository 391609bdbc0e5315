"""The generated benchmarks, their reward, and training and measuring on them."""

import argparse
import json
import zlib
from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest
from safetensors.torch import save_file

from scenehop.cli import train_shapes
from scenehop.editor.programs import WEIGHTS
from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.generator import ProgramGenerator, tokenise
from scenehop.editor.programs.language import read
from scenehop.editor.programs.training import REWARDS, Episode
from scenehop.errors import ScenehopError
from scenehop.evaluation.shapes import generator_training
from scenehop.evaluation.shapes.benchmark import ParsedBenchmark, evaluate, table
from scenehop.evaluation.shapes.queries import QUERY_KINDS, generate
from scenehop.language.shapes import KIND
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.render import render


@pytest.fixture(scope="module", params=["css", "crir"])
def parsed(request, tmp_path_factory):
    """A benchmark read by a parser that never errs."""
    benchmark = generate(request.param, "test", 3, 600)
    return ParsedBenchmark(
        benchmark, [scene.things for scene in benchmark.pictures], tmp_path_factory.mktemp("parsed") / "gallery"
    )


@pytest.mark.parametrize(("name", "checksum"), [("css", 3123604373), ("crir", 3879120751)])
def test_the_benchmarks_stay_as_they_were_fixed(name, checksum):
    queries = generate(name, "test", 0, 200).queries
    assert zlib.crc32("\n".join(query.labelled.request for query in queries).encode()) == checksum


def test_a_benchmark_of_no_queries_is_refused():
    with pytest.raises(ScenehopError, match="at least one query"):
        generate("css", "train", 0, 0)


def test_splits_and_seeds_share_no_scene():
    splits = [generate("crir", split, seed, 60) for split in ("train", "validation", "test") for seed in (0, 1)]
    assert max(Counter(scene.things for split in splits for scene in split.pictures).values()) == 1


def test_kinds_and_actions_are_balanced_and_the_gallery_has_the_papers_proportions(parsed):
    benchmark = parsed.benchmark
    kinds = QUERY_KINDS[benchmark.name]
    assert Counter(query.kind for query in benchmark.queries) == dict.fromkeys(kinds, 600 // len(kinds))
    assert set(Counter(query.program.action for query in benchmark.queries).values()) == {200}
    assert len(benchmark.pictures) == {"css": 700, "crir": 680}[benchmark.name]


def test_each_request_points_at_one_thing_and_needs_all_its_relations(parsed):
    for query in parsed.benchmark.queries:
        engine, program = Engine(parsed.graph(query.source)), query.program
        change = engine.run(program, [])
        assert engine.run(read(query.labelled.modules), []) == change
        assert all(
            engine.anchor(chain[n:], []).bit_count() == 1 for chain in program.branches for n in range(len(chain))
        )
        if program.action != "add":
            assert change.objects.bit_count() == 1
            for n in range(len(program.branches)):
                fewer = replace(program, branches=program.branches[:n] + program.branches[n + 1 :])
                assert engine.run(fewer, []).objects.bit_count() > 1


def test_the_shortlist_and_rerank_find_a_right_picture_for_every_right_program(parsed):
    for query in parsed.benchmark.queries:
        assert parsed.benchmark.satisfies(parsed.first_hit(query.source, query.labelled.modules), query), (
            query.labelled.request
        )


def test_a_picture_satisfies_a_request_exactly_when_it_lies_at_distance_zero(parsed):
    for query in parsed.benchmark.queries[:90]:
        engine = Engine(parsed.graph(query.source))
        edited = engine.apply(engine.run(query.program, []))
        assert parsed.benchmark.satisfies(query.target, query) and not parsed.benchmark.satisfies(query.source, query)
        for sibling in range(max(0, query.target - 8), query.target + 8):
            assert parsed.benchmark.satisfies(sibling, query) == (parsed.distance(edited, sibling) < 1e-5)


def test_the_reward_is_one_less_the_papers_edit_distance(parsed):
    """Against trying every way to pair the objects of a wrongly made-over graph with the target's."""
    attribute, partial = {"css": 1 / 3, "crir": 1 / 4}[parsed.benchmark.name], 0
    small = [query for query in parsed.benchmark.queries if len(parsed.graph(query.source).objects) <= 5]
    for n, query in enumerate([query for query in small if query.program.action == "make"][:28]):
        source, target = parsed.graph(query.source), parsed.graph(query.target)
        value = [label for label, kind in KIND.items() if kind in ("colour", "shape", "size")][n % 13]
        modules = ("make", f"filter_colour[{source.objects[0].attributes[1]}]", f"into[{value}]")
        episode = Episode("", source, lambda graph, query=query: parsed.distance(graph, query.target))
        edited, costs = episode.engine.apply(episode.engine.change(modules)), []
        for images in permutations(target.objects):
            pairs = list(zip(edited.objects, images, strict=True))
            wrong = [label for a, b in pairs for label in {a.name, *a.attributes} - {b.name, *b.attributes}]
            moved = edited.renumbered({a.id: b.id for a, b in pairs}).relations
            labels = sum(2 if KIND[label] == "cell" else attribute for label in wrong)
            costs.append(labels + len(set(moved) - set(target.relations)) / 16)
        reward = REWARDS["ged"](episode.miss(modules))
        assert reward == pytest.approx(max(0, 1 - min(costs)), abs=1e-5)
        partial += 0.01 < reward < 0.99
    assert partial > 10


def test_the_ged_reward_teaches_what_a_few_labels_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr(generator_training, "PRETRAINING_STEPS", 120)
    monkeypatch.setattr(generator_training, "VALIDATION_QUERIES", 300)
    monkeypatch.setattr(generator_training, "CURVE_POINTS", 1)
    benchmark = generate("css", "train", 0, 900)
    parsed = ParsedBenchmark(benchmark, [scene.things for scene in benchmark.pictures], tmp_path / "gallery")
    before, after = (
        progress.right for progress in generator_training.train_on_benchmark(parsed, "ged", seed=0, steps=250)
    )
    assert before < 90 and after > before + 10


@pytest.mark.parametrize("name", ["css", "crir"])
def test_the_shipped_weights_find_the_picture_from_pixels(name):
    result = evaluate(name, seed=11, queries=150)
    assert result["recall_at_1"] >= 99 and 80 < result["strict"] <= result["recall_at_1"]
    assert list(result["kinds"]) == list(QUERY_KINDS[name])
    assert all(kind in table(result) for kind in QUERY_KINDS[name])
    assert json.loads(json.dumps(result)) == result


def test_evaluation_reads_the_pixels_and_not_the_truth(monkeypatch):
    monkeypatch.setattr("scenehop.scenes.shapes.parser.render", lambda scene, width: render(world.Scene(()), width))
    assert evaluate("css", queries=60)["recall_at_1"] < 10


def test_padding_does_not_change_a_program():
    generator = ProgramGenerator.load(WEIGHTS / "crir.safetensors")
    short, long = tokenise("remove the ball"), tokenise("make the cube left of the small ball red")
    alone, padded = generator(generator.encode([short]))[0], generator(generator.encode([short, long]))[0, :3]
    assert (alone - padded).abs().max() < 1e-3


def test_one_command_trains_a_generator_that_can_be_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(generator_training, "VALIDATION_QUERIES", 30)
    monkeypatch.setattr(generator_training, "PRETRAINING_STEPS", 60)
    train_shapes.add_parts((parser := argparse.ArgumentParser()).add_subparsers())
    out = tmp_path / "new" / "css.safetensors"
    arguments = parser.parse_args(["css", "--out", str(out), "--steps", "2", "--queries", "90"])
    arguments.run(arguments)
    assert 20 < evaluate("css", queries=60, weights=out)["recall_at_1"] < 100


def test_weights_of_another_kind_or_a_newer_format_are_refused(tmp_path):
    with pytest.raises(ScenehopError, match="does not hold the weights of a program generator"):
        evaluate("css", weights=WEIGHTS / "parser.safetensors")
    with pytest.raises(ScenehopError, match="cannot be read"):
        evaluate("css", weights=tmp_path / "missing")
    save_file({}, tmp_path / "newer", {"scenehop": json.dumps({"kind": "program generator", "format": 99})})
    with pytest.raises(ScenehopError, match="newer Scenehop"):
        ProgramGenerator.load(tmp_path / "newer")
