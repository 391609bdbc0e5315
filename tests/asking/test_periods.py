from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenehop.conversation.periods import Calendar

FRIDAY = date(2024, 7, 12)


def spans(words, **options):
    return " ".join(f"{first}..{last}" for first, last in Calendar(FRIDAY, **options).spans(words))


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("2019", "2019-01-01..2019-12-31"),
        ("in Febuary 2020", "2020-02-01..2020-02-29"),
        ("summer of '19", "2019-06-01..2019-08-31"),
        ("winter 2019", "2018-12-01..2019-02-28 2019-12-01..2020-02-29"),
        ("July 4th, 2019", "2019-07-04..2019-07-04"),
        ("21st of May 2018", "2018-05-21..2018-05-21"),
        ("2019-07-04", "2019-07-04..2019-07-04"),
        ("7/1/2019", "2019-01-07..2019-01-07 2019-07-01..2019-07-01"),
        ("the 90s", "1990-01-01..1999-12-31"),
        ("the nineties", "1990-01-01..1999-12-31"),
        ("late July 2019", "2019-07-19..2019-07-31"),
        ("christmas 2021", "2021-12-23..2021-12-27"),
        ("easter 2020", "2020-04-10..2020-04-13"),
        ("new year's eve 2020", "2020-12-31..2021-01-01"),
        ("last summer", "2023-06-01..2023-08-31"),
        ("this summer", "2024-06-01..2024-08-31"),
        ("two summers ago", "2022-06-01..2022-08-31"),
        ("last March", "2024-03-01..2024-03-31"),
        ("march last year", "2023-03-01..2023-03-31"),
        ("yesterday", "2024-07-11..2024-07-11"),
        ("last friday", "2024-07-05..2024-07-05"),
        ("last weekend", "2024-07-06..2024-07-07"),
        ("last week", "2024-07-01..2024-07-07"),
        ("the past 3 months", "2024-04-12..2024-07-12"),
        ("3 days ago", "2024-07-09..2024-07-09"),
        ("two or three years ago", "2021-01-01..2023-01-11"),
        ("before march 2020", "0001-01-01..2020-02-29"),
        ("until 2010", "0001-01-01..2010-12-31"),
        ("after 2020", "2021-01-01..9999-12-31"),
        ("since November", "2023-11-01..9999-12-31"),
        ("between 2015 and 2018", "2015-01-01..2018-12-31"),
        ("between 2018 and 2015", "2015-01-01..2018-12-31"),
        ("2015-2018", "2015-01-01..2018-12-31"),
        ("between november and february 2020", "2019-11-01..2020-02-29"),
        ("from 3 to 10 july 2019", "2019-07-03..2019-07-10"),
        ("june or august 2019", "2019-06-01..2019-06-30 2019-08-01..2019-08-31"),
    ],
)
def test_words_give_the_days_that_people_mean(words, meant):
    assert spans(words) == meant


def test_a_month_or_a_feast_without_a_year_is_that_of_every_year():
    assert "2018-10-31..2018-10-31 2019-10-31..2019-10-31" in spans("halloween")
    assert "2018-11-01..2019-02-28 2019-11-01..2020-02-29" in spans("november to february")


def test_summer_comes_in_december_in_the_south():
    assert spans("last summer", southern=True) == "2023-12-01..2024-02-29"


@pytest.mark.parametrize("words", ["my birthday", "31 february 2019", "99999 years ago", "", "before", "2019 or then"])
def test_words_that_name_no_days_give_none(words):
    assert spans(words) == ""


PIECES = "last this before since between and or to ago years 0 2 31 2019 9999 march summer eve early past 13/13/13 '"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7))
def test_any_words_give_spans_in_order_or_none(words):
    assert all(first <= last for first, last in Calendar(FRIDAY).spans(" ".join(words)))
