"""The ordinary page: answers each visitor's actions with the regions that changed."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cache

import gradio as gr

from scenehop import Picture, ScenehopError
from scenehop.app import api, render, server
from scenehop.app.actions import Action, field
from scenehop.app.narrowing import facets
from scenehop.app.pictures import Pictures
from scenehop.app.server import Call, Reply
from scenehop.app.source import Source
from scenehop.app.visit import Visit
from scenehop.app.visitors import Visitors
from scenehop.models.pretrained import best_device

BROWSED = 24  # pictures on a page of the browser
UPLOADS = 3  # read at once; more would take the threads and the memory that turns need
_STATUS = 2.0, {"do": "status"}
_LOST = "The server no longer has your search, as it was restarted or you were long away. This is a new one."


class Site:
    def __init__(self, sources: Sequence[Source], parse: Callable[[bytes], Picture] | None = None) -> None:
        """A new visitor gets the first of `sources`. `parse` reads an uploaded photo."""
        self.sources = {source.name: source for source in sources}
        self.pictures = Pictures({source.name: source.gallery for source in sources})
        self.visitors = Visitors[list[Visit]]()  # one for each gallery that they opened; the last is on screen
        self._first, self._parse = sources[0], parse or _parse_upload
        self._uploading = threading.Semaphore(UPLOADS)

    def launch(self, host: str | None = None, port: int | None = None) -> gr.Blocks:
        """Serves from a thread, at the result's `local_url`, until its `close()`."""
        self._showing(Visit(self._first))  # so that the first visitor waits for neither the templates nor Graphviz
        with server.blocks(self.answer) as page:
            api.add(self.visitors, self._source, self.pictures)
        server.launch(page, [self.pictures.route], host=host, port=port)
        return page

    def answer(self, call: Call) -> Reply:
        name = field(call.action, "do", str)
        with self.visitors.hold(call.token) as visits:
            if visits and name == "gallery":
                return self._showing(_switch(visits, self._source(field(call.action, "name", str))))
            if visits:
                return self._answer(visits[-1], name, call)
        # Whatever they asked for was about a picture that is no longer theirs.
        visit = Visit(self._first)
        return self._showing(visit, self.visitors.add([visit]), _LOST if call.token else "")

    def _answer(self, visit: Visit, name: str, call: Call) -> Reply:
        match name:
            case "status" if visit.started:
                return Reply(again=_STATUS if visit.source.is_busy else None, regions=self._status(visit))
            case "show" | "status":
                pass
            case "browse":
                return Reply(regions={"sheet": self._browser(visit, call.action)})
            case "narrowing":
                found = facets(visit.session.gallery)
                return Reply(regions={"sheet": render.html("narrowing.html", facets=found, now=visit.narrowing)})
            case "graph":
                return Reply(regions=render.whole_graph(visit.session, call.action))
            case "new":
                visit.start(None)
            case "start":
                visit.start(field(call.action, "id", str))
            case "upload":
                self._upload(visit, call.file or b"")
            case _:
                visit.apply(call.action)
        return self._showing(visit)

    def _upload(self, visit: Visit, data: bytes) -> None:
        if not self._uploading.acquire(blocking=False):
            raise ScenehopError("The server is busy with other photos. Please try again in a moment.")
        try:
            visit.start_from_upload(data, self._parse)
        finally:
            self._uploading.release()

    def _showing(self, visit: Visit, token: str = "", error: str = "") -> Reply:
        source = visit.source
        is_changing = source.is_busy or not (source.newest or source.failure)  # first, so that the end is not missed
        gallery = source.newest
        regions = {"sheet": "", "tools": render.html("tools.html", sources=self.sources, now=source, gallery=gallery)}
        if gallery is None:
            regions |= {"page": render.html("waiting.html", source=source), "footer": "", "banner": ""}
        else:
            session, address = visit.session, self.pictures.addresses(source.name, gallery)
            side = render.html("starts.html", ids=self._starts(visit), gallery=session.gallery, picture=address)
            options = render.Options(address, file_names=not gallery.scenes, upload=visit.upload, side=side)
            regions |= {"page": ""} | render.search(session, options) | self._status(visit)
        return Reply(token, regions, error, _STATUS if is_changing else None)

    def _status(self, visit: Visit) -> dict[str, str]:
        return {
            "banner": render.html("banner.html", source=visit.source, narrowing=visit.narrowing),
            "footer": render.html("footer.html", gallery=visit.session.gallery, devices=_devices()),
        }

    def _starts(self, visit: Visit) -> list[str]:
        """A few other pictures to start from, until the first turn."""
        session = visit.session
        if session.turns:
            return []
        ids = _spread(visit.among(session.gallery) or session.gallery.ids, range(10))
        return [id for id in ids if id != session.screen.picture][:9]

    def _browser(self, visit: Visit, action: Action) -> str:
        gallery, text = visit.session.gallery, field(action, "text", str, "").strip()
        ids = visit.among(gallery) or gallery.ids
        if text:
            ids = [id for id in ids if text.casefold() in id.casefold()]
        pages = max(math.ceil(len(ids) / BROWSED), 1)
        page = min(max(field(action, "page", int, 0), 0), pages - 1)
        places = range(page * BROWSED, (page + 1) * BROWSED)
        shown = _spread(ids, places) if gallery.scenes else ids[places.start : places.stop]
        address = self.pictures.addresses(visit.source.name, gallery)
        values = {"ids": shown, "page": page, "pages": pages, "text": text, "narrowing": visit.narrowing}
        return render.html("browse.html", gallery=gallery, picture=address, **values)

    def _source(self, name: str) -> Source:
        if (name := name or self._first.name) not in self.sources:
            raise ScenehopError(f"There is no gallery {name[:80]!r} here. There is: {', '.join(self.sources)}.")
        self.sources[name].start()
        return self.sources[name]


def _switch(visits: list[Visit], source: Source) -> Visit:
    if not any(visit.source is source for visit in visits):
        visits.append(Visit(source))
    visits.sort(key=lambda visit: visit.source is source)
    return visits[-1]


def _parse_upload(data: bytes) -> Picture:
    from scenehop.scenes.photos import parse_upload  # its models are large, and most visitors upload nothing

    return parse_upload(data)


def _spread(ids: Sequence[str], places: range) -> list[str]:
    """Those places of a fixed shuffle, since neighbours in a gallery look alike."""
    stride = next(n for n in range(int(0.382 * len(ids)) + 1, 2 * len(ids) + 2) if math.gcd(n, len(ids)) == 1)
    return [ids[n * stride % len(ids)] for n in places if n < len(ids)]


@cache
def _devices() -> dict[str, str]:
    from scenehop.retrieval.indexes import device

    names = {"cpu": "CPU", "cuda": "GPU (CUDA)"}
    return {"editor": names[best_device().type], "FAISS": names[device()]}
