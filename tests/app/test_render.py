"""Diagrams, words and HTML, without a server."""

from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations

import pytest
import staged
from graphs import graphs, scene
from hypothesis import given, settings
from hypothesis import strategies as st

from scenehop import Edit, Graph, Object, Relation, Session, Wish
from scenehop.app import diagram, phrases, render
from scenehop.app.salience import salient
from scenehop.editor.edit import Act, Verb

OPTIONS = render.Options(lambda id, size: f"/{size}/{id}")


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.texts.append(data)


def labels(drawn):
    nodes = [node for piece in drawn.pieces for node in piece.nodes]
    return {(each.text, each.mark, each.old) for node in nodes for each in (node.label, *sum(node.rows, ()))}


def drawn_with(text):
    graph = Graph((Object(0, text, (text,)), Object(1, "dog")), (Relation(0, text, 1),))
    return render.html("whole.html", diagram=diagram.of_graph(graph), clickable=[0])


@given(st.text(st.sampled_from("<>&\"'\\:;{}$%/=b \0\n\x1b\u202e\ud800") | st.characters(), min_size=1, max_size=20))
def test_any_label_stays_text(text):
    html = drawn_with(text)
    html.encode()
    assert Parsed(html).tags == Parsed(drawn_with("plain")).tags
    if text.isprintable() and text.strip():
        assert Parsed(html).texts.count(text) >= 3


@given(graphs(most=7), graphs(most=7))
@settings(max_examples=40)
def test_the_diagram_of_any_edit_has_no_node_over_another(before, after):
    for piece in diagram.of_edit(before, Edit(after)).pieces:
        placed = zip(piece.layout.centres, (node.size for node in piece.nodes), strict=True)
        for (a, a_size), (b, b_size) in combinations(placed, 2):
            assert any(abs(a[n] - b[n]) >= (a_size[n] + b_size[n]) / 2 - 0.1 for n in (0, 1))


def test_an_edit_is_marked_part_by_part():
    before = scene("boy/tall", "racket/red", "tree", relations=[(0, "holding", 1), (0, "under", 2)])
    after = scene("girl", "racket/blue", "tree", "dog", relations=[(0, "holding", 1), (3, "near", 0)]).only({0, 1, 3})
    edit = Edit(after, absent=("car",))
    assert labels(diagram.of_edit(before, edit)) == {
        ("girl", "replaced", "boy"), ("tall", "removed", ""), ("racket", "", ""), ("blue", "replaced", "red"),
        ("tree", "removed", ""), ("dog", "added", ""), ("car", "absent", ""),
        ("holding", "", ""), ("under", "removed", ""), ("near", "added", ""),
    }  # fmt: skip
    assert [each.words for each in phrases.changes(before, edit)] == [
        "boy → girl", "red racket → blue", "a dog", "dog near girl", "tall boy", "tree", "no cars",
    ]  # fmt: skip


def test_a_whole_description_is_drawn_without_the_picture_that_was_on_screen():
    before, after = scene("bowl", "dog"), scene("bowl", "dog", "man", relations=[(2, "walking", 1)])
    drawn = diagram.of_edit(before, Edit(after, leans=False), ["darker"])
    assert labels(drawn) == {("man", "added", ""), ("walking", "added", ""), ("dog", "", ""), ("darker", "added", "")}


def test_one_of_two_twins_is_told_neither_by_its_count_nor_by_what_just_changed():
    changed = phrases.changes(scene("cow", "cow"), Edit(scene("cow/1/eating", "cow")))
    assert [each.words for each in changed] == ["1 cow (eating)", "eating cow"]


def test_a_long_reading_is_offered_by_what_tells_it_from_the_one_taken(session):
    turn = session.ask("with dog")
    before, id = turn.before.graph, max(turn.graph.by_id()) + 1
    other = Edit(Graph((*turn.graph.objects, Object(id, "cat"), Object(id + 1, "hen")), before.relations))
    assert [each.words for each in phrases.of_reading(turn, other)] == ["a cat", "a hen"]


def test_a_wide_diagram_leaves_out_relations_but_none_that_changed():
    names = [f"chest of drawers {n}" for n in range(9)]
    before = scene(*names, relations=[(0, "next to", n) for n in range(1, 8)])
    drawn = diagram.of_edit(before, Edit(Graph(before.objects, (*before.relations, Relation(0, "holding", 8)))))
    assert max(piece.layout.size[0] for piece in drawn.pieces) <= 27 and not drawn.is_whole
    assert {("holding", "added", ""), ("next to", "", "")} <= labels(drawn)


def test_a_large_graph_shows_its_largest_objects_and_whatever_changed():
    objects = tuple(Object(n, f"thing {n}", box=(0, 0, 1 - n / 1000, 1)) for n in range(1000))
    before = Graph(objects, tuple(Relation(n % 1000, "near", n * 7 % 997) for n in range(20_000)))
    drawn = diagram.of_edit(before, Edit(before.only(range(999))))
    assert {text for text, *_ in labels(drawn)} - {"near"} == {f"thing {n}" for n in (*range(9), 999)}
    assert not drawn.is_whole


def test_relations_that_go_without_saying_are_not_drawn():
    relations = [(0, "left of", 1), (1, "left of", 2), (0, "left of", 2), (1, "to the right of", 0), (0, "near", 2)]
    graph = scene("a", "b", "c", relations=relations)
    assert set(salient(graph).relations) == {Relation(*relations[n]) for n in (0, 1, 4)}
    assert Relation(0, "left of", 2) in salient(graph, first=[Relation(0, "left of", 2)]).relations


def test_alt_text_tells_the_graph():
    graph = scene("boy/smiling", "apple", "dog/3/black", "tree", "tree", relations=[(0, "eating", 1)])
    assert phrases.describe(graph) == "A smiling boy, an apple, 3 black dogs and 2 trees. Boy eating apple."


def test_a_hit_that_misses_a_wish_is_never_called_a_match(session):
    session.ask("with zebra")
    html = render.search(session, OPTIONS)["search"]
    assert "No picture has a zebra" in html and "verdict miss" in html and "meets" not in html


def test_a_hit_judged_by_distance_alone_is_a_match_only_at_distance_zero(make_gallery):
    gallery = make_gallery({"a": scene("cube"), "b": scene("sphere")}, costs="crir")
    for name, tone in ("sphere", "match"), ("cylinder", "miss"):
        session = Session(gallery, "a", lambda graph, request: scene(request))
        session.ask(name)
        assert f"verdict {tone}" in render.search(session, OPTIONS)["search"]


def test_options_hide_what_a_study_must_not_show(session):
    session.ask("girl instead of boy")
    options = render.Options(lambda id, size: "", False, False, False, False, choose="This is it")
    regions = render.search(session, options)
    words = " ".join(Parsed(regions["search"]).texts)
    assert regions["suggestions"] == "" and "This is it" in words
    assert not any(each in words for each in ("racket", "no boys", "→", ".jpg", "wish"))


def test_a_hit_that_is_probably_right_looks_like_a_success(session):
    turn = session.ask("with dog")
    unsure = replace(turn.hit, met=(), unsure=turn.wishes)
    session.turns[-1] = replace(turn, hit=unsure, hits=(unsure,))
    html = render.search(session, OPTIONS)["search"]
    assert "verdict match" in html and "looks like a match" in html and "wish unsure" in html


def test_a_hit_with_mostly_unconfirmed_wishes_is_not_called_a_match(session):
    turn = session.ask("with dog")
    unsure = replace(turn.hit, met=turn.wishes, unsure=(Wish.thing("beach", 90), Wish.thing("elephant", 91)))
    session.turns[-1] = replace(turn, hit=unsure, hits=(unsure,))
    html = render.search(session, OPTIONS)["search"]
    assert "verdict match" not in html and "most wishes are unconfirmed" in html


@pytest.mark.parametrize(("label", "words"), [("2", "2 dogs"), ("many", "many dogs"), ("1", "1 dog")])
def test_a_new_count_is_worded_in_the_right_number(label, words):
    assert [each.words for each in phrases.changes(scene("dog"), Edit(scene(f"dog/{label}")))] == [words]


def test_a_new_count_says_which_of_two_twins_it_is_for():
    changed = phrases.changes(scene("cow/brown", "cow/white"), Edit(scene("cow/brown/3", "cow/white")))
    assert [each.words for each in changed] == ["3 cows (brown)"]


def test_a_request_that_changed_no_wish_shows_its_note_and_claims_no_match(session):
    turn = session.ask("with dog")
    note = "It was searched by its words alone."
    session.turns.append(replace(turn, before=turn.after, edit=Edit(turn.after.graph, note=note), message=note))
    html = render.search(session, OPTIONS)["search"]
    assert "verdict plain" in html and note in html and "This one meets" not in html


def test_a_date_is_a_chip_and_a_change_but_no_node(session):
    turn = session.ask("with dog")
    wanted = replace(turn.aim.wanted, wishes=(*turn.aim.wanted.wishes, Wish.date("last summer", turn.number)))
    session.turns[-1] = replace(turn, aim=replace(turn.aim, wanted=wanted))
    assert [change.words for change in phrases.of_turn(session.turns[-1])] == ["a dog", "last summer"]
    assert "Drop the wish: last summer" in render.search(session, OPTIONS)["search"]


def test_feedback_and_questions_are_shown_only_where_the_options_ask_for_them(session):
    session.ask("with dog")
    plain = "".join(render.search(session, OPTIONS).values())
    full = "".join(render.search(session, replace(OPTIONS, feedback=True, questions=True)).values())
    for words in "More like this", "Not this", 'id="question"':
        assert words in full and words not in plain


def test_after_an_undo_or_a_like_what_was_asked_for_is_drawn_without_the_picture_that_was_left(session):
    def edit(graph, request):
        return Edit(graph, acts=(Act(Verb.UNDO),)) if request == "undo" else staged.edit(graph, request)

    session = Session(session.gallery, "2019/boy.jpg", edit)
    for request in "girl instead of boy", "with dog", "undo":
        session.ask(request)
    drawn = labels(render._diagram(session, "before"))
    assert ("girl", "kept", "") in drawn and "dog" not in {text for text, _, _ in drawn}
    assert '<section class="graph before" data-side="now">' in render.card(session, OPTIONS)["search"]
    session.like("20190/man-horse.jpg")
    drawn = labels(render._diagram(session, "before"))
    assert {("horse", "", ""), ("girl", "added", "")} <= drawn and ("racket", "", "") not in drawn
