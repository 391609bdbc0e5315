"""The pretrained BERT under the editor, from which a new network starts."""

import json
import re
from dataclasses import replace

import torch
from safetensors.torch import load_file
from torch import Tensor

from scenehop.editor.ise.encoder import BIAS_SCALE, Config, Link
from scenehop.editor.ise.matching import Match
from scenehop.editor.ise.model import Ise
from scenehop.errors import ScenehopError
from scenehop.models import pretrained

_PARTS = {  # of a layer, by our name and by transformers'
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "norm": ("output.LayerNorm",),
}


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
