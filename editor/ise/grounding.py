"""Two checks of the network's nodes against the lexicon, where the network alone is not reliable."""

from collections import Counter, defaultdict

from scenehop import lexicon
from scenehop.editor.ise.extended import Kind, Node, ends
from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.reading import Column, Reading, Role
from scenehop.editor.words import singular, stems
from scenehop.graph import Object

_AFTER_A_NAME = {"with", "for", "by", "to", "into", "please", "and", ",", ".", "?", "!"}
_THE_WHOLE = {"picture", "photo", "background"}


def spared(reading: Reading, nodes: list[Node]) -> list[Node]:
    """If "the bathtub" is to go and the graph has none, the toilet does not go in its place: the bathtub is absent."""
    names = lexicon.names()
    goers = [node for node in nodes if node.kind in (Kind.DELETE, Kind.REPLACE) and isinstance(node.edges[0], Object)]
    gone = {part.name for node in goers for part in node.edges if isinstance(part, Object)}
    others = [node for node in nodes if node not in goers]
    if len(gone) != 1 or [node.kind for node in others] not in ([], [Kind.OBJECT]):
        return nodes
    named = {reading.parts.get(node) for node, _, match in reading.matches if match >= Match.WORD}
    name = gone.pop()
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
