"""Brings a picture's confidences into line with a graph that replaces the built-in parser's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scenehop.gallery.store import Picture
from scenehop.graph import Graph
from scenehop.language import lexicon

_UNSCORED = 0.95  # the confidence in a thing that a parser names without a score


class Confidences:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        """`vocabulary` names the columns of each picture's `presence`."""
        self._own, self._kinds = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for column, name in enumerate(vocabulary):
            self._own[lexicon.names().canonical(name)].append(column)
            for sense in lexicon.names().senses(name):
                self._kinds[sense].append(column)

    def reparsed(self, picture: Picture, graph: Graph) -> Picture:
        """The picture with another parser's graph. What that names is likely; what it leaves out may still be there."""
        if picture.presence is None:
            return replace(picture, graph=graph)
        presence = picture.presence.copy()
        for item in graph.objects:
            columns = self._columns(item.name)
            presence[columns] = presence[columns].clip(_UNSCORED if item.score is None else item.score, None)
        return replace(picture, graph=graph, presence=presence)

    def corrected(self, picture: Picture, graph: Graph, was: Graph | None = None) -> Picture:
        """The picture with a graph that someone made of `was`. What they added or removed is certain."""
        if picture.presence is None:
            return replace(picture, graph=graph)
        presence = picture.presence.copy()
        parsed, before, after = _names(picture.graph), _names(was or picture.graph), _names(graph)
        held = {sense for name in after for sense in lexicon.names().senses(name)}
        for name in (parsed | before) - held:
            presence[self._kinds[name]] = 0
            for broader in set(lexicon.names().senses(name)) - held:
                presence[self._own[broader]] = 0
        for name in after - (parsed & before):
            presence[self._columns(name)] = 1
        return replace(picture, graph=graph, presence=presence)

    def _columns(self, name: str) -> list[int]:
        """The columns of a name and of every broader one."""
        return [column for sense in lexicon.names().senses(name) for column in self._own[sense]]


def _names(graph: Graph) -> set[str]:
    return {lexicon.names().canonical(item.name) for item in graph.objects}
