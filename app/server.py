"""The Gradio Blocks and how they are launched. Carries actions in and HTML out, and knows nothing of searches.

The page is one `gr.HTML` that calls one server function, so that a turn is one round trip and skips the queue.
"""

import gc
import json
import logging
import os
import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, cast

import gradio as gr
from cachetools import TTLCache, cached
from gradio.data_classes import DataWithFiles
from starlette.requests import Request
from starlette.routing import BaseRoute

from scenehop import ScenehopError
from scenehop.app import address, guard, memory, render
from scenehop.app.actions import Action
from scenehop.app.actions import field as checked
from scenehop.app.turnstile import TURNSTILE
from scenehop.graph import GraphError

THREADS = 8  # more would only share the same cores, and each holds memory
PATIENCE = 10  # seconds after which the page says that no answer has come
_STYLES = "base.css", "icons.css", "search.css", "hits.css", "sheets.css", "diagram.css"
_SCRIPTS = "pointing.js", "calls.js", "asking.js", "browsing.js", "page.js"
_QUEUE_PAUSE = 0.01  # seconds between looks at the API's queue; at Gradio's 0.001 an idle server takes 3% of a core
_REPLIES = 200, 600  # how many replies are kept for a retry, and for how many seconds


@dataclass(frozen=True, slots=True)
class Call:
    token: str  # empty for a new visitor
    action: Action
    query: Mapping[str, str] = field(default_factory=dict)  # the parameters in the page's address
    file: bytes | None = None
    stamp: str = ""  # the last one that this tab was given
    id: str = ""  # random, and the same when the browser sends the call again because no reply came
    link: str = ""  # the search that the page's address holds
    request: Request | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    token: str = ""  # for the browser to keep from now on
    regions: Mapping[str, str] = field(default_factory=dict)  # HTML by region; the others stay as they are
    error: str = ""
    again: tuple[float, Action] | None = None  # what the browser should send by itself, after how many seconds
    stamp: str = ""  # for this tab to send back, so that an action on an old screen can be told from a new one
    link: str | None = None  # for the page's address to hold from now on
    next: Action | None = None  # for the browser to send at once: what the pictures should not have to wait for


def blocks(
    answer: Callable[[Call], Reply],
    *,
    title: str = "Scenehop",
    storage: Literal["session", "local"] = "session",
    key: str = "scenehop",
) -> gr.Blocks:
    """Builds the page. A token in "session" storage is one tab's own; in "local" storage it outlives the tab."""

    def reply_to(call: Call) -> Reply:
        with TURNSTILE.place():
            return answer(call)

    # A call that comes again gets its first reply, and waits for it if need be, so a retry never acts twice.
    replies: TTLCache[tuple[str, str], Reply] = TTLCache(*_REPLIES)
    reply_once = cached(replies, key=lambda call: (call.token, call.id), condition=threading.Condition())(reply_to)

    def act(data: Any, request: gr.Request) -> dict[str, Any]:
        try:
            call = _call(data, cast(Request, request))
            reply = reply_once(call) if call.id else reply_to(call)
        except (ScenehopError, GraphError) as error:
            reply = Reply(error=str(error))
        except Exception:  # such as a fault in someone's own editor
            logging.getLogger(__name__).exception("An action failed.")
            reply = Reply(error="Something went wrong on the server, and its log says what. Please try again.")
        return asdict(reply) | {"error": reply.error.encode(errors="replace").decode()}

    # Or after each call to the API, Gradio has pandas sum up the last 10,000 for a monitoring page that is off.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(2**62))
    # Gradio runs `html_template` as code, so the title travels as data.
    limits = {"maxUpload": guard.MAX_UPLOAD, "patience": 1000 * PATIENCE}
    settings = json.dumps({"storage": f"{storage}Storage", "key": key, "title": title} | limits)
    with gr.Blocks(title=title, analytics_enabled=False, fill_width=True) as page:
        page.space_id = None  # or Gradio lays Hugging Face's badge over the page, and fetches its fonts from Google
        gr.HTML(
            html_template=str(render.html("shell.html")),
            js_on_load=f"const settings = {settings};\n{_joined(_SCRIPTS)}",
            server_functions=[act],
            apply_default_css=False,
        )
    return page


def launch(
    page: gr.Blocks,
    routes: Sequence[BaseRoute] = (),
    *,
    host: str | None = None,
    port: int | None = None,
    head: str = "",
    threads: int = THREADS,
    password: str = "",
) -> str:
    """Serves the page from a thread until `page.close()`, and returns its address once it answers."""
    host, port = address.choose(host, port)
    memory.keep_small()

    def is_password(name: str, typed: str) -> bool:
        return secrets.compare_digest(*(each.encode(errors="replace") for each in (typed, password)))

    _, url, _ = page.launch(
        server_name=f"[{host}]" if ":" in host else host,
        server_port=port,
        app_kwargs={"routes": list(routes), "middleware": guard.middleware(routes, address.names(host))},
        auth=is_password if password else None,
        auth_message="Type any name, and the password that you were given." if password else None,
        theme=_theme(),
        head=f"<style>{_joined(_STYLES)}</style>{head}",  # `css=` would rewrite its selectors
        favicon_path=render.PAGE / "icon.svg",
        footer_links=[],
        max_file_size=guard.MAX_UPLOAD,
        max_threads=threads,
        prevent_thread_lock=True,
        quiet=True,
        share=False,
        inline=False,
        ssr_mode=False,
        pwa=False,
        mcp_server=False,
        run_history=False,
        enable_monitoring=False,
    )
    page._queue.sleep_when_free = _QUEUE_PAUSE
    gc.freeze()  # or each full collection would walk all of torch and Gradio, and stall every visitor for 0.2 s
    return url


def _call(data: Any, request: Request) -> Call:
    file = None
    if isinstance(data, DataWithFiles):
        file, data = data.files[0][1] if data.files else None, json.loads(data.data.get("call", "{}"))
    if not isinstance(data, dict):
        raise ScenehopError("A call is a JSON object with a token and an action.")
    query = {key: value for key, value in checked(data, "query", dict, {}).items() if isinstance(value, str)}
    token, stamp, id, link = (checked(data, key, str, "") for key in ("token", "stamp", "id", "link"))
    return Call(token, checked(data, "action", dict), query, file, stamp, id, link, request)


def _theme() -> gr.Theme:
    """Makes the theme, with a font that Gradio ships, so that the browser asks nobody else for one."""
    font = gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700))  # its 600 has no Latin letters
    theme = gr.themes.Base(font=[font, "system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    return theme.set(body_background_fill="#f6f5f1", body_background_fill_dark="#15171c")


def _joined(names: Sequence[str]) -> str:
    return "\n".join((render.PAGE / name).read_text("utf-8") for name in names)
