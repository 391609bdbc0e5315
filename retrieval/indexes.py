"""Loads FAISS safely beside torch, and runs an index on the GPU where one works. Knows nothing of what is indexed.

Everything else imports `faiss` from here.
"""

import ctypes
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scenehop.models import pretrained

GPU_MOST = 2048  # the most rows that a GPU index returns for a vector
_SCRATCH = 256 << 20  # bytes of GPU memory that all indexes share; FAISS would reserve 1.5 GiB for each
_TRIAL_SECONDS = 120


def _faiss_beside_torch() -> Any:
    """Imports FAISS where its wheel and torch's each bring an OpenMP library: on macOS and Windows.

    The second library aborts unless it is told not to, and crashes if it starts threads. So torch's is loaded first,
    and FAISS's is held to one thread. A library reads OMP_NUM_THREADS once, when it is first used.
    """
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    import_module("torch").get_num_threads()
    threads = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        (module := import_module("faiss")).omp_get_max_threads()
        module.omp_set_num_threads(1)  # in case the program had loaded it already
        return module
    finally:
        del os.environ["OMP_NUM_THREADS"]
        os.environ.update({} if threads is None else {"OMP_NUM_THREADS": threads})


if TYPE_CHECKING or sys.platform not in ("darwin", "win32"):
    import faiss
else:
    faiss = _faiss_beside_torch()

_gpu_lock = threading.RLock()  # GPU indexes share their scratch memory, and are not safe even for concurrent reads


class Index:
    """A FAISS index that is on the GPU where it can be, and gives as many rows there as on the CPU.

    `on_cpu()` and `on_gpu(resources)` each build it, filled. With a GPU, the CPU's is built only when a search asks
    for more than GPU_MOST rows, or when the GPU runs out of memory.
    """

    def __init__(self, on_cpu: Callable[[], Any], on_gpu: Callable[[Any], Any]) -> None:
        self._on_cpu, self._building = cache(on_cpu), threading.Lock()
        self._gpu = None
        if (resources := gpu_resources()) is not None:
            self._gpu = self._trying_gpu(lambda: on_gpu(resources))
        if self._gpu is None:
            self._on_cpu()

    def search(self, vectors: NDArray[np.float32], k: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """The scores and rows of the best k for each vector. Where there are fewer, the rest of the rows are -1."""
        gpu = self._gpu
        if gpu is not None and k <= GPU_MOST and (found := self._trying_gpu(lambda: gpu.search(vectors, k))):
            return found
        with self._building:
            cpu = self._on_cpu()
        return cpu.search(vectors, k)

    def _trying_gpu(self, work: Callable[[], Any]) -> Any:
        try:
            with _gpu_lock:
                return work()
        except RuntimeError as error:
            self._gpu = None
            pretrained.report_unusable_gpu("The search index", str(error))
            return None


def flat_on_gpu(resources: Any, width: int) -> Any:
    """An empty index of half floats, searched exactly by inner product."""
    config = faiss.GpuIndexFlatConfig()
    config.useFloat16 = True
    return faiss.GpuIndexFlatIP(resources, width, config)


def device() -> str:
    """Where indexes are searched: "cuda" or "cpu"."""
    return "cpu" if gpu_resources() is None else "cuda"


def gpu_resources() -> Any:
    """The GPU resources that every index shares, or None if FAISS is to use the CPU."""
    with _gpu_lock:
        return _working_resources() if pretrained.may_use_gpu() else None


@cache
def _working_resources() -> Any:
    if not (hasattr(faiss, "StandardGpuResources") and _has_driver()):
        return None
    pretrained.best_device()
    if not pretrained.may_use_gpu():  # torch has just tried it, and said what is wrong
        return None
    # With a stale driver or a card that it has no kernels for, FAISS aborts the process. So another process tries.
    trial = [sys.executable, "-P", str(Path(__file__).with_name("gpu_trial.py"))]
    try:
        tried = subprocess.run(trial, capture_output=True, text=True, errors="replace", timeout=_TRIAL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        pretrained.report_unusable_gpu("The search index", "a trial search did not finish")
        return None
    if tried.returncode:
        pretrained.report_unusable_gpu("The search index", tried.stderr.strip().rpartition("\n")[2])
    if tried.returncode or "works" not in tried.stdout:
        return None
    resources = faiss.StandardGpuResources()
    resources.setTempMemory(_SCRATCH)
    return resources


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
