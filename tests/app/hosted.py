"""Runs a page as a Space would, in a browser that can reach no other host."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

SPACE = "ada/scenehop"
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"  # for Chromium


@contextmanager
def as_a_space():
    """The variables by which Gradio knows that it is on a Space."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYSTEM", "spaces")
        patch.setenv("SPACE_ID", SPACE)
        patch.setattr("gradio.http_server.watchfn_spaces", lambda reloader: None)  # its reloading needs a real Space
        yield


@contextmanager
def sealed(context):
    """Fails if the browser asks for anything but loopback. Nothing is sent: the Hub's reply is made up here."""
    foreign = []

    def answer(route):
        foreign.append(route.request.url)
        if f"/api/spaces/{SPACE}" in route.request.url:
            route.fulfill(json={"id": SPACE, "author": "ada", "likes": 0}, headers={"Access-Control-Allow-Origin": "*"})
        else:
            route.abort()

    context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), answer)
    yield context
    assert not foreign
