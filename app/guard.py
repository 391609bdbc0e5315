"""Lets through the requests that the page and `gradio_client` make, and refuses all others before Gradio sees them."""

from collections.abc import Collection, Sequence

from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_UPLOAD = 64 * 2**20
MAX_BODY = 2**20  # of any request but an upload

_ACTIONS = [Route(f"/gradio_api/component_server{end}", Response(), methods=["POST"]) for end in ("", "/")]
# Gradio asks for the password on those of its own routes that need it. The owner's link has a key of its own.
_PATHS = {
    "GET": [
        *("/", "/owner", "/config", "/theme.css", "/favicon.ico", "/robots.txt"),
        *("/assets/{file:path}", "/static/{file:path}", "/svelte/{file:path}"),
        *("/gradio_api/info", "/gradio_api/startup-events", "/gradio_api/queue/data"),
        *("/gradio_api/heartbeat/{session}", "/gradio_api/call/turn/{event}", "/gradio_api/call/v2/turn/{event}"),
    ],
    "POST": ["/login", "/gradio_api/queue/join", "/gradio_api/call/turn", "/gradio_api/call/v2/turn"],
}
_ALLOWED = [*_ACTIONS, *(Route(path, Response(), methods=[verb]) for verb in _PATHS for path in _PATHS[verb])]


def middleware(routes: Sequence[BaseRoute], hosts: Collection[str] | None) -> list[Middleware]:
    """The guard for a server that adds `routes` to Gradio's.

    With `hosts`, another site cannot read the pictures by pointing its own name at this machine.
    """
    names = [f"[{host}]" if ":" in host else host for host in hosts or ["*"]]
    return [Middleware(TrustedHostMiddleware, names, www_redirect=False), Middleware(Guard, routes)]


class Guard:
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app, self._own = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if refusal := await self._refusal(scope):
            return await PlainTextResponse(*refusal)(scope, receive, send)
        is_upload = _is_among(_ACTIONS, scope) and "multipart/" in Request(scope).headers.get("content-type", "")
        await RequestBodyLimitMiddleware(self._app, MAX_BODY + is_upload * MAX_UPLOAD)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> tuple[str, int] | None:
        is_allowed = _is_among(_ALLOWED, scope)
        if not (is_allowed or _is_among(self._own, scope)):
            return "Scenehop serves nothing but its page and its galleries' pictures.", 403
        request = Request(scope)
        if request.app.auth and _is_from_another_site(request):  # Gradio would let it use the visitor's login
            return "Scenehop answers only its own page.", 403
        if not (is_allowed or await request.app.is_authenticated(request)):
            return "Open the page and give its password first.", 401
        return None


def _is_among(routes: Sequence[BaseRoute], scope: Scope) -> bool:
    return any(route.matches(scope)[0] is Match.FULL for route in routes)


def _is_from_another_site(request: Request) -> bool:
    """Whether another site's page makes the request, other than by a link that the visitor follows."""
    site, mode = request.headers.get("sec-fetch-site"), request.headers.get("sec-fetch-mode")
    return site in ("cross-site", "same-site") and mode != "navigate"
