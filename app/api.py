"""The one endpoint for programs: a turn through `gradio_client`."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from scenehop import ScenehopError
from scenehop.app.actions import field
from scenehop.app.pictures import Pictures
from scenehop.app.render import MEDIUM
from scenehop.app.server import THREADS
from scenehop.app.source import Source, error_message
from scenehop.app.turnstile import TURNSTILE
from scenehop.app.visit import Visit
from scenehop.app.visitors import Visitors
from scenehop.graph import GraphError

MOST_HITS = 100


def add(visitors: Visitors[list[Visit]], source: Callable[[str], Source], pictures: Pictures) -> None:
    """Adds `/turn` to the Blocks that are being built."""

    def take(request: str, search: str, gallery: str, start: str, k: int) -> dict[str, Any]:
        if not isinstance(k, int) or not 1 <= k <= MOST_HITS:
            raise ScenehopError(f"k is a whole number from 1 to {MOST_HITS}.")
        if search and (gallery or start):
            raise ScenehopError("Give `search` to go on with one, or `gallery` and `start` to begin one, not both.")
        if not search:
            (new := Visit(source(gallery), None)).begin(start or None)
            search = visitors.add([new])
        with visitors.hold(search) as visits:
            if visits is None:
                raise ScenehopError("The server no longer has that search. Begin a new one.")
            (visit := visits[-1]).apply({"do": "ask", "request": request}, k)
            answer = visit.session.turns[-1].to_dict()
            address = pictures.addresses(visit.source.name, visit.session.gallery)
        return {"search": search, **answer, "picture": answer["shown"] and address(answer["shown"], MEDIUM)}

    def turn(request: str, search: str = "", gallery: str = "", start: str = "", k: int = 10) -> dict[str, Any]:
        """Takes one turn. To take the next, pass the answer's "search". A new search begins in `gallery` (by default
        the first), from the picture `start`, or with no start from the request alone."""
        texts = {"request": request, "search": search, "gallery": gallery, "start": start}
        try:
            with TURNSTILE.place():
                return take(**{key: field(texts, key, str) for key in texts}, k=k)
        except ScenehopError as error:
            raise gr.Error(error_message(error, is_owner=False), print_exception=False) from None
        except GraphError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(turn, api_name="turn", concurrency_limit=THREADS // 2)
