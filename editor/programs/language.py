"""The language of programs: its modules, and how a row of them is read as a program. Knows no words and no scenes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scenehop.language.shapes import KIND

ACTIONS = ("add", "remove", "make")
DIRECTIONS = ("left", "right", "front", "behind")
OPPOSITE = {"left": "right", "right": "left", "front": "behind", "behind": "front"}
ADJECTIVES = ("size", "colour", "material")  # in the order in which they are said
ANY_SHAPE = "object"
THEN, REFUSE = "then", "refuse"  # the page's modules for the end of a clause, and for what no program can do

# The labels that an object must have. Besides attributes and cells: "it", and a direction for the furthest that way.
Filters = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Hop:
    """`direction` of the objects that pass `filters`."""

    direction: str
    filters: Filters = ()


@dataclass(frozen=True, slots=True)
class Program:
    action: str  # one of ACTIONS, or "" for a mere description
    head: Filters = ()  # the object to change, or the one to add
    branches: tuple[tuple[Hop, ...], ...] = ()  # chains of hops from the head, all of which must hold
    values: tuple[str, ...] = ()  # what a make asks for


def filter_module(label: str) -> str:
    if label in DIRECTIONS:
        return f"furthest[{label}]"
    if label not in KIND:
        return label
    return f"location[{label}]" if KIND[label] == "cell" else f"filter_{KIND[label]}[{label}]"


def split(module: str) -> tuple[str, str]:
    """A module's role and its argument, which may be empty."""
    role, _, argument = module.partition("[")
    return role, argument[:-1]


def read(modules: Sequence[str], implied: str = "") -> Program | None:
    """The program that these modules spell in the order of a request's words, or None if they spell none.

    Reading starts at the action and wraps round, so "there is a cube; remove the ball left of it" is the same program
    as "remove the ball left of the cube". `implied` is the action of a row that names none.
    """
    named = {module for module in modules if module in ACTIONS}
    if len(named) > 1:
        return None
    start = modules.index(next(iter(named))) if named else 0
    values: list[str] = []
    head: list[str] = []
    branches: list[list[tuple[str, list[str]]]] = [[]]
    for role, argument in map(split, (*modules[start:], *modules[:start])):
        if role == "into":
            values.append(argument)
        elif role == "relate":
            branches[-1].append((argument, []))
        elif role == "and":
            branches.append([])
        elif role in ACTIONS:
            continue
        elif branches[-1]:
            branches[-1][-1][1].append(argument or role)
        elif len(branches) == 1:
            head.append(argument or role)
        else:
            return None
    action = named.pop() if named else "make" if values else implied
    if (action == "make") != bool(values) or (len(branches) > 1 and not all(branches)):
        return None
    chains = tuple(tuple(Hop(way, tuple(filters)) for way, filters in branch) for branch in branches if branch)
    return Program(action, tuple(head), chains, tuple(values))
