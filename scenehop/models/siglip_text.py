"""SigLIP 2's text tower, which is the largest part of a turn on photos.

It computes what transformers' SiglipTextModel does, in half the time or less, and loads without that library.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from scenehop.models.byte_layers import ByteLinear, has_byte_products
from scenehop.models.layers import FusedLinear
from scenehop.models.pretrained import SIGLIP, fastest_dtype, fetch, loaded_once

_PREFIX = "text_model."
_TABLE = "embeddings.token_embedding.weight"
_HEAD_WIDTH = 64
_BATCH = 16  # texts

Weights = Mapping[str, Tensor]  # by their names in transformers


class TextTower:
    def __init__(self, weights: Weights, tokenizer: Tokenizer, device: torch.device, dtype: torch.dtype) -> None:
        """With `torch.int8` the layers multiply bytes, and all else is float32."""
        floats = torch.float32 if dtype == torch.int8 else dtype
        self._table = weights[_TABLE]  # left where it is: it is two thirds of the weights, and a text reads a few rows
        self._positions = weights["embeddings.position_embedding.weight"].to(device, floats, copy=True)

        def linear(*names: str, norm: str = "", kind: Any = ByteLinear if dtype == torch.int8 else FusedLinear) -> Any:
            return kind(*(each.to(device, floats) for each in _joined(weights, names, norm)))

        depth = sum(name.endswith("fc1.bias") for name in weights)
        self._layers = [_Layer(linear, f"encoder.layers.{n}") for n in range(depth)]
        self._head = linear("head", norm="final_layer_norm", kind=FusedLinear)
        # In bytes a text's embedding would depend on the others in its batch, which would be no faster.
        self._batch = 1 if dtype == torch.int8 else _BATCH
        self._tokenizer = tokenizer
        # The padding cannot be left out: the tower reads its last position, and computes in all the others.
        tokenizer.enable_truncation(len(self._positions))
        tokenizer.enable_padding(length=len(self._positions))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit embeddings [texts, width]."""
        ids = torch.tensor([self._tokenizer.encode(text.lower()).ids for text in texts])
        return functional.normalize(torch.cat([*map(self._pooled, ids.split(self._batch))]).float(), dim=-1).cpu()

    def _pooled(self, ids: Tensor) -> Tensor:
        x = functional.embedding(ids, self._table).to(self._positions) + self._positions
        for layer in self._layers:
            x = layer(x, only_last=layer is self._layers[-1])
        return self._head(_normalised(x[:, -1]))


class _Layer:
    def __init__(self, linear: Callable[..., FusedLinear | ByteLinear], name: str) -> None:
        self._qkv = linear(*(f"{name}.self_attn.{each}_proj" for each in "qkv"), norm=f"{name}.layer_norm1")
        self._out = linear(f"{name}.self_attn.out_proj")
        self._up, self._down = linear(f"{name}.mlp.fc1", norm=f"{name}.layer_norm2"), linear(f"{name}.mlp.fc2")

    def __call__(self, x: Tensor, only_last: bool) -> Tensor:
        """[texts, tokens, width], or with `only_last` the last token alone."""
        q, k, v = self._qkv(_normalised(x)).unflatten(-1, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        if only_last:
            x, q = x[:, -1:].contiguous(), q[:, :, -1:]
        read = functional.scaled_dot_product_attention(q, k, v)
        x = self._out.plus(read.transpose(1, 2).flatten(2), x)
        return self._down.plus(self._up.gelu(_normalised(x), "tanh"), x)


def _joined(weights: Weights, names: Sequence[str], norm: str) -> tuple[Tensor, Tensor]:
    """The weight and bias of the named layers side by side, with those of the norm before them folded in."""
    weight, bias = (torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
    if norm:
        bias += weight @ weights[f"{norm}.bias"]
        weight *= weights[f"{norm}.weight"]
    return weight, bias


def _normalised(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=1e-6)


@loaded_once
def text_tower(device: torch.device) -> TextTower:
    folder = fetch(SIGLIP)
    # The table keeps its own map of the file, so that the pages of the other weights are let go once they are copied.
    with safe_open(folder / "model.safetensors", "pt") as file, safe_open(folder / "model.safetensors", "pt") as kept:
        names = [name for name in file.keys() if name.startswith(_PREFIX)]  # noqa: SIM118
        weights = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
        weights[_TABLE] = kept.get_tensor(_PREFIX + _TABLE)
    dtype = torch.int8 if has_byte_products(device) else fastest_dtype(device)
    return TextTower(weights, Tokenizer.from_file(str(folder / "tokenizer.json")), device, dtype)
