"""Keeps something for each visitor, under a token that only their browser knows."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from cachetools import TTLCache

T = TypeVar("T")
_AWAY = 24 * 3600  # seconds after which a visitor is forgotten


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Visitors(Generic[T]):
    """Keeps a value for each visitor, and forgets those who were away longest.

    Visitors who only looked once are kept apart, so they push out nobody who is searching.
    """

    def __init__(self, most: int = 1000) -> None:
        self._new: TTLCache[str, tuple[T, threading.Lock]] = TTLCache(most // 4, _AWAY)
        self._returned: TTLCache[str, tuple[T, threading.Lock]] = TTLCache(most - most // 4, _AWAY)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._new) + len(self._returned)

    def add(self, value: T) -> str:
        with self._lock:
            self._new[token := new_token()] = value, threading.Lock()
        return token

    @contextmanager
    def hold(self, token: str) -> Iterator[T | None]:
        """Gives a visitor's value, to one action at a time. Gives None for a token that is unknown or forgotten."""
        with self._lock:
            if entry := self._new.pop(token, None) or self._returned.get(token):
                self._returned[token] = entry
        if entry is None:
            yield None
            return
        with entry[1]:
            yield entry[0]
