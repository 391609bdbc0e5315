"""What is searched for: an edited graph, and the wishes that stand."""

from dataclasses import dataclass

from scenehop import lexicon
from scenehop.graph import Graph

UNLIMITED = 1_000_000
NONE = (0, 0)

Look = tuple[float, ...] | str  # an embedding, or the id of the picture whose embedding it is


@dataclass(frozen=True, slots=True)
class Wish:
    """A thing ("dog"), a thing with attributes ("red car") or a relation ("boy holding racket").

    A wish is either tied to `objects` of the query, and matched through the GED's mapping, or it has a `count` that
    holds for the picture as a whole. An absence is the count NONE.
    """

    name: str
    attributes: tuple[str, ...] = ()
    predicate: str = ""
    other: str = ""  # the name at the relation's far end
    objects: tuple[int, ...] = ()  # ids; the graph need not hold them
    count: tuple[int, int] | None = None  # least, most
    turn: int = 0  # when it was made

    @property
    def absent(self) -> bool:
        return self.count == NONE

    @property
    def is_about_a_thing(self) -> bool:
        """Whether it asks only that a thing be there, or not be there."""
        return not (self.attributes or self.predicate) and bool(self.objects or self.absent)

    def __str__(self) -> str:
        """In plain words: "a red car", "a boy holding a racket", "no cars", "2 dogs"."""
        least, most = self.count or (1, 1)
        thing = " ".join([*self.attributes, self.name or "thing"])
        if self.count is None:
            thing = lexicon.with_article(thing)
        elif least == most:
            thing = f"{least or 'no'} {thing if least == 1 else lexicon.plural(thing)}"
        else:
            limit, number = ("least", least) if most == UNLIMITED else ("most", most)
            thing = f"at {limit} {number} {thing if number == 1 else lexicon.plural(thing)}"
        return f"{thing} {self.predicate} {lexicon.with_article(self.other)}" if self.predicate else thing


@dataclass(frozen=True, slots=True)
class Query:
    graph: Graph
    wishes: tuple[Wish, ...] = ()
    look: Look | None = None  # of the picture on screen
    earlier: tuple[Look, ...] = ()  # of the last few before it
