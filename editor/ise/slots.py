"""A step as numbers. Every choice that the decoder makes points at a slot, and one table says which it may point at.

The slots are: NO, YES, the kinds of node, the vocabulary, the nodes added so far, and the tokens.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

import torch

from scenehop.editor.ise.extended import ACTS, SINGLE_REQUEST, Kind, Node
from scenehop.editor.ise.reading import Reading
from scenehop.graph import Object, Part
from scenehop.language import lexicon
from scenehop.language.words import gerund, is_verb, singular

MAX_STEPS = 24
LONGEST_COPY = 12  # tokens
NO, YES, FIRST_KIND = 0, 1, 2  # NO also fills the fields that a step does not use
FIRST_LABEL = FIRST_KIND + len(Kind)
END = FIRST_KIND + Kind.END
UNATTACHED = Kind.ABSENT, Kind.RULE_OUT, Kind.DATE, Kind.PLACE
_ORDINALS = "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"
UNLABELLED = Kind.DELETE, Kind.KEEP, Kind.TAKE_BACK
QUALITIES = Kind.ATTRIBUTE, Kind.OR_ATTRIBUTE, Kind.DENY
OF_THE_GRAPH = *QUALITIES, Kind.OBJECT, Kind.REPLACE, Kind.OR_NAME, Kind.RELATION  # the kinds that give it a label


class Field(IntEnum):
    """The choices of one step, in order: the edge decoder makes the next three, the node decoder the last three."""

    KIND = 0
    EDGE = 1
    TWINS = 2  # whether the edge goes to the node's twins too
    OTHER = 3  # a relation's second edge
    LABEL = 4  # a label of the vocabulary, or the first word to copy
    LAST = 5  # the last word to copy
    GERUND = 6  # whether "smile" is to be written "smiling"


class Sort(IntEnum):
    """What a slot holds. NO, YES and each Kind are sorts of their own, numbered as their slots are."""

    LABEL = FIRST_LABEL
    NEW_OBJECT = FIRST_LABEL + 1
    NOTHING = FIRST_LABEL + 2
    WORD = FIRST_LABEL + 3
    NAME = FIRST_LABEL + 4  # these three are the first words of the source's nodes, in the order of their Roles
    ATTRIBUTE = FIRST_LABEL + 5
    PREDICATE = FIRST_LABEL + 6
    RULED_OUT = FIRST_LABEL + 7  # the first word of something that an earlier request ruled out


def grammar(copy: bool, rebuild: bool, converses: bool) -> torch.Tensor:
    """[Field, slot of the kind, Sort]: what may be chosen. For KIND the kind is that of the step before."""
    nodes = [Sort.NAME, Sort.ATTRIBUTE, Sort.PREDICATE]
    words = [Sort.WORD, *nodes, Sort.RULED_OUT] * copy
    objects = [Sort.NEW_OBJECT] + [Sort.NAME] * (not rebuild)
    label = {Field.LABEL: [Sort.LABEL, *words], Field.LAST: words}
    twins, form = {Field.TWINS: [NO, YES]}, {Field.GERUND: [NO, YES]}
    fields: dict[Kind, dict] = {
        Kind.DELETE: {Field.EDGE: nodes} | twins,
        Kind.REPLACE: {Field.EDGE: [Sort.NAME]} | twins | label,
        Kind.OBJECT: label,
        Kind.ATTRIBUTE: {Field.EDGE: objects} | twins | label | form,
        **dict.fromkeys([Kind.MORE, Kind.FEWER], {Field.EDGE: [Sort.NAME]} | label),
        Kind.RELATION: {Field.EDGE: objects, Field.OTHER: objects} | twins | label | form,
        Kind.OR_NAME: {Field.EDGE: objects} | label,
        Kind.OR_ATTRIBUTE: {Field.EDGE: objects} | label | form,
        Kind.DENY: {Field.EDGE: objects} | label | form,
        Kind.CALL: {Field.EDGE: [Sort.NAME]} | label,
        Kind.KEEP: {Field.EDGE: nodes},
        Kind.TAKE_BACK: {Field.EDGE: [*nodes, Sort.RULED_OUT]},
        **dict.fromkeys([*UNATTACHED, Kind.UNDO, Kind.REJECT, Kind.LIKE], label),
    }
    kinds = [kind for kind in Kind if converses or kind in SINGLE_REQUEST]
    kinds = [kind for kind in kinds if not (rebuild and kind in (Kind.DELETE, Kind.REPLACE, Kind.KEEP))]
    table = torch.zeros(len(Field), FIRST_LABEL, max(Sort) + 1, dtype=torch.bool, device="cpu")
    for kind in Kind:
        table[Field.KIND, FIRST_KIND + kind, [FIRST_KIND + later for later in kinds if later >= kind]] = True
        for field, sorts in fields.get(kind, {}).items():
            table[field, FIRST_KIND + kind, [int(sort) for sort in sorts]] = True
    return table


class Slots:
    """Where the slots lie for one vocabulary."""

    def __init__(self, labels: Sequence[str], verbatim: bool) -> None:
        self.labels, self.verbatim = labels, verbatim
        self.of_label = {label: FIRST_LABEL + n for n, label in enumerate(labels)}
        self.first_node = FIRST_LABEL + len(labels)
        self.first_token = self.first_node + MAX_STEPS

    def nodes(self, reading: Reading, steps: Sequence[Sequence[int]]) -> list[Node]:
        """The nodes that rows of slots stand for. A step that found nothing to point at is left out."""
        nodes: list[Node] = []
        added: dict[int, Part] = {}

        def part(slot: int) -> Part | None:
            return added.get(slot) or reading.parts.get(slot - self.first_token)

        for n, (choice, edge, twins, other, first, last, in_ing) in enumerate(steps):
            if (kind := Kind(choice - FIRST_KIND)) == Kind.END:
                break
            label = self._label(reading, kind, first, last, in_ing == YES) if first else ""
            at, to = part(edge), part(other)
            if kind == Kind.OBJECT and label:
                added[self.first_node + n] = at = Object(reading.first_free + len(added), label)
            if kind == Kind.TAKE_BACK and not at:
                label = reading.ruled_out.get(edge - self.first_token, "")
            if kind in ACTS or (label and not at and (kind in UNATTACHED or kind == Kind.TAKE_BACK)):
                nodes.append(Node(kind, (), label))
            elif at and (to or kind != Kind.RELATION) and (label or kind in UNLABELLED):
                edges = reading.twins(at) if twins == YES else (at,)
                copied = first >= self.first_node
                nodes.append(Node(kind, edges, label, to.id if isinstance(to, Object) else 0, copied or not label))
        return nodes

    def _label(self, reading: Reading, kind: Kind, first: int, last: int, in_ing: bool) -> str:
        if first < self.first_node:
            return self.labels[first - FIRST_LABEL]
        label = reading.span(first - self.first_token, last - self.first_token)
        if in_ing and (self.verbatim or may_be_an_action(label, kind)):
            label = gerund(label)
        return label if self.verbatim else tidy(label, kind)


def may_be_an_action(label: str, kind: Kind) -> bool:
    """False for "close to" and "tears", whose -ing forms mean something else, and for "posh", which has none."""
    if kind == Kind.RELATION:
        predicates = lexicon.predicates()
        return label not in predicates.main or predicates.canonical(gerund(label)) == predicates.main[label]
    if label not in lexicon.attributes().main and lexicon.attribute_of(label):
        return False
    return " " in label or label.endswith("s") or is_verb(label) or lexicon.attributes().knows(gerund(label))


def hit_place(word: str) -> str:
    """Gives "3" for "third", "3rd", "three" or "3", and nothing for any other word."""
    if word in _ORDINALS:
        return str(_ORDINALS.index(word) + 1)
    number = lexicon.quantity(re.sub(r"(?<=\d)(st|nd|rd|th)$", "", word)) or ""
    return number if number.isdecimal() else ""


def tidy(label: str, kind: Kind) -> str:
    """A copied label as a diagram should show it."""
    if kind in (Kind.DATE, Kind.PLACE):
        return label
    if kind in ACTS:
        return hit_place(label) or label
    if kind in (*QUALITIES, Kind.MORE, Kind.FEWER):
        is_noun = label not in lexicon.attributes().main  # "rust" is rusty
        return lexicon.quantity(label) or (is_noun and lexicon.attribute_of(label)) or label
    if kind == Kind.RELATION:
        return "has" if label in ("have", "having") else label
    name = lexicon.THING if label in ("something", "anything") else singular(label)
    if name not in lexicon.names().parents and lexicon.setting_kind(thing := lexicon.thing_of(label)) not in (
        "",
        "place",
    ):
        return thing  # "misty" is fog
    if lexicon.is_a(weather := name.removesuffix("ing"), "weather") and not lexicon.is_a(name, "weather"):
        return weather
    return name if name in lexicon.names().main else name.replace("'s ", " ")  # a "sailor's hat" is a sailor hat
