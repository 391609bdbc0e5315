"""The language of programs and the modifying engine."""

from random import Random

import pytest

from scenehop.editor.programs.engine import Change, Engine
from scenehop.editor.programs.language import DIRECTIONS, Hop, Program, read
from scenehop.graph import Graph, Object, Relation
from scenehop.language.shapes import LABELS
from scenehop.scenes.shapes import world
from scenehop.scenes.shapes.neighbourhood import FIRST

CUBE, BALL, LEFT = "filter_shape[cube]", "filter_shape[sphere]", "relate[left]"
OPENING = world.graph_of(FIRST, world.CRIR)


def lies(thing, direction, anchor):
    return {
        "left": thing.x < anchor.x,
        "right": thing.x > anchor.x,
        "front": thing.y < anchor.y,
        "behind": thing.y > anchor.y,
    }[direction]


def fits(thing, filters, branches, things):
    """The obvious reading of a reference, on coordinates."""
    return set(filters) <= {thing.size, thing.colour, thing.material, thing.shape} and all(
        any(
            lies(thing, hop.direction, other) and fits(other, hop.filters, [rest] if rest else [], things)
            for other in things
        )
        for hop, *rest in branches
    )


def test_the_engine_attends_to_what_the_obvious_reading_does():
    random, found = Random(0), 0

    def filters():
        return tuple(random.choice(LABELS[kind]) for kind in world.ATTRIBUTES if random.random() < 0.25)

    for _ in range(600):
        things = world.free_things(random, random.randint(1, 8))
        lengths = random.choice([(), (1,), (2,), (3,), (1, 1), (2, 1)])
        branches = tuple(tuple(Hop(random.choice(DIRECTIONS), filters()) for _ in range(n)) for n in lengths)
        engine, program = Engine(world.graph_of(things, world.CRIR)), Program("remove", filters(), branches)
        expected = tuple(n for n, thing in enumerate(things) if fits(thing, program.head, branches, things))
        assert engine.ids(engine.run(program, []).objects) == expected
        found += bool(expected)
    assert found > 200


@pytest.mark.parametrize(
    "modules",
    [
        ("remove", BALL, LEFT, CUBE),  # remove the ball left of the cube
        (BALL, LEFT, CUBE, "remove"),  # there is a ball left of the cube; remove it
        (LEFT, CUBE, "remove", BALL),  # left of the cube, remove the ball
        (CUBE, "remove", BALL, LEFT),  # there is a cube; remove the ball left of it
    ],
)
def test_every_word_order_reads_as_one_program(modules):
    assert read(modules) == Program("remove", ("sphere",), ((Hop("left", ("cube",)),),))


@pytest.mark.parametrize(
    "modules",
    [
        ("add", "remove", CUBE),
        ("make", CUBE),
        ("remove", CUBE, "into[red]"),
        ("remove", CUBE, "and", BALL),
        ("remove", LEFT, "and"),
    ],
)
def test_modules_that_spell_no_program_change_nothing(modules):
    assert read(modules) is None
    assert Engine(OPENING).change(modules) == Change()


def test_an_add_leaves_out_what_the_request_leaves_open():
    engine = Engine(OPENING)
    edited = engine.apply(engine.change(("add", "filter_colour[green]", "relate[right]", BALL)))
    assert edited == Graph(
        (*OPENING.objects, Object(4, "object", ("green",))), (*OPENING.relations, Relation(1, "left of", 4))
    )


def test_a_make_replaces_one_value_and_keeps_the_rest():
    engine = Engine(OPENING)
    edited = engine.apply(engine.change(("make", BALL, "into[green]", "into[cube]")))
    assert edited.objects[1] == Object(1, "cube", ("small", "green", "metal"), OPENING.objects[1].box)
    assert edited.only({0, 2, 3}) == OPENING.only({0, 2, 3})
    assert edited.relations == OPENING.relations


def test_converse_relations_and_any_ids_are_understood():
    engine = Engine(
        Graph((Object(7, "cube"), Object(-3, "cube"), Object(40, "sphere")), (Relation(40, "right of", -3),))
    )
    assert list(engine.apply(engine.change(("remove", CUBE, LEFT, BALL))).by_id()) == [7, 40]
