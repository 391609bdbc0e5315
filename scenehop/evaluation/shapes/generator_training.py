"""Trains the program generators: one for each benchmark, and one on freely worded requests for the page."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

import torch

from scenehop.editor.programs.engine import Engine
from scenehop.editor.programs.generator import ProgramGenerator, tokenise
from scenehop.editor.programs.language import ACTIONS
from scenehop.editor.programs.training import Config, Episode, finetune, pretrain
from scenehop.editor.programs.wording import Labelled, free_request
from scenehop.evaluation.shapes.benchmark import ParsedBenchmark
from scenehop.evaluation.shapes.queries import VIEWS, ShapesQuery, generate
from scenehop.scenes.shapes import world

LABELLED = {"css": 30, "crir": 300}  # labelled programs, as in the paper; a third for each action
STEPS, UNLABELLED_STEPS = 600, 1000  # of REINFORCE, with and without labelled programs
PRETRAINING_STEPS = 400
PAGE_STEPS = 3500
CURVE_POINTS, VALIDATION_QUERIES = 20, 1500

UNLABELLED = Config(samples=32, rate=1e-3, lexicon_rate=0.1, exploration=0.06)
ADD_DELAY = 10  # a request that adds a thing is scheduled as if it had this many more words
NULL_BIAS = 3.0  # with no labels to say so, start from the guess that most words stand for no module


@dataclass(frozen=True, slots=True)
class Progress:
    """One point of a learning curve, with the generator that is being trained."""

    step: int  # of fine-tuning; 0 is the pretrained generator
    right: float  # per cent of validation requests whose program does exactly what was asked
    generator: ProgramGenerator


def train_on_benchmark(
    parsed: ParsedBenchmark, reward: str, seed: int, labels: int | None = None, steps: int | None = None
) -> Iterator[Progress]:
    """Trains a generator on a benchmark's training split, and yields its progress. It reads only `labels` programs."""
    name, queries = parsed.benchmark.name, parsed.benchmark.queries
    labels = LABELLED[name] if labels is None else labels
    steps = (STEPS if labels else UNLABELLED_STEPS) if steps is None else steps
    random = Random(seed)
    generator = _untrained([query.labelled for query in queries], seed)
    by_action = [[query.labelled for query in queries if query.program.action == action] for action in ACTIONS]
    labelled = [each for pool in by_action for each in random.sample(pool, min(len(pool), -(-labels // 3)))][:labels]
    config = Config() if labelled else UNLABELLED
    if labelled:
        pretrain(generator, labelled, PRETRAINING_STEPS, random, config)
    else:
        generator.context.bias.data += NULL_BIAS * generator.made_of[:, 0]

    check = _Validation(name)
    yield Progress(0, check(generator), generator)
    episodes = [
        Episode(query.labelled.request, parsed.graph(query.source), partial(parsed.distance, picture=query.target))
        for query in sorted(queries, key=partial(_difficulty, parsed))
    ]
    for step in finetune(generator, episodes, labelled, reward, steps, random, config):
        if step % max(1, steps // CURVE_POINTS) == 0 or step == steps:
            yield Progress(step, check(generator), generator)


def _difficulty(parsed: ParsedBenchmark, query: ShapesQuery) -> int:
    """The key that orders the training requests: short ones first, and additions later.

    A bare "add" earns an addition's whole reward, so a generator that meets additions first learns to say nothing else.
    """
    grows = len(parsed.things[query.target]) > len(parsed.things[query.source])
    return len(tokenise(query.labelled.request)) + ADD_DELAY * grows


def train_for_the_page(seed: int = 0, steps: int = PAGE_STEPS) -> ProgramGenerator:
    """Trains the page's generator by supervision. It enters no benchmark, so its labelled programs are not rationed."""
    random, config = Random(seed), Config(hidden=0.03, rate=6e-3, lexicon_rate=1e-2)
    labelled = [free_request(random) for _ in range(min(100_000, steps * config.requests))]
    generator = _untrained(labelled, seed)
    pretrain(generator, labelled, steps, random, config)
    return generator


def _untrained(examples: list[Labelled], seed: int) -> ProgramGenerator:
    """Makes a generator that knows the examples' words and modules, but not how they go together."""
    torch.manual_seed(seed)
    words = (word for example in examples for word in tokenise(example.request))
    return ProgramGenerator(words, (module for example in examples for module in example.modules))


class _Validation:
    """Measures the share of right programs, on the true graphs of held-out scenes. It does not affect training."""

    def __init__(self, name: str) -> None:
        benchmark = generate(name, "validation", 0, VALIDATION_QUERIES)
        self._requests = [tokenise(query.labelled.request) for query in benchmark.queries]
        sources = (benchmark.pictures[query.source].things for query in benchmark.queries)
        self._engines = [Engine(world.graph_of(things, VIEWS[name])) for things in sources]
        self._asked = [query.labelled.modules for query in benchmark.queries]

    def __call__(self, generator: ProgramGenerator) -> float:
        cases = zip(self._engines, generator.generate(self._requests), self._asked, strict=True)
        return (
            100
            * sum(e.apply(e.change(ours)) == e.apply(e.change(asked)) for e, ours, asked in cases)
            / VALIDATION_QUERIES
        )
