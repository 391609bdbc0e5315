"""The ordinary page: answers each visitor's actions with the regions that changed."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

import gradio as gr

from scenehop import Gallery, Picture, ScenehopError
from scenehop.app import api, link, render, server
from scenehop.app.actions import Action, field
from scenehop.app.display import SHEETS, Display
from scenehop.app.downloads import Downloads
from scenehop.app.owner import Owner
from scenehop.app.pictures import Pictures
from scenehop.app.server import Call, Reply
from scenehop.app.source import Source, error_message
from scenehop.app.visit import Visit
from scenehop.app.visitors import Visitors
from scenehop.graph import GraphError
from scenehop.scenes.photos import parse_upload
from scenehop.systems import SystemFailure

Parse = Callable[[bytes, Gallery], Picture]  # reads an uploaded photo, to search that gallery from

UPLOADS = 3  # read at once; more would take the threads and the memory that turns need
_STATUS = 2.0, {"do": "status"}
_LOST = "The server no longer has your search, as it was restarted or you were long away. This is a new one."


class Site:
    def __init__(self, sources: Sequence[Source], parse: Parse | None = None, owner: Owner | None = None) -> None:
        """A new visitor gets the first of `sources`. Only an `owner` gets originals."""
        self.sources, self.owner = {source.name: source for source in sources}, owner
        self.pictures = Pictures(
            {each.name: each.gallery for each in sources}, owner.made if owner else lambda _: False
        )
        self.visitors = Visitors[list[Visit]]()  # one for each gallery that they opened; the last is on screen
        self._first, self._parse = sources[0], parse or parse_upload
        self._uploading = threading.Semaphore(UPLOADS)

    def launch(self, host: str | None = None, port: int | None = None, password: str = "") -> gr.Blocks:
        """Serves from a thread, at the result's `local_url`, until its `close()`."""
        self._draw_page(Visit(self._first), is_owner=False)  # loads the templates and Graphviz for the first visitor
        with server.blocks(self.answer) as page:
            api.add(self.visitors, self._source, self.pictures)
        routes = [self.pictures.route, *Downloads(self.pictures).routes, *([self.owner.route] if self.owner else [])]
        server.launch(page, routes, host=host, port=port, password=password)
        return page

    def answer(self, call: Call) -> Reply:
        name = field(call.action, "do", str)
        is_owner = call.request is not None and self.pictures.is_owner(call.request)
        try:
            with self.visitors.hold(call.token) as visits:
                if visits and name != "show":
                    return self._answer(visits, name, call, is_owner)
                # Each load of the page gets a copy, since a duplicated tab arrives with its twin's token.
                return self._enter([visit.fork() for visit in visits or ()], name, call, is_owner)
        except SystemFailure as failure:
            raise ScenehopError(error_message(failure, is_owner=is_owner)) from None

    def _enter(self, visits: list[Visit], name: str, call: Call, is_owner: bool) -> Reply:
        """Answers a page that has just loaded, with a new token. It opens the address's search, or else the tab's."""
        error = "" if call.link or name in ("show", "status") else _LOST
        if call.link and not (visits and visits[-1].link == call.link):
            try:
                saved = link.read(call.link)
                opened = Visit.from_link(self._source(saved.gallery), saved)
                opened.collected = _switch(visits, opened.source).collected
                visits[-1] = opened
            except (ScenehopError, GraphError) as failure:
                error = str(failure)
        visits = visits or [Visit(self._first)]
        reply = self._draw_page(visits[-1], is_owner)
        if name == "status":
            reply = _without_sheet(reply)
        elif name != "show" and not (error or reply.error):  # the server had forgotten them, but the link had not
            try:
                done = self._answer(visits, name, call, is_owner)
                reply = replace(reply, regions={**reply.regions, **done.regions}, link=done.link)
            except ScenehopError as failure:
                error = error_message(failure, is_owner=is_owner)
        return replace(reply, token=self.visitors.add(visits), error=error or reply.error)

    def _answer(self, visits: list[Visit], name: str, call: Call, is_owner: bool) -> Reply:
        visit, action = visits[-1], call.action
        display = Display(visit, self.pictures, is_owner)
        match name:
            case "status":
                return self._answer_poll(visit, is_owner)
            case "suggest":
                return Reply(regions=display.suggestions())
            case "gallery":
                visit = _switch(visits, self._source(field(action, "name", str)))
            case "new":
                visit.begin(None)
            case "start":
                visit.begin(field(action, "id", str))
            case "upload":
                self._upload(visit, call.file or b"")
            case "reword":
                visit.reword(field(action, "request", str))
            case "beside":
                visit.beside = not visit.beside
            case "more":
                visit.load_more()
                return Reply(regions=display.hits())
            case "collect" | "uncollect":
                return self._collect(visit, action, is_owner)
            case "view" if visit.hits[-1:] == [action.get("id")]:  # so that the arrow keys lead on past the last hit
                visit.load_more()
                return Reply(regions=display.hits() | display.sheet(name, action))
            case _ if name in SHEETS:
                return Reply(regions=display.sheet(name, action))
            case _:
                visit.apply(action)
        return self._draw_page(visit, is_owner)

    def _collect(self, visit: Visit, action: Action, is_owner: bool) -> Reply:
        """Changes the collection, and draws again the sheet in which that was done, if any."""
        if action["do"] == "collect":
            visit.collect(field(action, "id", str))
        else:
            visit.collected = ()
        reply, sheet = self._draw_page(visit, is_owner), field(action, "sheet", str, "")
        opened = Display(visit, self.pictures, is_owner).sheet(sheet, action) if sheet in SHEETS else {}
        return replace(reply, regions={**reply.regions, **opened})

    def _upload(self, visit: Visit, data: bytes) -> None:
        if not self._uploading.acquire(blocking=False):
            raise ScenehopError("The server is busy with other photos. Please try again in a moment.")
        try:
            visit.begin_from_upload(data, self._parse)
        finally:
            self._uploading.release()

    def _answer_poll(self, visit: Visit, is_owner: bool) -> Reply:
        """Answers the page's request for news. The search is drawn again if its gallery has changed."""
        source = visit.source
        again, gallery = _next_poll(source), source.newest
        if gallery is not None and visit.searched == gallery.version:
            return Reply(regions=Display(visit, self.pictures, is_owner).status(), again=again)
        if gallery is not None:
            visit.answer_again()
        return _without_sheet(self._draw_page(visit, is_owner))

    def _draw_page(self, visit: Visit, is_owner: bool) -> Reply:
        source = visit.source
        again, gallery = _next_poll(source), source.newest  # in this order, so that the end of indexing is not missed
        if gallery is None:
            regions = {"page": render.html("waiting.html", source=source), "footer": "", "banner": ""}
        else:
            regions = Display(visit, self.pictures, is_owner).search()
            visit.searched = visit.searched or gallery.version
        tools = render.html("tools.html", sources=self.sources, visit=visit, gallery=gallery)
        rest = None if gallery is None else {"do": "suggest"}
        notice, visit.notice = visit.notice, ""
        address = "" if visit.is_untouched and source is self._first else visit.link
        return Reply("", regions | {"sheet": "", "tools": tools}, notice, again, link=address, next=rest)

    def _source(self, name: str) -> Source:
        if (name := name or self._first.name) not in self.sources:
            raise ScenehopError(f"There is no gallery {name[:80]!r} here. There is: {', '.join(self.sources)}.")
        self.sources[name].start()
        return self.sources[name]


def _switch(visits: list[Visit], source: Source) -> Visit:
    """Moves the visit of that gallery to the end, where the one on screen is."""
    if not any(visit.source is source for visit in visits):
        visits.append(Visit(source))
    visits.sort(key=lambda visit: visit.source is source)
    return visits[-1]


def _next_poll(source: Source) -> tuple[float, Action] | None:
    """When the page should next ask for news: while the gallery is being opened, and while its folder is watched."""
    return _STATUS if source.indexer or source.is_busy or not (source.newest or source.failure) else None


def _without_sheet(reply: Reply) -> Reply:
    return replace(reply, regions={name: html for name, html in reply.regions.items() if name != "sheet"})
