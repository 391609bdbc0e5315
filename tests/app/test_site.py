"""Actions, visitors and growing galleries, without a server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import staged
from folder import wait_until

from scenehop import ScenehopError, Session
from scenehop.app import actions, display, source, turnstile, visit
from scenehop.app.link import Link, Step
from scenehop.app.narrowing import Narrowing, facets
from scenehop.app.server import Call
from scenehop.app.site import Site
from scenehop.app.source import Source
from scenehop.app.visitors import Visitors
from scenehop.scenes.photos import Progress


def enter(site):
    """A new visitor, as a function of their actions."""
    token = site.answer(Call("", {"do": "show"})).token
    return lambda do, **fields: site.answer(Call(token, {"do": do, **fields}))


def test_suggestions_give_way_only_while_turns_are_waiting(site, monkeypatch):
    monkeypatch.setattr(display, "TURNSTILE", crowded := turnstile.Turnstile(1, patience=600))
    (do := enter(site))("start", id="2019/boy.jpg")

    def wait():
        with crowded.place():
            pass

    with ThreadPoolExecutor(1) as pool, crowded.place():
        assert "Try" in do("suggest").regions["suggestions"]
        pool.submit(wait)
        wait_until(lambda: crowded.is_overloaded)
        assert "Try" not in do("suggest").regions["suggestions"]
    assert "Try" in do("suggest").regions["suggestions"]
    assert "Nearest picture" in do("ask", request="girl instead of boy").regions["search"]


def test_a_log_of_actions_replays_to_the_same_search(session):
    log = [
        {"do": "ask", "request": "girl instead of boy"}, {"do": "ask", "request": "with dog"}, {"do": "more"},
        {"do": "pick", "id": "2020/girl-dog-tree.jpg"}, {"do": "pin", "object": 3}, {"do": "remove", "object": 1},
        {"do": "alone"}, {"do": "back", "turns": 4}, {"do": "drop", "wish": "a tree"},
        {"do": "narrow", "to": "2020-07-05"},
    ]  # fmt: skip
    again = Session(session.gallery, "2019/boy.jpg", staged.edit)
    for action in log:
        actions.apply(session, action)
        actions.apply(again, json.loads(json.dumps(action)))
    assert again.turns == session.turns
    assert again.screen.picture == "2020/girl-kite-dog.jpg"


@pytest.mark.parametrize(
    "action",
    [
        {}, {"do": []}, {"do": "fly"}, {"do": "ask"}, {"do": "ask", "request": 7}, {"do": "pick", "id": "nowhere"},
        {"do": "drop", "wish": "a unicorn"}, {"do": "back", "turns": -1}, {"do": "back", "turns": 2},
        {"do": "back", "turns": False}, {"do": "pin", "object": 99}, {"do": "reread", "alternative": 0},
        {"do": "narrow", "from": "yesterday"}, {"do": "narrow", "folder": "201"},
        {"do": "narrow", "from": "2020-01-01", "to": "2019-01-01"},
    ],
)  # fmt: skip
def test_a_bad_action_is_refused_and_changes_nothing(session, action):
    turn = session.ask("with dog")
    with pytest.raises(ScenehopError):
        actions.apply(session, action)
    assert session.turns == [turn]


def test_a_folder_takes_in_those_below_it_and_a_span_both_its_ends(session):
    gallery = session.gallery
    assert facets(gallery).folders == ("2019", "2019/summer", "20190", "2020", "odd")
    assert Narrowing("2019").ids(gallery) == ["2019/boy.jpg", "2019/girl.jpg", "2019/summer/girl-dog.jpg"]
    assert Narrowing("", "2019-07-03", "2020-07-04").ids(gallery) == list(gallery)[2:4]


def test_a_request_from_a_forgotten_visitor_is_not_applied_to_another_picture(site):
    reply = site.answer(Call("from before a restart", {"do": "ask", "request": "with dog"}))
    assert "no longer has your search" in reply.error
    assert reply.token not in ("", "from before a restart") and "Nearest picture" not in reply.regions["search"]


def test_visitors_at_the_same_time_keep_their_own_turns_and_only_the_latest(site, monkeypatch):
    monkeypatch.setattr(visit, "MOST_TURNS", 3)

    def visit_as(n):
        act = enter(site)
        return [act("ask", request=f"visitor {n} turn {turn}") for turn in range(5)][-1].regions["search"]

    with ThreadPoolExecutor(6) as pool:
        for n, html in enumerate(pool.map(visit_as, range(6))):
            assert html.count('label="Go back to: visitor') == html.count(f'label="Go back to: visitor {n}') == 3
            assert "turn 4" in html


def test_a_flood_of_page_loads_does_not_push_out_someone_who_is_searching():
    visitors = Visitors(most=8)
    token = visitors.add("searching")
    with visitors.hold(token):
        pass
    for _ in range(100):
        visitors.add("only looking")
    with visitors.hold(token) as value:
        assert value == "searching" and len(visitors) <= 8


def test_switching_galleries_keeps_the_search_in_each(site):
    act = enter(site)
    act("ask", request="with dog")
    assert 'data-id="twins.jpg"' in act("gallery", name="programs").regions["search"]
    assert "Go back to: with dog" in act("gallery", name="album").regions["search"]


class SlowIndexer:
    """Publishes a few more pictures each time that it is told to."""

    progress = Progress("reading", 1, 4)

    def __init__(self, folder, counts):
        self.folder, self.counts, self.turns = folder, counts, threading.Barrier(2, timeout=20)
        self.gallery, self.skipped = folder / "album.gallery", {}

    def run(self):
        for count in self.counts:
            self.turns.wait()
            staged.stage(self.folder, dict(list(staged.GRAPHS.items())[:count]))
            self.turns.wait()
        self.turns.wait()
        raise ScenehopError("The drive was unplugged.")

    def publish(self):
        self.turns.wait()
        self.turns.wait()


def test_the_page_opens_on_the_first_photos_and_a_search_grows_with_the_gallery(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LOOK_EVERY", 0.01)
    indexer = SlowIndexer(tmp_path, [2, 4])
    photos = Source("photos", tmp_path / "album.gallery", staged.edit, indexer)
    photos.start()
    act = enter(Site([photos]))
    reply = act("status")
    assert "1 of 4 photos" in reply.regions["page"] and reply.again

    indexer.publish()
    wait_until(lambda: photos.newest)
    reply = act("status")
    assert reply.regions["page"] == "" and "1 of 4 photos" in reply.regions["banner"]
    act("narrow", folder="2019")
    act("ask", request="girl instead of boy")

    indexer.publish()
    wait_until(lambda: len(photos.newest) == 4)
    assert "4 pictures" in act("status").regions["footer"]
    html = act("ask", request="with dog").regions["search"]
    assert 'data-id="2019/summer/girl-dog.jpg"' in html and "girl instead of boy" in html and "2020" not in html

    indexer.stop = indexer.turns.wait
    photos.stop()
    assert "The drive was unplugged." in act("status").regions["banner"]


def test_a_link_reopens_the_turns_the_pick_and_the_narrowing(site):
    act = enter(site)
    act("ask", request="girl instead of boy")
    act("narrow", folder="2020")
    act("ask", request="with dog")
    act("reject", id="2020/girl-kite.jpg")
    reply = act("pick", id="2020/girl-kite-dog-car.jpg")
    again = site.answer(Call("", {"do": "show"}, link=reply.link))
    assert (again.regions, again.link, again.error) == (reply.regions, reply.link, "")


def test_a_link_that_no_longer_fits_says_so(site):
    link = enter(site)("ask", request="with dog").link
    unknown = Link("album", "gone.jpg", (Step({"do": "like", "id": "gone.jpg"}),))
    for text, why in (link[:-9], "cut short"), (str(Link("other")), "no gallery"), (str(unknown), "has changed"):
        reply = site.answer(Call("", {"do": "show"}, link=text))
        assert why in reply.error and reply.token and reply.regions["search"]


def test_a_very_long_search_is_linked_from_a_later_picture(site, monkeypatch):
    monkeypatch.setattr("scenehop.app.link.MOST_STEPS", 2)
    act = enter(site)
    reply = [act("ask", request=f"with {name}") for name in ("girl", "dog", "tree", "horse")][-1]
    search = site.answer(Call("", {"do": "show"}, link=reply.link)).regions["search"]
    assert search.count('label="Go back to: with') == 2 and "with tree" in search and "with dog" not in search


def test_browse_finds_a_name_however_its_accents_are_composed(make_gallery):
    gallery = make_gallery(
        {"e\u0301te\u0301.jpg": staged.holding("boy", "kite"), "b.jpg": staged.holding("man", "kite")}
    )
    (photos := Source("photos", gallery.folder, staged.edit)).open()
    sheet = enter(Site([photos]))("browse", text="\u00c9t\u00e9").regions["sheet"]
    assert "A boy" in sheet and "A man" not in sheet


def test_a_request_that_is_no_valid_unicode_does_not_spoil_the_link(site):
    reply = enter(site)("ask", request="with dog \ud83d")
    assert site.answer(Call("", {"do": "show"}, link=reply.link)).regions == reply.regions
