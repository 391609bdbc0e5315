"""A retrieval benchmark as plain data, whatever file it came from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from scenehop.replay import Turns

DEPTH = 50  # ids kept of each ranking: the largest K of any protocol, and what the test servers ask for


class Protocol(Enum):
    """Whose rules a benchmark is scored by."""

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
    relevant: tuple[str, ...] = ()  # all that mAP counts
    subset: tuple[str, ...] = ()  # CIRR's look-alikes
    barred: str | None = None  # taken out of the ranking before it is scored
    among: tuple[str, ...] | None = None  # all that this query may find
    group: str | None = None  # queries about one photo, or by one participant, are not independent
    kinds: tuple[str, ...] = ()

    def pictures(self) -> Iterator[str]:
        yield from (shown for turns in self.rounds for shown, _ in turns if shown is not None)
        yield from (*self.targets, *self.relevant, *self.subset)

    def renamed(self, id_of: Callable[[str], str]) -> "BenchmarkQuery":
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
    protocol: Protocol
    queries: tuple[BenchmarkQuery, ...]
    split: tuple[str, ...] | None = None  # the pictures that are searched; None for the whole gallery
    names: dict[str, str] = field(default_factory=dict)  # the benchmark's own name for a gallery's id

    @cached_property
    def rounds(self) -> int:
        """How many rounds the longest query has."""
        return max(len(query.rounds) for query in self.queries)

    @property
    def scores_rounds(self) -> bool:
        """Whether it holds dialogues, which are scored by Hits@K and BRI too."""
        return self.protocol in (Protocol.CHAT_IR, Protocol.STUDY) or self.rounds > 1

    @property
    def has_targets(self) -> bool:
        return bool(self.queries[0].targets)


@dataclass(frozen=True, slots=True)
class Answer:
    """What one system made of one query."""

    ranks: tuple[int | None, ...]  # the target's place from 1 in each round; None if it is not among what was ranked
    top: tuple[str, ...]  # the first DEPTH ids of the last round
    subset: tuple[str, ...] = ()  # the query's subset, as far as it was ranked, in the system's order
    denied: bool | None = None  # whether the first hit was said to miss a wish; None from a system that only ranks
    refusal: str = ""  # why Scenehop would not take one of the requests
