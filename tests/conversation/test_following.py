"""How a search follows what was meant. Editors are scripted here, so that only the Session is tested."""

import json
from dataclasses import replace

import pytest
from graphs import scene, scripted

from scenehop import Attribute, Object, ScenehopError, Session, Turn, Wish
from scenehop.conversation.chips import chips as grouped
from scenehop.conversation.turn import Screen
from scenehop.editor.edit import Act, Edit, Verb
from scenehop.wish import Kind

ON = [(0, "on", 1)]
WORLD = {
    "start": scene("boy", "ball/red", "dog", "park"),
    "no dog": scene("boy", "ball/red", "park"),
    "blue": scene("boy", "ball/blue", "dog", "park"),
    "cat": scene("boy", "ball/red", "dog", "park", "cat"),
    "cat, lamp": scene("cat/black", "lamp"),
    "cat, lamp, kite": scene("cat/black", "lamp", "kite"),
    "cat, park, kite": scene("cat/black", "boy", "park", "kite"),
    "bench": scene("man/old", "bench", "tree", relations=ON),
    "reader": scene("woman", "newspaper", "bird", relations=[(0, "reading", 1)]),
    "piano": scene("piano", "rug"),
}


class Follower:
    """Makes the edit of a script, with the fields that follow it in the request, and records what it was shown."""

    follows_conversation = True

    def __init__(self):
        self.fields = {}

    def __call__(self, graph, request, earlier):
        self.graph, self.earlier = graph, earlier
        return replace(scripted(graph, request), **self.fields)


@pytest.fixture
def talk(make_gallery):
    gallery = make_gallery(WORLD)

    def start(id="start", **options):
        def say(request="nothing", **fields):
            editor.fields = fields
            return session.ask(request)

        session = Session(gallery, id, editor := Follower(), **options)
        say.editor = editor
        return session, say

    return start


def chips(turn):
    return [str(wish) for wish in turn.wishes]


def test_the_picture_stays_when_it_already_meets_the_request(talk):
    session, say = talk()
    assert say("!horse").hit.id == say("keep ball").hit.id == session.pin(0).hit.id == "start"


def test_each_thing_has_one_chip_and_each_wish_its_kind(talk):
    _, say = talk(None)
    turn = say("+man/old, +bench, man on bench, !car")
    assert chips(turn) == ["an old man on a bench", "no cars"]
    assert [wish.kind for wish in turn.wishes] == [Kind.DESCRIPTION, Kind.ABSENCE]
    assert {part.kind for part in turn.wishes[0].parts} == {Kind.THING, Kind.ATTRIBUTE, Kind.RELATION}
    assert (turn.hit.met, turn.hit.missed, turn.hit.unsure) == (turn.wishes, (), ())


def test_the_subject_outlasts_any_later_request(talk):
    _, say = talk(None)
    say("+man")
    turn = say("+newspaper, +bird, man reading newspaper")
    assert turn.hit.id == "bench" and turn.hit.missed


def test_the_newest_wish_wins_over_one_older_and_loses_to_two(talk):
    _, say = talk()
    say("keep ball")
    assert say("+piano").hit.id == "piano"
    _, say = talk()
    say("keep ball, keep dog")
    assert say("+piano").hit.id == "start"


def test_the_editor_sees_what_is_wanted_although_the_hit_lacks_it(talk):
    _, say = talk()
    say("-dog")
    say("+zebra")
    turn = say("zebra=small")
    assert [part.name for part in say.editor.earlier.newest] == ["zebra"]
    assert say.editor.earlier.ruled_out == ("dog",)
    assert chips(turn) == ["no dogs", "a small zebra"]
    assert not say().diff


def test_what_a_hit_lost_is_said_and_then_searched_for_again(talk):
    session, say = talk(among=set(WORLD) - {"cat, park, kite"})
    say("+cat")
    turn = say("cat=black")
    assert turn.message == "It lost the boy, the ball, the dog and the park, and gained a lamp."
    session.follow(session.gallery)
    assert say("+kite").hit.id == "cat, park, kite"


def test_either_alternative_meets_an_either_or_until_it_is_ruled_out(talk):
    _, say = talk(None)
    turn = say("+fireplace or piano")
    assert (turn.hit.id, chips(turn), turn.hit.missed) == ("piano", ["a fireplace or a piano"], ())
    assert turn.wishes[0].kind is Kind.EITHER
    assert chips(say("!fireplace")) == ["a piano", "no fireplaces"]


@pytest.mark.parametrize(
    ("requests", "wishes"),
    [
        (["+cat or piano", "-cat"], ["a piano", "no cats"]),
        (["+cat or piano/black", "-cat"], ["a black piano", "no cats"]),
        (["+cat or piano", "cat>kite"], ["a kite", "no cats"]),
        (["+horse or goat", "-horse or goat"], ["no horses or goats"]),
        (["ball=blue or green", "ball="], ["a green ball", "no blue balls"]),
        (["ball=blue or green", "ball=red"], ["a red ball"]),
    ],
)
def test_removing_the_alternative_on_screen_leaves_the_others_wanted(talk, requests, wishes):
    _, say = talk()
    assert [chips(say(each)) for each in requests][-1] == wishes


def test_a_denied_attribute_is_ruled_out_and_the_thing_stays_wanted(talk):
    _, say = talk()
    turn = say("ball=", denied=(Attribute(1, "green"),))
    assert turn.hit.id == "blue" and {"no red balls", "no green balls"} <= {*chips(turn)}


def test_keeping_only_one_thing_rules_out_the_others_that_go(talk):
    assert chips(talk()[1]("keep boy, -dog, -park", ruled_out=())) == ["a boy", "no dogs"]


def test_a_place_and_its_kind_are_one_wish(talk):
    assert chips(talk()[1]("park>kitchen, +indoors", ruled_out=())) == ["a kitchen"]


@pytest.mark.parametrize(
    ("request_", "hit"), [("+woman, +thing, woman reading thing", "reader"), ("+thing/blue", "blue")]
)
def test_anything_will_do_for_a_thing(talk, request_, hit):
    turn = talk()[1](request_)
    assert (turn.hit.id, turn.hit.missed) == (hit, ())


def test_removing_that_thing_rules_out_only_what_it_was(talk):
    assert chips(talk()[1]("-dog", ruled_out=("thing",))) == ["no dogs"]
    assert chips(talk()[1]("!thing")) == []


def test_what_merely_gives_way_is_not_ruled_out(talk):
    assert chips(talk()[1]("park>beach", ruled_out=())) == ["a beach"]


def test_undo_goes_back_step_by_step_and_restart_all_the_way(talk):
    _, say = talk()
    say("+cat")
    say("-dog")
    say("nothing")
    turn = say(acts=(Act(Verb.UNDO),))
    assert (turn.hit.id, chips(turn)) == ("cat", ["a cat"])
    assert say(acts=(Act(Verb.UNDO),)).hit.id == "start"
    assert "nothing to go back to" in say(acts=(Act(Verb.UNDO),)).message
    say("+cat")
    say("cat=black")
    turn = say(acts=(Act(Verb.RESTART),))
    assert (turn.hit.id, turn.wishes) == ("start", ())


def test_an_edit_after_undo_is_made_of_the_picture_gone_back_to(talk):
    _, say = talk()
    say("+cat")
    turn = say("ball=blue", acts=(Act(Verb.UNDO),))
    assert (turn.hit.id, chips(turn)) == ("blue", ["a blue ball"])


@pytest.mark.parametrize("asked", ["-dog", "+cat", "ball=blue", "+piano, +rug, -ball, -dog"])
def test_dropping_every_chip_leads_back_to_the_first_picture(talk, asked):
    session, say = talk()
    turn = say(asked)
    assert turn.hit.id != "start"
    while turn.wishes:
        turn = session.drop(turn.wishes[0])
    assert turn.hit.id == "start"


def test_a_wish_can_be_taken_back_in_words(talk):
    _, say = talk()
    say("-dog")
    turn = say(taken_back=("dog",))
    assert (turn.hit.id, turn.wishes) == ("start", ())
    say("+cat")
    assert say(taken_back=(Object(4, "cat"),)).wishes == ()


@pytest.mark.parametrize("script, taken_back", [("nothing", (Attribute(1, "blue"),)), ("ball=", ())])
def test_a_thing_returns_to_its_first_colour_when_the_wished_one_is_withdrawn(talk, script, taken_back):
    _, say = talk()
    say("ball=blue")
    turn = say(script, taken_back=taken_back)
    assert (turn.hit.id, turn.graph.by_id()[1].attributes) == ("start", ("red",))


@pytest.mark.parametrize("steps, picture", [("this", "cat"), ("2", "blue"), ("9", "start")])
def test_undo_goes_back_as_many_turns_as_were_said(talk, steps, picture):
    _, say = talk()
    for script in ("ball=blue", "ball=red, +cat", "+piano"):
        say(script)
    assert say(acts=(Act(Verb.UNDO, steps),)).hit.id == picture


def test_the_last_picture_is_found_behind_turns_that_left_this_one_on_screen(talk):
    _, say = talk()
    say("ball=blue")
    assert say("!piano").hit.id == "blue"
    assert say(acts=(Act(Verb.UNDO, "last"),)).hit.id == "start"


def test_a_pick_outlasts_a_dropped_chip(talk):
    session, say = talk()
    say("+cat, !horse")
    turn = session.pick("cat, lamp")
    assert session.drop(turn.wishes[-1]).hit.id == "cat, lamp"


def test_a_rejected_picture_never_comes_back(talk):
    session, say = talk()
    say("-dog")
    assert say(acts=(Act(Verb.REJECT),)).hit.id != "no dog"
    assert "no dog" not in [hit.id for hit in say("+boy").hits]
    shown = session.screen.picture
    assert session.reject("piano").hit.id == shown


def test_hits_are_liked_and_rejected_by_their_place(talk):
    session, say = talk()
    hits = [hit.id for hit in say("+cat").hits]
    turn = say(acts=(Act(Verb.LIKE, "3"), Act(Verb.REJECT, "2")))
    assert (turn.hit.id, session.screen.liked, session.screen.rejected) == (hits[2], (hits[2],), (hits[1],))
    with pytest.raises(ScenehopError, match="no such hit"):
        say(acts=(Act(Verb.LIKE, "77"),))
    with pytest.raises(ScenehopError, match="cannot be liked"):
        talk(feedback=False)[1](acts=(Act(Verb.LIKE),))


def test_an_unclear_or_unsure_reading_removes_nothing(talk):
    session, say = talk()
    turn = say("-dog", acts=(Act(Verb.UNCLEAR),))
    assert (session.screen.picture, turn.wishes) == ("start", ()) and "not understood" in turn.message
    turn = say("dog>cat", unsure=True)
    assert (turn.hit.id, chips(turn)) == ("cat", ["a cat"]) and "removed nothing" in turn.message
    assert chips(session.reread()) == ["a cat", "no dogs"]


@pytest.mark.parametrize(
    ("script", "fields"), [("ball=, +cat", {}), ("+cat", {"denied": (Attribute(2, "brown"),)}), ("+cat, !car", {})]
)
def test_an_unsure_reading_rules_out_nothing(talk, script, fields):
    session, say = talk()
    turn = say(script, unsure=True, **fields)
    assert chips(turn) == ["a cat"] and "removed nothing" in turn.message
    assert any(wish.absent for wish in session.reread().wishes)


def test_an_unsure_reading_rules_out_no_relation():
    source = WORLD["bench"]
    assert Edit(replace(source, relations=())).without_removals(source).graph == source


def test_the_photo_is_never_a_thing(talk):
    _, say = talk()
    turn = say("+photo/darker")
    assert (turn.graph, chips(turn), turn.wishes[0].than) == (WORLD["start"], ["darker"], "start")
    assert chips(say("photo=brighter")) == ["brighter"]


def test_words_stand_as_long_as_their_wishes(talk):
    session, say = talk()
    say("+cat, +kite", words="a cat chasing its kite")
    turn = say("-dog", words="")
    assert [words.text for words in turn.query.words] == ["a cat chasing its kite"]
    assert [words.text for words in session.drop(turn.wishes[1]).query.words] == ["a cat"]


@pytest.mark.parametrize(
    ("scripts", "first_words"),
    [
        (["cat>kitten"], "a black cat on a kite, mid-air"),
        (["cat sitting on kite"], "a black cat on a kite, mid-air"),
        (["cat=white"], "a cat on a kite"),
        (["cat under kite"], "a black cat, a kite"),
        (["cat>fox"], "a black fox on a kite"),
        (["cat sitting on kite", "-kite"], "a black cat"),
    ],
)
def test_words_outlast_a_more_exact_wish_but_not_a_contrary_one(talk, scripts, first_words):
    _, say = talk()
    say("+cat/black, +kite, cat on kite", words="a black cat on a kite, mid-air")
    turns = [say(script, words="", ruled_out=("kite",) * (script == "-kite")) for script in scripts]
    assert turns[-1].query.words[0].text == first_words


def test_words_go_with_a_wish_that_was_repeated_before_it_went(talk):
    _, say = talk()
    say("+cat", words="a cat up high")
    say("keep cat", words="the cat")
    assert say("-cat", words="").query.words == ()


@pytest.mark.parametrize(
    ("wish", "words"),
    [
        (Wish("giraffe", ("looking at camera", "tall")), "a tall giraffe looking at camera"),
        (Wish("dog", ("looking up",), count=(2, 2)), "2 dogs looking up"),
        (Wish("person", ("group of",)), "a group of people"),
        (Wish("dress", ("spring green",)), "a spring green dress"),
        (Wish("table", ("living room",)), "a living room table"),
        (Wish("cat", ("sitting or lying",)), "a sitting or lying cat"),
    ],
)
def test_a_wish_reads_as_english(wish, words):
    assert str(wish) == words


def test_narrowing_moves_no_picture_when_nothing_was_asked(talk):
    session, say = talk()
    say()
    session.narrow(["piano", "bench"])
    assert session.screen.picture == "start"
    assert {hit.id for hit in session.turns[-1].hits} == {"piano", "bench"}


def test_no_picture_is_said_only_of_those_that_are_searched(make_gallery):
    gallery = make_gallery({"2019/dog": scene("dog"), "2020/cat": scene("cat"), "2020/fox": scene("fox")})
    message = Session(gallery, None, scripted, among=["2020/cat", "2020/fox"]).ask("+piano").message
    assert message == "No picture in this folder has a piano."


def test_answers_become_wishes(talk):
    session, _ = talk(None)
    assert session.answer(Wish("cat"), True).hit.id in ("cat", "cat, lamp")
    assert chips(session.answer(Wish("lamp"), False)) == ["a cat", "no lamps"]
    shown = session.screen.picture
    assert session.answer(Wish("kite"), None).hit.id == shown


def test_a_saved_search_goes_on_as_the_original_does(talk):
    session, say = talk()
    say("+cat, +photo/darker")
    turn = say("-dog")
    resumed = Session(session.gallery, Screen.from_dict(json.loads(json.dumps(session.state()))), scripted)
    assert resumed.screen == session.screen
    assert Turn.from_state(json.loads(json.dumps(turn.state())), session.gallery).after == session.screen
    assert resumed.ask("+kite").hit.id == say("+kite").hit.id


def test_the_session_never_reads_the_request(talk):
    def editor(graph, request):
        return Edit(scripted(graph, "-dog, +kite/red").graph)

    gallery = talk()[0].gallery
    turns = [Session(gallery, "start", editor).ask(text) for text in ("remove the dog and add a red kite", "no people")]
    assert chips(turns[0]) == chips(turns[1]) == ["a red kite", "no dogs"]


def test_a_thing_keeps_the_word_that_it_was_asked_for_by(talk):
    _, say = talk(None)
    say("+person")
    name = next(item.name for item in say().before.graph.objects if item.name in ("boy", "man", "woman"))
    assert chips(say(f"{name}=tall")) == ["a tall person"]


@pytest.mark.parametrize("passive", ["towed by", "being pulled by"])
def test_a_passive_relation_is_met_by_its_active_form(make_gallery, passive):
    graphs = {name: scene("car", "truck", relations=[(n, "pulling", 1 - n)]) for n, name in enumerate(["car", "truck"])}
    hit = Session(make_gallery(graphs), editor=scripted).ask(f"+car, +truck, car {passive} truck").hit
    assert (hit.id, hit.missed) == ("truck", ())


def test_other_weather_is_no_nearer_than_none(make_gallery):
    gallery = make_gallery({"fog": scene("road", "fog"), "rain": scene("road", "rain"), "clear": scene("road")})
    assert Session(gallery, "fog", scripted).ask("fog>sun").hit.id == "clear"


def test_a_morning_is_nearer_to_a_sunrise_than_other_times_but_does_not_meet_it(make_gallery):
    gallery = make_gallery({time: scene("road", time) for time in ("night", "morning", "afternoon")})
    hit = Session(gallery, "night", scripted).ask("night>sunrise").hit
    assert hit.id == "morning" and hit.missed


@pytest.mark.parametrize(("new", "wishes"), [("cop", ["a cop"]), ("waitress", ["a waitress", "no men"])])
def test_a_man_who_is_given_a_role_rules_out_no_men(make_gallery, new, wishes):
    gallery = make_gallery({name: scene(name, "car") for name in ("man", "policeman", "waitress")})
    turn = Session(gallery, "man", scripted).ask(f"man>{new}")
    assert chips(turn) == wishes and not turn.hit.missed


def test_twins_that_are_asked_the_same_share_a_chip(make_gallery):
    gallery = make_gallery({"brown": scene("dog", "dog"), "white": scene("dog/white", "dog/white")})
    turn = Session(gallery, "brown", lambda graph, _: Edit(gallery["white"])).ask("make the dogs white")
    assert (turn.hit.id, chips(turn)) == ("white", ["2 white dogs"])


def test_an_edit_beside_a_rejection_wishes_for_nothing_else(talk):
    _, say = talk()
    say("+piano")
    assert chips(say("!horse", acts=(Act(Verb.REJECT),))) == ["a piano", "no horses"]


def test_a_new_pose_ends_the_old_one_in_an_attribute_or_a_relation(talk):
    _, say = talk(None)
    say("+man, +bench, man standing on bench")
    assert chips(say("man=sitting")) == ["a sitting man on a bench"]


def test_no_suggestion_undoes_a_wish(talk):
    session, say = talk()
    assert {"without the dog", "make the ball blue"} <= {*session.suggestions(9)}
    say("keep dog, ball=blue")
    assert not {"without the dog", "make the ball red"} & {*session.suggestions(9)}
    session, say = talk()
    say("-dog")
    assert "with a dog" not in session.suggestions(9)


def test_a_verb_that_is_both_an_attribute_and_a_relation_is_one_wish(talk):
    _, say = talk()
    assert chips(say("boy=walking, boy walking dog")) == ["a boy walking a dog"]


def test_two_counts_that_come_to_say_the_same_are_one_chip():
    assert [str(each) for each in grouped([Wish.counted("man", 2, 2, 1), Wish.counted("man", 2, 2, 2)])] == ["2 men"]


def test_redo_returns_to_what_was_undone_until_something_else_changes(talk):
    _, say = talk()
    undo, redo = {"acts": (Act(Verb.UNDO),)}, {"acts": (Act(Verb.UNDO, "forward"),)}
    assert "nothing to redo" in say(**redo).message
    say("ball=blue")
    say("ball=red, +cat")
    say(**undo)
    say(**undo)
    assert [say(**redo).hit.id for _ in range(2)] == ["blue", "cat"]
    assert "nothing to redo" in say(**redo).message
    assert say(**undo).hit.id == "blue"
    say("-dog")
    assert "nothing to redo" in say(**redo).message


def test_a_description_that_starts_afresh_forgets_the_opening_picture(talk):
    session, say = talk()
    say("+cat/black, +lamp", leans=False)
    assert session.screen.picture == "cat, lamp"
    assert {item.name for item in say("+kite").query.graph.objects} == {"cat", "lamp", "kite"}


def test_with_asks_for_no_thing_that_was_neither_named_nor_wanted(talk):
    _, say = talk()
    assert chips(say("+kite, dog with kite", inferred=(Object(2, "dog"),))) == ["a kite"]


@pytest.mark.parametrize(
    ("requests", "wanted"),
    [
        (["+fox/black, +fox/white", "fox=big"], ["a big fox", "a white fox"]),
        (["+fox/black", "+fox/white"], ["a black fox", "a white fox"]),
        (["+fox/black", "+fox"], ["a black fox"]),
        (["+vase/3", "+vase/blue"], ["4 vases", "a blue vase"]),
        (["+insect/2", "+ant, +bee"], ["an insect", "an ant", "a bee"]),
        (["+vase/3/red", "+vase/blue"], ["3 red vases", "a blue vase"]),
        (["+fox/2/black", "+fox/3/white"], ["2 black foxes", "3 white foxes"]),
        (["+fox/2, +fox/2/white"], ["4 foxes", "2 white foxes"]),
        (["+fox/at least 2, +fox/at least 2/white"], ["at least 2 foxes", "at least 2 white foxes"]),
        (["+vase/3", "vase=more"], ["at least 3 vases"]),
    ],
)
def test_things_of_one_name_stay_apart_while_no_picture_shows_them(talk, requests, wanted):
    _, say = talk()
    assert sorted(chips([say(each) for each in requests][-1])) == sorted(wanted)


def test_the_rest_of_a_split_group_is_counted_with_its_detail(make_gallery):
    gallery = make_gallery({"start": scene("car/5")})
    turn = Session(gallery, "start", lambda *_: Edit(scene("car/2/red", "car/3/blue"))).ask("two red and three blue")
    assert sorted(chips(turn)) == ["2 red cars", "3 blue cars", "5 cars"]


@pytest.mark.parametrize(
    ("requests", "wanted"),
    [
        (["+rain", "+wind"], ["rain", "wind"]),
        (["+rain", "+snow"], ["snow"]),
        (["+road/snowy", "!snow"], ["a road", "no snow"]),
        (["+jet, +runway, jet sitting on runway"], ["a jet", "a runway"]),
        (["+fox, +beach, fox sitting on beach"], ["a sitting fox", "a beach"]),
        (["+fox/black/white"], ["a black and white fox"]),
        (["+hill/distance"], ["a hill in the distance"]),
    ],
)
def test_weather_and_places_give_the_wishes_that_were_meant(talk, requests, wanted):
    _, say = talk()
    assert chips([say(each) for each in requests][-1]) == wanted


def test_a_quality_that_is_denied_of_the_photo_is_a_wish_for_its_opposite(talk):
    _, say = talk()
    assert chips(say("+photo", denied=(Attribute(4, "blurry"),))) == ["not blurry"]


def test_a_picture_with_too_few_of_a_thing_is_not_said_to_lack_it(make_gallery):
    gallery = make_gallery({"start": scene("boy"), "one": scene("boy", "balloon/green")})
    session = Session(gallery, "start", scripted)
    session.ask("+balloon/2")
    turn = session.ask("+balloon/green")
    assert "3 balloons" in turn.message and "a balloon" not in turn.message
