"""Training on labelled steps: from files of requests to a network that has learned them."""

import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from scenehop.editor.cases import Case
from scenehop.editor.ise import weights
from scenehop.editor.ise.encoder import Config
from scenehop.editor.ise.model import Ise
from scenehop.editor.ise.oracle import Oracle
from scenehop.editor.ise.reading import Reader
from scenehop.editor.requests.captions import description, read_captions
from scenehop.editor.requests.mixture import Mixture
from scenehop.editor.requests.templates import Templates
from scenehop.editor.training.examples import Batch, Chunks, Source, Teacher
from scenehop.editor.training.loop import Schedule, optimise
from scenehop.errors import ScenehopError
from scenehop.models import pretrained

RATE = 2e-4
FURTHER_RATE = 4e-5  # for a network that is already trained
RARE_LABEL = 1 / 2000  # a label that cannot be copied joins the vocabulary if this share of the cases needs it


def teacher_of(config: Config) -> Teacher:
    return Teacher(Reader(pretrained.fetch(config.base), config.verbatim), Oracle(config))


def prepare(start: Config | Path, cases: Sequence[Case], seed: int) -> Ise:
    """A new network, or the one in a file, with a vocabulary that serves these cases."""
    torch.manual_seed(seed)
    if isinstance(start, Path):
        model = weights.load(start)
    else:
        model = weights.from_base(replace(start, labels=start.labels or tuple(Templates.shipped().lists["label"])))
    missing = teacher_of(model.config).unsayable(cases)
    least = RARE_LABEL * len(cases) if model.config.copy else 0
    labels = [label for label, times in missing.most_common() if times >= least]
    grown = Ise(replace(model.config, labels=(*model.config.labels, *labels)), model.encoder.pieces)
    constants = torch.cat((model.constants, grown.constants[len(model.constants) :]))
    grown.load_state_dict(model.state_dict() | {"constants": constants})
    return grown.to(pretrained.best_device())


def mixture(config: Config, cases: Sequence[Case], captions: Sequence[Path] = (), generate: bool = True) -> Mixture:
    labelled = list(filter(None, map(teacher_of(config).draft, cases)))
    if cases and not labelled:
        raise ScenehopError("None of the requests has a target that the editor can express.")
    if skipped := len(cases) - len(labelled):
        print(f"{skipped} of {len(cases)} requests are left out: the editor cannot express them.", file=sys.stderr)
    described = [draft for path in captions for each in read_captions(path) if (draft := description(*each))]
    return Mixture(labelled, described, generate=generate)


def as_they_are(cases: Sequence[Case]) -> Source:
    """The cases with no variation, for a benchmark whose training set is fixed."""
    return partial(_one_of, cases)


def _one_of(cases: Sequence[Case], rng: random.Random) -> Case:
    return rng.choice(cases)


def supervised_loss(model: Ise, batch: Batch) -> torch.Tensor:
    tokens, steps = batch.to(model.times.device)
    return -model(model.encode(tokens), steps).sum() / len(steps)


def teach(model: Ise, source: Source, schedule: Schedule, checkpoint: Path | None = None, recipe: str = "") -> int:
    chunks = Chunks(teacher_of(model.config), source, schedule.batch, schedule.seed)
    return optimise(model.train(), chunks, partial(supervised_loss, model), schedule, checkpoint, recipe)
