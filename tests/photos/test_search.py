"""Searching a parsed gallery by its confidences and looks."""

import numpy as np
import pytest

from scenehop import Edit, Graph, Object, Picture, Session, Wish
from scenehop.retrieval.looks import wanted_look
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import searcher_of
from scenehop.scenes import photos
from scenehop.scenes.photos import embed_word


def look(*names):
    vector = sum(embed_word(name) - 0.9 * embed_word("thing") for name in names)
    return vector / np.linalg.norm(vector)


def editor(graph, request):
    """Reads "+name" and "-name"."""
    if request[0] == "+":
        return Graph((*graph.objects, Object(99, request[1:])))
    return Edit(graph, absent=(request[1:],) * (request[0] == "-"))


def test_a_thing_too_faint_to_draw_is_still_wished_for_and_ruled_out(make_gallery):
    room = Graph((Object(0, "bedroom"),))
    chances = {"start": 0.1, "faint": 0.4, "none": 0.001, "unlikely": 0.1}
    pictures = {id: Picture(id, room, presence=np.array([chance])) for id, chance in chances.items()}
    gallery = make_gallery(pictures, costs="photos", vocabulary=["table lamp"])
    assert [Session(gallery, "start", editor).ask(request).hit.id for request in ("+lamps", "-lamp")] == [
        "faint",
        "none",
    ]


def test_a_word_outside_the_vocabulary_searches_the_embeddings(make_gallery, monkeypatch):
    names = ["beach", "kitchen", "dog", "boat", "piano", "forest", "bus", "cake", "horse", "lamp"]
    makeup = np.ones(8) / 8**0.5
    looks = {name: np.concatenate([look(name), makeup]) / 2**0.5 for name in names}
    gallery = make_gallery(
        {id: Picture(id, Graph((Object(0, "photo"),)), look=each) for id, each in looks.items()}, costs="photos"
    )
    monkeypatch.setattr(photos, "embed_word", lambda word: embed_word("piano" if word == "harpsichord" else word))
    assert Session(gallery, "beach", editor).ask("+harpsichord").hit.id == "piano"


def test_a_detail_that_the_parser_missed_is_judged_by_the_embedding(make_gallery):
    car, colours = Graph((Object(0, "car"),)), ["white", "blue", "red", "green"]
    pictures = {each: Picture(each, car, look=look("car", f"{each} thing"), presence=np.ones(1)) for each in colours}
    gallery = make_gallery(pictures, costs="photos", vocabulary=["car"])
    hit = Session(gallery, editor=lambda *_: Graph((Object(0, "car", ("red",)),))).ask("a red car").hit
    assert hit.id == "red" and [str(wish) for wish in hit.missed] == ["a red car"]


def parsed(make_gallery, scenes, names):
    pictures = {
        each: Picture(each, Graph(), look=look(*each.split()), presence=np.array([name in each for name in names]))
        for each in scenes
    }
    return make_gallery(pictures, costs="photos", vocabulary=names)


def test_a_search_does_not_drift_from_where_it_began(make_gallery):
    scenes = ["beach sand ocean", "forest dog", "forest dog boat", "beach sand ocean dog boat"]
    session = Session(parsed(make_gallery, scenes, ["dog", "boat"]), scenes[0], editor)
    session.ask("+dog")
    session.pick("forest dog")
    drifted = Session(session.gallery, "forest dog", editor)
    gaps = [
        {hit.id: hit.distance for hit in each.ask("+boat").hits}["beach sand ocean dog boat"]
        for each in (session, drifted)
    ]
    assert gaps[0] < gaps[1] - 0.2


def test_the_wanted_look_leans_towards_a_wish_and_away_from_an_absence(make_gallery):
    gallery = parsed(make_gallery, ["kitchen", "cake", "bus", "boat ocean", "boat lake", "boat beach"], ["boat"])
    wishes = [Wish.absence("boat")], [], [Wish("boat", objects=(0,))]
    looks = [
        wanted_look(Query(Graph(), tuple(each), "kitchen"), gallery, searcher_of(gallery).beliefs) for each in wishes
    ]
    assert np.linalg.norm(looks, axis=1) == pytest.approx(1)
    assert np.all(np.diff(looks @ look("ocean")) > 0.02)
