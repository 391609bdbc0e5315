"""Searching a parsed gallery by the user's words, its confidences and its looks."""

import os
from dataclasses import replace

import numpy as np
import pytest
from cachetools import LRUCache
from graphs import scene

from scenehop import Edit, Gallery, Graph, Object, Picture, Session, Wish
from scenehop.gallery import regions
from scenehop.gallery.store import append, write
from scenehop.models import texts
from scenehop.retrieval.look_bits import LookBits
from scenehop.retrieval.look_shortlist import LookShortlist
from scenehop.retrieval.looks import wanted_look
from scenehop.retrieval.measures import Measures
from scenehop.retrieval.name_bits import NameBits
from scenehop.retrieval.query import Query, Words
from scenehop.retrieval.search import searcher_of

USUAL = np.mean(list(texts.shipped().values()), axis=0)
UNKNOWN = {"harpsichord": "piano", "plage": "beach"}  # words that only the text model knows


def unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def meaning(*names):
    return unit(sum(texts.shipped_name(name) - USUAL for name in names))


def look(*names):
    """As with the real model, a photo has a cosine of about 0.2 with the words for all that it shows."""
    common = unit(np.random.default_rng(0).normal(size=texts.WIDTH))
    return np.concatenate([0.2 * meaning(*names) + 0.46 * common, 0.865 * meaning(*names)[:256] / 0.577])


@pytest.fixture(autouse=True)
def passes(monkeypatch):
    """Stands in for the text model, and lists the texts of each pass."""

    def embed(new, about):
        made.append(new)
        words = [[UNKNOWN.get(word, word) for word in text.strip(".").split()] for text in new]
        return np.array(
            [meaning(*(word for word in each if word in texts.shipped() and word != "photo")) for each in words]
        )

    made = []
    monkeypatch.setattr(texts, "_through_the_model", embed)
    monkeypatch.setattr(texts, "_known", LRUCache(100))
    return made


def editor(graph, request):
    """Reads "+name" and "-name"; anything else describes a picture, in which it finds no thing."""
    if request[0] == "+":
        return Edit(Graph((*graph.objects, Object(99, request[1:]))), words=request[1:])
    if request[0] == "-":
        return Edit(graph, absent=(request[1:],), words="")
    return Edit(graph, words=request, leans=False)


@pytest.fixture
def parsed(make_gallery):
    """parsed(["beach dog", …], ["dog"], {"beach": 0.3}): photos of those things, and confidences for some names."""

    def make(scenes, names=("dog",), chances=()):
        def photo(id):
            things = id.strip("'").split()
            presence = np.array([dict(chances).get(id, 0.98 if name in things else 0.002) for name in names])
            return Picture(id, scene("sky"), look=unit(look(*things)), presence=presence)

        return make_gallery({id: photo(id) for id in scenes}, costs="photos", vocabulary=list(names))

    return make


def ids(hits):
    return [hit.id for hit in hits]


def test_a_thing_too_faint_to_draw_is_still_wished_for_and_ruled_out(make_gallery):
    room = Graph((Object(0, "bedroom"),))
    chances = {"start": 0.1, "faint": 0.4, "none": 0.001, "unlikely": 0.1}
    pictures = {id: Picture(id, room, presence=np.array([chance])) for id, chance in chances.items()}
    gallery = make_gallery(pictures, costs="photos", vocabulary=["table lamp"])
    hits = [Session(gallery, "start", editor).ask(request).hit for request in ("+lamps", "-lamp")]
    assert ids(hits) == ["faint", "none"]


def test_words_in_which_no_thing_was_found_still_search(parsed):
    session = Session(parsed(["kitchen", "forest", "beach", "bus"]), "kitchen", editor)
    assert session.ask("la plage").hit.id == "beach"


def test_a_name_outside_the_vocabulary_is_wished_for_and_ruled_out(parsed):
    gallery = parsed(["kitchen", "kitchen piano", "kitchen piano cake", "forest", "bus", "horse", "cake", "boat"])
    assert Session(gallery, "kitchen", editor).ask("+harpsichord").hit.id == "kitchen piano"
    assert "piano" not in Session(gallery, "kitchen piano", editor).ask("-harpsichord").hit.id


def test_words_stand_through_later_turns_at_one_text_pass_each(parsed, passes):
    session = Session(parsed(["beach", "forest horse", "beach horse", "beach horse dog", "dog"]), editor=editor)
    found = [session.ask(request).hit.id for request in ("on the beach", "and a horse", "+dog")]
    assert found == ["beach", "beach horse", "beach horse dog"]
    assert passes == [["on the beach"], ["and a horse"]]  # a known name needs no model


def test_a_small_thing_is_found_by_its_region(make_gallery):
    def photo(id, corner):
        whole, parts = unit(look("kitchen")[: texts.WIDTH]), ["kitchen"] * (len(regions.BOXES) - 1) + [corner]
        embeddings = np.array([unit(look(name)[: texts.WIDTH]) for name in parts])
        return Picture(id, Graph(), look=whole, arrays=regions.stored(whole, embeddings, meaning("bus")[None]))

    gallery = make_gallery({name: photo(name, name) for name in ("lamp", "cake", "cat")})
    assert [Session(gallery, editor=editor).ask(f"a {name}").hit.id for name in ("cat", "cake")] == ["cat", "cake"]


def test_stored_regions_give_nearly_the_best_regions_cosine():
    rng = np.random.default_rng(0)
    whole, words = unit(rng.normal(size=texts.WIDTH)), np.array([unit(each) for each in rng.normal(size=(4, 768))])
    parts = (whole + 0.025 * rng.normal(size=(len(regions.BOXES), texts.WIDTH))).astype(np.float32)
    arrays = {name: each[None] for name, each in regions.stored(whole, parts, words).items()}
    gains = regions.region_gains(arrays[regions.REGIONS], words)[:, 0]
    assert gains == pytest.approx(regions._OF_REGION * (words @ (parts - whole).T).max(axis=1), abs=0.004)


@pytest.mark.parametrize(("chance", "verdict"), [(0.95, "met"), (0.4, "unsure"), (0.02, "missed")])
def test_a_verdict_is_as_sure_as_the_parser(parsed, chance, verdict):
    gallery = parsed(["beach"], chances={"beach": chance})
    assert [*map(str, getattr(Session(gallery, editor=editor).ask("+dog").hit, verdict))] == ["a dog"]
    if verdict != "unsure":
        opposite = {"met": "missed", "missed": "met"}[verdict]
        assert [*map(str, getattr(Session(gallery, editor=editor).ask("-dog").hit, opposite))] == ["no dogs"]


def test_a_photo_that_fits_the_words_is_not_denied_and_an_unrelated_one_is(parsed):
    gallery = parsed(["dog beach", "kitchen"], chances={"dog beach": 0.05})
    wishes = Wish.thing("dog", 0, 1), Wish.attribute("dog", "wet", 0, 1), Wish.counted("dog", 2, 2, 1)
    query = Query(scene("dog/wet"), wishes, words=(Words("a wet dog running along the beach", 1),), leans=False)
    right, unrelated = searcher_of(gallery).search(query)
    assert (right.id, right.met, right.unsure, unrelated.missed) == ("dog beach", wishes[:2], wishes[2:], wishes)


def test_given_graphs_are_unsure_only_of_what_none_of_them_says(make_gallery):
    pictures = {name: Picture(name, scene(name), look=unit(look(name)[: texts.WIDTH])) for name in ("dog", "cat")}
    wishes = Wish.thing("dog", 0), Wish.attribute("dog", "wet", 0), Wish.thing("cat", 1)
    hit = searcher_of(make_gallery(pictures)).search(Query(scene("dog/wet"), wishes), among=np.array([0]))[0]
    assert (hit.met, hit.unsure, hit.missed) == (wishes[:1], wishes[1:2], wishes[2:])


@pytest.mark.parametrize(
    ("request_", "chance", "stays"),
    [("+dog", 0.97, True), ("+dog", 0.6, False), ("-dog", 0.001, True), ("-dog", 0.1, False)],
)
def test_the_photo_on_screen_stays_only_if_the_parser_is_sure_that_it_will_do(parsed, request_, chance, stays):
    gallery = parsed(["beach", "beach sand dog", "beach sand boat"], chances={"beach": chance})
    assert (Session(gallery, "beach", editor).ask(request_).hit.id == "beach") == stays


def test_a_photo_that_earlier_requests_found_stays_when_it_probably_meets_the_next(parsed):
    gallery = parsed(["cat couch", "dog couch", "cat dog"], ["cat", "dog"], {"cat couch": 0.7})
    session = Session(gallery, editor=editor)
    session.ask("a cat on a couch")
    session.pick("cat couch")
    assert session.ask("+dog").hit.id == "cat couch"


def test_a_further_description_does_not_drive_off_the_photo_that_fits_it_best(parsed):
    def describing(graph, request):
        if not graph.objects:
            return Edit(Graph((Object(0, "dog"),)), words=request, leans=False)
        return Edit(Graph(tuple(replace(item, attributes=("wet",)) for item in graph.objects)), words=request)

    session = Session(parsed(["beach dog", "beach dog boat", "cat couch"], ["dog"]), editor=describing)
    assert session.ask("a dog alone on the empty beach").hit.id == "beach dog"
    assert session.ask("the dog looks wet from swimming off that beach").hit.id == "beach dog"


def test_the_photo_on_screen_stays_if_no_other_has_the_thing_either(parsed):
    assert Session(parsed(["beach", "beach sand", "kitchen"]), "beach", editor).ask("+dog").hit.id == "beach"


def test_near_duplicates_are_one_hit_which_the_photo_on_screen_leads(parsed):
    gallery = parsed(["beach dog", "beach dog'", "beach dog''", "forest dog"])
    hits = Session(gallery, "beach dog'", editor).ask("+dog").hits
    assert [(hit.id, hit.burst) for hit in hits] == [("beach dog'", ("beach dog", "beach dog''")), ("forest dog", ())]


def test_likes_combine_and_a_rejection_counts_against_its_like(parsed):
    searcher = searcher_of(parsed(["kitchen", "beach", "horse", "beach sand", "horse cow", "horse beach"]))

    def best(**marked):
        return searcher.search(Query(Graph(), look="kitchen", **marked), 1, without=["kitchen", "beach", "horse"])[0].id

    assert [best(liked=("beach",)), best(liked=("beach", "horse"))] == ["beach sand", "horse beach"]
    plain, wary = (
        searcher.distances(Query(Graph(), look="kitchen", rejected=ids), np.array([3, 4])) for ids in ((), ("beach",))
    )
    assert np.diff(wary) < np.diff(plain) - 0.2


def test_a_search_does_not_drift_from_where_it_began(parsed):
    searcher = searcher_of(parsed(["beach sand", "forest dog", "forest dog boat", "beach sand dog boat"]))
    query, rows = Query(Graph(), look="forest dog"), np.array([2, 3])
    drifted, held = (
        np.diff(searcher.distances(each, rows)) for each in (query, replace(query, earlier=("beach sand",)))
    )
    assert held < drifted - 0.2


def test_the_wanted_look_leans_towards_a_wish_and_away_from_an_absence(parsed):
    gallery = parsed(["kitchen", "cake", "bus", "boat ocean", "boat lake", "boat beach"], ["boat"])
    wishes, searcher = ([Wish.absence("boat")], [], [Wish.thing("boat", 0)]), searcher_of(gallery)
    queries = [Query(Graph(), tuple(each), "kitchen") for each in wishes]
    looks = [wanted_look(query, gallery, searcher.beliefs, searcher.costs) for query in queries]
    assert np.all(np.diff(looks @ look("ocean")) > 0.02)


@pytest.fixture
def large(make_gallery, monkeypatch, tmp_path):
    """5,000 photos of three things each, with confidences that their looks say nothing of."""
    monkeypatch.setenv("SCENEHOP_CACHE", str(tmp_path))
    rng, names = np.random.default_rng(0), ["beach", "kitchen", "horse", "bus", "cake", "forest", "boat", "cow", "bed"]
    looks = np.array([look(name) for name in names], np.float32)
    looks = looks[rng.integers(len(names), size=(5000, 3))].sum(axis=1) + 0.02 * rng.normal(size=(5000, looks.shape[1]))
    pictures = {str(n): Picture(str(n), Graph(), {}, unit(each), rng.random(2) ** 9) for n, each in enumerate(looks)}
    return make_gallery(pictures, costs="photos", vocabulary=["lamp", "dog"])


QUERIES = [
    Query(Graph(), words=(Words("a horse and a boat on the beach", 1),), leans=False),
    Query(Graph(), (Wish.thing("lamp", 0), Wish.absence("dog")), look="7"),
    Query(Graph(), (Wish.thing("dog", 0, 2),), words=(Words("a cake in bed", 1),), look="9", liked=("11",)),
]


@pytest.mark.parametrize("among", [None, np.arange(0, 5000, 2)])
def test_the_shortlist_holds_the_best_by_words_look_and_confidences(large, monkeypatch, among):
    monkeypatch.setattr("scenehop.retrieval.search._MANY", 1000)
    searcher, rows = searcher_of(large), np.arange(5000) if among is None else among
    for query in QUERIES:
        assert len(searcher._candidates(searcher.ranking(query), 1, among)) < 1000
        best = rows[searcher.distances(query, rows).argmin()]
        assert ids(searcher.search(query, 1, among=among)) == [str(best)]


def test_a_search_narrowed_to_photos_that_fit_badly_finds_the_best_of_them(large, monkeypatch):
    monkeypatch.setattr("scenehop.retrieval.look_shortlist._SCANNED", 200)
    searcher, query = searcher_of(large), QUERIES[0]
    distances = searcher.distances(query, np.arange(5000))
    worst = np.argsort(distances)[3000:]
    assert worst[0] in LookShortlist(large).rows(searcher.ranking(query), 1, np.sort(worst))


def test_a_gallery_too_large_to_map_gives_the_same_hits(large, monkeypatch):
    monkeypatch.setattr("scenehop.gallery.store._LARGEST_MAPPED", 0)
    unmapped = Gallery.open(large.folder)
    assert unmapped._unmapped or not hasattr(os, "pread")
    assert [*map(searcher_of(unmapped).search, QUERIES)] == [*map(searcher_of(large).search, QUERIES)]


def test_a_new_photo_is_found_without_making_the_bits_of_full_shards_again(large, monkeypatch):
    monkeypatch.setattr("scenehop.retrieval.bits.SHARD", 2000)
    searcher_of(large).search(QUERIES[0])
    append(large, [replace(large.record("0"), id="new", look=look("pizza"))], large.about)
    made, make = [], LookBits._bits
    monkeypatch.setattr(LookBits, "_bits", lambda self, some: made.extend(some.rows) or make(self, some))
    query = Query(Graph(), words=(Words("a pizza", 1),), leans=False)
    assert ids(searcher_of(Gallery.open(large.folder)).search(query, 1)) == ["new"]
    assert sorted(made) == [1999, 3999, *range(4000, 5001)]


def test_the_kept_bits_of_a_gallery_that_was_written_anew_are_not_used(large, monkeypatch, tmp_path):
    monkeypatch.setattr("scenehop.retrieval.bits.SHARD", 2000)
    searcher_of(large).search(QUERIES[0])
    pictures = [large.record(id) for id in large]
    pictures[5] = replace(pictures[5], look=look("pizza"))
    write(large.folder, pictures, large.about)
    query = Query(Graph(), words=(Words("a pizza", 1),), leans=False)
    assert ids(searcher_of(Gallery.open(large.folder)).search(query, 1)) == ["5"]
    assert len([*tmp_path.glob("shortlists/*/*")]) == 2


def test_many_look_alikes_do_not_crowd_out_photos_with_a_better_graph(make_gallery):
    rng = np.random.default_rng(0)

    def photos(name, count, of, graph):
        looks = of + 0.005 * rng.normal(size=(count, len(of)))
        return {f"{name}{n}": Picture(f"{name}{n}", graph, {}, unit(each)) for n, each in enumerate(looks)}

    wanted, near = scene("horse", "cow"), unit(look("beach") + 0.5 * look("kitchen"))
    pictures = photos("crowd", 1000, look("beach"), scene("bus")) | photos("few", 3, near, wanted)
    pictures |= photos("other", 2000, unit(look("beach") + 2 * look("cake")), scene("bed"))
    searcher = searcher_of(make_gallery(pictures, costs="photos"))
    query = Query(wanted, look=tuple(look("beach").tolist()))
    ranking, every = searcher.ranking(query), np.arange(len(pictures))
    best = ranking.distances(every).argmin()
    assert 1000 <= best < 1003 and best in LookShortlist(searcher.store).rows(ranking, 1, None)


def savings(gallery, wish):
    """What the bits of each photo's confidences say that it saves, for one wish."""
    every = Measures(gallery, np.arange(len(gallery)))
    names, ranking = NameBits(gallery, every), searcher_of(gallery).ranking(Query(Graph(), (wish,)))
    return names.bits(every) @ names.weights(ranking.prices(), np.inf)


def with_confidences(make_gallery, vocabulary, *confidences):
    pictures = (Picture(str(n), Graph(), {}, look("beach"), np.array(each)) for n, each in enumerate(confidences))
    return make_gallery({each.id: each for each in pictures}, costs="photos", vocabulary=vocabulary)


def test_the_bits_tell_a_sure_thing_from_a_likely_one_and_count_its_kinds(make_gallery):
    gallery = with_confidences(make_gallery, ["dog", "poodle"], [0.1, 0], [0.86, 0], [0.98, 0], [0.1, 0.98])
    unlikely, likely, sure, kind = savings(gallery, Wish.thing("dog", 0))
    assert unlikely < likely < sure == kind


def test_a_photo_hardly_pays_for_a_rare_thing_whose_bits_it_shares(make_gallery, monkeypatch):
    monkeypatch.setattr("scenehop.retrieval.name_bits._OWN_BITS", 0)
    monkeypatch.setattr("scenehop.retrieval.name_bits._SHARED_BITS", 9)
    gallery = with_confidences(make_gallery, ["lamp", "glove"], *[[0.99, 0]] * 99, [0, 0.99])
    assert savings(gallery, Wish.absence("glove"))[0] > -0.1
    assert savings(gallery, Wish.absence("lamp"))[0] < -1
