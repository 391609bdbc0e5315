"""The shipped program editor, as the page uses it."""

import pytest

from scenehop.editor.edit import Step
from scenehop.editor.programs import shipped
from scenehop.editor.programs.engine import Engine
from scenehop.evaluation.shapes.queries import VIEWS, generate
from scenehop.graph import Graph, Relation
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.neighbourhood import FIRST

OPENING = world.graph_of(FIRST, world.FULL)
RED, BALL, BLUE, CYLINDER = "red cube", "purple sphere", "blue cube", "yellow cylinder"


def things(graph):
    return [
        f"{next(label for label in item.attributes if label in world.LABELS['colour'])} {item.name}"
        for item in graph.objects
    ]


def test_the_papers_example_lights_the_objects_of_each_step():
    edit = shipped()(OPENING, "remove the big cube to the right of the purple object")
    assert edit.steps == (
        Step("scene", (0, 1, 2, 3)),
        Step("filter_colour[purple]", (1,)),
        Step("relate[right]", (2,)),
        Step("filter_shape[cube]", (2,)),
        Step("filter_size[large]", (2,)),
        Step("remove", (2,)),
    )
    assert (edit.graph, edit.note) == (OPENING.only({0, 1, 3}), "")


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Make the ball GREEN, please.", [RED, "green sphere", BLUE, CYLINDER]),
        ("without the cylinder", [RED, BALL, BLUE]),
        ("remove the cube on the left", [BALL, BLUE, CYLINDER]),
        ("remove top-left object", [RED, BALL, BLUE]),
        ("a sphere instead of the cylinder", [RED, BALL, BLUE, "yellow sphere"]),
        ("there is a ball; delete the cube right of it", [RED, BALL, CYLINDER]),
        ("remove the red cube and the ball", [BLUE, CYLINDER]),
        ("add a cube and make it cyan", [RED, BALL, BLUE, CYLINDER, "cyan cube"]),
        ("make the red cube blue and the blue cube red", [BLUE, BALL, RED, CYLINDER]),
    ],
)
def test_everyday_requests(request_, expected):
    edit = shipped()(OPENING, request_)
    assert (things(edit.graph), edit.note) == (expected, "")


@pytest.mark.parametrize("name", ["css", "crir"])
def test_it_reads_the_requests_of_both_benchmarks(name):
    benchmark = generate(name, "test", 5, 150)
    for query in benchmark.queries:
        engine = Engine(world.graph_of(benchmark.pictures[query.source].things, VIEWS[name]))
        edit = shipped()(engine.graph, query.labelled.request)
        assert (edit.graph, edit.note) == (engine.apply(engine.run(query.program, [])), ""), query.labelled.request


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        ("make the green cube red", "points at nothing"),
        ("add a ball left of the green thing", "points at nothing"),
        ("remove the cube behind the cylinder", "no thing is behind"),
        ("remove the ball and the green cube", "points at nothing"),
        ("remove the pink cube", 'the word "pink"'),
        ("remove the black cube", 'the word "black"'),
        ("remove the bright cube", 'the word "bright"'),
        ("remove the unshiny cube", 'the word "unshiny"'),
        ("remove the other cube", 'the word "other"'),
        ("make the ball red and green", "both red and green"),
        ("remove the red and blue cubes", "both red and blue"),
        ("remove the ball behind it", 'what "it" is'),
        ("remove the ball and make the ball red", "just removed"),
        ("remove the red cube and add a ball behind it", "just removed"),
        ("add 2 cubes", 'the word "2"'),
        ("don't remove the cube", "could not be read"),
        ("remove everything but the ball", "could not be read"),
        ("remove", "could not be read"),
        ("make the red cube", "could not be read"),
        ("", "1 to 120 words"),
        ("?!", "1 to 120 words"),
        ("remove the cube " * 100, "1 to 120 words"),
    ],
)
def test_a_request_that_cannot_be_done_changes_nothing_and_says_why(request_, reason):
    edit = shipped()(OPENING, request_)
    assert (edit.graph, edit.confidence) == (OPENING, 0)
    assert reason in edit.note


def test_a_request_that_points_at_several_things_says_so():
    edit = shipped()(OPENING, "remove the cube")
    assert things(edit.graph) == [BALL, CYLINDER]
    assert "2 things" in edit.note
    assert "any of 2" in shipped()(OPENING, "add a ball behind the cube").note


def test_a_request_that_is_already_met_claims_no_change():
    assert shipped()(OPENING, "make the cubes large").note == "The picture is already like that."


def test_it_is_the_thing_of_the_clause_before():
    edit = shipped()(OPENING, "make the ball green and add a cylinder left of it")
    assert (set(edit.graph.relations) - set(OPENING.relations), edit.note) == ({Relation(4, "left of", 1)}, "")
    edit = shipped()(OPENING, "make the ball green and make the cube right of it brown")
    assert (things(edit.graph), edit.note) == ([RED, "green sphere", "brown cube", CYLINDER], "")
    graph = shipped()(Graph(), "a red cube and a blue ball left of it").graph
    assert (things(graph), graph.relations) == ([RED, "blue sphere"], (Relation(1, "left of", 0),))


def test_a_typo_is_mended_openly():
    edit = shipped()(OPENING, "remove the cylnder")
    assert (things(edit.graph), edit.note) == ([RED, BALL, BLUE], 'Read "cylnder" as "cylinder".')


def test_a_new_object_never_takes_the_id_of_a_removed_one():
    assert list(shipped()(OPENING, "remove the cylinder and add a green ball").graph.by_id()) == [0, 1, 2, 4]


def test_with_no_picture_a_request_describes_one():
    graph = shipped()(Graph(), "a red cube behind a blue ball").graph
    assert (things(graph), graph.relations) == ([RED, "blue sphere"], (Relation(1, "in front of", 0),))


@pytest.mark.parametrize(
    ("request_", "ruled_out"),
    [
        ("remove the red cube and the ball", ("red cube", "sphere")),
        ("remove the small thing", ("small object",)),
        ("remove the cylinder behind the ball", ("cylinder",)),
        ("remove the cube on the left", ()),
        ("make the ball a cube", ()),
        ("remove the ball and add a green ball", ()),
    ],
)
def test_only_what_a_request_names_and_leaves_none_of_is_ruled_out(request_, ruled_out):
    assert shipped()(OPENING, request_).ruled_out == ruled_out


def test_what_is_not_there_can_be_ruled_out():
    edit = shipped()(OPENING, "remove the green ball")
    assert (edit.graph, edit.absent) == (OPENING, ("green sphere",))
    assert "has no green spheres" in edit.note
