"""Pretrained models: fetching them by name, and choosing where and in which precision they run."""

import errno
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from scenehop.cache import cache_folder, is_writable
from scenehop.errors import ScenehopError

if TYPE_CHECKING:
    import torch

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SIGLIP = "google/siglip2-base-patch16-224"
FILES = ["model.safetensors", "*config.json", "tokenizer*", "special_tokens_map.json", "vocab.txt"]
LEAST_GPU_MEMORY = 2 << 30  # free bytes; the weights of the editor and the photo models take half of it

_DISK_ERRORS = errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC
_gpu_faults: dict[str, str] = {}  # by what could not use it
_MODELS = "The models"
_Model = TypeVar("_Model")
_loading = threading.RLock()  # transformers' loading sets process-wide state


def fetch(name: str) -> Path:
    """The folder of a model: `name` itself if it is one, else a cache's, downloaded on first use."""
    from huggingface_hub import constants, try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name)
    shared, own = Path(constants.HF_HUB_CACHE), cache_folder() / "models"
    for folder in shared, own:
        # The weights come last, so once they are cached the folder is whole and the network is never asked again.
        with suppress(OSError):
            if isinstance(weights := try_to_load_from_cache(name, FILES[0], folder), str):
                return Path(weights).parent
    if is_writable(shared) or any(os.environ.get(each) for each in ("HF_HUB_CACHE", "HF_HOME")):
        return _download(name, shared)
    os.environ.setdefault("HF_XET_CACHE", str(own / "xet"))  # the downloader's scratch is in the home folder too
    return _download(name, own)


def _download(name: str, folder: Path) -> Path:
    from huggingface_hub import snapshot_download  # slow to import
    from huggingface_hub.constants import HF_HUB_DISABLE_PROGRESS_BARS
    from huggingface_hub.utils import enable_progress_bars

    cannot_save = f"The model {name} cannot be saved in {folder}"
    if not is_writable(folder):
        raise ScenehopError(f"{cannot_save}: that folder cannot be written. Set HF_HOME to one that can.")
    print(f"Downloading {name}, once.", file=sys.stderr)
    if not HF_HUB_DISABLE_PROGRESS_BARS:
        enable_progress_bars()  # hiding transformers' bar for loading weights hides these too
    try:
        snapshot_download(name, cache_dir=folder, allow_patterns=FILES[1:], ignore_patterns=["*/*"])
        return Path(snapshot_download(name, cache_dir=folder, allow_patterns=FILES[:1]))
    except Exception as error:  # the hub client raises its own errors, its HTTP library's and the system's
        if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            raise ScenehopError(f"{cannot_save}: {error.strerror}. Set HF_HOME to another folder.") from error
        raise ScenehopError(
            f"The model {name} is not on this machine, and it could not be downloaded from huggingface.co. "
            f"Go online once and try again; after that Scenehop works offline. ({type(error).__name__})"
        ) from error


def loaded_once(load: "Callable[[torch.device], _Model]") -> Callable[[], _Model]:
    """Makes a loader run on first use, once for each device: on ZeroGPU the best one differs from call to call."""
    cached = cache(load)

    def locked() -> _Model:
        with _loading:
            return cached(best_device())

    return locked


def may_use_gpu() -> bool:
    """False if SCENEHOP_DEVICE is cpu, or if torch has found that the GPU does not work."""
    return _wanted_device() != "cpu" and _MODELS not in _gpu_faults


def best_device() -> "torch.device":
    """The GPU if there is one that works, otherwise the CPU. SCENEHOP_DEVICE=cuda takes it without a trial."""
    import torch

    wanted = _wanted_device()
    if wanted == "cuda" and torch.cuda.is_available():
        return torch.device("cuda")
    if wanted != "cpu" and _gpu_works():
        return torch.device("cuda")
    if wanted == "cuda":
        report_unusable_gpu(_MODELS, "SCENEHOP_DEVICE asks for one, but torch finds none")
    return torch.device("cpu")


def fastest_dtype(device: "torch.device") -> "torch.dtype":
    """bf16 where the hardware has it, otherwise fp32. Emulated bf16 is several times slower than fp32."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def report_unusable_gpu(user: str, cause: str) -> None:
    """Says in one line that `user` will run on the CPU, and why. Only the first fault is told."""
    cause = cause.strip().partition("\n")[0].rstrip(".")[-200:] or "a trial on it failed"
    if not _gpu_faults:
        logging.getLogger(__name__).warning("%s will run on the CPU, as the GPU cannot be used (%s).", user, cause)
    _gpu_faults.setdefault(user, cause)


def _wanted_device() -> str:
    wanted = os.environ.get("SCENEHOP_DEVICE", "").strip().lower() or "auto"
    if wanted not in ("auto", "cpu", "cuda"):
        raise ScenehopError(f"SCENEHOP_DEVICE is {wanted!r}. Set it to cpu, cuda or auto.")
    return wanted


@cache
def _gpu_works() -> bool:
    """Tries a small product on the GPU. torch calls a card available that is too old for it, or full."""
    import torch

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        try:
            if not torch.cuda.is_available():
                if complaints:  # of a stale driver; without any driver torch says nothing
                    report_unusable_gpu(_MODELS, str(complaints[0].message).partition(". ")[0])
                return False
            if (free := torch.cuda.mem_get_info()[0]) < LEAST_GPU_MEMORY:
                raise RuntimeError(f"only {free >> 20:,} MiB of its memory is free")
            ones = torch.ones(8, 8, device="cuda")
            (ones @ ones).sum().item()
        except Exception as error:  # torch raises RuntimeError, AssertionError and kinds of its own
            report_unusable_gpu(_MODELS, str(error))
            return False
    return True
