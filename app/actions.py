"""What a visitor can do to a search, as plain JSON. The same actions in the same order give the same search."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from scenehop import ScenehopError, Session, Wish
from scenehop.app.narrowing import Narrowing
from scenehop.conversation import saving
from scenehop.conversation.session import MAX_REQUEST

HITS = 9  # shown at first, and added by each "more", unless the caller asks for another number
MOST_HITS = 270
TURNS = frozenset({"ask", "like", "reject", "reply", "drop", "alone", "reread", "pin", "remove"})  # each adds one
_ANSWERS = {"yes": True, "no": False, "unknown": None}

Action = Mapping[str, Any]
T = TypeVar("T")


def apply(session: Session, action: Action, k: int = HITS) -> None:
    """Does the action, with k hits if it searches. An action that fails changes nothing."""
    name, *values = checked(action).values()
    _KNOWN[name][1](session, *values, k)


def checked(action: Action) -> dict[str, Any]:
    """Checks the types of an action's fields, and drops any other field."""
    if (name := field(action, "do", str)) not in _KNOWN:
        raise ScenehopError(f"There is no action {name[:40]!r}.")
    optional = "" if name == "narrow" else None
    return {"do": name} | {key: field(action, key, kind, optional) for key, kind in _KNOWN[name][0].items()}


def field(action: Action, key: str, kind: type[T], default: T | None = None) -> T:
    """Reads one field of an action, and checks its type, since actions come from browsers."""
    value = action.get(key, default)
    if type(value) is not kind:
        raise ScenehopError(f"The action needs {key!r}, of type {kind.__name__}.")
    return value


def reply(question: Wish, answer: bool | None) -> Action:
    """Makes the action that answers a question. It holds the question, so that it can be replayed."""
    word = next(word for word, meaning in _ANSWERS.items() if meaning is answer)
    return {"do": "reply", "question": saving.saved(question), "answer": word}


def _more(session: Session, k: int) -> None:
    known = len(session.turns[-1].hits) if session.turns else 0
    if known >= MOST_HITS:
        raise ScenehopError("That is as far as the list goes. Say what should differ to get nearer.")
    if len(session.more(min(k, MOST_HITS - known)).hits) == known:
        raise ScenehopError("There are no more pictures.")


def _drop(session: Session, words: str, k: int) -> None:
    """Drops the wish with these words, which mean the same in a log as on the page."""
    wish = next((wish for turn in session.turns[-1:] for wish in reversed(turn.wishes) if str(wish) == words), None)
    if wish is None:
        raise ScenehopError("That wish no longer stands.")
    session.drop(wish, k)


def _reply(session: Session, question: dict[str, Any], answer: str, k: int) -> None:
    if answer not in _ANSWERS or len(str(question)) > MAX_REQUEST:
        raise ScenehopError("A reply is yes, no or unknown, to a question that Scenehop asked.")
    session.answer(saving.restored(Wish, question), _ANSWERS[answer], k)


def _back(session: Session, turns: int, k: int) -> None:
    if not 0 <= turns <= len(session.turns):
        raise ScenehopError("There is no such turn to go back to.")
    session.back(turns)


def _narrow(session: Session, folder: str, first: str, last: str, k: int) -> None:
    session.narrow(Narrowing.parse(folder, first, last).ids(session.gallery), k)


# Each action's fields, and the function that takes the session, those fields and k.
_KNOWN: dict[str, tuple[dict[str, type], Callable[..., object]]] = {
    "ask": ({"request": str}, lambda session, request, k: session.ask(request, k)),
    "pick": ({"id": str}, lambda session, id, k: session.pick(id)),
    "like": ({"id": str}, lambda session, id, k: session.like(id, k)),
    "reject": ({"id": str}, lambda session, id, k: session.reject(id, k)),
    "reply": ({"question": dict, "answer": str}, _reply),
    "more": ({}, _more),
    "drop": ({"wish": str}, _drop),
    "alone": ({}, lambda session, k: session.alone(k)),
    "reread": ({"alternative": int}, lambda session, alternative, k: session.reread(alternative, k)),
    "pin": ({"object": int}, lambda session, object, k: session.pin(object, k)),
    "remove": ({"object": int}, lambda session, object, k: session.remove(object, k)),
    "back": ({"turns": int}, _back),
    "narrow": ({"folder": str, "from": str, "to": str}, _narrow),
}
