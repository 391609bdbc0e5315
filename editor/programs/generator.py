"""The program generator: a sequence model that gives each word of a request one module, or NULL."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from scenehop.editor.programs.language import split
from scenehop.models.weights_file import read_weights, write_weights

KIND = "program generator"  # of weights file
NULL = 0  # among the modules
PAD, UNKNOWN = 0, 1  # among the words
EMBEDDING, HIDDEN = 48, 64


def tokenise(request: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*|[,;.!?]", request.casefold().replace("’", "'"))


class ProgramGenerator(nn.Module):
    """A module's score is that of its role plus that of its argument, each from the word itself and from its context.

    So what "shiny" was found to mean in a filter also holds when it is the value of a make, which is what lets a few
    labelled programs go far.
    """

    def __init__(self, words: Iterable[str], modules: Iterable[str]) -> None:
        super().__init__()
        self.words = {word: n for n, word in enumerate(sorted(set(words)), 2)}
        self.names = ["", *sorted(set(modules))]
        parts = [
            {role.partition("_")[0], f"[{argument}]" if argument else role} for role, argument in map(split, self.names)
        ]
        factors = sorted(set().union(*parts))
        self.made_of: Tensor
        self.register_buffer("made_of", torch.tensor([[float(f in each) for each in parts] for f in factors]), False)

        self.lexicon = nn.Embedding(len(self.words) + 2, len(factors))
        nn.init.zeros_(self.lexicon.weight)
        self.embedding = nn.Embedding(len(self.words) + 2, EMBEDDING)
        nn.init.normal_(self.embedding.weight, std=0.01)  # a word that no label has covered yet looks like a hidden one
        self.onwards = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.backwards = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.context = nn.Linear(2 * HIDDEN, len(factors))

    def forward(self, words: Tensor, hidden: Tensor | None = None) -> Tensor:
        """[requests, words] -> log probabilities [requests, words, modules]. The context cannot see `hidden` words."""
        embedded = self.embedding(words) if hidden is None else self.embedding(words) * ~hidden[..., None]
        # Each request is reversed within its own length, so that its padding changes nothing.
        mirror = ((words != PAD).sum(1, keepdim=True) - 1 - torch.arange(words.shape[1])) % words.shape[1]
        backwards = self.backwards(embedded.take_along_dim(mirror[..., None], 1))[0].take_along_dim(
            mirror[..., None], 1
        )
        context = self.context(torch.cat([self.onwards(embedded)[0], backwards], -1))
        return ((self.lexicon(words) + context) @ self.made_of).log_softmax(-1)

    def encode(self, requests: Iterable[Sequence[str]]) -> Tensor:
        rows = [torch.tensor([self.words.get(word, UNKNOWN) for word in words]) for words in requests]
        return pad_sequence(rows, batch_first=True, padding_value=PAD)

    def spell(self, choices: Iterable[int]) -> tuple[str, ...]:
        """The modules of one choice a word. Neighbouring words that chose the same module ("in front of") share it."""
        return tuple(self.names[choice] for choice, _ in groupby(choices) if choice != NULL)

    @torch.inference_mode()
    def generate(self, requests: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        programs: list[tuple[str, ...]] = []
        for start in range(0, len(requests), 256):
            words = self.encode(requests[start : start + 256])
            programs += map(self.spell, self(words).argmax(-1).masked_fill(words == PAD, NULL).tolist())
        return programs

    @torch.inference_mode()
    def best(self, words: Sequence[str]) -> tuple[tuple[str, ...], float]:
        """The likeliest modules of one request, and their probability over all the ways of padding them."""
        log_probs = self(self.encode([words]))[0]
        modules = self.spell(log_probs.argmax(-1).tolist())
        target = torch.tensor([self.names.index(name) for name in modules], dtype=torch.long)
        loss = F.ctc_loss(
            log_probs, target, torch.tensor(len(words)), torch.tensor(len(modules)), NULL, reduction="sum"
        )
        return modules, min(1.0, math.exp(-loss.item()))

    def save(self, path: Path) -> None:
        write_weights(path, self, KIND, words=list(self.words), modules=self.names[1:])

    @classmethod
    def load(cls, path: Path) -> ProgramGenerator:
        tensors, about = read_weights(path, KIND)
        generator = cls(about["words"], about["modules"])
        generator.load_state_dict(tensors)
        return generator.eval()
