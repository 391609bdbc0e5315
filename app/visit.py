"""One visitor's search in one gallery of the ordinary page."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field

from scenehop import Gallery, Picture, ScenehopError, Session, Turn
from scenehop.app import actions, pictures
from scenehop.app.actions import Action
from scenehop.app.narrowing import Narrowing
from scenehop.app.render import LARGE
from scenehop.app.source import Source

MOST_TURNS = 30  # kept to go back to; a turn holds all that the next one needs


@dataclass(slots=True)
class Visit:
    source: Source
    narrowing: Narrowing = field(default_factory=Narrowing)
    upload: str = ""  # the picture that the search started from, as an address that holds its bytes
    started: Session | None = None

    @property
    def session(self) -> Session:
        """The search, in the newest state of its gallery. The first one starts from the gallery's opening picture."""
        gallery = self.source.gallery()
        if self.started is None:
            return self.start(gallery.opening)
        if self.started.gallery is not gallery:
            self.started.follow(gallery, self.among(gallery))
        return self.started

    def among(self, gallery: Gallery) -> list[str] | None:
        try:
            return self.narrowing.ids(gallery)
        except ScenehopError:  # its pictures have since left the gallery
            self.narrowing = Narrowing()
            return None

    def start(self, start: str | Picture | None) -> Session:
        gallery = self.source.gallery()
        self.started = Session(gallery, start, self.source.editor(gallery), self.among(gallery))
        self.upload = ""
        return self.started

    def start_from_upload(self, data: bytes, parse: Callable[[bytes], Picture]) -> None:
        """The photo is kept in this visit alone, scaled down and without its metadata."""
        from scenehop.gallery.pictures import open_picture

        open_picture(io.BytesIO(data), LARGE).save(shown := io.BytesIO(), "JPEG", quality=82)
        self.start(parse(data))
        self.upload = pictures.inline(shown.getvalue(), "image/jpeg")

    def ask(self, request: str, k: int) -> Turn:
        session = self.session
        turn = session.ask(request, k)
        del session.turns[:-MOST_TURNS]
        return turn

    def apply(self, action: Action) -> None:
        session = self.session
        actions.apply(session, action)
        del session.turns[:-MOST_TURNS]
        if action["do"] == "narrow":
            self.narrowing = actions.narrowing(action)
