"""A graph and a request as one row of tokens, and the way back from a token to a word or a part of the graph."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from scenehop.editor.edit import Earlier
from scenehop.editor.ise.matching import Match, Mentions
from scenehop.graph import Attribute, Graph, Object, Part, Relation
from scenehop.language import lexicon
from scenehop.language.spelling import respell
from scenehop.language.words import WORD, stem, stems

# What the network is shown at most. In a larger graph the parts that the request may speak of come first.
MAX_OBJECTS = 32
MAX_RELATIONS = 24
MAX_ATTRIBUTES = 6
MAX_WORDS = 64  # of a request at once
MAX_LABEL_WORDS = 6
MAX_WORD_PIECES = 6


class Role(IntEnum):
    PADDING = 0
    REQUEST = 1
    NAME = 2
    ATTRIBUTE = 3
    PREDICATE = 4
    HINT = 5  # where a twin stands and how large it is, read from the boxes


class Want(IntEnum):
    """What the earlier requests said of a node."""

    NOTHING = 0
    EARLIER = 1
    NEWEST = 2
    RULED_OUT = 3  # a node with this or the next is no part of the graph
    JUST_RULED_OUT = 4


class Column(IntEnum):
    """What is known of each token. A node is known by the place of its first token, the request by 0."""

    PIECE = 0
    POSITION = 1
    WORD = 2  # 1 where a word begins that may be copied
    ROLE = 3
    RANK = 4  # the object's place among those shown, from 1
    NODE = 5
    OWNER = 6  # the object that it names or describes, or a relation's subject
    OTHER = 7  # a relation's object
    TWINS = 8  # the first node with the same label in the same setting; 0 if it is the only one
    MATCH = 9
    WANT = 10


# Every label starts anew, so that a graph reads the same whatever its size.
_FIRST_POSITION = {Role.ATTRIBUTE: 40, Role.HINT: 40, Role.NAME: 42, Role.PREDICATE: 45}


class Text(NamedTuple):
    text: str
    rows: list[int]  # PIECE, POSITION and WORD of one token after another
    spans: dict[int, tuple[int, int]]  # for the token that begins a word, where the word stands in `text`
    size: int


@dataclass(slots=True)
class Reading:
    graph: Graph
    words: list[str]
    starts: list[int]  # the first token of each of the request's words
    texts: dict[int, Text]  # by node
    first_free: int  # the id for the first new object
    ruled_out: dict[int, str] = field(default_factory=dict)  # by node
    parts: dict[int, Part] = field(default_factory=dict)  # by node
    matches: list[tuple[int, int, int]] = field(default_factory=list)  # node, request token, Match
    tokens: np.ndarray = field(init=False)  # [tokens, Column]

    def span(self, first: int, last: int) -> str:
        """The words from the one that begins at token `first` to the one that begins at `last`."""
        node = int(self.tokens[first, Column.NODE])
        text = self.texts[node]
        return text.text[text.spans[first - node][0] : text.spans[last - node][1]]

    def marked(self, marks: Sequence[bool]) -> str:
        """The request's words whose first token is marked."""
        text, spans = self.texts[0].text, self.texts[0].spans
        kept = [spans[token] for token in self.starts if marks[token]]
        return "".join(text[start - (text[start - 1 : start] == " ") : stop] for start, stop in kept).strip(" ,.;?!")

    def unnamed(self) -> list[Object]:
        """The objects that no word of the request matches."""
        named = {node for node, _, match in self.matches if match >= Match.WORD}
        objects = {node: part for node, part in self.parts.items() if isinstance(part, Object)}
        return [Object(item.id, item.name) for node, item in objects.items() if node not in named]

    def twins(self, part: Part) -> tuple[Part, ...]:
        """The part and its likes in the whole graph, shown or not."""
        names = {item.id: item.name for item in self.graph.objects}
        parts: Sequence[Part] = self.graph.objects if isinstance(part, Object) else self.graph.relations
        if isinstance(part, Attribute):
            parts = [Attribute(item.id, part.label) for item in self.graph.objects if part.label in item.attributes]
        likeness = _likeness(part, names)
        return tuple(each for each in parts if _likeness(each, names) == likeness)


class Reader:
    def __init__(self, base: Path, verbatim: bool = False, converses: bool = False) -> None:
        self._made_from, self._converses = (base, verbatim, converses), converses
        self._tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._start, self._separator = (self._split(mark)[0] for mark in ("[CLS]", "[SEP]"))
        self._pieces = lru_cache(100_000)(self._split)
        self._mended = lru_cache(100_000)(
            lambda word: word if verbatim or len(self._pieces(word)) == 1 else respell(word)
        )
        self._label = lru_cache(100_000)(self._read_label)

    def __reduce__(self) -> tuple[type, tuple[Path, bool, bool]]:
        """Training's worker processes get a Reader of their own, as its caches cannot be pickled."""
        return Reader, self._made_from

    def read(self, graph: Graph, request: str, earlier: Earlier | None = None, plain: bool = False) -> Reading:
        """Reads the first MAX_WORDS words of a request beside its graph.

        With `plain` the lexicon is not asked, which in training teaches the network to do without it.
        """
        text, earlier = WORD.sub(lambda word: self._spelled(word[0], graph), clean(request)), earlier or Earlier()
        found = list(WORD.finditer(text))
        words = [word[0] for word in found[:MAX_WORDS]]
        said = self._text(text, found[:MAX_WORDS], 0, framed=True)
        starts = list(said.spans)
        reading = Reading(graph, words, starts, {0: said}, max([-1, *graph.by_id()]) + 1)
        mentions = Mentions(words, plain, self._converses)
        rows = said.rows.copy()
        nodes = [Role.REQUEST, 0, 0, 0, 0, 0, 0, 0]  # ROLE to WANT, of one node after another
        sizes = [said.size]
        places: dict[int, int] = {}
        names = {item.id: item.name for item in graph.objects}
        counts = Counter(names.values())
        firsts: dict[Hashable, int] = {}
        for role, label, part in _shown(graph, mentions, counts):
            node = len(rows) // 3
            reading.texts[node] = shown = self._label(label, role)
            rows += shown.rows
            sizes.append(shown.size)
            if isinstance(part, Relation):
                rank, owner, other = 0, places[part.subject], places[part.object]
            else:
                id = part.id if isinstance(part, Object) else part.object
                owner, other = places.setdefault(id, node), 0
                rank = len(places)
            twins = 0
            if role != Role.HINT:
                reading.parts[node] = part
                if counts[names[part.subject if isinstance(part, Relation) else id]] > 1:
                    twins = firsts.setdefault(_likeness(part, names), node)
            matches = mentions.of(label)
            reading.matches += [(node, starts[place], match) for place, match in matches.items()]
            nodes += role, rank, node, owner, other, twins, max(matches.values(), default=0), _want(part, earlier)
        in_the_graph = sorted(reading.matches, key=lambda each: each[2])
        for label in earlier.ruled_out:
            node, matches = len(rows) // 3, mentions.of(label)
            reading.texts[node], reading.ruled_out[node] = self._label(label, Role.NAME), label
            rows += reading.texts[node].rows
            sizes.append(reading.texts[node].size)
            reading.matches += [(node, starts[place], match) for place, match in matches.items()]
            want = Want.JUST_RULED_OUT if label in earlier.just_ruled_out else Want.RULED_OUT
            nodes += Role.NAME, 0, node, node, 0, 0, max(matches.values(), default=0), want
        own = np.array(rows, np.int32).reshape(-1, 3)
        reading.tokens = np.concatenate((own, np.array(nodes, np.int32).reshape(-1, 8).repeat(sizes, 0)), 1)
        for _, token, match in in_the_graph:
            reading.tokens[token, Column.MATCH] = match
        return reading

    def _spelled(self, word: str, graph: Graph) -> str:
        mended = self._mended(word)
        if mended != word and any(stem(word) in stems(item.name, *item.attributes) for item in graph.objects):
            return word
        return mended

    def _split(self, word: str) -> list[int]:
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
        return pieces[:MAX_WORD_PIECES] or self._split("[UNK]")

    def _read_label(self, label: str, role: Role) -> Text:
        text = clean(label).strip() or "?"
        return self._text(text, list(WORD.finditer(text))[:MAX_LABEL_WORDS], _FIRST_POSITION[role])

    def _text(self, text: str, words: Sequence[re.Match[str]], position: int, framed: bool = False) -> Text:
        rows, spans, size = [self._start, position, 0] * framed, {}, int(framed)
        for word in words:
            spans[size] = word.span()
            begins = int(word[0].isalnum())
            for piece in self._pieces(word[0]):
                rows += piece, position + size, begins
                begins, size = 0, size + 1
        rows += [self._separator, position + size, 0] * framed
        return Text(text, rows, spans, size + framed)


def clean(text: str) -> str:
    """The text in lower case and on one line, with an emoji of a thing as its name."""
    if not (text.isascii() and text.isprintable()):
        text = "".join(map(_readable, unicodedata.normalize("NFKC", text)))
    return " ".join(text.lower().replace("’", "'").replace("_", " ").split())


def _readable(character: str) -> str:
    category = unicodedata.category(character)
    name = unicodedata.name(character, "").lower().removesuffix(" face") if category == "So" else ""
    if name in lexicon.names().main:
        return f" {name} "
    return character if character.isprintable() and not "\ufe00" <= character <= "\ufe0f" else " "


def _want(part: Part, earlier: Earlier) -> Want:
    if not earlier.wanted:
        return Want.NOTHING
    part = Object(part.id, part.name) if isinstance(part, Object) else part
    return Want.NEWEST if part in earlier.newest else Want.EARLIER if part in earlier.wanted else Want.NOTHING


def _likeness(part: Part, names: dict[int, str]) -> Hashable:
    if isinstance(part, Relation):
        return names[part.subject], part.predicate, names[part.object]
    return part.name if isinstance(part, Object) else (names[part.object], part.label)


def _shown(graph: Graph, mentions: Mentions, counts: Counter[str]) -> Iterator[tuple[Role, str, Part]]:
    objects, relations = graph.objects, graph.relations
    if len(objects) > MAX_OBJECTS or len(relations) > MAX_RELATIONS:
        objects, relations = _most_relevant(graph, mentions)
    tags = hints(objects) if len(counts) < len(graph.objects) else {}
    for item in objects:
        yield Role.NAME, item.name, item
        labels: Sequence[str] = item.attributes
        if len(labels) > MAX_ATTRIBUTES:
            labels = sorted(labels, key=lambda label: -_strength(mentions, label))[:MAX_ATTRIBUTES]
        for label in labels:
            yield Role.ATTRIBUTE, label, Attribute(item.id, label)
        for label in tags.get(item.id, ()):
            yield Role.HINT, label, item
    for relation in relations:
        yield Role.PREDICATE, relation.predicate, relation


def _strength(mentions: Mentions, label: str) -> int:
    return max(mentions.of(label).values(), default=Match.NONE)


def _most_relevant(graph: Graph, mentions: Mentions) -> tuple[tuple[Object, ...], tuple[Relation, ...]]:
    """What the request names comes first, then its neighbours, then the graph's own order, which is kept."""
    strength = lru_cache(None)(lambda label: _strength(mentions, label))
    named = {item.id: strength(item.name) for item in graph.objects}
    near = {
        a for each in graph.relations for a, b in [(each.subject, each.object), (each.object, each.subject)] if named[b]
    }
    seen: Counter[Hashable] = Counter()

    def weight(item: Object) -> float:
        seen[item.name, item.attributes] += 1
        described = any(strength(label) == Match.SAME for label in item.attributes)
        if seen[item.name, item.attributes] > 4:  # it adds nothing to the twins before it
            return -1
        return 2 * named[item.id] + 3 * described + (item.id in near)

    ids = {item.id for item in sorted(graph.objects, key=weight, reverse=True)[:MAX_OBJECTS]}
    relations = sorted(
        (each for each in graph.relations if each.subject in ids and each.object in ids),
        key=lambda each: 2 * named[each.subject] + named[each.object] + strength(each.predicate),
        reverse=True,
    )
    return tuple(item for item in graph.objects if item.id in ids), tuple(relations[:MAX_RELATIONS])


def hints(objects: Sequence[Object]) -> dict[int, list[str]]:
    """What a user who sees the picture can say of twins, although their labels do not."""
    groups, tags = defaultdict(list), defaultdict(list)
    for item in objects:
        if item.box:
            left, top, right, bottom = item.box
            groups[item.name].append((left + right, (right - left) * (bottom - top), item.id))
    for twins in groups.values():
        if len(twins) > 1:
            across, by_size = sorted(twins), sorted(twins, key=lambda twin: twin[1])
            marks = [("left", across[0]), ("right", across[-1]), ("small", by_size[0]), ("big", by_size[-1])]
            for label, twin in marks + [("middle", across[1])] * (len(twins) == 3):
                tags[twin[2]].append(label)
    return tags
