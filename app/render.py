"""A search as HTML. It changes nothing, and knows nothing of servers or visitors. The templates are in assets/page/."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jinja2
from markupsafe import Markup

from scenehop import Graph, Session, Turn
from scenehop.app import actions, diagram, phrases
from scenehop.app.actions import Action
from scenehop.assets import ASSETS

PAGE = ASSETS / "page"
LARGE, SMALL = 1024, 320  # pixels
_UNSHOWABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Options:
    picture: Callable[[str, int], str]  # the address of a picture, by id and size
    graphs: bool = True  # the diagrams, the diff and the program
    wishes: bool = True
    suggestions: bool = True
    file_names: bool = True
    more: bool = True  # the button for more hits
    feedback: bool = False  # "more like this" and "not this" on each hit
    questions: bool = False  # the question that Scenehop asks
    choose: str = ""  # the label of a button on the picture on screen that sends {"do": "choose", "id": …}
    upload: str = ""  # the address of the picture that the search started from, if it is not the gallery's
    side: Markup = field(default_factory=Markup)  # more for the foot of the side column


def _readable(value: Any) -> Any:
    """A control character would hide or reorder its neighbours, and a lone surrogate could not be sent at all."""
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
_templates.globals |= {"describe": phrases.describe, "changes": phrases.changes, "LARGE": LARGE, "SMALL": SMALL}


def html(template: str, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values).strip())


def search(session: Session, options: Options) -> dict[str, str]:
    """The regions of the page that show a search."""
    turn = session.turns[-1] if session.turns else None
    values: dict[str, Any] = {"session": session, "turn": turn, "screen": session.screen, "options": options}
    values["before"] = turn.before if turn else session.screen
    values["judged"] = bool(options.wishes and turn and any(hit.met or hit.missed for hit in turn.hits))
    values["verdict"] = _verdict(turn, options) if turn else None
    values["program"] = turn.edit.steps if turn and session.gallery.editor == "programs" else ()
    values["diagrams"] = {side: _diagram(session, side) for side in ("before", "now")} if options.graphs else {}
    others = turn.edit.alternatives[:3] if turn and options.wishes else ()
    readings = [phrases.changes(values["before"].graph, edit) for edit in others]
    requests = session.suggestions() if options.suggestions else []
    return {
        "suggestions": html("suggestions.html", readings=readings, requests=requests),
        "search": html("search.html", **values),
    }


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
    if side == "before":
        return diagram.of_edit(turn.before.graph, turn.edit, whole=whole)
    return diagram.of_graph(session.screen.graph, turn.hit, whole=whole)


def _verdict(turn: Turn, options: Options) -> tuple[str, str]:
    """The tone and the words. Only a hit that is known to meet everything is called a match."""
    hit = turn.hit
    if hit is None or not options.wishes:
        return "plain", turn.message
    if hit.missed:
        return "miss", turn.message or "This one misses a wish."
    if hit.met:
        return "match", f"{turn.message} This one meets {'your wish' if len(hit.met) == 1 else 'every wish'}.".strip()
    if not turn.wishes:
        return "plain", turn.message or "No wish stands, so this is simply a picture like the one before."
    if hit.distance == 0:
        return "match", f"{turn.message} This one is exactly what you asked for.".strip()
    return "miss", turn.message or "This one is near, but not exactly what you asked for."
