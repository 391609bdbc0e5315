"""What each difference between a query and a picture costs. A gallery names one of these."""

from dataclasses import dataclass

WILDCARD = "object"  # under plain costs, a name that matches any other


@dataclass(frozen=True, slots=True)
class SoftCosts:
    """For real scenes, where no picture is the edited graph: wishes weigh most, and the rest is context."""

    wish: float = 6.0  # a wish that is wholly missed
    context: float = 1.0  # all the other parts of the edited graph together
    extra: float = 1.0  # the most that a picture's other objects cost together
    look: float = 0.0  # times the cosine distance between the picture's look and the wanted one
    surprise: float = 7.0  # the −log p from which an uncertain wish counts as wholly missed
    apart: float = 0.2  # of `context` and `look`, when the newest request describes a picture by itself
    words: float = 0.3  # for each point by which a picture fits a description worse
    names: float = 0.05  # the same, for a request that only names things
    described: float = 1.0  # of a wish's weight, if it comes from a description, whose words say the same
    detail: float = 1.0  # of a wish's weight, if it is for an attribute or a relation
    burst: float | None = None  # the cosine from which two pictures are near-duplicates, and one hit


@dataclass(frozen=True, slots=True)
class PlainCosts:
    """The GED reward paper's, for worlds in which the edited graph exists. An object costs 1 to delete or insert."""

    attribute: float  # a wrong name or attribute; what the query leaves out is free
    relation: float
    places: frozenset[str] = frozenset()  # attributes that tie an object to its place, so a wrong one costs 2


Costs = SoftCosts | PlainCosts

_CELLS = frozenset(f"{row}-{column}" for row in ("top", "middle", "bottom") for column in ("left", "center", "right"))

COSTS: dict[str, Costs] = {
    "labelled": SoftCosts(look=0.3),
    # Fitted by benchmarks/photo_weights.py.
    "photos": SoftCosts(
        context=0.6, extra=0.25, look=2.5, words=0.7, names=0.02, described=0.09, detail=0.26, burst=0.97
    ),
    "css": PlainCosts(attribute=1 / 3, relation=0.0, places=_CELLS),
    "crir": PlainCosts(attribute=1 / 4, relation=1 / 16),
}
