"""What a participant sees: the ordinary page, with the study's own regions around it."""

import io
from functools import lru_cache

import gradio as gr
from markdown_it import MarkdownIt
from markupsafe import Markup

from scenehop.app import render, server
from scenehop.app.pictures import Pictures, inline
from scenehop.app.server import Call, Reply
from scenehop.app.study.progress import Progress
from scenehop.app.study.running import MAX_ANSWER, Participant, Study, View, Visitor
from scenehop.app.study.search import Search, try_conditions
from scenehop.app.visitors import new_token

THREADS = 64  # on a Space most of them only wait for the storage
_EMPTY = dict.fromkeys(["page", "banner", "suggestions", "aside", "search", "hits", "sheet", "tools"], "")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Page:
    def __init__(self, study: Study, preview: bool = False) -> None:
        self.study, self.design, self.gallery, self.preview = study, study.design, study.frozen.gallery, preview
        self.pictures = Pictures({"study": lambda: self.gallery})
        self._target = lru_cache(256)(self._draw_target)

    def launch(self, host: str | None = None, port: int | None = None) -> gr.Blocks:
        """Serves from a thread, at the result's `local_url`, until its `close()`. It has no API."""
        self._warm()
        blocks = server.blocks(self.answer, title=self.design.title, storage="local", key="scenehop-study")
        style, script = ((render.PAGE / "study" / name).read_text("utf-8") for name in ("study.css", "study.js"))
        head = f"<style>{style}</style><script>{script}</script>"
        server.launch(blocks, [self.pictures.route], host=host, port=port, head=head, threads=THREADS)
        return blocks

    def answer(self, call: Call) -> Reply:
        token, do = call.token or new_token(), call.action.get("do")
        with self.study.visit(Visitor(token, call.query), dict(call.action), call.stamp) as view:
            participant = view.participant
            if participant is None:
                return Reply(token, self._frame(None) | {"page": self._html("consent", declined=do == "decline")})
            search, regions, again = participant.search, self._frame(participant.progress), None
            if view.stage != "search":
                regions["page"] = self._page(view, participant)
            elif search:
                regions |= self._search(participant, search)
                if do == "graph" and search.condition.has_graphs:
                    regions |= render.whole_graph(search.session, call.action)
            if search and view.stage != "ready":
                again = max(_seconds_left(search), 0.05), {"do": "show"}
            return Reply(token, regions, view.error, again, participant.stamp)

    def _frame(self, progress: Progress | None) -> dict[str, str]:
        return _EMPTY | {"footer": self._html("footer", progress=progress, credit=self.gallery.credit)}

    def _page(self, view: View, participant: Participant) -> str:
        progress, search = participant.progress, participant.search
        before = progress.steps[progress.place - 1] if progress.place else None
        if view.stage == "viewing" and search:
            return self._html("viewing", target=self._target(search.task.target), left=_seconds_left(search))
        step = None if progress.finished else participant.step
        return self._html(view.stage, step=step, before=before, stamp=participant.stamp, longest=MAX_ANSWER)

    def _search(self, participant: Participant, search: Search) -> dict[str, str]:
        target = "" if self.design.tasks.target_seconds else self._target(search.task.target)
        return {
            **render.search(search.session, self._options(search)),
            "tools": self._html("tools", step=participant.step, search=search, left=_seconds_left(search)),
            "aside": target and self._html("target", target=target),
        }

    def _options(self, search: Search) -> render.Options:
        condition = search.condition
        return render.Options(
            self.pictures.addresses("study", self.gallery),
            graphs=condition.has_graphs,
            wishes=condition.has_wishes,
            suggestions=condition.has_wishes,
            feedback=condition.feedback and search.turns < search.limits.turns,
            questions=condition.questions and search.turns < search.limits.turns,
            file_names=False,
            more=False,
            choose="I found it",
        )

    def _draw_target(self, id: str) -> str:
        """Encodes the target for the page itself, with no address or shared bytes that could give its id away."""
        self.gallery.picture(id, 720).save(file := io.BytesIO(), "WEBP", quality=85)
        return inline(file.getvalue(), "image/webp")

    def _html(self, name: str, **values: object) -> str:
        values |= {"design": self.design, "preview": self.preview, "markdown": _markdown}
        return render.html(f"study/{name}.html", **values)

    def _warm(self) -> None:
        """Loads the models, so that this does not run down the first participant's clock."""
        for search in try_conditions(self.study.frozen):
            render.search(search.session, self._options(search))


def _seconds_left(search: Search) -> float:
    """The seconds until the target goes out of view, or else until the time is up."""
    elapsed = search.elapsed
    return round(-elapsed if elapsed < 0 else search.limits.seconds - elapsed, 2)


def _markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))
