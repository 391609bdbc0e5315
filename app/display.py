"""Draws the regions of the ordinary page for one visitor."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from markupsafe import Markup

from scenehop import ScenehopError
from scenehop.app import render, sheets
from scenehop.app.actions import Action
from scenehop.app.narrowing import facets
from scenehop.app.pictures import Pictures
from scenehop.app.source import error_message
from scenehop.app.turnstile import TURNSTILE
from scenehop.app.visit import Visit
from scenehop.models.pretrained import best_device

SHEETS = "view", "collection", "browse", "narrowing", "graph", "skipped", "help"
_STARTS = 12  # pictures that a first visit offers to start from


@dataclass(frozen=True)
class Display:
    """Draws the regions of one reply. Each method gives HTML by region."""

    visit: Visit
    pictures: Pictures
    is_owner: bool

    def search(self) -> dict[str, str]:
        """Draws the card, the grid and the status lines. The suggestions come later, as they take more searching."""
        self._prefetch()
        return {"page": ""} | render.card(self.visit.session, self._options) | self.hits() | self.status()

    def hits(self) -> dict[str, str]:
        session = self.visit.session
        is_at_start = not session.turns or not (self.visit.hits or session.screen.graph.objects)
        side = self._welcome() if is_at_start else Markup()
        return render.hits(session, replace(self._options, side=side, beside=self._beside()))

    def suggestions(self) -> dict[str, str]:
        """Draws the other readings. Unless turns are waiting, it also searches for requests to try and a question."""
        options = self._options
        if TURNSTILE.is_overloaded:
            options = replace(options, suggestions=False, questions=False)
        return render.suggestions(self.visit.session, options)

    def status(self) -> dict[str, str]:
        source, gallery = self.visit.source, self.visit.session.gallery
        return {
            "banner": render.html("banner.html", source=source, narrowing=self.visit.narrowing),
            "footer": render.html("footer.html", gallery=gallery, skipped=source.skipped, devices=_devices()),
        }

    def sheet(self, name: str, action: Action) -> dict[str, str]:
        """Draws one of SHEETS, which open over the page."""
        visit, session, options = self.visit, self.visit.session, self._options
        match name:
            case "view":
                return {"sheet": sheets.viewer(visit, action, options, self.is_owner)}
            case "collection":
                return {"sheet": sheets.collection(visit, options, self.is_owner)}
            case "browse":
                return {"sheet": sheets.browser(visit, action, options)}
            case "narrowing":
                return {"sheet": render.html("narrowing.html", facets=facets(session.gallery), now=visit.narrowing)}
            case "skipped":
                return {"sheet": render.html("skipped.html", skipped=visit.source.skipped)}
            case "help":
                return {"sheet": render.html("help.html", gallery=session.gallery, options=options)}
        return render.whole_graph(session, action)

    def _prefetch(self) -> None:
        """Has the first pictures decoded while the HTML is made and sent. Turns that wait come before the grid."""
        session = self.visit.session
        if session.screen.picture is not None:
            self.pictures.prefetch(session.gallery, session.screen.picture, render.MEDIUM)
        for id in self.visit.hits[: render.FIRST_ROW]:
            if id != session.screen.picture and not TURNSTILE.is_overloaded:
                self.pictures.prefetch(session.gallery, id, render.SMALL)

    @cached_property
    def _options(self) -> render.Options:
        visit, gallery = self.visit, self.visit.session.gallery
        picture = self.pictures.addresses(visit.source.name, gallery)
        options = render.Options(picture, feedback=True, questions=True)
        return replace(
            options if visit.source.system(gallery).reads_graphs else render.Options.ranking_only(picture),
            file_names=not gallery.scenes,
            more=visit.may_have_more,
            upload=visit.upload,
            reword=visit.typed,
            collected=visit.collected,
        )

    def _beside(self) -> render.Beside | None:
        visit, gallery = self.visit, self.visit.session.gallery
        if (rival := visit.source.rival(gallery)) is None:
            return None
        beside = render.Beside(visit.source.system(gallery).name, rival.name, visit.beside)
        try:
            return replace(beside, ids=visit.compared()) if visit.beside else beside
        except ScenehopError as error:
            return replace(beside, failure=error_message(error, is_owner=self.is_owner))

    def _welcome(self) -> Markup:
        """Draws what a first visit shows: how a search works, and other pictures to start from."""
        session = self.visit.session
        ids = sheets.spread(self.visit.among(session.gallery) or session.gallery.ids, range(_STARTS + 1))
        ids = [id for id in ids if id != session.screen.picture][:_STARTS]
        return render.html("welcome.html", ids=ids, gallery=session.gallery, options=self._options)


@cache
def _devices() -> dict[str, str]:
    from scenehop.retrieval.indexes import device

    names = {"cpu": "CPU", "cuda": "GPU (CUDA)"}
    return {"editor": names[best_device().type], "FAISS": names[device()]}
