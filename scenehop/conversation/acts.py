"""Acts on the search itself, whether clicked or said: going back, and liking or rejecting hits."""

from collections.abc import Sequence
from dataclasses import replace

from scenehop.conversation import context
from scenehop.conversation.turn import Screen, Turn
from scenehop.editor.edit import Act, Verb
from scenehop.errors import ScenehopError
from scenehop.gallery import Gallery
from scenehop.retrieval.search import Hit

_MOST_LIKED = 8
_REDO = Act(Verb.UNDO, "forward")


def done(acts: Sequence[Act], screen: Screen, turns: Sequence[Turn], gallery: Gallery) -> tuple[Screen, str]:
    """The screen after the acts of one request, and what to tell the user. `turns` are those before it."""
    verbs, hits = {act.verb for act in acts}, [hit.id for hit in turns[-1].hits] if turns else []
    if _REDO in acts:
        undone = _undone(turns)
        return (undone[-1], "Forward again.") if undone else (screen, "There is nothing to redo.")
    if verbs & {Verb.UNDO, Verb.RESTART}:
        if not screen.history:
            return screen, "There is nothing to go back to."
        if Verb.RESTART in verbs:
            return screen.back(len(screen.history)), "Back to the start."
        steps = max(_steps_back(act.which, screen) for act in acts if act.verb is Verb.UNDO)
        return screen.back(steps), f"Back {steps} steps." if steps > 1 else "Back one step."
    liked, rejected = (
        [id for act in acts if act.verb is verb for id in _meant(act.which, screen, hits)]
        for verb in (Verb.LIKE, Verb.REJECT)
    )
    after = rejecting(screen, [id for id in rejected if id not in liked])
    return replace(liking(after, liked, gallery), history=after.history) if liked else after, ""


def need_hits(acts: Sequence[Act], screen: Screen) -> bool:
    """Whether the acts like or reject some other picture than the one on screen."""
    judging = (act for act in acts if act.verb in (Verb.LIKE, Verb.REJECT))
    return any(screen.picture is None or act.which not in ("this", "all") for act in judging)


def liking(screen: Screen, ids: Sequence[str], gallery: Gallery) -> Screen:
    """The screen with the last of these pictures on it. All that were liked make up the anchor."""
    wanted = screen.wanted
    liked = tuple(dict.fromkeys([*(id for id in wanted.liked if id not in ids and id in gallery), *ids]))[-_MOST_LIKED:]
    wanted = replace(wanted, liked=liked, rejected=tuple(id for id in wanted.rejected if id not in ids))
    shown = showing(screen.onward(wanted=wanted), ids[-1], gallery)
    return replace(shown, anchor=context.together([gallery[id] for id in reversed(liked)]))


def rejecting(screen: Screen, ids: Sequence[str]) -> Screen:
    """The screen with these pictures ruled out. If its own is one, what that merely happened to hold is forgotten."""
    wanted = screen.wanted
    rejected, liked = tuple(dict.fromkeys([*wanted.rejected, *ids])), tuple(id for id in wanted.liked if id not in ids)
    after = screen.onward(wanted=replace(wanted, liked=liked, rejected=rejected))
    if screen.picture not in ids:
        return after
    incidental = context.recalled(screen.graph, screen.anchor, wanted)[1]
    return replace(after, graph=screen.graph.only(screen.graph.by_id().keys() - incidental), chosen=False)


def showing(screen: Screen, id: str, gallery: Gallery) -> Screen:
    """The screen with a picture of the user's choice on it."""
    graph = gallery[id]
    return replace(screen.moved_to(Hit(id, graph, 0.0)), anchor=graph, chosen=True, earlier=())


def _undone(turns: Sequence[Turn]) -> list[Screen]:
    """The screens that were left by going back, and not yet returned to. Any other change forgets them."""
    undone: list[Screen] = []
    for turn in (each for each in turns if each.aim is not each.before):
        if _REDO in turn.edit.acts:
            del undone[-1:]
        elif any(act.verb in (Verb.UNDO, Verb.RESTART) for act in turn.edit.acts) and not turn.diff:
            undone.append(turn.before)
        else:
            undone.clear()
    return undone


def _steps_back(which: str, screen: Screen) -> int:
    """How many steps an undo takes. The "last" picture may lie behind turns that left this one on screen."""
    if which == "last":
        return next((n for n, each in enumerate(reversed(screen.history), 1) if each.picture != screen.picture), 1)
    return min(max(int(which), 1), len(screen.history)) if which.isdecimal() else 1


def _meant(which: str, screen: Screen, hits: Sequence[str]) -> list[str]:
    """The ids for "this", "all", "last", or a place among the hits."""
    here = list(filter(None, [screen.picture]))
    if which.isdecimal():
        ids = list(hits[int(which) - 1 : int(which)]) if int(which) else []
    else:
        ids = {"all": [*here, *hits], "last": list(hits[-1:])}.get(which, here)
    if not ids:
        raise ScenehopError(f"There is no such hit: the list has {len(hits)}." if hits else "There are no hits yet.")
    return ids
