"""What the page offers to try on parsed photos."""

import staged
from graphs import scene

from scenehop import Edit, Graph, Object, Relation, Session
from scenehop.app.server import Call
from scenehop.app.site import Site
from scenehop.app.source import Source
from scenehop.editor.edit import Act, Verb


def test_among_photos_each_suggestion_leads_to_one_of_the_hits(served):
    session = Session(served.source.gallery(), "2019/boy-kite.jpg", staged.edit)
    hits = session.ask("with dog", 18).hits
    held = {item.name for hit in hits if not hit.missed for item in hit.graph.objects}
    requests = session.suggestions()
    assert requests and "without the dog" not in requests
    assert {request.split()[-1] for request in requests if request.startswith("with a")} <= held


def test_a_first_request_names_no_floor_and_no_place_that_a_parser_guessed(make_gallery):
    things = tuple(Object(n, name, score=0.9) for n, name in enumerate(["floor", "tree", "house"]))
    graphs = {"guessed": Graph(things, (Relation(1, "on", 0), Relation(1, "in", 2))), "bare": scene("floor")}
    assert Session(make_gallery(graphs), editor=staged.edit).suggestions() == ["a tree and a house"]


def test_starting_over_offers_pictures_to_start_from_again(album):
    def edit(graph, request):
        return Edit(graph, acts=(Act(Verb.RESTART),)) if request == "start over" else staged.edit(graph, request)

    (source := Source("album", album, edit)).open()
    token = (site := Site([source])).answer(Call("", {"do": "show"})).token
    actions = {"do": "new"}, {"do": "ask", "request": "with dog"}, {"do": "ask", "request": "start over"}
    offers = ["start from another picture" in site.answer(Call(token, each)).regions["hits"] for each in actions]
    assert offers == [True, False, True]
