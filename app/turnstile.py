"""Lets only a few actions compute at once. Python threads that compete cost half as much again as ones that queue."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_TRIFLE = 0.01  # seconds; so brief an action, such as a page asking for news, makes no crowd


class Turnstile:
    def __init__(self, places: int = 2, patience: float = 0.3) -> None:
        """An action loses its place after `patience` seconds, so an upload or a slow editor holds nobody up."""
        self._places, self._patience = places, patience
        self._ends: list[float] = []  # when each place that is taken runs out, the earliest first
        self._busy_until = 0.0
        self._unfinished: list[None] = []  # an entry for each action that waits or runs; a list needs no lock
        self._first_in_line, self._freed = threading.Lock(), threading.Condition()

    @contextmanager
    def place(self) -> Iterator[None]:
        """Waits for a place, and holds it. An action that is alone may use every core, and one in a crowd gets one."""
        self._unfinished.append(None)
        with self._first_in_line, self._freed:
            if not self._freed.wait_for(self._has_room, self._ends[0] - time.monotonic() if self._ends else 0):
                del self._ends[0]
            self._ends.append(end := time.monotonic() + self._patience)
            busy_until, self._busy_until = self._busy_until, end
        began = end - self._patience
        try:
            with _openmp().limit(limits=1) if began < busy_until else nullcontext():  # for this thread alone
                yield
        finally:
            self._unfinished.pop()
            with self._freed:
                self._ends = [each for each in self._ends if each is not end]
                if time.monotonic() - began < _TRIFLE and self._busy_until is end:
                    self._busy_until = busy_until
                self._freed.notify()

    @property
    def is_busy(self) -> bool:
        """Whether an action has only just begun, so that someone is probably waiting for a screen."""
        return time.monotonic() < self._busy_until

    @property
    def is_overloaded(self) -> bool:
        """Whether there are twice as many actions as places, counting those that wait and those that overran."""
        return len(self._unfinished) >= 2 * self._places

    def _has_room(self) -> bool:
        return len(self._ends) < self._places


TURNSTILE = Turnstile()  # all the pages of a process share its cores


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
