import json
from dataclasses import replace

import numpy as np
import pytest
from graphs import scene, scripted

from scenehop import Edit, Picture, Session
from scenehop.assets import ASSETS, read_table
from scenehop.conversation.scope import Scopes
from scenehop.gallery.places import gazetteer
from scenehop.gallery.whereabouts import days_of
from scenehop.language.tables import listed
from scenehop.retrieval.query import Query, Words
from scenehop.wish import Wish


def photo(id, name, taken=None, position=None):
    geo = position and dict(zip(("latitude", "longitude"), position, strict=True))
    return Picture(id, scene(name), {key: value for key, value in {"taken": taken, "geo": geo}.items() if value})


PHOTOS = [
    photo("eiffel", "dog", "2019-07-04T10:00:00", (48.8584, 2.2945)),
    photo("louvre", "cat", "2021:12:25 10:00", (48.8606, 2.3376)),
    photo("lyon", "dog", "2015-01-01", (45.76, 4.83)),
    photo("texas", "horse", "1 Mar 2020", (33.66, -95.55)),
    photo("duomo", "dog", "2018-12-31T23:59:59", (43.7731, 11.256)),
    photo("milford", "sheep", "2019-02-01", (-44.67, 167.92)),
    photo("paulista", "cat", None, (-23.561, -46.656)),
    photo("Trips/2012 Rome/scan", "dog"),
]


def editor(graph, request):
    """Reads "+dog; when 2019; where paris"."""
    steps = request.split("; ")
    dates, places = (tuple(s[len(word) :] for s in steps if s.startswith(word)) for word in ("when ", "where "))
    edit = Edit(graph) if steps[0].startswith("whe") else scripted(graph, steps[0])
    return replace(edit, dates=dates, places=places)


@pytest.fixture
def gallery(make_gallery):
    return make_gallery({each.id: each for each in PHOTOS})


@pytest.fixture
def session(gallery):
    return Session(gallery, editor=editor)


def ids(turn):
    return {hit.id for hit in turn.hits}


@pytest.mark.parametrize(
    ("request_", "found"),
    [
        ("when 2019", {"eiffel", "milford"}),
        ("when between 2015 and 2018", {"lyon", "duomo"}),
        ("when since march 2020", {"texas", "louvre"}),
        ("when christmas", {"louvre"}),
        ("where paris", {"eiffel", "louvre", "texas"}),
        ("where Paris, France", {"eiffel", "louvre"}),
        ("where paris; where texas", {"texas"}),
        ("where lyon; where firenze", {"lyon", "duomo"}),
        ("where lyon or the usa", {"lyon", "texas"}),
        ("where france", {"eiffel", "louvre", "lyon"}),
        ("where europe", {"eiffel", "louvre", "lyon", "duomo"}),
        ("where tuscany", {"duomo"}),
        ("where new zealand", {"milford"}),
        ("where sao paulo", {"paulista"}),
        ("where rome", {"Trips/2012 Rome/scan"}),
        ("where paris; when 2019", {"eiffel"}),
    ],
)
def test_dates_and_places_narrow_the_search_and_are_met(session, request_, found):
    turn = session.ask(request_)
    assert ids(turn) == found
    assert all(hit.met == turn.wishes for hit in turn.hits)


def test_a_date_stands_until_it_is_replaced_or_dropped(session):
    session.ask("+dog; when 2019")
    assert ids(session.ask("+cat")) == {"eiffel", "milford"}
    turn = session.ask("when 2021")
    assert ids(turn) == {"louvre"}
    assert (session.rank("louvre"), session.rank("eiffel")) == (1, len(PHOTOS))
    assert len(session.drop(turn.wishes[-1]).hits) == len(PHOTOS)


def test_photos_that_cannot_be_placed_in_time_are_counted_once(session):
    assert session.ask("+dog; when 2019").message == "2 photos with no date are left out."
    assert "left out" not in session.ask("!cat").message


def test_a_date_narrows_within_what_the_session_is_narrowed_to(gallery):
    session = Session(gallery, editor=editor, among=["eiffel", "lyon"])
    assert ids(session.ask("when 2019")) == {"eiffel"}
    assert session.ask("when 2021").message.startswith('No photo among those searched fits "2021".')


def test_a_date_that_no_photo_has_is_said_so_and_never_met(session):
    turn = session.ask("+dog; when 1999")
    assert turn.message == 'No photo fits "1999", though 2 have no date. So other dates are searched.'
    assert all(
        turn.wishes[1] in (hit.unsure if hit.id in ("paulista", PHOTOS[-1].id) else hit.missed) for hit in turn.hits
    )
    assert turn.hit.graph.objects[0].name == "dog"


def test_the_newer_wish_wins_where_no_photo_fits_both(session):
    session.ask("where lyon")
    turn = session.ask("when 2021")
    assert (ids(turn), [str(wish) for wish in turn.hit.missed]) == ({"louvre"}, ["in Lyon"])
    assert 'No photo fits both "2021" and "in Lyon"' in turn.message


def test_a_picked_photo_from_another_year_is_not_shown_as_meeting_the_date(session):
    date = session.ask("when 2019").wishes[0]
    assert session.pick("lyon").hit.missed == (date,)


@pytest.mark.parametrize(
    ("request_", "said"),
    [("when my birthday", "not understood as a date"), ("where gormenghast", "knows no place called Gormenghast")],
)
def test_words_that_cannot_be_resolved_narrow_nothing_and_are_unsure(session, request_, said):
    turn = session.ask(request_)
    assert said in turn.message
    assert [hit.unsure for hit in turn.hits] == [turn.wishes] * len(PHOTOS)


def test_a_gallery_without_dates_or_tags_says_so(make_gallery):
    turn = Session(make_gallery({"a": scene("dog")}), editor=editor).ask("+dog; when 2019; where paris")
    assert "have no dates" in turn.message and "have no GPS tags" in turn.message
    assert turn.hit.unsure == turn.wishes[1:]


def test_a_place_that_narrows_nothing_counts_as_words(gallery):
    query, scopes = Query(scene(), words=(Words("a dog", 1),)), Scopes(gallery, None)
    assert scopes.of([Wish.place("tokyo", 1)]).with_words(query).words == (Words("a dog in tokyo", 1),)
    assert scopes.of([Wish.place("tokyo", 2)]).with_words(query).words == (Words("a dog", 1), Words("tokyo", 2))
    assert scopes.of([Wish.place("paris", 1)]).with_words(query) == query


def test_a_turn_holds_no_coordinates_and_no_place_that_was_not_typed(session):
    turn = session.ask("where france")
    saved = json.dumps([turn.to_dict(), turn.state(), session.state()]).lower()
    assert not any(secret in saved for secret in ("48.8", "latitude", "paris"))


def test_dates_are_read_however_a_gallery_spells_them(make_gallery):
    spellings = ["2019-07-01", "2019:07:01 12:00", 1561982400, "0000-00-00", None, ["x"], 'x "taken": "2001-01-01']
    gallery = make_gallery({n: Picture(str(n), scene(), {"taken": each}) for n, each in enumerate(spellings)})
    assert np.datetime_as_string(days_of(gallery)).tolist() == ["2019-07-01"] * 3 + ["NaT"] * 4


def test_every_town_of_the_table_of_places_is_known():
    for names, countries, *rest in read_table(ASSETS / "places.tsv"):
        areas = gazetteer().meanings(listed(names)[0])
        assert len(listed(rest[0] if rest else countries)) in [len(area.towns or area.regions) for area in areas], names
