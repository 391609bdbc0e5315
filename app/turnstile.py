"""Lets only a few actions compute at once. Python threads that compete cost half as much again as ones that queue."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController


class Turnstile:
    def __init__(self, places: int = 2, patience: float = 0.3) -> None:
        """An action loses its place after `patience` seconds, so an upload or a slow editor holds nobody up."""
        self._places, self._patience = places, patience
        self._ends: list[float] = []  # when each place that is taken runs out, the earliest first
        self._busy_until = 0.0
        self._first_in_line, self._freed = threading.Lock(), threading.Condition()

    @contextmanager
    def place(self) -> Iterator[None]:
        """An action that comes alone may use every core, and one in a crowd gets one."""
        with self._first_in_line, self._freed:
            if not self._freed.wait_for(self._has_room, self._ends[0] - time.monotonic() if self._ends else 0):
                del self._ends[0]
            self._ends.append(end := time.monotonic() + self._patience)
            is_crowded, self._busy_until = time.monotonic() < self._busy_until, end
        try:
            with _openmp().limit(limits=1) if is_crowded else nullcontext():  # for this thread alone
                yield
        finally:
            with self._freed:
                self._ends = [each for each in self._ends if each is not end]
                self._freed.notify()

    def _has_room(self) -> bool:
        return len(self._ends) < self._places


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
