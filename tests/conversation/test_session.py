import numpy as np
import pytest
from graphs import saying, scene, scripted

from scenehop import Attribute, Edit, Graph, Object, Picture, ScenehopError, Session
from scenehop.editor.edit import Act, Verb

HOLDS = [(0, "holding", 1)]
WORLD = {
    "boy": scene("boy", "racket/red", "park", "tree", relations=HOLDS),
    "girl": scene("girl", "racket/red", "park", "tree", relations=HOLDS),
    "girl, blue": scene("girl", "racket/blue", "park", "tree", relations=HOLDS),
    "girl, bare": scene("girl", "racket/red", "park", relations=HOLDS),
    "girl, dog": scene("girl", "racket/red", "park", "dog", relations=HOLDS),
    "both": scene("girl", "racket/red", "park", "tree", "boy", relations=HOLDS),
    "empty park": scene("racket/red", "park", "tree"),
    "horse": scene("horse", "farm"),
    "chases": scene("dog", "cat", "street", relations=[(0, "chasing", 1)]),
    "is chased": scene("dog", "cat", "street", relations=[(1, "chasing", 0)]),
    "twins": scene("dog/black", "dog/white", "beach"),
    "white dog": scene("dog/white", "beach"),
    "pack": scene("dog/3", "beach"),
    "beach": scene("beach"),
    "couch": scene("couch", "puppy", relations=[(1, "sitting on", 0)]),
}


@pytest.fixture
def start(make_gallery):
    gallery = make_gallery(WORLD)
    return lambda id=None: Session(gallery, id, scripted)


def wishes(turn):
    return [str(wish) for wish in turn.wishes]


def test_a_replacement_keeps_the_context_and_rules_out_the_old(start):
    turn = start("boy").ask("boy>girl")
    assert (turn.hit.id, turn.hit.distance, turn.message) == ("girl", pytest.approx(0, abs=1e-6), "")
    assert wishes(turn) == ["a girl", "no boys"]
    assert [hit.distance for hit in turn.hits] == sorted(hit.distance for hit in turn.hits)
    assert "both" not in [hit.id for hit in turn.hits[:4]]


def test_the_first_request_describes_the_picture(start):
    assert start().ask("+cat, +dog, cat chasing dog").hit.id == "is chased"
    assert start().ask("+cat, +dog, dog chasing cat").hit.id == "chases"


@pytest.mark.parametrize("asked", ["+sofas", "+furniture", "+dog, +sofa, dog on sofa", "+dog/sitting"])
def test_synonyms_plurals_and_broader_words_are_met(start, asked):
    hit = start().ask(asked).hit
    assert (hit.id, hit.missed) == ("couch", ())


@pytest.mark.parametrize("asked", ["+dog, +beach, dog at beach", "+cat, +dog, cat with dog"])
def test_being_in_a_setting_or_with_something_needs_no_particular_relation(start, asked):
    assert start().ask(asked).hit.missed == ()


def test_the_plainest_of_equal_pictures_comes_first(make_gallery):
    gallery = make_gallery({"jeep": scene("jeep"), "rusty": scene("car/rusty"), "plain": scene("car")})
    hits = Session(gallery, editor=scripted).ask("+car").hits
    assert [(hit.id, hit.missed) for hit in hits] == [("plain", ()), ("rusty", ()), ("jeep", ())]


def test_twins_that_the_editor_left_go_too_only_if_it_rules_them_out(start):
    for ruled_out, wished in (("dog",), "no dogs"), ((), "1 dog"), (("black dog",), "no black dogs"):
        session = Session(start().gallery, "twins", saying("-dog/black", ruled_out=ruled_out))
        assert wishes(session.ask("whatever was typed")) == [wished]


def test_a_narrower_word_rules_out_only_what_the_gallery_tells_apart(start):
    for said, wished in ("puppy", "no puppies"), ("poodle", "no dogs"):
        assert wishes(Session(start().gallery, "pack", saying("-dog", ruled_out=(said,))).ask("not those")) == [wished]


def test_one_thing_is_nearer_than_a_crowd_unless_a_crowd_is_asked_for(make_gallery):
    gallery = make_gallery({"five": scene("robot/5"), "one": scene("robot/red/old")})
    assert Session(gallery, editor=scripted).ask("+robot").hit.id == "one"
    assert Session(gallery, editor=scripted).ask("+robot/many").hit.id == "five"


def test_day_is_whenever_it_is_not_night(make_gallery):
    gallery = make_gallery({"dark": scene("park", "night"), "darker": scene("park", "night"), "light": scene("park")})
    turn = Session(gallery, "dark", scripted).ask("+daytime")
    assert (turn.hit.id, turn.message) == ("light", "")


def test_a_converse_relation_is_met(make_gallery):
    graphs = {
        "wrong": scene("cat", "dog", relations=[(0, "behind", 1)]),
        "right": scene("cat", "dog", relations=[(1, "behind", 0)]),
    }
    hit = Session(make_gallery(graphs), editor=scripted).ask("+cat, +dog, cat in front of dog").hit
    assert (hit.id, hit.missed) == ("right", ())


def test_wishes_stand_through_later_turns(start):
    session = start("boy")
    session.ask("-tree")
    turn = session.ask("+dog")
    assert (turn.hit.id, wishes(turn)) == ("girl, dog", ["no trees", "a dog"])


def test_a_contradicted_wish_ends(start):
    session = start("boy")
    session.ask("-tree")
    assert wishes(session.ask("+tree")) == ["a tree"]
    assert wishes(session.ask("-tree")) == ["no trees"]


def test_a_new_colour_ends_the_wish_for_one_that_no_picture_had(start):
    session = start("boy")
    assert session.ask("racket=green").message.startswith("No picture has a green racket; the nearest has a ")
    assert wishes(session.ask("racket=yellow")) == ["a yellow racket"]


def test_a_wish_passes_to_the_object_that_replaces_its_own(start):
    session = start()
    assert session.ask("+boy, +racket, boy holding racket").hit.id == "boy"
    assert wishes(session.ask("boy>girl")) == ["a girl holding a racket", "no boys"]


def test_a_thing_is_ruled_out_by_the_users_own_word(start):
    turn = Session(start().gallery, "boy", saying("-boy", ruled_out=("people",))).ask("no people")
    assert (turn.hit.id, wishes(turn)) == ("empty park", ["no people"])


def test_what_the_graph_lacks_can_be_ruled_out_and_what_it_holds_wished_for(start):
    assert wishes(start("boy").ask("!dogs, keep tree")) == ["a tree", "no dogs"]


def test_only_a_request_that_singles_one_out_lets_its_twins_stay(start):
    assert start("twins").ask("-dog/black").hit.id == "white dog"
    assert start("twins").ask("-dog # without the dog").hit.id == "beach"


@pytest.mark.parametrize(("asked", "found"), [("dog=two", "twins"), ("dog=3", "pack"), ("+dog", "twins")])
def test_counts_hold_for_crowds_and_for_separate_objects(start, asked, found):
    assert start("white dog").ask(asked).hit.id == found


def test_fewer_is_counted_from_the_picture_on_screen(start):
    turn = start("pack").ask("dog=fewer")
    assert (wishes(turn), turn.hit.missed) == (["at most 2 dogs"], ())


def test_a_miss_is_never_shown_as_a_match(start):
    turn = start().ask("+zebra")
    assert (turn.hit.id, turn.message) == ("horse", "No picture has a zebra; the nearest has a horse.")


def test_a_slip_finds_the_word_that_it_nearly_spells(start):
    assert start().ask("+horsse").hit.id == "horse"


def test_the_last_request_can_be_searched_alone(start):
    session = start()
    session.ask("+girl, +racket, +park, +tree")
    turn = session.ask("+horse")
    assert (turn.hit.id, turn.conflicts) == ("girl", True)
    assert turn.message == "No picture meets every wish; the nearest lacks a horse."
    turn = session.alone()
    assert (turn.hit.id, wishes(turn)) == ("horse", ["a horse"])


def test_an_unmet_wish_stands_and_is_not_doubled(start):
    session = start("beach")
    session.ask("+zebra")
    assert wishes(session.ask("+cat")) == ["a zebra", "a cat"]
    assert wishes(session.ask("+zebra")) == ["a cat", "a zebra"]


def test_an_earlier_picture_can_come_back(start):
    session = start("girl")
    session.ask("racket=blue")
    assert session.ask("racket=red").hit.id == "girl"


def test_a_request_for_nothing_says_so_and_offers_the_next_hits(start):
    session = start("boy")
    first, second = session.ask("thanks", k=2), session.ask("thanks", k=2)
    assert "no change" in first.message
    assert session.screen.picture == "boy"
    assert len({hit.id for hit in (*first.hits, *second.hits)} - {"boy"}) == 4


def test_picking_dropping_paging_and_going_back(start):
    session = start("boy")
    session.ask("boy>girl", k=2)
    assert len({hit.id for hit in session.more(3).hits}) == 5
    assert session.pick("girl, dog").hit.id == session.screen.picture == "girl, dog"
    turn = session.ask("+horse")
    assert wishes(session.drop(turn.wishes[-1])) == ["a girl", "no boys"]
    session.back(1)
    assert session.screen.picture == "girl, dog"
    session.back()
    assert session.screen.picture == "boy"


def test_pinning_and_removing_need_no_editor(start):
    session = start("girl")
    assert wishes(session.remove(3)) == ["no trees"]
    assert wishes(session.pin(1)) == ["no trees", "a racket"]


def test_another_reading_can_be_taken(make_gallery):
    def unsure(graph, request):
        return Edit(scripted(graph, "-tree").graph, alternatives=(scripted(graph, "racket=blue"),))

    session = Session(make_gallery(WORLD), "girl", unsure)
    assert session.ask("which?").hit.id == "girl, bare"
    assert session.reread().hit.id == "girl, blue"
    assert session.reread().hit.id == "girl, bare"


def test_an_editor_may_return_a_graph_with_ids_of_its_own(make_gallery):
    edited = scene("tree", "park", "racket/red", "girl", relations=[(3, "holding", 2)])
    turn = Session(make_gallery(WORLD), "boy", lambda graph, request: edited).ask("a girl")
    assert (turn.hit.id, wishes(turn)) == ("girl", ["a girl", "no boys"])


def test_narrowing_and_ranks(start):
    session = start("boy")
    turn = session.ask("boy>girl")
    assert [session.rank(hit.id) for hit in turn.hits[:3]] == [1, 2, 3]
    assert session.rank("chases") == session.rank("is chased")
    session.narrow(["horse", "girl, dog"])
    assert [hit.id for hit in session.turns[-1].hits] == ["girl, dog", "horse"]


def test_suggestions_name_differences_that_some_picture_has(start):
    assert {"a girl instead of the boy", "without the boy"} <= {*start("boy").suggestions(8)}
    assert start().suggestions()[0] == "a boy holding a racket"


@pytest.mark.parametrize(
    ("text", "cause"), [("", "Say"), (" \n", "Say"), ("a " * 600, "1,000"), ("?!", "English"), ("一只狗", "English")]
)
def test_a_bad_request_is_refused_and_loses_nothing(start, text, cause):
    session = start("boy")
    session.ask("boy>girl")
    with pytest.raises(ScenehopError, match=cause):
        session.ask(text)
    assert (len(session.turns), session.screen.picture) == (1, "girl")


def test_an_unknown_start_is_named(start):
    with pytest.raises(ScenehopError, match="no picture 'nope'"):
        start("nope")


def test_with_every_picture_rejected_the_search_says_that_there_is_no_other(make_gallery):
    session = Session(make_gallery({"only": Graph()}), "only", scripted)
    session.reject("only")
    turn = session.ask("+dog")
    assert (turn.hits, turn.message) == ((), "There is no other picture to search.")


def test_confidences_too_weak_to_draw_count_for_wishes_and_absences(make_gallery):
    room = Graph([Object(0, "room", score=0.9)])
    chances = {"start": 0.1, "unlikely": 0.01, "likely": 0.4}
    pictures = {id: Picture(id, room, presence=np.array([0.9, chance])) for id, chance in chances.items()}
    gallery = make_gallery(pictures, vocabulary=["room", "lamp"], costs="photos")
    assert Session(gallery, "start", scripted).ask("+lamp").hit.id == "likely"
    assert Session(gallery, "start", scripted).ask("!lamp").hit.id == "unlikely"


def test_the_look_breaks_ties_and_a_burst_is_one_hit(make_gallery):
    angles = {"start": 0.0, "its twin": 0.01, "far": 1.4, "near": 0.6, "near again": 0.61}
    pictures = {id: Picture(id, scene("dog"), look=np.array([np.cos(a), np.sin(a)])) for id, a in angles.items()}
    turn = Session(make_gallery(pictures, costs="photos"), "start", scripted).ask("keep dog")
    assert [hit.id for hit in turn.hits] == ["start", "near", "far"]


@pytest.mark.parametrize(
    ("on_screen", "name", "word", "wished"),
    [
        ("girl", "girl", "person", "a person"),
        ("white dog", "dog", "puppy", "a puppy"),
        ("girl", "girl", "cat", "a girl"),
    ],
)
def test_a_thing_on_screen_is_wished_for_under_the_users_own_word(start, on_screen, name, word, wished):
    session = Session(start().gallery, on_screen, saying(f"keep {name}", called=(Object(0, word),)))
    assert wishes(session.ask("keep that")) == [wished]


def test_a_twin_that_stands_in_for_something_missing_is_no_count(start):
    assert wishes(start("pack").ask("+dog, !cat # a dog instead of the cat")) == ["a dog", "no cats"]


def test_no_count_is_wished_for_of_what_is_ruled_out(make_gallery):
    gallery = make_gallery({"chairs": scene("chair/3", "chair", "chair"), "table": scene("table")})
    session = Session(gallery, "chairs", lambda graph, _: Edit(graph.only({1}), ruled_out=("chair",)))
    assert wishes(session.ask("no chairs")) == ["no chairs"]


def test_under_plain_costs_the_rest_of_the_scene_does_not_outvote_the_request(make_gallery):
    graphs = {
        "start": scene("cube/red", "sphere/blue"),
        "still red": scene("cube/red", "sphere/blue/small"),
        "green": scene("cube/green", "cylinder/yellow"),
    }
    assert Session(make_gallery(graphs, costs="crir"), "start", scripted).ask("cube=green").hit.id == "green"


@pytest.mark.parametrize(
    ("start_", "edit", "word", "inferred", "wished"),
    [
        ("taxi", "taxi=more", "car", (), "at least 2 cars"),
        ("taxi", "taxi=blue", "car", (), "a blue car"),
        ("couple", "man=2", "person", (), "2 people"),
        ("couple", "man=3", "person", (Attribute(0, "3"),), "4 people"),
        ("couple", "man=2", "man", (), "2 men"),
    ],
)
def test_counts_and_attributes_are_wished_for_under_the_users_own_word(
    make_gallery, start_, edit, word, inferred, wished
):
    gallery = make_gallery({"taxi": scene("taxi"), "couple": scene("man", "woman")})
    editor = saying(edit, called=(Object(0, word),), inferred=inferred)
    assert wishes(Session(gallery, start_, editor).ask("whatever was typed")) == [wished]


@pytest.mark.parametrize(
    ("first", "second", "wished"),
    [
        ("+kitchen", "+bathroom", ["a bathroom"]),
        ("+sunset", "+night", ["night"]),
        ("+desert", "park>forest", ["a forest", "no parks"]),
        ("+desert", "+lake", ["a desert", "a lake"]),
        ("+kitchen", "+night", ["a kitchen", "night"]),
    ],
)
def test_another_place_or_time_ends_the_wish_for_one_that_no_picture_had(make_gallery, first, second, wished):
    session = Session(make_gallery({name: scene(name, "park") for name in ("dog", "cat", "fox")}), "dog", scripted)
    session.ask(first)
    assert wishes(session.ask(second)) == wished


def test_an_editor_that_heeds_order_gets_what_was_last_spoken_of_first(start):
    def editor(graph, request):
        seen.append([item.name for item in graph.objects])
        return scripted(graph, request)

    seen = []
    session = Session(start().gallery, "girl", editor)
    session.ask("+dog")
    for editor.heeds_order in (False, True):
        session.ask("keep girl")
        session.back()
    assert seen[1:] == [["girl", "racket", "park", "dog"], ["dog", "girl", "racket", "park"]]


def test_a_total_that_was_said_holds_however_many_twins_the_editor_removed(make_gallery):
    world = {"four": scene("dog", "dog", "dog", "dog/old"), "three": scene("dog/3"), "two": scene("dog/2")}
    editor = saying("-dog/old, dog=2", ruled_out=())
    assert wishes(Session(make_gallery(world), "four", editor).ask("two")) == ["2 dogs"]


def test_a_first_description_is_searched_for_even_if_it_seems_to_like_a_hit(make_gallery):
    editor = saying("+horse", acts=(Act(Verb.LIKE, "2"),), words="a horse")
    assert Session(make_gallery(WORLD), None, editor).ask("like the second one, a horse").hit.id == "horse"


@pytest.mark.parametrize(("words", "searched"), [("the horse", "a sleeping horse"), ("sleeps", "sleeps")])
def test_an_attribute_that_the_words_do_not_say_is_searched_for_by_its_label(make_gallery, words, searched):
    turn = Session(make_gallery(WORLD), "horse", saying("horse=sleeping", words=words)).ask("the horse is out cold")
    assert [each.text for each in turn.query.words] == [searched]


def test_a_doubtful_undo_within_a_description_takes_nothing_back(make_gallery):
    def editor(graph, request):
        return saying(request, acts=(Act(Verb.UNDO),) * (request == "+cat"), unsure=True, words=request)(graph, "")

    session = Session(make_gallery(WORLD), "beach", editor)
    session.ask("+horse")
    assert wishes(session.ask("+cat")) == ["a horse", "a cat"]


def test_a_thing_that_has_another_is_said_to_be_with_it(start):
    assert wishes(start("horse").ask("+saddle, horse has saddle")) == ["a horse with a saddle"]
