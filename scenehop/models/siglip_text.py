"""SigLIP 2's text tower, which is the largest part of a turn on photos.

It computes what transformers' SiglipTextModel does, in two thirds of the time, and loads without that library.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from scenehop.models.layers import FusedLinear
from scenehop.models.pretrained import SIGLIP, fastest_dtype, fetch, loaded_once

_PREFIX = "text_model."
_TABLE = "embeddings.token_embedding.weight"
_HEAD_WIDTH = 64
_BATCH = 16  # texts

Weights = Mapping[str, Tensor]  # by their names in transformers


class TextTower:
    def __init__(self, weights: Weights, tokenizer: Tokenizer, device: torch.device, dtype: torch.dtype) -> None:
        self._table = weights[_TABLE]  # left where it is: it is two thirds of the weights, and a text reads a few rows
        weights = {name: each.to(device, dtype, copy=True) for name, each in weights.items() if name != _TABLE}
        self._positions = weights["embeddings.position_embedding.weight"]
        depth = sum(name.endswith("fc1.bias") for name in weights)
        self._layers = [_Layer(weights, f"encoder.layers.{n}") for n in range(depth)]
        self._norm, self._head = _norm(weights, "final_layer_norm"), _linear(weights, "head")
        self._tokenizer = tokenizer
        # The padding cannot be left out: the tower reads its last position, and computes in all the others.
        tokenizer.enable_truncation(len(self._positions))
        tokenizer.enable_padding(length=len(self._positions))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit embeddings [texts, width]."""
        ids = torch.tensor([self._tokenizer.encode(text.lower()).ids for text in texts])
        return functional.normalize(torch.cat([*map(self._pooled, ids.split(_BATCH))]).float(), dim=-1).cpu()

    def _pooled(self, ids: Tensor) -> Tensor:
        x = functional.embedding(ids, self._table).to(self._positions) + self._positions
        for layer in self._layers:
            x = layer(x, only_last=layer is self._layers[-1])
        return self._head(self._norm(x[:, -1]))


class _Layer:
    def __init__(self, weights: Weights, name: str) -> None:
        self._attention_norm, self._mlp_norm = (_norm(weights, f"{name}.layer_norm{n}") for n in (1, 2))
        self._qkv = _linear(weights, *(f"{name}.self_attn.{each}_proj" for each in "qkv"))
        self._out = _linear(weights, f"{name}.self_attn.out_proj")
        self._up, self._down = (_linear(weights, f"{name}.mlp.fc{n}") for n in (1, 2))

    def __call__(self, x: Tensor, only_last: bool) -> Tensor:
        """[texts, tokens, width], or with `only_last` the last token alone."""
        q, k, v = self._qkv(self._attention_norm(x)).unflatten(-1, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        if only_last:
            x, q = x[:, -1:].contiguous(), q[:, :, -1:]
        read = (q @ k.mT * _HEAD_WIDTH**-0.5).softmax(-1) @ v  # for so few tokens, sooner than torch's own attention
        x = self._out.plus(read.transpose(1, 2).flatten(2), x)
        return self._down.plus(self._up.gelu(self._mlp_norm(x), "tanh"), x)


def _linear(weights: Weights, *names: str) -> FusedLinear:
    """One layer that gives the outputs of the named ones side by side."""
    return FusedLinear(*(torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")))


def _norm(weights: Weights, name: str) -> partial[Tensor]:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return partial(functional.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=1e-6)


@loaded_once
def text_tower(device: torch.device) -> TextTower:
    folder = fetch(SIGLIP)
    # The table keeps its own map of the file, so that the pages of the other weights are let go once they are copied.
    with safe_open(folder / "model.safetensors", "pt") as file, safe_open(folder / "model.safetensors", "pt") as kept:
        names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
        weights = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
        weights[_TABLE] = kept.get_tensor(_PREFIX + _TABLE)
    return TextTower(weights, Tokenizer.from_file(str(folder / "tokenizer.json")), device, fastest_dtype(device))
