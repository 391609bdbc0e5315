"""Attributes that say where in the picture a thing is, which its box can answer although no label does."""

from typing import NamedTuple

from scenehop.language import lexicon

Range = tuple[float, float]
_ANY = 0.0, 1.0


class Position(NamedTuple):
    """The ranges are fractions of the picture."""

    wording: str  # that follows the thing's name
    x: Range = _ANY  # of the box's centre
    y: Range = _ANY
    bottom: Range = _ANY  # the lower a thing's foot, the nearer it usually is
    area: Range = _ANY


POSITIONS = {
    "left": Position("on the left", x=(0, 0.4)),
    "right": Position("on the right", x=(0.6, 1)),
    "center": Position("in the middle", x=(0.4, 0.6), y=(0.2, 0.8)),
    "top": Position("at the top", y=(0, 0.35)),
    "bottom": Position("at the bottom", y=(0.65, 1)),
    "foreground": Position("in the foreground", bottom=(0.8, 1), area=(0.01, 1)),
    "background": Position("in the background", bottom=(0, 0.75), area=(0, 0.3)),
    "distant": Position("in the distance", bottom=(0, 0.75), area=(0, 0.08)),
}


def positions(label: str) -> list[Position]:
    """The positions of which a label asks for any one. It has none unless each of its alternatives is one."""
    found = [POSITIONS.get(lexicon.attributes().canonical(each)) for each in lexicon.alternatives(label)]
    return [] if None in found else [*filter(None, found)]


def where(label: str) -> str:
    """A position in the words that follow a thing's name, such as "on the left". Empty for any other label."""
    return " or ".join(each.wording for each in positions(label))
