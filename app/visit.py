"""One visitor's search in one gallery of the ordinary page, kept in step with that gallery as it changes."""

import copy
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from scenehop import Gallery, Graph, Picture, ScenehopError, Session
from scenehop.app import actions, downloads, link, pictures
from scenehop.app.actions import Action
from scenehop.app.link import Link, Step
from scenehop.app.narrowing import Narrowing
from scenehop.app.render import LARGE
from scenehop.app.source import Source

HITS = 18  # shown at first, and added each time the grid is scrolled to its end
MOST_TURNS = 30  # kept to go back to; a turn holds all that the next one needs
OPENING = ""  # as a start: whichever picture the gallery opens with


@dataclass(slots=True)
class Visit:
    """One visitor's search. The start and the steps define it, and the Session is rebuilt from them when needed."""

    source: Source
    start: str | Graph | Picture | None = OPENING
    steps: list[Step] = field(default_factory=list)  # one for each turn, the forgotten ones included
    narrowing: Narrowing = field(default_factory=Narrowing)
    upload: str = ""  # the picture that the search started from, as an address that holds its bytes
    collected: tuple[str, ...] = ()
    beside: bool = False  # whether another system's hits are shown too
    notice: str = ""  # what could not be replayed, until it has been shown
    searched: str = ""  # the version of the gallery in which the hits on screen were found
    _session: Session | None = None
    _exhausted: object = None  # the hits of a turn that has no more
    _compared: tuple[object, Sequence[str]] = None, ()

    @classmethod
    def from_link(cls, source: Source, saved: Link) -> Self:
        start = Graph.from_dict(saved.start) if isinstance(saved.start, dict) else saved.start
        return cls(source, start, list(saved.steps), saved.narrowing, beside=saved.beside)

    @property
    def link(self) -> str:
        """The search as text for the page's address. It holds an upload's graph, never its pixels."""
        start, steps = self._linked()
        start = start.graph if isinstance(start, Picture) else start
        saved = start.to_dict() if isinstance(start, Graph) else start
        return str(Link(self.source.name, saved, tuple(steps), self.narrowing, self.beside))

    @property
    def is_untouched(self) -> bool:
        return self.start == OPENING and not (self.steps or self.narrowing or self.beside)

    @property
    def session(self) -> Session:
        """The search, in the newest state of its gallery."""
        gallery = self.source.gallery()
        if self._session is not None and self._session.gallery is not gallery:
            self._follow(self._session, gallery)
        return self._replay(gallery) if self._session is None else self._session

    def fork(self) -> Self:
        """A copy that goes its own way from here."""
        session = copy.copy(self._session)
        if session is not None:
            session.turns = list(session.turns)
        return replace(self, steps=list(self.steps), _session=session)

    def among(self, gallery: Gallery) -> list[str] | None:
        try:
            return self.narrowing.ids(gallery)
        except ScenehopError:  # its pictures have since left the gallery
            self.narrowing = Narrowing()
            return None

    # What the visitor does.

    def begin(self, start: str | Graph | Picture | None, upload: str = "") -> None:
        """Starts another search."""
        self._session = self._new_session(self.session.gallery, start)
        self.start, self.steps, self.upload = start, [], upload

    def begin_from_upload(self, data: bytes, parse: Callable[[bytes, Gallery], Picture]) -> None:
        """Starts a search from an uploaded photo. It is kept in this visit alone, scaled down and without metadata."""
        from scenehop.gallery.pictures import open_picture

        open_picture(io.BytesIO(data), LARGE).save(shown := io.BytesIO(), "JPEG", quality=82)
        self.begin(parse(data, self.session.gallery), pictures.inline(shown.getvalue(), "image/jpeg"))

    def apply(self, action: Action, k: int = HITS) -> None:
        session, action = self.session, actions.checked(action)
        if action["do"] == "narrow":
            return self._narrow(Narrowing.parse(action["folder"], action["from"], action["to"]))
        if action["do"] == "back" and action["turns"] == 0:
            return self.begin(self.start, self.upload)
        if action["do"] == "reject":  # the grid stays as long as it was, so that several can be struck out in a row
            k = max(len(self.hits), HITS)
        if self.start == OPENING:
            self.start = session.screen.picture
        self._take(session, action, k)
        if action["do"] in actions.TURNS:
            self.searched = session.gallery.version
        elif action["do"] == "back":
            self.answer_again()

    def reword(self, request: str) -> None:
        """Takes the last request back, and asks this one in its place."""
        if not (taken_back := self._since_typed()):
            return self.apply({"do": "ask", "request": request})
        trial = self.fork()
        trial.apply({"do": "back", "turns": len(self.session.turns) - taken_back})
        trial.apply({"do": "ask", "request": request})
        self._session, self.steps = trial.session, trial.steps

    def load_more(self) -> None:
        """Lists more hits, if there are any."""
        known = len(self.hits)
        with suppress(ScenehopError):
            self.apply({"do": "more"})
        if known and len(self.hits) < known + HITS:
            self._exhausted = self.session.turns[-1].hits

    def collect(self, id: str) -> None:
        """Adds a picture to the collection, or takes it out."""
        self.session.gallery.row(id)
        if id not in self.collected and len(self.collected) >= downloads.MOST:
            raise ScenehopError(f"A collection holds {downloads.MOST} pictures. Download these, and empty it.")
        others = tuple(each for each in self.collected if each != id)
        self.collected = others if id in self.collected else (*others, id)

    def answer_again(self) -> None:
        """Answers the last turn among the pictures that are searched now. What is on screen stays if it can."""
        session = self.session
        self.searched = session.gallery.version
        if not self.steps:
            return self.begin(self.start, self.upload)
        among, step = self.among(session.gallery), self.steps[-1]
        stays = step.shown if step.narrowing == self.narrowing else None
        session.narrow(among, max(len(self.hits), HITS))
        self._show(session, stays if among is None or stays in among else None)

    # What the page shows.

    @property
    def hits(self) -> list[str]:
        return [hit.id for turn in self.session.turns[-1:] for hit in turn.hits]

    @property
    def may_have_more(self) -> bool:
        return len(self.hits) >= HITS and self.session.turns[-1].hits is not self._exhausted

    @property
    def typed(self) -> str:
        """The last request, if it was typed and so can be reworded."""
        return self.steps[-back].action["request"] if (back := self._since_typed()) else ""

    def compared(self) -> Sequence[str]:
        """What the system beside this one returns for the requests that were put in words."""
        session, rival = self.session, self.source.rival(self.session.gallery)
        said = list(session.screen.wanted.said)
        if rival is None or not said:
            return []
        if self._compared[0] != (key := (said, session.gallery.version, self.narrowing)):
            among = set(self.among(session.gallery) or session.gallery)
            self._compared = key, [id for id in rival(session.gallery, said) if id in among][: actions.MOST_HITS]
        return self._compared[1]

    def _take(self, session: Session, action: dict[str, object], k: int) -> None:
        """Applies an action, and keeps one step for each turn."""
        turns = len(session.turns)
        actions.apply(session, action, k)
        if len(session.turns) > turns:
            self.steps.append(Step(action, narrowing=self.narrowing))
        del self.steps[len(self.steps) + min(len(session.turns) - turns, 0) :]
        del self.steps[: -link.MOST_STEPS - 1], session.turns[:-MOST_TURNS]
        self.steps[-1] = replace(self.steps[-1], shown=session.screen.picture)

    def _show(self, session: Session, id: str | None) -> None:
        """Puts a picture on screen if the gallery has it, and notes in the last step how things stand."""
        if id is not None and id in session.gallery:
            session.show(id)
        self.steps[-1] = replace(self.steps[-1], shown=session.screen.picture, narrowing=self.narrowing)

    def _narrow(self, narrowing: Narrowing) -> None:
        narrowing.ids(self.session.gallery)  # raises if it leaves nothing
        self.narrowing = narrowing
        self.answer_again()

    def _since_typed(self) -> int:
        """How many turns the last typed request and its other readings take up. 0 if something else came since."""
        for turns, step in enumerate(self.steps[:-MOST_TURNS:-1], 1):
            if step.action["do"] != "reread":
                return turns if step.action["do"] == "ask" else 0
        return 0

    # Following the gallery.

    def _new_session(self, gallery: Gallery, start: str | Graph | Picture | None) -> Session:
        among = self.among(gallery)
        if start == OPENING:
            start = among[0] if among else gallery.opening
        return self.source.system(gallery).session(gallery, start, among)

    def _linked(self) -> tuple[str | Graph | Picture | None, list[Step]]:
        """The start and the steps to replay. A very long search is taken up from a later picture."""
        is_long = len(self.steps) > link.MOST_STEPS
        return (self.steps[0].shown, self.steps[1:]) if is_long else (self.start, self.steps)

    def _replay(self, gallery: Gallery) -> Session:
        (start, steps), narrowing = self._linked(), self.narrowing
        if isinstance(start, str) and start != OPENING and start not in gallery:
            start = None if steps else OPENING
            self.notice = "The picture that this search started from is no longer in the gallery."
        self._session = session = self._new_session(gallery, start)
        self.start, self.steps = start, []
        for step in steps:
            try:
                self._take(session, actions.checked(step.action), HITS)
                if step.narrowing != self.narrowing:
                    self.narrowing = step.narrowing
                    session.narrow(self.among(gallery), HITS)
                self._show(session, step.shown)
            except ScenehopError:
                self.notice = "Part of this search could not be repeated, as the gallery has changed."
        if narrowing != self.narrowing:
            with suppress(ScenehopError):
                self._narrow(narrowing)
        return self._session

    def _follow(self, session: Session, gallery: Gallery) -> None:
        """Goes on in a newer gallery. If a picture of the search has moved or gone, the search is replayed."""
        old = session.gallery

        def now(id: str) -> str:
            return id if id in gallery else _moved(id, old, gallery) or id

        self.collected = tuple(dict.fromkeys(id for id in map(now, self.collected) if id in gallery))
        used = [self.start or None, *(each for step in self.steps for each in (step.shown, step.action.get("id")))]
        if all(id in gallery for id in [session.screen.picture, *used] if isinstance(id, str)):
            return session.follow(gallery, self.among(gallery))
        if isinstance(self.start, str) and self.start != OPENING:
            self.start = now(self.start)
        for n, step in enumerate(self.steps):
            action = {key: now(value) if key == "id" else value for key, value in step.action.items()}
            self.steps[n] = replace(step, action=action, shown=step.shown and now(step.shown))
        self._session = None


def _moved(id: str, old: Gallery, new: Gallery) -> str | None:
    """The id under which a photo that has left the gallery has come into it again, if any."""
    if id not in old or old.looks is None or new.looks is None:
        return None
    look, graph = old.looks[old.row(id)], old[id]
    alike = (new.ids[row] for row in (new.looks[:, 0] == look[0]).nonzero()[0])
    return next((each for each in alike if each not in old and new[each] == graph), None)
