"""The world, its renderer, the parser that reads it back, and the built-in gallery's scenes."""

from random import Random

import numpy as np
import pytest
import torch

from scenehop.conversation.shape_suggestions import suggest
from scenehop.editor.programs import shipped
from scenehop.evaluation.shapes import parser_training
from scenehop.graph import Graph
from scenehop.scenes import shapes
from scenehop.scenes.shapes import neighbourhood, world
from scenehop.scenes.shapes.parser import WIDTH, Parser
from scenehop.scenes.shapes.render import render
from scenehop.scenes.shapes.world import Scene, Thing


@pytest.fixture(scope="module")
def parser():
    return Parser.load()


def scenes(count):
    random = Random("tests")
    return [world.lit(world.free_things(random, 1 + n % 8), random) for n in range(count)]


def red(pixels):
    return pixels[..., 0].astype(int) - pixels[..., 1] > 25


@pytest.mark.parametrize("shape", world.LABELS["shape"])
@pytest.mark.parametrize(("x", "y"), [(0, 0), (-3, -3), (3, 3)])
def test_a_thing_is_drawn_whole_where_its_box_says(shape, x, y):
    thing = Thing("large", "red", "rubber", shape, x, y, turn=0.6)
    rows, columns = np.nonzero(red(render(Scene((thing,)), 200)))
    drawn = (columns.min() / 200, rows.min() / 140, columns.max() / 200, rows.max() / 140)
    assert drawn == pytest.approx(world.box(thing), abs=0.035)
    assert min(drawn) > 0 and max(drawn) < 0.99


def test_a_nearer_thing_hides_a_further_one_and_the_lamp_casts_shadows():
    far, near = Thing("small", "red", "rubber", "sphere", 0.4, 1.5), Thing("large", "blue", "rubber", "cylinder", 0, 0)
    assert red(render(Scene((far, near)), 200)).sum() < 0.7 * red(render(Scene((far,)), 200)).sum()
    floor = render(Scene((near,), light=1.0), 200)[..., 0].astype(int)  # the lamp stands to the right
    assert floor[68, 85] < floor[68, 114] - 15


def test_the_parser_reads_things_and_places_from_pixels(parser):
    truths = scenes(96)
    pairs = list(zip(parser.see(truths), truths, strict=True))
    assert sum(world.same_graph(seen, truth.things, world.CRIR) for seen, truth in pairs) >= 95
    for seen, truth in pairs[:8]:
        places = sorted((thing.x, thing.y) for thing in truth.things)
        assert np.abs(np.array([(thing.x, thing.y) for thing in seen]) - places).max() < 0.12


def test_an_empty_floor_holds_nothing(parser):
    assert list(parser.see([Scene(())])) == [()]


def test_training_the_parser_lowers_its_loss_and_its_weights_load(tmp_path, monkeypatch):
    monkeypatch.setattr(parser_training, "NEW_PICTURES", 2)
    pixels, truths = parser_training.Batches(1, 1)[0]
    parser_training.train(steps=25).save(tmp_path / "parser.safetensors")
    trained = Parser.load(tmp_path / "parser.safetensors").cpu()
    assert parser_training.loss(trained(pixels), truths) < parser_training.loss(Parser()(pixels), truths) / 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_parser_sees_the_same_on_the_gpu_as_on_the_cpu(parser):
    pixels = np.stack([render(scene, WIDTH) for scene in scenes(32)])
    for one, other in zip(parser.parse(pixels), Parser.load().cpu().parse(pixels), strict=True):
        assert world.same_graph(one, other, world.CRIR)


def test_the_gallerys_first_picture_is_the_opening_as_parsed():
    id, graph = next(shapes.scenes())
    assert id == shapes.OPENING
    assert [item.name for item in graph.objects] == ["cylinder", "cube", "sphere", "cube"]
    assert shapes.draw(id, graph, 100).size == (100, 70)


def test_suggestions_lead_to_scenes_of_the_gallery_turn_after_turn():
    graphs = [world.graph_of(scene.things, world.FULL) for scene in neighbourhood.scenes()]
    labelled = [[{item.name, *item.attributes} for item in graph.objects] for graph in graphs]
    graph = graphs[0]
    for turn in range(12):
        requests = suggest(graph)
        assert len(set(requests)) >= 3
        edit = shipped()(graph, requests[turn % 2])
        assert edit.graph != graph and not edit.note
        asked = [{item.name, *item.attributes} for item in edit.graph.objects]
        graph = next(
            each
            for each, labels in zip(graphs, labelled, strict=True)
            if len(labels) == len(asked) and all(any(one <= other for other in labels) for one in asked)
        )
    assert all(shipped()(Graph(), request).graph.objects for request in suggest(Graph()))
