"""The decoder for one request, in numpy. It does what decoding.py does, and a test holds the two against each other.

A step is some hundred operations on single vectors, where torch's cost for each call, not arithmetic, sets the time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import nn

from scenehop.editor.ise.decoding import CLOSE, Expansion
from scenehop.editor.ise.extended import Kind
from scenehop.editor.ise.model import HEAD_WIDTH, Ise
from scenehop.editor.ise.reading import Column
from scenehop.editor.ise.slots import END, FIRST_KIND, LONGEST_COPY, MAX_STEPS, NO, OF_THE_GRAPH, Field, Sort

Array = np.ndarray
Options = tuple[Array, Array]  # the slots that a choice could take, and their probabilities

DELETE, KEEP, OBJECT = FIRST_KIND + Kind.DELETE, FIRST_KIND + Kind.KEEP, FIRST_KIND + Kind.OBJECT


class _Before(NamedTuple):
    """The decoder's state before a step."""

    h: Array
    kind: int  # of the step before
    free: Array  # what an edge may still point at
    sorts: Array


class _Path(NamedTuple):
    """An expansion in the making."""

    columns: Array
    vectors: Array  # of every slot
    attended: Array
    odds: Array  # of copying each slot
    words: Array  # each token's unit embedding in the base
    before: list[_Before]
    steps: list[list[int]]
    options: dict[tuple[int, int], Options]  # by step and field


class _Affine:
    """A torch Linear or LayerNorm."""

    def __init__(self, module: nn.Module) -> None:
        self.weight, self.bias = (each.detach().cpu().numpy() for each in module.parameters())

    def __call__(self, x: Array) -> Array:
        return (self.weight.dot(x) if self.weight.ndim == 2 else _normalised(x) * self.weight) + self.bias


class SingleDecoder:
    def __init__(self, model: Ise) -> None:
        self.slots, self.grammar = model.slots, model.grammar.cpu().numpy()
        self.fields = [[n for n in Field if n and self.grammar[n, kind].any()] for kind in range(END + 1)]
        self.constants, self.times = (each.detach().cpu().numpy() for each in (model.constants, model.times))
        self.meanings, self.pieces = model.meanings.detach().cpu().numpy(), model.encoder.pieces
        self.fusion = [{name: _Affine(each) for name, each in layer.named_children()} for layer in model.fusion]
        self.queries, self.updates = (list(map(_Affine, each)) for each in (model.queries, model.updates))
        self.keys_values, self.node_norm = _Affine(model.keys_values), _Affine(model.node_norm)
        # The node's layer by field, as most fields hold a constant, whose product is known beforehand.
        node = _Affine(model.node)
        self.node = np.stack(np.split(node.weight, len(Field), 1))
        self.constant_in_node = self.constants @ self.node.transpose(0, 2, 1)
        self.node_bias = node.bias

    def expand(self, tokens: Array, vectors: Array, attended: Array, sorts: Array, odds: Array) -> list[Expansion]:
        """The likeliest expansion, and the one from its fork if it has one.

        It takes a Reading's tokens and `copying_odds`, and the model's Memory and `attended` vectors, without a batch.
        """
        columns = np.concatenate((np.zeros((self.slots.first_token, len(Column)), tokens.dtype), tokens)).T
        vectors = np.concatenate((self.constants, vectors))
        start = _Before(vectors[self.slots.first_token], FIRST_KIND, np.ones(len(vectors), bool), sorts)
        words = self.pieces[tokens[:, Column.PIECE]].float().cpu().numpy()
        words /= np.sqrt(np.vecdot(words, words))[:, None]
        odds = np.concatenate((np.zeros(self.slots.first_token, odds.dtype), odds))
        path = _Path(columns, vectors, attended.copy(), odds, words, [start], [], {})
        first = self._finish(path)
        if not first.fork:
            return [first]
        shared = (len(first.fork) - 1) // len(Field)  # steps, which need not be taken again
        options = {key: each for key, each in path.options.items() if key[0] < shared}
        path = path._replace(before=path.before[: shared + 1], steps=path.steps[:shared], options=options)
        return [first, self._finish(path, first.fork)]

    def _finish(self, path: _Path, prefix: Sequence[int] = ()) -> Expansion:
        """Adds steps to a path until it ends, with the choices that a prefix dictates and then the likeliest."""
        first_node, first_token = self.slots.first_node, self.slots.first_token
        columns, vectors, attended, odds, words, before, steps, options = path
        hidden = np.zeros(len(vectors) - first_node, np.float32)
        hidden[len(steps) : MAX_STEPS] = -np.inf
        for time in range(len(steps), MAX_STEPS):
            h, kind, free, sorts = before[time]
            h = self._fuse(h, attended, hidden)
            steps.append(step := [NO] * len(Field))
            waiting = [0]
            while waiting:
                field = waiting.pop(0)
                slots = self._allowed(field, kind, step, sorts, columns, free)
                if not len(slots):
                    continue
                query = self.queries[field](h) * len(h) ** -0.5
                scores = vectors.dot(query)[slots] if field == Field.LABEL else vectors[slots].dot(query)
                if field == Field.LABEL and 0 < len(self.meanings) < len(slots):
                    self._by_meaning(scores, words[slots[len(self.meanings) :] - first_token])
                if field == Field.LABEL and kind - FIRST_KIND in OF_THE_GRAPH:
                    scores += odds[slots]
                options[time, field] = slots, _softmax(scores)
                place = time * len(Field) + field
                step[field] = slot = prefix[place] if place < len(prefix) else int(slots[scores.argmax()])
                if field == Field.KIND:
                    if (kind := slot) == END:
                        return _weighed(steps, options, columns[Column.TWINS])
                    waiting = list(self.fields[kind])
                if waiting:
                    h = _normalised(h + _gelu(self.updates[field](np.concatenate((h, vectors[slot])))))
            vectors[first_node + time] = node = self._join(step, vectors, time)
            attended[:, :, time], hidden[time] = self.keys_values(node).reshape(attended[:, :, 0].shape), 0
            if kind == OBJECT:
                sorts = sorts.copy()
                sorts[first_node + time] = Sort.NEW_OBJECT
            elif kind in (DELETE, KEEP):
                marked = _edges(step, columns[Column.TWINS])
                free = free & ~marked
                if kind == DELETE:
                    free &= ~marked[first_token:][columns[Column.OWNER : Column.OTHER + 1]].any(0)
            before.append(_Before(vectors[first_token] + node, kind, free, sorts))
        return _weighed(steps, options, columns[Column.TWINS])

    def _by_meaning(self, scores: Array, words: Array) -> None:
        labels = len(self.meanings)
        nearness = self.meanings.dot(_softmax(scores[labels:]).dot(words))
        scores[:labels] += nearness - np.log(_softmax(scores[:labels]).dot(np.exp(nearness)))

    def _fuse(self, h: Array, attended: Array, hidden: Array) -> Array:
        for n, layer in enumerate(self.fusion):
            scores = attended[2 * n] @ layer["query"](h).reshape(-1, HEAD_WIDTH, 1)
            read = _softmax(scores[:, None, :, 0] * HEAD_WIDTH**-0.5 + hidden) @ attended[2 * n + 1]
            h = layer["attention_norm"](h + layer["out"](read.ravel()))
            h = layer["norm"](h + layer["down"](_gelu(layer["up"](h))))
        return h

    def _join(self, step: list[int], vectors: Array, time: int) -> Array:
        node = self.node_bias + self.times[time]
        for field, slot in enumerate(step):
            known = slot < len(self.constants)
            node += self.constant_in_node[field, slot] if known else self.node[field].dot(vectors[slot])
        return self.node_norm(node)

    def _allowed(self, field: int, kind: int, step: list[int], sorts: Array, columns: Array, free: Array) -> Array:
        edge, first = step[Field.EDGE], step[Field.LABEL]
        if (field == Field.TWINS and not columns[Column.TWINS, edge]) or (
            field > Field.LABEL and first < self.slots.first_token
        ):
            return sorts[:0]
        allowed = self.grammar[field, kind][sorts]
        if field in (Field.EDGE, Field.OTHER):
            allowed &= free
            allowed[edge] = False
        elif field == Field.LAST:
            allowed &= columns[Column.NODE] == columns[Column.NODE, first]
            allowed[:first] = allowed[first + LONGEST_COPY :] = False
        return allowed.nonzero()[0]


def _edges(step: list[int], twins: Array) -> Array:
    edge = step[Field.EDGE]
    return twins == twins[edge] if step[Field.TWINS] else np.arange(len(twins)) == edge


def _weighed(steps: list[list[int]], options: dict[tuple[int, int], Options], twins: Array) -> Expansion:
    confidence, closest, fork = 1.0, CLOSE, []
    for (time, field), (slots, chances) in options.items():
        step = steps[time]
        if field == Field.EDGE:
            alike = [each for each in steps[time:] if each[0] == step[0]] if step[0] in (DELETE, KEEP) else [step]
            equal = np.logical_or.reduce([_edges(each, twins) for each in alike])[slots]
        else:
            equal = slots == step[field]
        confidence *= (chance := float(chances.dot(equal)))
        if 1 - chance > closest * chance and (rivals := chances * ~equal).max() > closest * chance:
            closest = rivals.max() / max(chance, 1e-30)
            fork = [slot for each in steps[:time] for slot in each] + step[:field] + [int(slots[rivals.argmax()])]
    return Expansion(steps, min(confidence, 1.0), fork)


def _normalised(x: Array) -> Array:
    x = x - x.sum() / len(x)
    return x * (float(x.dot(x)) / len(x) + 1e-5) ** -0.5


def _gelu(x: Array) -> Array:
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))


def _softmax(x: Array) -> Array:
    x = np.exp(x - x.max(-1, keepdims=True))
    return x / x.sum(-1, keepdims=True)
