"""DETR: boxes for the instances of COCO's 80 classes, which give a graph its counts and its exact places."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import nn

from scenehop.models.pretrained import fastest_dtype, fetch, loaded_once
from scenehop.models.siglip import pretrained

MODEL = "facebook/detr-resnet-50"
PIXELS = 640 * 480  # about what it is shown of a photo
_STRIDE = 32
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Detections(NamedTuple):
    boxes: NDArray[np.float32]  # [queries, 4] left, top, right, bottom as fractions
    chances: NDArray[np.float32]  # [queries, classes]; what a row lacks of 1 is the chance of no object


class Detector:
    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        self.classes: list[str] = [model.config.id2label[n] for n in range(model.config.num_labels)]
        backbone = model.model.backbone
        _fold_normalisation(backbone)
        backbone.to(dtype=dtype, memory_format=torch.channels_last)
        # The backbone is nine tenths of the work. The rest stays in fp32, as bf16 cannot place a small box.
        backbone.register_forward_hook(lambda _module, _input, maps: [(maps[-1][0].float(), maps[-1][1])])
        backbone.register_forward_pre_hook(lambda _module, inputs: (inputs[0].to(dtype), *inputs[1:]))
        self._model, self._device = model.to(device), device

    @torch.inference_mode()
    def detect(self, images: Sequence[Image.Image]) -> list[Detections]:
        """Detects the objects in each image.

        Only photos of one shape are batched, since padding would make a photo's boxes depend on its neighbours.
        """
        shapes: dict[tuple[int, int], list[int]] = defaultdict(list)
        for n, image in enumerate(images):
            shapes[_shape(*image.size)].append(n)
        found: dict[int, Detections] = {}
        for shape, numbers in shapes.items():
            batch = np.stack([np.asarray(images[n].resize(shape, Image.Resampling.BILINEAR)) for n in numbers])
            pixels = (torch.from_numpy(batch) / 255 - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
            output = self._model(pixels.to(self._device).permute(0, 3, 1, 2))
            centres, sizes = output.pred_boxes.chunk(2, -1)
            boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clamp(0, 1).cpu().numpy()
            chances = output.logits.softmax(-1)[..., :-1].cpu().numpy()
            found |= dict(zip(numbers, map(Detections, boxes, chances), strict=True))
        return [found[n] for n in range(len(images))]


def _shape(width: int, height: int) -> tuple[int, int]:
    aspect = min(max(width / height, 1 / 4), 4) ** 0.5
    return round(PIXELS**0.5 * aspect / _STRIDE) * _STRIDE, round(PIXELS**0.5 / aspect / _STRIDE) * _STRIDE


def _fold_normalisation(backbone: nn.Module) -> None:
    """Moves each frozen batch norm into the convolution before it, which halves the time on a CPU."""
    layer: Any
    for layer in list(backbone.modules()):
        if hasattr(layer, "normalization"):
            norm, convolution = layer.normalization, layer.convolution
            convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
                convolution.weight, None, norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
            )
            layer.normalization = nn.Identity()
        if isinstance(layer, nn.ReLU):
            layer.inplace = True


def _renamed(key: str) -> str:
    """Renames a weight of the checkpoint's timm backbone, which needs torchvision, for transformers' own ResNet."""
    start, found, key = key.partition("backbone.conv_encoder.model.")
    if not found:
        return start
    key = re.sub(r"^layer(\d)\.", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers.", key)
    key = re.sub(r"^(conv|bn)1", r"embedder.embedder.\1", key)
    key = re.sub(r"(conv|bn)(\d)", lambda match: f"layer.{int(match[2]) - 1}.{match[1]}", key)
    key = key.replace("downsample.0", "shortcut.conv").replace("downsample.1", "shortcut.bn")
    return start + found + key.replace(".conv.", ".convolution.").replace(".bn.", ".normalization.")


@loaded_once
def detector(device: torch.device) -> Detector:
    from safetensors.torch import load_file
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    folder = fetch(MODEL)
    labels = json.loads((folder / "config.json").read_bytes())["id2label"]
    config = DetrConfig(backbone_config=ResNetConfig.from_dict({"out_features": ["stage4"]}), id2label=labels)
    weights = {_renamed(key): tensor for key, tensor in load_file(folder / "model.safetensors").items()}
    model = pretrained(DetrForObjectDetection, None, config=config, state_dict=weights)
    return Detector(model, device, fastest_dtype(device))
