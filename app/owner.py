"""Tells the person who started the server from its visitors, by a key that their browser keeps as a cookie.

An address cannot tell them apart: through a proxy or a tunnel, every visitor seems to come from this machine.
"""

import os
import secrets
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from scenehop.cache import cache_folder

_COOKIE = "scenehop-owner"
_YEAR = 365 * 24 * 3600
_PROXIED = "forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"


class Owner:
    def __init__(self) -> None:
        self._key = _stored_key()
        self.link = f"owner?key={self._key}"  # relative to the page's address
        self.route = Route("/owner", self._welcome)

    def made(self, request: Request | None) -> bool:
        """Whether the owner made this request. One that says that it came through a proxy never counts."""
        if request is None or any(name in request.headers for name in _PROXIED):
            return False
        return self._is_key(request.cookies.get(_COOKIE, ""))

    def _welcome(self, request: Request) -> Response:
        if not self._is_key(request.query_params.get("key", "")):
            return PlainTextResponse("That is not the owner's link. Use the one that the terminal shows.", 403)
        response = RedirectResponse("./", 303)
        response.set_cookie(_COOKIE, self._key, max_age=_YEAR, httponly=True)
        return response

    def _is_key(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._key.encode())


def _stored_key() -> str:
    """Reads the owner's key, or makes it the first time. Only this user can read its file."""
    path, key = cache_folder() / "owner-key", secrets.token_urlsafe(24)
    with suppress(OSError):  # it exists already
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(key)
    with suppress(OSError):  # with no cache to keep it in, the key lasts until the server stops
        key = path.read_text("ascii").strip() or key
    return key
