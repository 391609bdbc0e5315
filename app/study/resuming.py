"""Brings a turn back from its event, as the participant saw it, whatever the editor and the ranking would do today."""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from scenehop import Edit, Graph, ScenehopError, Session, Turn, Wish
from scenehop.app.study.log import Event
from scenehop.conversation import saving
from scenehop.conversation.wanted import Wanted
from scenehop.graph import Diff
from scenehop.language import lexicon
from scenehop.wish import UNLIMITED

_REDOING = "drop", "alone", "reread"  # in 0.2.0 their edit is of the picture before the last turn
_COUNTED = re.compile(r"(?:(at least|at most) )?(no|\d+) (.+)")


def packed(turn: Turn) -> str:
    """Packs a turn's state for its event. It is compressed, as it repeats itself and a Space uploads whole logs."""
    return base64.b64encode(zlib.compress(json.dumps(turn.state()).encode(), 9)).decode()


def resume(session: Session, event: Event, events: Sequence[Event]) -> None:
    """Adds the turn of one of a search's events to its session, or repeats its pick."""
    is_pick = event["type"] == "move"
    with suppress(KeyError, ScenehopError):  # 0.2.0 logged no state
        turn = Turn.from_state(json.loads(zlib.decompress(base64.b64decode(event["state"]))), session.gallery)
        session.turns[len(session.turns) - is_pick :] = [turn]
        return
    if is_pick:
        session.pick(event["shown"])
    else:
        _rebuild(session, event, [saving.restored(Edit, each["edit"]).graph for each in events if "edit" in each])


def _rebuild(session: Session, event: Event, graphs: Sequence[Graph]) -> None:
    """Adds a turn from its event's plain fields: the edit, the wishes in words, and the ids of the hits."""
    before = session.turns[-1].before if event["action"]["do"] in _REDOING else session.screen
    edit = replace(saving.restored(Edit, event["edit"]), alternatives=())
    reader = _WishReader(edit.graph, graphs)
    wanted = Wanted().joined([*map(reader.read, event["wishes"])], Diff(), edit.graph, None, True)
    session.turns.append(Turn(event["request"], before, edit, before.onward(graph=edit.graph, wanted=wanted)))
    for hit in event["hits"]:
        session.pick(hit["id"])  # which judges it by the wishes, and lists it
    hits = session.turns[-1].hits
    shown = next((hit for hit in hits if hit.id == event["shown"]), None)
    turn = replace(session.turns[-1], hit=shown, picked=False, message=event["message"])
    session.turns[-1] = turn if shown else replace(turn, aim=before)


class _WishReader:
    """Reads wishes back from the words that `str` made of them, and ties them to the objects of a graph."""

    def __init__(self, graph: Graph, graphs: Sequence[Graph]) -> None:
        """The `graphs` are those of the whole search, which hold every name and predicate that was wished for."""
        self._objects, self._ids = graph.objects, dict[str, int]()
        self._names = sorted({item.name for each in graphs for item in each.objects}, key=len, reverse=True)
        self._predicates = sorted({link.predicate for each in graphs for link in each.relations}, key=len, reverse=True)

    def read(self, words: str) -> Wish:
        predicate = next((each for each in self._predicates if f" {each} " in words), "")
        head, _, tail = words.partition(f" {predicate} ") if predicate else (words, "", "")
        other = self._split(tail)[0]
        if counted := _COUNTED.fullmatch(head):
            limit, number, things = counted.groups()
            name, attributes = self._split(lexicon.singular(things))
            if number == "no":
                return Wish.absence(name, attributes, predicate, other)
            least, most = {"at least": (int(number), UNLIMITED), "at most": (0, int(number))}.get(
                limit, [int(number)] * 2
            )
            return Wish.counted(name, least, most)
        name, attributes = self._split(head)
        if predicate:
            return Wish.relation(name, predicate, other, (self._id(name), self._id(other)))
        return (
            Wish.attribute(name, " ".join(attributes), self._id(name))
            if attributes
            else Wish.thing(name, self._id(name))
        )

    def _split(self, phrase: str) -> tuple[str, tuple[str, ...]]:
        phrase = re.sub(r"(^|(?<= or ))an? ", "", phrase)
        if not phrase or phrase in self._names:
            return phrase, ()
        name = next((each for each in self._names if phrase.endswith(f" {each}")), None)
        return (name, (phrase.removesuffix(name).strip(),)) if name else lexicon.split(phrase)

    def _id(self, name: str) -> int:
        """The last object that answers to the name, as new ones stand last; else an id that the graph does not use."""
        held = (item.id for item in reversed(self._objects) if lexicon.is_a(item.name, name))
        return self._ids.setdefault(name, next(held, -1000 - len(self._ids)))
