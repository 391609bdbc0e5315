"""The FAISS shortlist: the pictures whose graphs' embeddings have the greatest inner product with the query's.

A graph's embedding is a row of bits. Each name, with every broader word for it, has a bit of its own, so an absence can
weigh against it. Attributes, counts and halves of relations share the remaining bits by hashing.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scenehop.gallery.store import Store
from scenehop.graph.kernel import Ints, compiled
from scenehop.graph.packed import Packed
from scenehop.language import lexicon
from scenehop.retrieval.bits import Bits
from scenehop.retrieval.costs import SoftCosts
from scenehop.retrieval.labels import KINDRED, Labels, Vocabulary
from scenehop.retrieval.weights import Weights
from scenehop.wish import Wish

LENGTH = 1024  # for each of a query's vectors
_OWN_BITS, _SHARED_BITS = 1024, 1024
_RARE_NAME_BITS = 3  # shared bits of a name that got none of its own
_MOST_COUNTED = 6
_MOST_KINDS = 4  # a word that stands for more names than this would set too many shared bits to tell anything
_HAS, _DOES, _UNDERGOES, _COUNTS, _IS = range(5)


class Shortlist:
    def __init__(self, store: Store, vocabulary: Vocabulary, costs: SoftCosts) -> None:
        self._vocabulary, self._costs = vocabulary, costs
        names = vocabulary.names
        uses = Counter({sense: int(names.uses[labels].sum()) for sense, labels in names.kinds.items()})
        self._own = {sense: _SHARED_BITS + n for n, (sense, _) in enumerate(uses.most_common(_OWN_BITS))}
        self._width = _SHARED_BITS + -(-len(self._own) // 32) * 32

        # What a name is expected to cost as an extra object: all of it if its bit is mostly set by the name itself.
        saliences = np.bincount(store.packed.names, store.sizes, len(store.names)) * vocabulary.name_rarities
        self._mean_salience = float(saliences.sum()) / len(store)
        self._extras = np.zeros(self._width, np.float32)
        for sense, bit in self._own.items():
            self._extras[bit] = saliences[names.equals.get(sense, [])].sum() / uses[sense]

        codes = partial(
            _embed,
            store.packed,
            self._width // 8,
            _padded([bit for sense in senses for bit in self._name_bits(sense)] for senses in names.senses),
            np.array([_hash(senses[0]) for senses in names.senses], np.int32),
            _padded(map(_hash, senses) for senses in vocabulary.attributes.senses),
            _padded(map(_hash, senses) for senses in vocabulary.predicates.senses),
            _padded(map(_hash, lexicon.predicates().converses(senses)) for senses in vocabulary.predicates.senses),
            vocabulary.counts,
        )
        self._bits = Bits(len(store), codes)
        self._nearness = lru_cache(4096)(self._near_bits)

    def rows(self, weights: Weights, k: int, length: int = LENGTH) -> NDArray[np.int64]:
        """Rows that very likely hold the k nearest pictures."""
        return self._bits.best(self._vectors(weights), max(length, 2 * k))

    def _vectors(self, weights: Weights) -> NDArray[np.float32]:
        """Three balances of wishes and context, for which FAISS scans in one pass.

        No one would do: FAISS rounds weights to 8 bits, which hides the context beside a wish's true weight, and a
        shared bit may be set by chance.
        """
        terms, wished = weights.terms, weights.wished
        shares, named = np.zeros((len(terms), self._width), np.float32), np.ones(len(terms), np.bool_)
        for t, (part, _, near) in enumerate(terms):
            named[t] = part.absent or not (part.attributes or part.predicate or part.count)
            for option in _options(part):
                for bit, share in (self._name_shares(option, near) if named[t] else self._shared_bits(option)).items():
                    shares[t, bit] = share
        true = np.array([term.weight for term in terms], np.float32)
        # A very rare thing is most of its picture's salience, and still costs no more than all extras together.
        extras = self._costs.extra * self._extras / (weights.salience + np.maximum(self._mean_salience, self._extras))
        extras[(shares[named] > 0).any(axis=0)] = 0
        balances = np.tile(true, (3 if wished else 1, 1))
        if wished:
            balances[1, :wished] = np.where(true[:wished] == true[:wished].max(), 1.6, 0.8)
            balances[2, :wished] = np.where(named[:wished], balances[1, :wished], 0.2)
        return np.einsum("vt,tb->vb", balances, shares) - extras

    def _name_shares(self, part: Wish, near: float) -> dict[int, float]:
        if not part.absent:
            return self._nearness(part.name, near)
        bit = self._own.get(self._vocabulary.names.senses_of(part.name)[0])
        return {} if bit is None or part.attributes or part.predicate or part.but else {bit: -1.0}

    def _near_bits(self, name: str, near: float) -> dict[int, float]:
        """Shares that add up, over the bits of any label, to about its credit for `name`."""
        names = self._vocabulary.names
        senses = names.resolve(name)
        credits = [
            1.0,
            *sorted((near * KINDRED * names.words.specificity(each) for each in senses[1:]), reverse=True),
            0,
        ]
        broader = sorted(senses[1:], key=names.words.specificity, reverse=True)
        return {
            bit: (credits[n] - credits[n + 1]) / len(self._name_bits(sense))
            for n, sense in enumerate([senses[0], *broader])
            if sense in names.kinds
            for bit in self._name_bits(sense)
        }

    def _shared_bits(self, part: Wish) -> dict[int, float]:
        if part.count:
            bit = self._own.get(self._vocabulary.names.senses_of(part.name)[0], -1)
            least, most = part.count
            bits = dict.fromkeys(_count_bits(bit, most + 1), -0.15) if most < _MOST_COUNTED else {}
            return bits | (dict.fromkeys(_count_bits(bit, min(least, _MOST_COUNTED)), 0.35) if least > 1 else {})
        if not part.predicate:
            label = _hash(self._vocabulary.attributes.senses_of(part.attributes[0])[0])
            return {_shared_bit(_HAS, name, label): 1.0 for name in self._kinds(part.name)}
        label = _hash(lexicon.predicates().canonical(part.predicate))
        ends = (_DOES, part.name), (_UNDERGOES, part.other)
        return {_shared_bit(role, name, label): 0.5 for role, end in ends for name in self._kinds(end)}

    def _kinds(self, name: str) -> list[int]:
        """The hashes of the gallery's names that are `name`: all if they are few, else only itself."""
        names: Labels = self._vocabulary.names
        own = names.senses_of(name)[0]
        labels = names.kinds.get(own, [])
        return [_hash(names.senses[n][0]) for n in labels] if len(labels) <= _MOST_KINDS else [_hash(own)]

    def _name_bits(self, sense: str) -> list[int]:
        if sense in self._own:
            return [self._own[sense]]
        return [_shared_bit(_IS, _hash(sense), n) for n in range(_RARE_NAME_BITS)]


def _options(part: Wish) -> list[Wish]:
    """The part once for each of its alternative names and attributes."""
    choices = map(lexicon.alternatives, (part.name, part.other, *part.attributes))
    return [replace(part, name=name, other=other, attributes=tuple(rest)) for name, other, *rest in product(*choices)]


def _hash(word: str) -> int:
    return zlib.crc32(word.encode("utf-8", "surrogatepass")) >> 1


def _padded(lists: Iterable[Iterable[int]]) -> Ints:
    rows: Sequence[list[int]] = [list(each) for each in lists]
    width = max(map(len, rows), default=0)
    return np.array([row + [-1] * (width - len(row)) for row in rows], np.int32).reshape(len(rows), width)


@njit(cache=True, nogil=True)
def _shared_bit(role: int, name: int, label: int) -> int:
    return ((name * 40_503 + label * 1_000_003 + role * 7_919_993) % 2_147_483_647 * 48_271 >> 7) % _SHARED_BITS


@njit(cache=True, nogil=True)
def _count_bits(name_bit: int, count: int) -> tuple[int, int]:
    """Two, or the many pictures with one cloud and one bit set by chance would hide the few with two clouds."""
    return _shared_bit(_COUNTS, name_bit, count), _shared_bit(_COUNTS, count, name_bit)


@compiled
def _embed(
    graphs: Packed,
    width: int,
    name_bits: Ints,
    name_hashes: Ints,
    attributes: Ints,
    predicates: Ints,
    converses: Ints,
    counts: Ints,
    start: int,
    stop: int,
) -> NDArray[np.uint8]:
    codes = np.zeros((stop - start, width), np.uint8)
    object_starts, relation_starts = graphs.object_starts[start:], graphs.relation_starts[start:]
    totals = np.zeros(8 * width, np.int64)

    def mark(row: int, bit: int) -> None:
        codes[row, bit >> 3] |= 1 << (bit & 7)

    def mark_each(row: int, role: int, item: int, senses: Ints, label: int) -> None:
        for n in range(senses.shape[1]):
            if senses[label, n] >= 0:
                mark(row, _shared_bit(role, name_hashes[graphs.names[item]], senses[label, n]))

    for row in range(len(codes)):
        first, last = object_starts[row], object_starts[row + 1]
        for item in range(first, last):
            things = 1
            for at in range(graphs.attribute_starts[item], graphs.attribute_starts[item + 1]):
                things = max(things, counts[graphs.attributes[at]])
                mark_each(row, _HAS, item, attributes, graphs.attributes[at])
            for n in range(name_bits.shape[1]):
                bit = name_bits[graphs.names[item], n]
                if bit >= 0:
                    if not codes[row, bit >> 3] >> (bit & 7) & 1:
                        totals[bit] = 0
                    mark(row, bit)
                    totals[bit] += things
                    for count in range(2, min(totals[bit], _MOST_COUNTED) + 1 if bit >= _SHARED_BITS else 0):
                        for each in _count_bits(bit, count):
                            mark(row, each)
        for r in range(relation_starts[row], relation_starts[row + 1]):
            subject, label, far = first + graphs.relations[r, 0], graphs.relations[r, 1], first + graphs.relations[r, 2]
            mark_each(row, _DOES, subject, predicates, label)
            mark_each(row, _UNDERGOES, far, predicates, label)
            mark_each(row, _DOES, far, converses, label)
            mark_each(row, _UNDERGOES, subject, converses, label)
    return codes
