"""Sends gallery pictures to browsers: by gallery and id, never by path, and encoded anew so that no metadata leaves."""

import asyncio
import base64
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from urllib.parse import parse_qsl, urlencode

from cachetools import LRUCache, cached
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from scenehop import Gallery, ScenehopError
from scenehop.app import thumbnails
from scenehop.app.render import FIRST_ROW, FULL, LARGE, MEDIUM, SMALL
from scenehop.app.thumbnails import Copies

HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_CACHED = {"Cache-Control": "private, max-age=86400, immutable"}  # the address changes with the picture
_SIZES = {str(size): size for size in (SMALL, MEDIUM, LARGE, FULL)}
_REMEMBERED = 16 * 2**20  # bytes of the pictures last sent
_NICE = 5  # a thumbnail that someone waits for gets a third of the share of a turn
_DECODERS = min(os.cpu_count() or 1, 4)  # at once, as a large photo takes much memory
_AT_ONCE = FIRST_ROW + 1  # photos that one screen may wait for; no more than these are prefetched at a time


class Pictures:
    def __init__(
        self,
        galleries: Mapping[str, Callable[[], Gallery]],
        is_owner: Callable[[Request], bool] = lambda request: False,
    ) -> None:
        """`galleries` gives the newest state of each, by name. Only the owner gets the size FULL."""
        self.route = Route("/picture", self._send)
        self.is_owner, self._galleries = is_owner, galleries
        self._decoding = threading.Semaphore(_DECODERS)
        recent: LRUCache[object, tuple[bytes, str]] = LRUCache(_REMEMBERED, lambda encoded: len(encoded[0]))
        self._remembered = cached(recent, lock=threading.Lock())(
            lambda name, id, size, version: self.encoded(name, id, size)
        )
        # A grid of large photos that have no copies yet is seconds of work, which must hold up no turn.
        self._later = ThreadPoolExecutor(_DECODERS, "thumbnails", thumbnails.lower_priority, (_NICE,))
        self._at_once = ThreadPoolExecutor(_AT_ONCE, "previews")
        self._urgent: dict[thumbnails.Original, Future[Copies]] = {}  # the unfinished jobs of `_at_once`

    def addresses(self, name: str, gallery: Gallery) -> Callable[[str, int], str]:
        """Makes the function that gives a picture's address, from its id and size."""

        def address(id: str, size: int) -> str:
            version = _version(gallery, thumbnails.original_of(gallery, id))
            query = {"gallery": name, "id": id, "size": size, "version": version}
            return f"picture?{urlencode(query, errors='surrogatepass')}"

        return address

    def gallery(self, name: str) -> Gallery:
        if name not in self._galleries:
            raise ScenehopError("There is no such gallery.")
        return self._galleries[name]()

    def encoded(self, name: str, id: str, size: int) -> tuple[bytes, str]:
        """Scales a picture from its original, and gives the bytes and their media type."""
        if id not in (gallery := self.gallery(name)):
            raise ScenehopError("This picture is not in the gallery.")
        with self._decoding:
            return gallery.encoded(id, size)

    def prefetch(self, gallery: Gallery, id: str, size: int) -> None:
        """Starts on a large photo's copy that the next screen waits for, ahead of the rest of the grid."""
        if len(self._urgent) < _AT_ONCE:
            self._copy(gallery, thumbnails.original_of(gallery, id), size, is_urgent=True)

    def _copy(
        self, gallery: Gallery, original: thumbnails.Original | None, size: int, *, is_urgent: bool = False
    ) -> bytes | Future[Copies] | None:
        """A large photo's copy, or the job that makes it. None if no copy of that photo and size is kept."""
        if not (original and original.is_slow and size in thumbnails.SIZES):
            return None
        if found := thumbnails.stored(gallery, original, size) or self._urgent.get(original):
            return found
        if not (is_urgent or size == MEDIUM):
            return self._later.submit(thumbnails.copies_of, gallery, original)
        job = self._urgent[original] = self._at_once.submit(thumbnails.copies_of, gallery, original)
        job.add_done_callback(lambda _: self._urgent.pop(original, None))
        return job

    def _find(self, name: str, id: str, size: int) -> tuple[bytes | Future[Copies], str]:
        original = thumbnails.original_of(gallery := self.gallery(name), id)
        if copy := self._copy(gallery, original, size):
            return copy, thumbnails.KIND
        return self._remembered(name, id, size, _version(gallery, original))

    async def _send(self, request: Request) -> Response:
        try:  # a file's name need not be UTF-8, and then its id may hold surrogates
            query = dict(parse_qsl(request.url.query, errors="surrogatepass"))
            name, id, size = query["gallery"], query["id"], _SIZES[query["size"]]
            if size == FULL and not self.is_owner(request):
                return PlainTextResponse("Only the owner gets a picture of that size.", 403)
            content, kind = await run_in_threadpool(self._find, name, id, size)
            if isinstance(content, Future):  # waited for here, or a crowd's thumbnails would take every thread
                content = (await asyncio.wrap_future(content))[size]
        except ScenehopError as error:
            return PlainTextResponse(str(error).encode(errors="replace"), 404)
        except (KeyError, UnicodeError):
            return PlainTextResponse("There is no such picture.", 404)
        return Response(content, media_type=kind, headers=HEADERS | _CACHED)


def _version(gallery: Gallery, original: thumbnails.Original | None) -> str:
    return original.signature if original else gallery.version


def inline(content: bytes, kind: str) -> str:
    """Makes an address that holds the picture itself, so that only the receiver of the page can see it."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
