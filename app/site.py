"""The ordinary page: answers each visitor's actions with the regions that changed."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import gradio as gr

from scenehop import Gallery, Picture, ScenehopError
from scenehop.app import api, link, render, server, sheets
from scenehop.app.actions import Action, field
from scenehop.app.downloads import Downloads
from scenehop.app.narrowing import facets
from scenehop.app.owner import Owner
from scenehop.app.pictures import Pictures
from scenehop.app.server import Call, Reply
from scenehop.app.source import Source, told_of
from scenehop.app.visit import HITS, Visit
from scenehop.app.visitors import Visitors
from scenehop.graph import GraphError
from scenehop.models.pretrained import best_device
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
        self._showing(Visit(self._first), is_owner=False)  # loads the templates and Graphviz for the first visitor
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
            raise ScenehopError(told_of(failure, is_owner=is_owner)) from None

    def _enter(self, visits: list[Visit], name: str, call: Call, is_owner: bool) -> Reply:
        """Gives a new token, for the search that the page's address holds, or else the one that the tab had."""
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
        reply = self._showing(visits[-1], is_owner)
        if name == "status":
            reply = _leaving_the_sheet(reply)
        elif name != "show" and not (error or reply.error):  # the server had forgotten them, but the link had not
            try:
                done = self._answer(visits, name, call, is_owner)
                reply = replace(reply, regions={**reply.regions, **done.regions}, link=done.link)
            except ScenehopError as failure:
                error = told_of(failure, is_owner=is_owner) if isinstance(failure, SystemFailure) else str(failure)
        return replace(reply, token=self.visitors.add(visits), error=error or reply.error)

    def _answer(self, visits: list[Visit], name: str, call: Call, is_owner: bool) -> Reply:
        visit, action = visits[-1], call.action
        match name:
            case "status":
                return self._catching_up(visit, is_owner)
            case "suggest":
                return Reply(regions=render.suggestions(visit.session, self._options(visit)))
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
                return Reply(regions=self._more(visit, is_owner))
            case "collect" | "uncollect":
                return self._collect(visit, action, is_owner)
            case "view" | "collection" | "browse" | "narrowing" | "graph" | "skipped" | "help":
                return Reply(regions=self._sheet(visit, name, action, is_owner))
            case _:
                visit.apply(action)
        return self._showing(visit, is_owner)

    def _sheet(self, visit: Visit, name: str, action: Action, is_owner: bool) -> dict[str, str]:
        session, options = visit.session, self._options(visit)
        match name:
            case "view":
                is_last = session.turns and [hit.id for hit in session.turns[-1].hits[-1:]] == [action.get("id")]
                more = self._more(visit, is_owner) if is_last else {}
                return more | {"sheet": sheets.viewer(visit, action, options, is_owner)}
            case "collection":
                return {"sheet": sheets.collection(visit, options, is_owner)}
            case "browse":
                return {"sheet": sheets.browser(visit, action, options)}
            case "narrowing":
                return {"sheet": render.html("narrowing.html", facets=facets(session.gallery), now=visit.narrowing)}
            case "skipped":
                return {"sheet": render.html("skipped.html", skipped=visit.source.skipped)}
            case "help":
                return {"sheet": render.html("help.html", gallery=session.gallery, options=options)}
        return render.whole_graph(session, action)

    def _more(self, visit: Visit, is_owner: bool) -> dict[str, str]:
        """The hits, with some more if there are any."""
        known = sum(len(turn.hits) for turn in visit.session.turns[-1:])
        with suppress(ScenehopError):
            visit.apply({"do": "more"})
        has_more = sum(len(turn.hits) for turn in visit.session.turns[-1:]) == known + HITS
        options = replace(self._options(visit), more=has_more, beside=self._beside(visit, is_owner))
        return render.hits(visit.session, options)

    def _collect(self, visit: Visit, action: Action, is_owner: bool) -> Reply:
        """Changes the collection, and draws again the sheet in which that was done, if any."""
        if action["do"] == "collect":
            visit.collect(field(action, "id", str))
        else:
            visit.collected = ()
        reply, sheet = self._showing(visit, is_owner), field(action, "sheet", str, "")
        if sheet not in ("view", "collection"):
            return reply
        return replace(reply, regions={**reply.regions, **self._sheet(visit, sheet, action, is_owner)})

    def _upload(self, visit: Visit, data: bytes) -> None:
        if not self._uploading.acquire(blocking=False):
            raise ScenehopError("The server is busy with other photos. Please try again in a moment.")
        try:
            visit.begin_from_upload(data, self._parse)
        finally:
            self._uploading.release()

    def _catching_up(self, visit: Visit, is_owner: bool) -> Reply:
        """The answer to the page's own look at how things stand. The search is drawn again if its gallery changed."""
        source = visit.source
        again, gallery = _again(source), source.newest
        if gallery is not None and visit.drawn == gallery.version:
            return Reply(regions=self._status(visit), again=again)
        if gallery is not None:
            visit.answer_again()
        return _leaving_the_sheet(self._showing(visit, is_owner))

    def _showing(self, visit: Visit, is_owner: bool) -> Reply:
        source = visit.source
        again, gallery = _again(source), source.newest  # in this order, so that the end of indexing is not missed
        if gallery is None:
            regions = {"page": render.html("waiting.html", source=source), "footer": "", "banner": ""}
        else:
            session, options = visit.session, self._options(visit)
            options = replace(options, side=self._welcome(visit, options), beside=self._beside(visit, is_owner))
            regions = {"page": ""} | render.card(session, options) | render.hits(session, options) | self._status(visit)
            visit.drawn = session.gallery.version
        tools = render.html("tools.html", sources=self.sources, visit=visit, gallery=gallery)
        rest = None if gallery is None else {"do": "suggest"}  # it takes two more searches
        notice, visit.notice = visit.notice, ""
        address = "" if visit.is_untouched and source is self._first else visit.link
        return Reply("", regions | {"sheet": "", "tools": tools}, notice, again, link=address, next=rest)

    def _options(self, visit: Visit) -> render.Options:
        gallery = visit.session.gallery
        picture = self.pictures.addresses(visit.source.name, gallery)
        options = render.Options(picture, feedback=True, questions=True)
        if not visit.source.system(gallery).reads_graphs:
            options = render.Options.ranking_only(picture)
        return replace(
            options,
            file_names=not gallery.scenes,
            more=any(len(turn.hits) >= HITS for turn in visit.session.turns[-1:]),
            upload=visit.upload,
            reword=visit.typed,
            collected=visit.collected,
        )

    def _beside(self, visit: Visit, is_owner: bool) -> render.Beside | None:
        gallery = visit.session.gallery
        if (rival := visit.source.rival(gallery)) is None:
            return None
        beside = render.Beside(visit.source.system(gallery).name, rival.name, visit.beside)
        try:
            return replace(beside, ids=visit.compared()) if visit.beside else beside
        except ScenehopError as error:
            why = told_of(error, is_owner=is_owner) if isinstance(error, SystemFailure) else str(error)
            return replace(beside, failure=why)

    def _status(self, visit: Visit) -> dict[str, str]:
        return {
            "banner": render.html("banner.html", source=visit.source, narrowing=visit.narrowing),
            "footer": render.html(
                "footer.html", gallery=visit.session.gallery, skipped=visit.source.skipped, devices=_devices()
            ),
        }

    def _welcome(self, visit: Visit, options: render.Options) -> render.Markup:
        """Until the first turn: how a search works, and other pictures to start from."""
        session = visit.session
        if session.turns:
            return render.Markup()
        ids = sheets.spread(visit.among(session.gallery) or session.gallery.ids, range(13))
        ids = [id for id in ids if id != session.screen.picture][:12]
        return render.html("welcome.html", ids=ids, gallery=session.gallery, options=options)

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


def _again(source: Source) -> tuple[float, Action] | None:
    """The page keeps looking while the gallery is being opened, and for as long as its folder is watched."""
    return _STATUS if source.indexer or source.is_busy or not (source.newest or source.failure) else None


def _leaving_the_sheet(reply: Reply) -> Reply:
    return replace(reply, regions={name: html for name, html in reply.regions.items() if name != "sheet"})


@cache
def _devices() -> dict[str, str]:
    from scenehop.retrieval.indexes import device

    names = {"cpu": "CPU", "cuda": "GPU (CUDA)"}
    return {"editor": names[best_device().type], "FAISS": names[device()]}
