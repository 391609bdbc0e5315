"""The pretrained BERT under the editor: a new network starts from it, and untuned it says which phrases are alike."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from threading import Lock

import numpy as np
import torch
from cachetools import LRUCache
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import normalize

from scenehop.editor.ise.encoder import BIAS_SCALE, Config, Encoder, Link, Tokens, stack
from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.model import Ise
from scenehop.editor.ise.reading import Column, Reader, Role
from scenehop.errors import ScenehopError
from scenehop.graph import Graph
from scenehop.models import pretrained

_PARTS = {  # of a layer, by our name and by transformers'
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "norm": ("output.LayerNorm",),
}
_REMEMBERED = 20_000  # phrases


def untrained(config: Config) -> Ise:
    """A new network whose encoder is the pretrained BERT that `config.base` names."""
    model = Ise(_sized(config), word_embeddings(config.base))
    model.encoder.load_state_dict(_encoder_weights(model.config), strict=False)
    for bias in (each for name, each in model.encoder.layers.named_parameters() if re.fullmatch(r"\d+\.bias", name)):
        # Each side starts by reading mostly itself, as the base has only ever read sentences.
        bias.data[:, Match.NONE] = -4 / BIAS_SCALE
        bias.data[:, [Link.TO_GRAPH, Link.TO_REQUEST]] = -2 / BIAS_SCALE
    return model


def word_embeddings(base: str) -> Tensor:
    return _tensors(base)["embeddings.word_embeddings.weight"].float()


class Phrases:
    """Embeds phrases with the base as it was published. The tuned encoder has lost most of what words mean."""

    def __init__(self, base: str, device: torch.device, dtype: torch.dtype) -> None:
        config = _sized(Config(base))
        self._encoder = Encoder(config, word_embeddings(base)).eval().requires_grad_(False)
        self._encoder.load_state_dict(_encoder_weights(config), strict=False)
        self._encoder.to(device, dtype)
        self._reader, self._device = Reader(pretrained.fetch(base)), device
        self._known: LRUCache[str, np.ndarray] = LRUCache(_REMEMBERED)
        self._lock = Lock()

    def embed(self, phrases: Sequence[str]) -> np.ndarray:
        """A unit vector for each phrase."""
        with self._lock:
            found = {each: self._known[each] for each in phrases if each in self._known}
            new = [each for each in dict.fromkeys(phrases) if each not in found]
            for batch in [each for each in new if each.count(" ") > 3], [each for each in new if each.count(" ") <= 3]:
                found |= zip(batch, self._encode(batch) if batch else (), strict=True)  # labels are not padded far
            self._known.update(found)
        return np.stack([found[each] for each in phrases])

    def _encode(self, phrases: Sequence[str]) -> np.ndarray:
        tokens = Tokens(
            *(each.to(self._device).long() for each in stack([self._reader.read(Graph(), p) for p in phrases]))
        )
        with torch.inference_mode():
            vectors = self._encoder(tokens).float() * (tokens.columns[..., Column.ROLE, None] != Role.PADDING)
        return normalize(vectors.sum(1)).cpu().numpy()


def _sized(config: Config) -> Config:
    shape = json.loads((pretrained.fetch(config.base) / "config.json").read_text("utf-8"))
    if shape.get("model_type") != "bert":
        raise ScenehopError(f"The base must be a BERT, and {config.base} is a {shape.get('model_type')}.")
    sizes = {"width": "hidden_size", "heads": "num_attention_heads", "inner": "intermediate_size"}
    return replace(config, layers=shape["num_hidden_layers"], **{ours: shape[theirs] for ours, theirs in sizes.items()})


def _tensors(base: str) -> dict[str, Tensor]:
    """The base's weights, under the names that transformers gives them today."""
    stored = load_file(pretrained.fetch(base) / "model.safetensors")
    return {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): each
        for name, each in stored.items()
    }


def _encoder_weights(config: Config) -> dict[str, Tensor]:
    theirs = _tensors(config.base)
    ours = {
        "positions": theirs["embeddings.position_embeddings.weight"]
        + theirs["embeddings.token_type_embeddings.weight"][0]
    }
    for key in "weight", "bias":
        ours[f"norm.{key}"] = theirs[f"embeddings.LayerNorm.{key}"]
        for n in range(config.layers):
            for name, parts in _PARTS.items():
                ours[f"layers.{n}.{name}.{key}"] = torch.cat(
                    [theirs[f"encoder.layer.{n}.{each}.{key}"] for each in parts]
                )
    return ours
