"""A retrieval benchmark and a system's answers, as plain data. It knows nothing of file formats or scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from scenehop.replay import Turns

DEPTH = 50  # ids kept of each ranking: the largest K of any protocol, and the length that test servers want


class Protocol(Enum):
    """The rules by which a benchmark is scored. Each value is the name that users see."""

    CIRR = "CIRR"
    CIRCO = "CIRCO"
    FASHION_IQ = "FashionIQ"
    CHAT_IR = "ChatIR's dialogues"
    COCO = "COCO's captions"
    DESCRIPTIONS = "photos' descriptions"
    PLAIN = "JSON lines"
    STUDY = "a study's log"


@dataclass(frozen=True, slots=True)
class BenchmarkQuery:
    """One search for a known picture."""

    id: str
    rounds: tuple[Turns, ...]  # the system ranks once for each; most benchmarks have one round of one turn
    targets: tuple[str, ...] = ()  # any of them is right; a test split has none
    relevant: tuple[str, ...] = ()  # the pictures that mAP counts as right
    subset: tuple[str, ...] = ()  # the similar pictures among which CIRR's subset recall is measured
    barred: str | None = None  # a picture that is removed from the ranking before it is scored
    among: tuple[str, ...] | None = None  # the only pictures that this query searches; None for all
    group: str | None = None  # shared by queries that are not independent, such as those of one participant
    kinds: tuple[str, ...] = ()  # categories that get a score of their own

    def pictures(self) -> Iterator[str]:
        """Yields the name of every picture that the query mentions."""
        yield from (shown for turns in self.rounds for shown, _ in turns if shown is not None)
        yield from (*self.targets, *self.relevant, *self.subset)

    def with_ids(self, id_of: Callable[[str], str]) -> "BenchmarkQuery":
        """Returns the query with each picture's name replaced by `id_of(name)`."""
        return replace(
            self,
            rounds=tuple(tuple((shown and id_of(shown), said) for shown, said in turns) for turns in self.rounds),
            targets=tuple(map(id_of, self.targets)),
            relevant=tuple(map(id_of, self.relevant)),
            subset=tuple(map(id_of, self.subset)),
            barred=self.barred and id_of(self.barred),
        )


@dataclass(frozen=True)
class Benchmark:
    """A set of queries, with the pictures to search and the rules to score by."""

    protocol: Protocol
    queries: tuple[BenchmarkQuery, ...]
    split: tuple[str, ...] | None = None  # the pictures that are searched; None for the whole gallery
    names: dict[str, str] = field(default_factory=dict)  # the benchmark's own name for a gallery's id

    @cached_property
    def rounds(self) -> int:
        """How many rounds the longest query has."""
        return max(len(query.rounds) for query in self.queries)

    @property
    def has_dialogues(self) -> bool:
        """Whether the queries are dialogues, which are also scored by Hits@K and BRI."""
        return self.protocol in (Protocol.CHAT_IR, Protocol.STUDY) or self.rounds > 1

    @property
    def has_targets(self) -> bool:
        """Whether the benchmark can be scored here. A test split has no targets."""
        return bool(self.queries[0].targets)


@dataclass(frozen=True, slots=True)
class Answer:
    """One system's result for one query."""

    ranks: tuple[int | None, ...]  # the target's rank in each round, from 1; None if it was not ranked
    top: tuple[str, ...]  # the first DEPTH ids of the last round
    subset: tuple[str, ...] = ()  # the ranked pictures of the query's subset, in the system's order
    denied: bool | None = None  # whether the first hit is said to miss a wish; None if the system gives no verdicts
    refusal: str = ""  # Scenehop's message, if it refused one of the requests
