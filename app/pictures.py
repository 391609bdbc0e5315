"""Sends gallery pictures to browsers: by gallery and id, never by path, and encoded anew so that no metadata leaves."""

import base64
import os
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from scenehop import Gallery, ScenehopError
from scenehop.app import thumbnails
from scenehop.app.render import FULL, LARGE, MEDIUM, SMALL

HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CACHED = {"Cache-Control": "private, max-age=86400, immutable"}  # the address changes with the picture
_SIZES = {str(size): size for size in (SMALL, MEDIUM, LARGE, FULL)}


class Pictures:
    def __init__(
        self,
        galleries: Mapping[str, Callable[[], Gallery]],
        is_owner: Callable[[Request], bool] = lambda request: False,
    ) -> None:
        """Each gallery is asked for anew each time, as it may have grown. Only the owner gets the size FULL."""
        self.route = Route("/picture", self._send)
        self.is_owner, self._galleries = is_owner, galleries
        self._decoding = threading.Semaphore(min(os.cpu_count() or 1, 4))  # a large photo takes much memory
        self._remembered = lru_cache(300)(lambda name, id, size, signature: self.encoded(name, id, size))

    def addresses(self, name: str, gallery: Gallery) -> Callable[[str, int], str]:
        def address(id: str, size: int) -> str:
            query = {"gallery": name, "id": id, "size": size, "version": thumbnails.signature(gallery, id)}
            return f"picture?{urlencode(query, errors='surrogatepass')}"

        return address

    def gallery(self, name: str) -> Gallery:
        if name not in self._galleries:
            raise ScenehopError("There is no such gallery.")
        return self._galleries[name]()

    def encoded(self, name: str, id: str, size: int) -> tuple[bytes, str]:
        """A scaled copy's bytes and media type."""
        if id not in (gallery := self.gallery(name)):
            raise ScenehopError("This picture is not in the gallery.")
        if size == SMALL and (thumbnail := thumbnails.stored(gallery, id)):
            return thumbnail
        with self._decoding:
            return gallery.encoded(id, size)

    def _send(self, request: Request) -> Response:
        try:  # a file's name need not be UTF-8, and then its id may hold surrogates
            query = dict(parse_qsl(request.url.query, errors="surrogatepass"))
            name, id, size = query["gallery"], query["id"], _SIZES[query["size"]]
            if size == FULL and not self.is_owner(request):
                return PlainTextResponse("Only the owner gets a picture of that size.", 403)
            content, kind = self._remembered(name, id, size, thumbnails.signature(self.gallery(name), id))
        except ScenehopError as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 404)
        except (KeyError, UnicodeError):
            return PlainTextResponse("There is no such picture.", 404)
        return Response(content, media_type=kind, headers=HEADERS | _CACHED)


def inline(content: bytes, kind: str) -> str:
    """An address that holds the picture itself, so that only the receiver of the page can see it."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
