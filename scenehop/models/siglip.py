"""SigLIP 2's vision tower: embeddings of photos, and of any region of a photo.

The model pools its patches with one attention query. With that attention confined to a region, the same pass gives the
region's embedding for a thousandth of the work.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from scenehop.errors import ScenehopError
from scenehop.models.pretrained import SIGLIP, fastest_dtype, fetch, loaded_once

SIDE = 224  # in pixels, as the model was trained


def pretrained(kind: Any, name: str | None, **options: Any) -> Any:
    """A model with every weight loaded, without transformers' report on the parts of the file that it leaves out."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        model, report = kind.from_pretrained(name and fetch(name), output_loading_info=True, **options)
    finally:
        logging.set_verbosity(verbosity)
    if missing := report["missing_keys"]:
        raise ScenehopError(f"This version of transformers cannot load {kind.__name__}: it lacks {min(missing)}.")
    return model.eval().requires_grad_(False)


class Patches(NamedTuple):
    """What the pooling head reads of one photo."""

    scores: Tensor  # [heads, patches] the query's attention before the softmax
    values: Tensor  # [heads, patches, width / heads]

    @property
    def side(self) -> int:
        return round(self.scores.shape[1] ** 0.5)


class Vision:
    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        self._model = getattr(model, "vision_model", model).to(device, dtype)
        self._model.use_head = False
        self._head, self.device, self.dtype = self._model.head, device, dtype

    @torch.inference_mode()
    def see(self, images: Sequence[Image.Image], side: int = SIDE) -> list[Patches]:
        """Each RGB image is squeezed into a square, so a patch is the same fraction of any photo."""
        squares = np.stack([np.asarray(image.resize((side, side), Image.Resampling.BILINEAR)) for image in images])
        pixels = torch.from_numpy(squares).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
        states = self._model(pixels.to(self.dtype), interpolate_pos_encoding=True).last_hidden_state
        return [self.patches(each) for each in states]

    @torch.inference_mode()
    def patches(self, states: Tensor) -> Patches:
        attention = self._head.attention
        (to_query, to_key, to_value), biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
        heads, width = attention.num_heads, attention.head_dim
        query = functional.linear(self._head.probe[0, 0], to_query, biases[0]).view(heads, width, 1).float()
        keys, values = (
            functional.linear(states, weight, bias).view(-1, heads, width).transpose(0, 1).float()
            for weight, bias in ((to_key, biases[1]), (to_value, biases[2]))
        )
        return Patches((keys @ query)[..., 0] / width**0.5, values)

    @torch.inference_mode()
    def pool(self, patches: Patches, masks: Tensor, focus: float = 1.0) -> Tensor:
        """Unit embeddings [regions, width] for masks [regions, patches] from 0 to 1.

        With `focus` below 1 a region's patches count more evenly, and its most striking one less.
        """
        weights = (focus * patches.scores[:, None] + masks.to(self.device).log()).softmax(-1)
        pooled = self._head.attention.out_proj((weights @ patches.values).transpose(0, 1).flatten(1).to(self.dtype))
        return functional.normalize((pooled + self._head.mlp(self._head.layernorm(pooled))).float(), dim=-1)

    def look(self, patches: Patches) -> Tensor:
        """The whole photo's embedding."""
        return self.pool(patches, torch.ones(1, patches.scores.shape[1]))[0]


@loaded_once
def vision(device: torch.device) -> Vision:
    from transformers import SiglipVisionModel

    dtype = fastest_dtype(device)
    return Vision(pretrained(SiglipVisionModel, SIGLIP, dtype=dtype), device, dtype)
