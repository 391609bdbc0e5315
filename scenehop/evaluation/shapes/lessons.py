"""What the program generators are trained on: the benchmarks as seen from pixels, and free requests for the page."""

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
from scenehop.evaluation.shapes.benchmark import Seen
from scenehop.evaluation.shapes.queries import VIEWS, Query, generate
from scenehop.scenes.shapes import world

LABELLED = {"css": 30, "crir": 300}  # as in the paper, a third for each action
STEPS, UNLABELLED_STEPS = 600, 1000
PRETRAINING = 400
EDITOR_STEPS = 3500
CHECKS, CHECKED = 20, 1500  # points of a learning curve, and validation requests behind each

UNLABELLED = Config(samples=32, rate=1e-3, lexicon_rate=0.1, exploration=0.06)
ADD_DELAY = 10  # in words
NULL_BIAS = 3.0  # with no labels to say so, start from the guess that most words stand for no module


@dataclass(frozen=True, slots=True)
class Progress:
    step: int  # of fine-tuning; 0 is the pretrained generator
    right: float  # per cent of validation requests whose program does exactly what was asked
    generator: ProgramGenerator


def learn(
    seen: Seen, reward: str, seed: int, labels: int | None = None, steps: int | None = None
) -> Iterator[Progress]:
    """Trains one generator on a benchmark's training split. Of its programs, only `labels` are ever read."""
    name, queries = seen.benchmark.name, seen.benchmark.queries
    labels = LABELLED[name] if labels is None else labels
    steps = (STEPS if labels else UNLABELLED_STEPS) if steps is None else steps
    random = Random(seed)
    generator = _untrained([query.labelled for query in queries], seed)
    by_action = [[query.labelled for query in queries if query.program.action == action] for action in ACTIONS]
    labelled = [each for pool in by_action for each in random.sample(pool, min(len(pool), -(-labels // 3)))][:labels]
    config = Config() if labelled else UNLABELLED
    if labelled:
        pretrain(generator, labelled, PRETRAINING, random, config)
    else:
        generator.context.bias.data += NULL_BIAS * generator.made_of[:, 0]

    check = _Validation(name)
    yield Progress(0, check(generator), generator)
    episodes = [
        Episode(query.labelled.request, seen.graph(query.source), partial(seen.distance, picture=query.target))
        for query in sorted(queries, key=partial(_difficulty, seen))
    ]
    for step in finetune(generator, episodes, labelled, reward, steps, random, config):
        if step % max(1, steps // CHECKS) == 0 or step == steps:
            yield Progress(step, check(generator), generator)


def _difficulty(seen: Seen, query: Query) -> int:
    """Short requests are easy. Those whose target holds more things wait: a bare "add" earns their whole reward, and a
    generator that meets them first says nothing else."""
    grows = len(seen.things[query.target]) > len(seen.things[query.source])
    return len(tokenise(query.labelled.request)) + ADD_DELAY * grows


def learn_for_the_page(seed: int = 0, steps: int = EDITOR_STEPS) -> ProgramGenerator:
    """The page's generator is no benchmark entry, so it learns from as many labelled programs as it can use."""
    random, config = Random(seed), Config(hidden=0.03, rate=6e-3, lexicon_rate=1e-2)
    labelled = [free_request(random) for _ in range(min(100_000, steps * config.requests))]
    generator = _untrained(labelled, seed)
    pretrain(generator, labelled, steps, random, config)
    return generator


def _untrained(examples: list[Labelled], seed: int) -> ProgramGenerator:
    """It knows which words and which modules exist, and nothing of how they go together."""
    torch.manual_seed(seed)
    words = (word for example in examples for word in tokenise(example.request))
    return ProgramGenerator(words, (module for example in examples for module in example.modules))


class _Validation:
    """Measures programs alone, on true graphs of scenes that neither training nor testing has. It steers nothing."""

    def __init__(self, name: str) -> None:
        benchmark = generate(name, "validation", 0, CHECKED)
        self._requests = [tokenise(query.labelled.request) for query in benchmark.queries]
        sources = (benchmark.pictures[query.source].things for query in benchmark.queries)
        self._engines = [Engine(world.graph_of(things, VIEWS[name])) for things in sources]
        self._asked = [query.labelled.modules for query in benchmark.queries]

    def __call__(self, generator: ProgramGenerator) -> float:
        cases = zip(self._engines, generator.generate(self._requests), self._asked, strict=True)
        return 100 * sum(e.apply(e.change(ours)) == e.apply(e.change(asked)) for e, ours, asked in cases) / CHECKED
