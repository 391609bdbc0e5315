"""Training on labelled steps: from files of requests to a network that has learned them."""

import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, layer_norm, normalize, pad

from scenehop.editor.cases import Case
from scenehop.editor.ise import base, weights
from scenehop.editor.ise.editor import IseEditor
from scenehop.editor.ise.encoder import Config
from scenehop.editor.ise.model import Ise
from scenehop.editor.ise.oracle import Oracle
from scenehop.editor.ise.reading import Column, Reader
from scenehop.editor.ise.slots import MAX_STEPS
from scenehop.editor.requests.captions import description, read_captions, read_dialogues
from scenehop.editor.requests.mixture import Mixture
from scenehop.editor.requests.templates import Templates
from scenehop.editor.training.examples import UNKNOWN, Batch, Chunks, Source, Teacher
from scenehop.editor.training.loop import Schedule, optimise
from scenehop.errors import ScenehopError
from scenehop.graph import Graph
from scenehop.models import pretrained

RATE = 2e-4
FURTHER_RATE = 4e-5  # for a network that is already trained
MARKS = 0.15  # the weight of each word's mark, against one choice of a step
NEARNESS = 14.0  # the logits that a label's own word gives it at first; a synonym gives about half
RARE_LABEL = 1 / 2000  # a label that cannot be copied joins the vocabulary if this share of the cases needs it


def teacher_of(config: Config) -> Teacher:
    return Teacher(Reader(pretrained.fetch(config.base), config.verbatim, config.converses), Oracle(config))


def prepare(start: Config | Path, cases: Sequence[Case], seed: int, converses: bool = False) -> Ise:
    """A new network, or the one in a file, with a vocabulary that serves these cases.

    With `converses` it is made ready to learn from conversations, if it has not before.
    """
    torch.manual_seed(seed)
    generated = tuple(dict.fromkeys(Templates.shipped().lists["label"]))
    if isinstance(start, Path):
        model = weights.load(start)
    else:
        model = base.untrained(replace(start, labels=start.labels or generated))
    config = model.config
    converses = config.converses or (converses and config.copy and not config.rebuild)
    missing = teacher_of(replace(config, converses=converses)).unsayable(cases)
    least = RARE_LABEL * len(cases) if config.copy else 0
    needed = [*generated * converses, *(label for label, times in missing.most_common() if times >= least)]
    labels = tuple(dict.fromkeys([*config.labels, *needed]))
    grown = Ise(replace(config, labels=labels, converses=converses), model.encoder.pieces)
    constants = torch.cat((model.constants.detach(), torch.zeros_like(grown.constants[len(model.constants) :])))
    constants = torch.where(
        constants.any(1, keepdim=True), constants, grown.constants.detach()
    )  # blank ones start at random
    if isinstance(start, Path) and (new := labels[len(config.labels) :])[1:]:
        constants[len(model.constants) :] = _by_meaning(model, new)
    meanings = pad(model.meanings.detach(), (0, 0, 0, len(labels) - len(config.labels)))
    if converses:
        meanings = torch.where(meanings.any(1, keepdim=True), meanings, _embedded(model, labels))
    grown.load_state_dict(model.state_dict() | {"constants": constants, "meanings": meanings})
    return grown.to(pretrained.best_device())


def _embedded(model: Ise, labels: Sequence[str]) -> torch.Tensor:
    """First meanings for labels: the base's embeddings of their words."""
    read = teacher_of(model.config).reader.read
    pieces = (read(Graph(), each).tokens[1:-1, Column.PIECE] for each in labels)
    return NEARNESS * normalize(torch.stack([model.encoder.pieces[each].mean(0) for each in pieces]))


@torch.no_grad()
def _by_meaning(model: Ise, labels: Sequence[str]) -> torch.Tensor:
    """First vectors for new labels, as the trained encoder reads their words, so that like meanings start out near."""
    editor = IseEditor(model)
    vectors = torch.stack(
        [editor.encode([editor.read(Graph(), each)]).vectors[0, MAX_STEPS + 1 : -1].mean(0) for each in labels]
    )
    return layer_norm(vectors - vectors.mean(0), vectors.shape[1:])


def mixture(config: Config, cases: Sequence[Case], captions: Sequence[Path] = (), generate: bool = True) -> Mixture:
    """The stream of training requests. Captions come from FACTUAL's CSV files, or from ChatIR's JSON."""
    labelled = list(filter(None, map(teacher_of(config).draft, cases)))
    if cases and not labelled:
        raise ScenehopError("None of the requests has a target that the editor can express.")
    if skipped := len(cases) - len(labelled):
        print(f"{skipped} of {len(cases)} requests are left out: the editor cannot express them.", file=sys.stderr)
    graphed = [each for path in captions if path.suffix != ".json" for each in read_captions(path)]
    whole = [text for path in captions if path.suffix == ".json" for text in read_dialogues(path)]
    plain = [text for text, _ in graphed] + whole * (len(graphed) // max(len(whole), 1) or 1)  # as many of each
    described = [draft for each in graphed if (draft := description(*each))]
    return Mixture(labelled, described, plain * config.converses, generate)


def as_they_are(cases: Sequence[Case]) -> Source:
    """The cases with no variation, for a benchmark whose training set is fixed."""
    return partial(_one_of, cases)


def _one_of(cases: Sequence[Case], rng: random.Random) -> Case:
    return rng.choice(cases)


def supervised_loss(model: Ise, batch: Batch) -> torch.Tensor:
    tokens, steps, taught, marks = batch.to(model.times.device)
    memory = model.encode(tokens)
    marking = binary_cross_entropy_with_logits(
        model.marks(memory), marks.float(), (marks != UNKNOWN).float(), reduction="sum"
    )
    return (MARKS * marking - model(memory, steps).sum((1, 2)).mul(taught).sum()) / len(steps)


def teach(model: Ise, source: Source, schedule: Schedule, checkpoint: Path | None = None, recipe: str = "") -> int:
    chunks = Chunks(teacher_of(model.config), source, schedule.batch, schedule.seed)
    return optimise(model.train(), chunks, partial(supervised_loss, model), schedule, checkpoint, recipe)
