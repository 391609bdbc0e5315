"""From a source and its target to the steps that the network should take."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat

from scenehop.editor.edit import Edit, Verb
from scenehop.editor.ise.encoder import Config
from scenehop.editor.ise.extended import ACTS, Kind, Node
from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.reading import Column, Reading
from scenehop.editor.ise.slots import (
    END,
    FIRST_KIND,
    LONGEST_COPY,
    MAX_STEPS,
    NO,
    QUALITIES,
    YES,
    Slots,
    hit_place,
    may_be_an_action,
    tidy,
)
from scenehop.graph import Attribute, Graph, Object, Part
from scenehop.graph.model import ends
from scenehop.language import lexicon
from scenehop.language.lexicon import OR, number_of
from scenehop.language.words import FILLER, WORD, gerund, is_verb, kind_of, singular, stem

LAST = 10_000  # sorts after every token
_COUNTING = Verb.UNDO, Verb.LIKE, Verb.REJECT  # the acts that say which hit, or how many turns
Words = Sequence[tuple[int, str]]  # the first token of each word, and the word
_BY_ONE = {"another", "extra", "additional", "further", "companion", "friend"}  # words for a difference of one


class InexpressibleError(ValueError):
    """The decoder has no steps for an edit, as when a label can be neither copied nor drawn from the vocabulary."""


def changes(source: Graph, target: Graph, absent: Sequence[str] = (), kept: Sequence[Part] = ()) -> list[Node]:
    """The nodes that extend the source to the target, one edge each. Objects are matched by id."""
    target, nodes = _without_alternatives(source, target)
    old, new = source.by_id(), target.by_id()
    nodes += [Node(Kind.DELETE, (item,)) for item in source.objects if item.id not in new]
    for item in target.objects:
        before = old.get(item.id)
        if before is None:
            nodes.append(Node(Kind.OBJECT, (before := Object(item.id, item.name),), item.name))
        elif before.name != item.name:
            nodes.append(Node(Kind.REPLACE, (before,), item.name))
        if before.attributes != item.attributes:
            gone = [label for label in dict.fromkeys(before.attributes) if label not in item.attributes]
            nodes += [Node(Kind.DELETE, (Attribute(item.id, label),)) for label in gone]
            nodes += [
                Node(Kind.ATTRIBUTE, (before,), each) for each in item.attributes if each not in before.attributes
            ]

    had, has = dict.fromkeys(source.relations), dict.fromkeys(target.relations)
    nodes += [
        Node(Kind.DELETE, (each,)) for each in had if each not in has and each.subject in new and each.object in new
    ]
    for each in has:
        if each not in had:
            subject = old.get(each.subject) or Object(each.subject, new[each.subject].name)
            nodes.append(Node(Kind.RELATION, (subject,), each.predicate, each.object))
    nodes += [Node(Kind.KEEP, (old[part.id] if isinstance(part, Object) else part,)) for part in kept]
    return nodes + [Node(Kind.ABSENT, (), label) for label in absent]


def remarks(source: Graph, meant: Edit) -> list[Node]:
    """The nodes that say what a request means besides its edited graph."""
    objects = {item.id: Object(item.id, item.name) for item in meant.graph.objects} | source.by_id()
    listed = (Kind.RULE_OUT, meant.ruled_out or ()), (Kind.DATE, meant.dates), (Kind.PLACE, meant.places)
    back = [objects[part.id] if isinstance(part, Object) else part for part in meant.taken_back]
    return [
        *(Node(Kind.DENY, (objects[each.object],), each.label) for each in meant.denied),
        *(Node(Kind.CALL, (objects[each.id],), each.name) for each in meant.called),
        *(Node(kind, (), label) for kind, labels in listed for label in labels),
        *(Node(Kind.TAKE_BACK, (), each) if isinstance(each, str) else Node(Kind.TAKE_BACK, (each,)) for each in back),
        *(Node(Kind[act.verb.name], (), act.which * (act.verb in _COUNTING)) for act in meant.acts),
    ]


def by_difference(nodes: Sequence[Node], request: str) -> list[Node]:
    """The same nodes, but a count for which the request gives only the difference is reached by that."""
    words, relative = WORD.findall(request), list(nodes)
    stated = {*map(lexicon.quantity, words)}
    said = stated if _BY_ONE.isdisjoint(words) else {*stated, "1"}
    new = {node.edges[0] for node in nodes if node.kind == Kind.OBJECT}
    for n, node in enumerate(nodes):
        if node.kind == Kind.ATTRIBUTE and node.label.isdecimal() and isinstance(item := node.edges[0], Object):
            change = int(node.label) - number_of(item)
            if item not in new and node.label not in stated and str(abs(change)) in said:
                relative[n] = Node(Kind.MORE if change > 0 else Kind.FEWER, node.edges, str(abs(change)))
    return relative


def _without_alternatives(source: Graph, target: Graph) -> tuple[Graph, list[Node]]:
    """The target with one label for each new either-or, the source's if it can be, and nodes for the other labels."""
    old, objects, nodes = source.by_id(), [], list[Node]()
    for item in target.objects:
        before = old.get(item.id)

        def first(label: str, held: Sequence[str], kind: Kind, item: Object = item) -> str:
            options = label.split(OR)
            start = next((each for each in held if {*each.split(OR)} <= {*options}), options[0])
            edge = old.get(item.id) or Object(item.id, item.name.split(OR)[0])
            nodes.extend(Node(kind, (edge,), each) for each in options if each not in start.split(OR))
            return start

        name = first(item.name, [before.name] if before else [], Kind.OR_NAME)
        labels = [first(each, before.attributes if before else (), Kind.OR_ATTRIBUTE) for each in item.attributes]
        objects.append(Object(item.id, name, tuple(labels), item.box))
    return Graph(tuple(objects), target.relations), nodes


class Oracle:
    def __init__(self, config: Config) -> None:
        self.config, self.slots = config, Slots(config.labels, config.verbatim)
        self._vocabulary = {_key(label): slot for label, slot in reversed(self.slots.of_label.items())}

    def steps(self, reading: Reading, nodes: Sequence[Node], rng: random.Random) -> list[list[int]]:
        """Rows of slots: by kind, and within a kind in the request's order. Deletions and Keeps come in any order."""
        if any(node.kind == Kind.RELATION and node.other in ends(node.edges[0]) for node in nodes):
            raise InexpressibleError("a relation of a thing to itself")
        offset = self.slots.first_token
        slot_of = {part: offset + node for node, part in reversed(reading.parts.items())}
        shown = {part.id: slot for part, slot in slot_of.items() if isinstance(part, Object)}
        named = {offset + node: offset + at for node, at, match in reversed(reading.matches) if match >= Match.WORD}
        slot_by_id = {} if self.config.rebuild else shown
        place_by_id = {id: named.get(slot, LAST + slot) for id, slot in slot_by_id.items()}
        ruled_out = {label: node for node, label in reading.ruled_out.items()}
        used: set[int] = set()
        rows: list[list[int]] = []
        for kind in sorted({node.kind for node in nodes}):
            waiting = []
            own = [node for node in nodes if node.kind == kind]  # a rebuilt graph's objects are new, and have no twins
            for node, to_twins in zip(own, repeat(False)) if self.config.rebuild else _grouped(own, reading, slot_of):
                has_label = node.label and kind != Kind.TAKE_BACK
                label = self.label(reading, node.label, kind, used) if has_label else [NO, NO, NO]
                place = label[0] if label[0] >= offset else LAST
                try:
                    id = ends(node.edges[0])[0] if node.edges else 0
                    edge = other = NO
                    if kind in (Kind.DELETE, Kind.KEEP):
                        edge, order = slot_of[node.edges[0]], (rng.random(), 0.0, 0.0)
                    elif kind == Kind.TAKE_BACK:
                        edge = slot_of[node.edges[0]] if node.edges else offset + ruled_out[node.label]
                        order = edge, 0, 0
                    elif kind == Kind.OBJECT or not node.edges:
                        order = place, label[0] * (kind in ACTS), 0
                    elif kind == Kind.RELATION:
                        edge, other = slot_by_id[id], slot_by_id[node.other]
                        order = place, place_by_id[id], place_by_id[node.other]
                    else:
                        edge, order = slot_by_id[id], (place_by_id[id], place, label[0])
                except KeyError as error:
                    raise InexpressibleError("a part that changes is not shown") from error
                waiting.append((order, id, [FIRST_KIND + kind, edge, YES if to_twins else NO, other, *label]))
            for order, id, row in sorted(waiting):
                if kind == Kind.OBJECT:
                    slot_by_id[id], place_by_id[id] = self.slots.first_node + len(rows), int(order[0])
                rows.append(row)
        if len(rows) >= MAX_STEPS:
            raise InexpressibleError("too many changes")
        return [*rows, [END, NO, NO, NO, NO, NO, NO]]

    def label(self, reading: Reading, label: str, kind: Kind, used: set[int]) -> list[int]:
        """The LABEL, LAST and GERUND fields: from the request if it can be, else the vocabulary, else the graph.

        A colour or a pose that another thing has is copied from there, as in "the same for the door".
        """
        said = list(zip(reading.starts, reading.words, strict=True)) if self.config.copy else []
        found = _bound(label, said) if self.config.converses else None
        found = found or (_find(label, [said], used) if kind not in ACTS else None)
        found = found or (_stand_in(label, kind, said) if self.config.converses else None)
        slot = self.slots.of_label.get(label) or self._vocabulary.get(_key(label))
        if found and slot and self.config.converses and _means_otherwise(reading.span(*found), label, kind):
            found = None
        shown = kind == Kind.RULE_OUT and label != "person"
        shown |= self.config.converses and kind in QUALITIES and kind_of(label) in ("colour", "pose", "action")
        if not found and (not slot or shown) and said and kind not in ACTS:
            found = _find(label, _graph_words(reading), used)
        if found and reading.tokens[found[0], Column.WORD] and reading.tokens[found[1], Column.WORD]:
            used.add(found[0])
            typed = reading.span(*found).split()[0]
            is_action = kind == Kind.RELATION and is_verb(typed) and may_be_an_action(reading.span(*found), kind)
            wants_ing = gerund(label) == label or (is_action and not self.config.verbatim)
            in_ing = kind in (*QUALITIES, Kind.RELATION) and wants_ing and gerund(typed) != typed
            return [self.slots.first_token + found[0], self.slots.first_token + found[1], YES if in_ing else NO]
        if slot:
            return [slot, NO, NO]
        raise InexpressibleError(label)


def _bound(label: str, said: Words) -> tuple[int, int] | None:
    """The words that set a limit, such as "more than four" for "at least 5". Copied, they need no arithmetic."""
    if not label.startswith(("at least ", "at most ")):
        return None
    spans = (said[start : start + size] for size in (5, 4, 3, 2) for start in range(len(said)))
    found = (span for span in spans if lexicon.quantity(" ".join(word for _, word in span)) == label)
    return next(((span[0][0], span[-1][0]) for span in found), None)


def _stand_in(label: str, kind: Kind, said: Words) -> tuple[int, int] | None:
    """A word that is read as the label once it is copied: "third" for 3, "misty" for fog, "mud" for muddy."""
    if kind in ACTS:
        exact = [at for at, word in said if hit_place(word) == label]
        exact = [at for at, word in said if at in exact and word != "one"] or exact
    elif kind not in (*QUALITIES, Kind.RELATION) and lexicon.setting_kind(label) not in ("", "place"):
        exact = [at for at, word in said if lexicon.thing_of(tidy(word, kind)) == lexicon.thing_of(label)]
    elif kind in QUALITIES:
        exact = [at for at, word in said if tidy(word, kind) == label and not lexicon.quantity(label)]
    else:
        return None
    return (exact[0], exact[0]) if exact else None


def _means_otherwise(word: str, label: str, kind: Kind) -> bool:
    """Whether another form of a label is an attribute of its own, as "close" is beside "closed"."""
    main = lexicon.attributes().main
    return kind in QUALITIES and word in main and main[word] != main.get(label, main[word]) and gerund(word) != label


def _grouped(nodes: list[Node], reading: Reading, slot_of: dict[Part, int]) -> list[tuple[Node, bool]]:
    """One node stands for those that do the same to every twin."""
    grouped, left = [], list(nodes)
    several = len(nodes) > 1 and nodes[0].kind in (Kind.DELETE, Kind.REPLACE, Kind.ATTRIBUTE, Kind.RELATION)
    while left:
        node = next((each for each in left if each.edges and each.edges[0] in slot_of), left[0])
        alike = [node._replace(edges=(twin,)) for twin in reading.twins(node.edges[0])] if several else []
        to_twins = len(alike) > 1 and node in alike and all(each in left for each in alike)
        grouped.append((node, to_twins))
        left = [each for each in left if each != node and not (to_twins and each in alike)]
    return grouped


def _graph_words(reading: Reading) -> list[Words]:
    texts = [(node, reading.texts[node]) for node in (*reading.parts, *reading.ruled_out)]
    return [[(node + at, text.text[a:b]) for at, (a, b) in text.spans.items()] for node, text in texts]


def _counts(word: str) -> bool:
    return word.isalnum() and word not in FILLER and word != "s"


@lru_cache(100_000)
def _key(label: str) -> tuple[str, ...]:
    words = WORD.findall(label.lower())
    return tuple(stem(word) for word in words if _counts(word)) or tuple(words)


def _find(label: str, texts: Sequence[Words], used: set[int]) -> tuple[int, int] | None:
    """The first and last word of the span that says the label most exactly, and of those the first not yet copied."""
    words, key = WORD.findall(label.lower()), _key(label)
    tries: list[tuple[Sequence[str], Callable[[str], str], bool]] = [
        (words, str, False),
        ([singular(word) for word in words], singular, False),
        ([stem(word) for word in words], stem, False),
        ([gerund(word) for word in words], gerund, False),
        (key, stem, True),
    ]
    for wanted, form, skip in tries:
        spans = []
        for text in texts:
            kept = [(at, form(word)) for at, word in text if not skip or _counts(word)]
            for n, (at, word) in enumerate(kept):
                if word == wanted[0] and [each for _, each in kept[n : n + len(wanted)]] == list(wanted):
                    spans.append((at, kept[n + len(wanted) - 1][0]))
        if spans := [(first, last) for first, last in spans if last - first < LONGEST_COPY]:
            return next((span for span in spans if span[0] not in used), spans[0])
    return None
