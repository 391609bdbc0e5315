import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scenehop.app.turnstile import Turnstile


def test_no_more_actions_run_at_once_than_there_are_places():
    turnstile, pair, inside = Turnstile(2, patience=60), threading.Barrier(2, timeout=30), set()

    def act(n):
        with turnstile.place():
            inside.add(n)
            pair.wait()
            together = len(inside)
            pair.wait()
            inside.remove(n)
        return together

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(act, range(16))) == {2}


def test_slow_actions_hold_nobody_up():
    turnstile, everyone = Turnstile(1, patience=0.01), threading.Barrier(4, timeout=30)

    def act(_):
        with turnstile.place():
            return everyone.wait()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(act, range(4))) == [0, 1, 2, 3]


def test_a_failed_action_gives_its_place_back():
    turnstile = Turnstile(1, patience=600)
    with pytest.raises(KeyError), turnstile.place():
        raise KeyError
    assert turnstile._has_room()


def test_actions_that_overran_their_places_still_count_as_a_crowd():
    turnstile = Turnstile(1, patience=0.01)
    with turnstile.place():
        assert not turnstile.is_overloaded
        with turnstile.place():
            assert turnstile.is_overloaded
    assert not turnstile.is_overloaded
