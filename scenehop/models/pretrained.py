"""Pretrained models: fetching them by name, and choosing where and in which precision they run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    import torch

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ["model.safetensors", "*config.json", "tokenizer*", "special_tokens_map.json", "vocab.txt"]


def fetch(name: str) -> Path:
    """The folder of a model: `name` itself if it is one, else the Hugging Face cache's, downloaded on first use."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name)
    # The weights come last, so once they are cached the folder is whole and the network is never asked again.
    if isinstance(weights := try_to_load_from_cache(name, FILES[0]), str):
        return Path(weights).parent
    from huggingface_hub import snapshot_download  # slow to import

    try:
        snapshot_download(name, allow_patterns=FILES[1:], ignore_patterns=["*/*"])
        return Path(snapshot_download(name, allow_patterns=FILES[:1]))
    except Exception as error:  # the hub client raises its own errors, its HTTP library's and the system's
        raise ScenehopError(
            f"The model {name} is not on this machine, and it could not be downloaded from huggingface.co. "
            f"Go online once and try again; after that Scenehop works offline. ({type(error).__name__})"
        ) from error


def may_use_gpu() -> bool:
    """SCENEHOP_DEVICE=cpu keeps everything off the GPU, also where torch claims to have one, as on ZeroGPU."""
    return os.environ.get("SCENEHOP_DEVICE") != "cpu"


def best_device() -> "torch.device":
    import torch

    return torch.device("cuda" if may_use_gpu() and torch.cuda.is_available() else "cpu")


def fastest_dtype(device: "torch.device") -> "torch.dtype":
    """bf16 where the hardware has it; on other processors it is emulated, several times slower than fp32."""
    import torch

    native = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
