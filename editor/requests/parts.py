"""The things and links of a training request's graph, each marked with its fate and with when it was wished for."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from scenehop.graph import Box

STAYS, ADDED, REMOVED, KEPT, DENIED, TAKEN_BACK = "", "+", "-", "=", "!", "?"
EARLIER, NEWEST = 1, 2  # the stars on a part that an earlier request, or the last one, asked for


@dataclass(slots=True, eq=False)
class Thing:
    name: str
    fate: str = STAYS
    attributes: dict[str, str] = field(default_factory=dict)  # label: fate
    successor: str = ""  # the name that replaces this one
    box: Box | None = None
    stars: int = 0
    starred: dict[str, int] = field(default_factory=dict)  # label: stars
    said: str | None = None  # the request's words for it, where they cannot be found by its name

    def copy(self) -> Thing:
        return replace(self, attributes=dict(self.attributes), starred=dict(self.starred))

    def labels(self, *fates: str) -> list[str]:
        return [label for label, fate in self.attributes.items() if fate in fates]


@dataclass(slots=True, eq=False)
class Link:
    subject: Thing
    predicate: str
    object: Thing
    fate: str = STAYS
    stars: int = 0
