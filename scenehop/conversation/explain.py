"""Says in plain words how a hit falls short and what else it changed, so that a miss is never shown as a match."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from scenehop.conversation.turn import Turn
from scenehop.conversation.wishes import BACKDROPS, setting_kind
from scenehop.gallery import Gallery
from scenehop.gallery.pixels import PIXELS
from scenehop.gallery.store import size
from scenehop.graph import Graph, Object
from scenehop.language import lexicon
from scenehop.language.lexicon import how_many, is_a
from scenehop.language.words import kind_of
from scenehop.retrieval.costs import COSTS, PlainCosts
from scenehop.retrieval.query import Query
from scenehop.retrieval.search import Hit, searcher_of
from scenehop.wish import BEYOND_THE_GRAPH, Kind, Wish

_MOST_EXPLAINED = 3
_PLAIN_SIZE = 0.04**0.25  # as `size` gives it for 4% of the picture
_MOST_DRIFTED = 3  # things that are named as lost, and as gained


class Census:
    """Finds out whether no picture meets a wish. One may be missed for many turns, so answers are kept."""

    def __init__(self, gallery: Gallery, among: NDArray[np.int64] | None) -> None:
        self._gallery, self._among = gallery, among
        self._answers: dict[str, bool] = {}
        self.is_certain = gallery.about.get("graphs") != "parsed" or gallery.scenes is not None
        # Plain costs rank by the whole graph, so their best hit says nothing of what other pictures could meet.
        self.can_tell = self.is_certain and not isinstance(COSTS.get(gallery.about.get("costs", "")), PlainCosts)

    @property
    def scope(self) -> str:
        """The words that follow "no picture" when not all are searched."""
        if self._among is None or len(self._among) == len(self._gallery):
            return ""
        folders = {PurePosixPath(self._gallery.ids[row]).parts[:-1][:1] for row in self._among.tolist()}
        return " in this folder" if len(folders) == 1 and () not in folders else " among those searched"

    def none_meets(self, wish: Wish) -> bool:
        if not self.can_tell or wish.kind in BEYOND_THE_GRAPH:
            return False
        if (key := f"{wish} {wish.but}") not in self._answers:
            best = searcher_of(self._gallery).search(Query(Graph(), (wish,)), 1, among=self._among)
            self._answers[key] = all(hit.missed for hit in best)
        return self._answers[key]


def shortfall(hit: Hit, is_best: bool, census: Census) -> str:
    """What a hit misses, and whether any other picture would do better."""
    # Beside a red balloon it is "a blue balloon" or "3 balloons" that is missing, and not "a balloon".
    counted = {wish.name for wish in hit.lacking if wish.kind is Kind.COUNT}
    held = (wish for wish in hit.lacking if wish.objects and how_many(hit.graph, wish.name))
    unlike = {wish.objects for wish in held if wish.attributes or (wish.is_about_a_thing and wish.name in counted)}
    lacking = [wish for wish in hit.lacking if not (wish.is_about_a_thing and wish.objects in unlike)]
    things = {wish.objects[0] for wish in lacking if wish.objects and wish.is_about_a_thing}
    # A thing that is missing explains its own attributes and relations.
    missed = [wish for wish in lacking if things.isdisjoint(wish.objects) or wish.is_about_a_thing]
    missed.sort(key=lambda wish: -wish.turn)
    nowhere = [wish for wish in missed[:_MOST_EXPLAINED] if is_best and census.none_meets(wish)]
    sentences = []
    for wish in nowhere:
        if wish.absent:
            sentences.append(f"Every picture{census.scope} has {_present(wish)}.")
        else:
            nearest = f"; the nearest has {instead}" if (instead := _instead(wish, hit)) else ""
            sentences.append(f"No picture{census.scope} has {wish}{nearest}.")
    if failings := _failings([wish for wish in missed if wish not in nowhere], census.is_certain):
        conflict = is_best and not nowhere and census.can_tell
        sentences.append(
            f"No picture{census.scope} meets every wish; the nearest {failings}."
            if conflict
            else f"This one {failings}."
        )
    return " ".join(sentences)


def untold(turn: Turn, gallery: Gallery) -> str:
    """Names the turn's wishes about the whole picture that the gallery knows nothing of."""
    new = [wish for wish in turn.query.qualities if wish.turn == turn.number]
    if not (unknown := [f'"{wish}"' for wish in new if not searcher_of(gallery).qualities.can_tell(wish)]):
        return ""
    how = "again" if gallery.about.get("graphs") == "parsed" else "again with --embed"
    advice = f" Index it {how} for that." if gallery.about.get("pictures") and PIXELS not in gallery.arrays else ""
    return f"This gallery cannot tell which pictures are {_listed(unknown, len(unknown))}.{advice}"


def drift(turn: Turn, hit: Hit) -> str:
    """What a hit lost and gained against the edited graph, although nobody asked for that."""
    if hit.id == turn.aim.picture or not turn.edit.leans or not turn.before.graph.objects:
        return ""
    wished = [name for wish in turn.aim.wanted.wishes for name in (wish.name, wish.other) if name]
    lost, gained = _only_in(turn.aim.graph, hit.graph, wished), _only_in(hit.graph, turn.aim.graph, wished)
    changes = [f"lost {_listed([f'the {name}' for name in lost], _MOST_DRIFTED)}"] * bool(lost)
    changes += [f"gained {_listed([*map(lexicon.with_article, gained)], _MOST_DRIFTED)}"] * bool(gained)
    return f"It {'also ' * bool(hit.missed)}{', and '.join(changes)}." if changes else ""


def _only_in(graph: Graph, other: Graph, wished: Sequence[str]) -> list[str]:
    """The names, largest thing first, that the other graph and the wishes have nothing like."""
    others = {*wished, *(item.name for item in other.objects)}
    noticed = [item for item in graph.objects if item.name not in BACKDROPS and is_plain_to_see(item)]
    names = dict.fromkeys(item.name for item in sorted(noticed, key=size, reverse=True))
    settings = set(map(setting_kind, wished)) - {""}  # another time or place was asked for
    names = {name: None for name in names if setting_kind(name) not in settings}
    return [name for name in names if not any(is_a(name, each) or is_a(each, name) for each in others)]


def is_plain_to_see(item: Object) -> bool:
    """Whether a thing was given, or is large enough that a parser would have drawn it in any photo that has it."""
    return item.score is None or item.box is None or size(item) >= _PLAIN_SIZE


def _failings(wishes: list[Wish], certain: bool) -> str:
    qualities = [wish for wish in wishes if wish.kind in BEYOND_THE_GRAPH]
    kinds = {
        "lacks" if certain else "seems to lack": [
            str(each) for each in wishes if not each.absent and each not in qualities
        ],
        "still has" if certain else "seems to have": [str(_present(wish)) for wish in wishes if wish.absent],
        "does not meet": [f'"{wish}"' for wish in qualities],
    }
    return ", and ".join(f"{verb} {_listed(things, len(things))}" for verb, things in kinds.items() if things)


def _listed(things: list[str], most: int) -> str:
    things = things if len(things) <= most + 1 else [*things[:most], f"{len(things) - most} more"]
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


def _present(absence: Wish) -> Wish:
    return replace(absence, count=None, kind=Kind.THING)


def _instead(wish: Wish, hit: Hit) -> str:
    """What the hit has in the wish's place, if anything."""
    if wish.kind is Kind.COUNT:
        number = how_many(hit.graph, wish.name)
        return str(Wish.counted(wish.name, number, number)) if number else ""
    if not all(id in hit.mapping for id in wish.objects):
        return ""
    subject, *far = (hit.graph.by_id()[hit.mapping[id]] for id in wish.objects)
    if not lexicon.are_alike(subject.name, wish.name):
        return ""
    if not far:
        return str(Wish(subject.name, _of_the_same_kind(subject, wish)))
    for a, b in (subject, far[0]), (far[0], subject):
        for each in hit.graph.relations:
            if (each.subject, each.object) == (a.id, b.id):
                return str(Wish.relation(a.name, each.predicate, b.name, (a.id, b.id)))
    return f"{Wish(subject.name)} and {Wish(far[0].name)}"


def _of_the_same_kind(item: Object, wish: Wish) -> tuple[str, ...]:
    kinds = set(map(kind_of, wish.attributes)) - {""}
    return tuple(label for label in item.attributes if kind_of(label) in kinds)
