"""What the shipped editor makes of requests. Each expected edit is written in the notation of requests/draft.py."""

import pytest
from graphs import scene

from scenehop import Attribute, Graph, Object
from scenehop.editor.measuring.judge import is_right
from scenehop.editor.requests.draft import Draft

SKETCH = "racket[red], t-shirt[yellow], park[sunny], dog[brown], sun, grass, 0 holding 1, 0 wearing 2, 0 in 3"


@pytest.mark.parametrize(
    ("request_", "draft"),
    [
        ("a boy holding a racket", "+boy, +racket, 0 holding 1"),
        ("I would like to see a girl holding racket", "boy>girl, racket, 0 holding 1"),
        ("I would like to see a girl holding racket", f"boy>girl[smiling], {SKETCH}"),
        ("a girl instead", f"boy>girl[smiling], {SKETCH}"),
        ("a cat instead", f"boy, {SKETCH.replace('dog', 'dog>cat')}"),
        ("a beach instead", f"boy, {SKETCH.replace('park', 'park>beach')}"),
        ("at night instead", "bear, forest, rock, +night, 0 in 1"),
        ("on a rainy day", "bear, forest, rock, +rain, 0 in 1"),
        ("same but raining", "bear, forest, rock, +rain, 0 in 1"),
        ("on a horse", "boy, bicycle>horse, field, sun, 0 riding 1, 0 in 2"),
        ("without her", "dog, -woman, park, grass, 1 walking 0, 1 in 2"),
        ("remove it", "-ball[red], dog, park, grass, 1 in 2"),
        ("a woman feeding a duck", "+woman, +duck, 0 feeding 1"),
        ("without the chair", "-chair, dining table, -chair, -chair, tv"),
        ("no sofa please", "-couch, potted plant"),
        ("no people", "-man, dog, -woman, -person[many]"),
        ("without people", "-woman, -person, -girl, kite, dog, -person"),
        ("remove the black dog", "dog[white], -dog[black], yard"),
        ("without the lamp", "bed, window, !lamp"),
        ("a cat instead of the dog", "bed, window, +cat, !dog"),
        ("swap the vuvuzela for a theremin", "vuvuzela>theremin, stage"),
        ("MAKE THE CAR RED", "car[-blue/+red], road"),
        ("add a girafe", "tree, +giraffe"),
        ("the dog chases the boy instead", "boy, dog, -0 chasing 1, +1 chasing 0"),
        ("remove the bench and add two swans", "-bench, lake, +swan[2]"),
        ("at night", "street, bus, +night"),
        ("thanks", "dog, grass"),
        ("more like this", "dog, grass"),
    ],
)
def test_everyday_requests_are_understood(ise, request_, draft):
    case = Draft.parse(request_, draft, "test").case()
    assert is_right(case, ise(case.graph, request_))


def test_labels_come_out_as_a_diagram_should_show_them(ise):
    assert ise(Graph(), "Two Puppies").graph == scene("puppy/2")
    assert ise(scene("woman", "table"), "make the woman smile").graph == scene("woman/smiling", "table")


def test_asking_for_what_is_there_keeps_it_and_thanks_asks_for_nothing(ise):
    graph = scene("bed", "lamp", "window")
    edit = ise(graph, "with a lamp")
    assert (edit.graph, edit.kept) == (graph, (Object(1, "lamp"),))
    edit = ise(graph, "thanks")
    assert (edit.graph, edit.kept, edit.absent, edit.steps) == (graph, (), (), ())


def test_twins_are_told_apart_by_their_boxes(ise):
    right, left = Object(0, "dog", box=(0.6, 0.2, 0.9, 0.8)), Object(1, "dog", box=(0.1, 0.2, 0.4, 0.8))
    assert ise(Graph((right, left)), "remove the dog on the left").graph == Graph((right,))
    assert ise(Graph((right, left)), "remove the dog on the right").graph == Graph((left,))


def test_a_huge_graph_loses_every_twin_and_nothing_else(ise):
    names = ["wall", "chair", "window", "book", "plant"] * 100 + ["zebra"]
    graph = scene(*names)
    assert [item.name for item in ise(graph, "without the chairs").graph.objects] == [n for n in names if n != "chair"]
    assert Attribute(500, "pink") in ise(graph, "make the zebra pink").graph.parts()


def test_doubt_lowers_the_confidence_and_offers_the_other_reading(ise, generated):
    generated = [
        case for case in generated if case.targets and not case.kind.startswith(("talk", "act", "unclear", "setting"))
    ]
    edits = ise.batch((case.graph, case.request, case.earlier) for case in generated[:400])
    marks = [(edit.confidence, is_right(case, edit)) for case, edit in zip(generated, edits, strict=False)]
    sure, unsure = ([right for confidence, right in marks if (confidence > 0.7) == side] for side in (True, False))
    assert sum(sure) / len(sure) > 0.9 > 0.8 > sum(unsure) / len(unsure)
    offers = [(edit, other) for edit in edits for other in edit.alternatives]
    assert offers
    assert all((a.graph, a.absent) != (b.graph, b.absent) and a.confidence >= b.confidence for a, b in offers)


@pytest.mark.parametrize("predicate", ["near", "close to", "near to"])
def test_a_preposition_is_not_put_in_a_verbs_form(ise, predicate):
    assert (
        ise(scene("cat", "tree"), f"the cat should be {predicate} the tree").graph.relations[0].predicate == predicate
    )


def test_a_request_too_long_to_read_says_so(ise):
    assert "first 1,000 characters" in ise(scene("dog"), "a very " * 2000 + "big dog").note


@pytest.mark.parametrize("word", ["cosy", "quaint", "tasty", "zany"])
def test_an_unfamiliar_adjective_is_copied_and_not_traded_for_a_familiar_one(ise, word):
    questions = [(Graph(), f"a {word} bedroom"), (scene("tree", "car"), f"make the car {word}")]
    for edit in (*ise.batch(questions), *(ise(*each) for each in questions)):
        assert [label for item in edit.graph.objects for label in item.attributes] == [word]


RARE_ADJECTIVES = """mangled gloomy dinky swanky rickety dingy snazzy grubby battered lavish drab spooky garish shabby
    frumpy wonky ramshackle gaudy pristine funky tacky crummy posh dainty scruffy musty wrecked trashed charred warped
    gnarled ornate austere kitschy sleek bleak"""


def test_at_least_nine_rare_adjectives_in_ten_are_copied(ise):
    asked = [(Graph(), "a {} bedroom"), (scene("tree", "car"), "make the car {}")]
    copied = [
        [label for item in ise(graph, request.format(word)).graph.objects for label in item.attributes] == [word]
        for word in RARE_ADJECTIVES.split()
        for graph, request in asked
    ]
    assert sum(copied) >= 0.9 * len(copied)


def test_an_unfamiliar_verb_or_place_is_copied_too(ise):
    assert [each.predicate for each in ise(scene("man", "dog"), "the man nudging the dog").graph.relations] == [
        "nudging"
    ]
    assert ise(scene("man", "dog"), "in a belfry").graph.objects[-1].name == "belfry"


@pytest.mark.parametrize(("request_", "label"), [("he's in tears", "crying"), ("make him smile", "smiling")])
def test_a_noun_is_not_put_in_a_verbs_form(ise, request_, label):
    assert ise(scene("tree", "man"), request_).graph.objects[1].attributes == (label,)
