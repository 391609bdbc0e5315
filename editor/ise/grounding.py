"""Checks of the network's nodes against the lexicon, where the network alone is not reliable."""

from collections import Counter, defaultdict

from scenehop.editor.ise.extended import Kind, Node
from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.reading import Column, Reading, Role
from scenehop.graph import Attribute, Object, Part
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.words import kind_of, singular, stems

_AFTER_A_NAME = {"with", "for", "by", "to", "into", "please", "and", ",", ".", "?", "!"}
_THE_WHOLE = {"picture", "photo", "background"}


def grounded(reading: Reading, nodes: list[Node]) -> list[Node]:
    return widened(reading, spared(reading, undivided(reading, nodes)))


def undivided(reading: Reading, nodes: list[Node]) -> list[Node]:
    """A new colour for "it" does not take the old one from another thing. Of the two, the first is meant."""
    if [(node.kind, len(node.edges)) for node in nodes] != [(Kind.DELETE, 1), (Kind.ATTRIBUTE, 1)]:
        return nodes
    old, kind = nodes[0].edges[0], kind_of(nodes[1].label)
    both = [item for item in reading.graph.objects if any(item.id in ends(node.edges[0]) for node in nodes)]
    if not (isinstance(old, Attribute) and kind and kind_of(old.label) == kind and len(both) == 2):
        return nodes
    if not _named(reading).isdisjoint([old, *both]):
        return nodes
    rivals = [Attribute(both[0].id, label) for label in both[0].attributes if kind_of(label) == kind]
    return [*(Node(Kind.DELETE, (each,)) for each in rivals), nodes[1]._replace(edges=(both[0],))]


def _named(reading: Reading) -> set[Part | None]:
    return {reading.parts.get(node) for node, _, match in reading.matches if match >= Match.WORD}


def spared(reading: Reading, nodes: list[Node]) -> list[Node]:
    """If "the bathtub" is to go and the graph has none, the toilet does not go in its place: the bathtub is absent."""
    names = lexicon.names()
    goers = [node for node in nodes if node.kind in (Kind.DELETE, Kind.REPLACE) and isinstance(node.edges[0], Object)]
    gone = {part.name for node in goers for part in node.edges if isinstance(part, Object)}
    others = [node for node in nodes if node not in goers]
    if len(gone) != 1 or [node.kind for node in others] not in ([], [Kind.OBJECT]):
        return nodes
    named, name = _named(reading), gone.pop()
    missing = [each for each in _missing(reading, nodes) if not name.endswith(each)]  # a toothbrush is a brush
    if len(missing) != 1 or names.canonical(name) not in names.parents or any(named & {*n.edges} for n in goers):
        return nodes
    id = max(item.id for item in reading.graph.objects) + 1 + len(others)
    successors = [Node(Kind.OBJECT, (Object(id, node.label),), node.label) for node in goers if node.label]
    return [*others, *successors[:1], Node(Kind.ABSENT, (), missing[0])]


def _missing(reading: Reading, nodes: list[Node]) -> list[str]:
    """The known things that the request speaks of as "the …", and that neither the graph nor the nodes account for."""
    words, said, found = reading.words, stems(*(node.label for node in nodes)), []
    for n in range(1, len(words)):
        name, last = singular(words[n]), n + 1 == len(words) or words[n + 1] in _AFTER_A_NAME
        unmatched = reading.tokens[reading.starts[n], Column.MATCH] < Match.WORD and said.isdisjoint(stems(name))
        if words[n - 1] == "the" and last and unmatched and lexicon.names().canonical(name) in lexicon.names().parents:
            found.append(name)
    return [name for name in found if lexicon.names().canonical(name) not in _THE_WHOLE]


def widened(reading: Reading, nodes: list[Node]) -> list[Node]:
    """Once the network deletes two kinds of thing for one broad word ("people"), the word's other kinds go too.

    What the request also calls by another word stays, and nothing is widened if it names an attribute or a relation.
    """
    words = defaultdict(set)
    for node, token, match in reading.matches:
        if reading.tokens[node, Column.ROLE] != Role.NAME:
            if match == Match.SAME:
                return nodes
        elif match >= Match.BROADER and isinstance(part := reading.parts[node], Object):
            words[part.name].add(token)
    deleted = [part for node in nodes if node.kind == Kind.DELETE for part in node.edges]
    kinds = Counter(frozenset(words[name]) for name in {part.name for part in deleted if isinstance(part, Object)})
    touched = {id for node in nodes for part in node.edges for id in ends(part)}
    touched |= {node.other for node in nodes if node.kind == Kind.RELATION}
    rest = [item for item in reading.graph.objects if item.id not in touched and words.get(item.name)]
    rest = [item for item in rest if kinds[frozenset(words[item.name])] > 1]
    return [Node(Kind.DELETE, tuple(rest)), *nodes] if rest else nodes
