"""A search as HTML. It changes nothing, and knows nothing of servers or visitors. The templates are in assets/page/."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import jinja2
from markupsafe import Markup

from scenehop import Graph, Session, Turn
from scenehop.app import actions, diagram, phrases
from scenehop.app.actions import Action
from scenehop.assets import ASSETS
from scenehop.conversation.questions import in_words

PAGE = ASSETS / "page"
# Pixels on the longer side. A 12-megapixel JPEG can be decoded at an eighth for SMALL, and at a quarter for MEDIUM.
SMALL, MEDIUM, LARGE, FULL = 400, 960, 1024, 2560
FIRST_ROW = 3  # the hits whose thumbnails are shown together with the card
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Beside:
    """The switch Side by side, and what the other system returned while it is on."""

    own: str  # the names of the two systems
    other: str
    is_on: bool
    ids: Sequence[str] = ()
    failure: str = ""


@dataclass(frozen=True, slots=True)
class Options:
    picture: Callable[[str, int], str]  # the address of a picture, by id and size
    graphs: bool = True  # the diagrams, the diff and the program
    wishes: bool = True
    suggestions: bool = True
    file_names: bool = True
    more: bool = True  # whether the grid loads more hits when it is scrolled to its end
    feedback: bool = False  # "more like this" and "not this" on each hit
    questions: bool = False  # the question that Scenehop asks
    choose: str = ""  # the label of a button on the picture on screen that sends {"do": "choose", "id": …}
    upload: str = ""  # the address of the picture that the search started from, if it is not the gallery's
    side: Markup = field(default_factory=Markup)  # what stands in place of the hits until there are some
    reword: str = ""  # the request that a button offers to reword
    collected: Sequence[str] | None = None  # with None, no picture can be opened, collected or linked to
    beside: Beside | None = None

    @classmethod
    def ranking_only(cls, picture: Callable[[str, int], str], **others: Any) -> Self:
        """The options for a system that has no graphs, wishes or verdicts."""
        return cls(picture, graphs=False, wishes=False, suggestions=False, **others)


def _readable(value: Any) -> Any:
    """Replaces the characters that would hide or reorder their neighbours, or that cannot be sent as UTF-8."""
    return _UNSHOWABLE.sub("\ufffd", value) if type(value) is str else value


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(PAGE),
    autoescape=True,
    finalize=_readable,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"describe": phrases.describe, "changes": phrases.of_turn, "asking": in_words}
_templates.globals |= {"reply": actions.reply, "SMALL": SMALL, "MEDIUM": MEDIUM, "LARGE": LARGE, "FIRST_ROW": FIRST_ROW}


def html(template: str, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values).strip())


def search(session: Session, options: Options) -> dict[str, str]:
    """The regions of the page that show a search."""
    return suggestions(session, options) | card(session, options) | hits(session, options)


def card(session: Session, options: Options) -> dict[str, str]:
    """The region with the turns, the picture on screen, its verdict and the graphs."""
    turn = session.turns[-1] if session.turns else None
    values: dict[str, Any] = {"session": session, "turn": turn, "screen": session.screen, "options": options}
    values["before"] = turn.before if turn else session.screen
    values["judged"] = bool(options.wishes and turn and any(hit.met or hit.missed or hit.unsure for hit in turn.hits))
    values["verdict"] = _verdict(turn, options) if turn else None
    values["program"] = turn.edit.steps if turn and session.gallery.editor == "programs" else ()
    values["diagrams"] = {side: _diagram(session, side) for side in ("before", "now")} if options.graphs else {}
    return {"search": html("search.html", **values)}


def suggestions(session: Session, options: Options) -> dict[str, str]:
    """The region with other readings of the request, requests to try, and Scenehop's question."""
    turn = session.turns[-1] if session.turns else None
    readings = []
    if turn and options.wishes:
        readings = [phrases.of_reading(turn, edit) for edit in turn.edit.alternatives[:3]]
    requests = session.suggestions() if options.suggestions else []
    question = session.question() if options.questions and turn and turn.hits else None
    return {"suggestions": html("suggestions.html", readings=readings, requests=requests, question=question)}


def hits(session: Session, options: Options) -> dict[str, str]:
    """The region that holds the grid."""
    turn = session.turns[-1] if session.turns else None
    found = [hit for hit in turn.hits if hit.id in session.gallery] if turn else []
    return {"hits": html("hits.html", session=session, turn=turn, hits=found, options=options)}


def whole_graph(session: Session, action: Action) -> dict[str, str]:
    """The answer to {"do": "graph", "side": "before" or "now"}."""
    side = actions.field(action, "side", str)
    is_current = side == "now" or not (session.turns and session.turns[-1].hit)
    graph = session.screen.graph if is_current else Graph()
    return {"sheet": html("whole.html", diagram=_diagram(session, side, whole=True), clickable=graph.by_id())}


def _diagram(session: Session, side: str, *, whole: bool = False) -> diagram.Diagram:
    if not session.turns:
        return diagram.of_graph(session.screen.graph, whole=whole)
    turn = session.turns[-1]
    if side != "before":
        return diagram.of_graph(session.screen.graph, turn.hit, whole=whole)
    if turn.aim.picture == turn.before.picture and phrases.of_turn(turn):
        return diagram.of_edit(turn.before.graph, turn.edit, phrases.beyond_the_graph(turn), whole=whole)
    return diagram.of_wishes(turn.aim, leans=turn.edit.leans, whole=whole)  # after an undo, a like or an answer


def _verdict(turn: Turn, options: Options) -> tuple[str, str, str]:
    """Gives the tone, the verdict and a remark. A hit that misses nothing is a match, unless mostly unconfirmed."""
    hit = turn.hit
    if hit is None or not options.wishes:
        return "plain", turn.message, ""
    if hit.missed:
        first, *rest = re.split(r"(?<=\.) ", turn.message or "This one misses a wish.", maxsplit=1)
        return "miss", first, "".join(rest)
    if turn.edit.note and not phrases.of_turn(turn):  # meeting the earlier wishes says nothing about this request
        return "plain", turn.edit.note, turn.message.removeprefix(turn.edit.note).strip()
    if len(hit.unsure) > max(len(hit.met), 1):
        return "plain", "This is the nearest picture, but most wishes are unconfirmed.", turn.message
    if hit.unsure:
        return "match", "This looks like a match.", turn.message
    if hit.met:
        return "match", f"This one meets {'your wish' if len(hit.met) == 1 else 'every wish'}.", turn.message
    if not turn.wishes:
        return "plain", turn.message or "This is the nearest picture.", ""
    if hit.distance == 0:
        return "match", "This one is exactly what you asked for.", turn.message
    return "miss", turn.message or "This one is near, but not exactly what you asked for.", ""
