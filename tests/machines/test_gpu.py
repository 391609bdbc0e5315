"""GPUs that work, and ones that do not, played by stand-ins."""

import os
import shutil
import subprocess
import sys
import warnings
from functools import cache

import numpy as np
import pytest
import torch

from scenehop import ScenehopError
from scenehop.cli import main
from scenehop.models import pretrained
from scenehop.retrieval import indexes
from scenehop.retrieval.bits import Bits
from scenehop.retrieval.indexes import faiss


@pytest.fixture(autouse=True)
def untried(monkeypatch):
    monkeypatch.delenv("SCENEHOP_DEVICE", raising=False)
    monkeypatch.setattr(pretrained, "_gpu_faults", {})
    for module, name in (pretrained, "_gpu_works"), (indexes, "_working_resources"):
        monkeypatch.setattr(module, name, cache(getattr(module, name).__wrapped__))


def stale_driver(patch):
    patch.setattr("torch.cuda.is_available", lambda: warnings.warn("The driver is too old. See x.", stacklevel=1))


def full_card(patch):
    patch.setattr("torch.cuda.is_available", lambda: True)
    patch.setattr("torch.cuda.mem_get_info", lambda: (100 << 20, 8 << 30))


def old_card(patch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for it")

    full_card(patch)
    patch.setattr("torch.cuda.mem_get_info", lambda: (8 << 30, 8 << 30))
    patch.setattr("torch.ones", no_kernel)


@pytest.mark.parametrize(("fault", "cause"), [(stale_driver, "too old"), (full_card, "100 MiB"), (old_card, "kernel")])
def test_a_gpu_that_torch_cannot_use_means_the_cpu_and_one_line(monkeypatch, caplog, fault, cause):
    fault(monkeypatch)
    monkeypatch.setattr(indexes, "_has_driver", lambda: True)
    assert [indexes.device(), pretrained.best_device().type, pretrained.best_device().type] == ["cpu"] * 3
    (line,) = caplog.messages
    assert cause in line and "CPU" in line and "\n" not in line


@pytest.mark.skipif(
    not (hasattr(faiss, "StandardGpuResources") and shutil.which("cc")), reason="needs faiss-gpu and a C compiler"
)
@pytest.mark.parametrize(("start", "lines"), [("return 803;", 1), ("abort();", 1), ("return 100;", 0)])
def test_a_broken_driver_cannot_abort_a_search(tmp_path, start, lines):
    driver = f"#include <stdlib.h>\nint cuInit(unsigned flags) {{ {start} }}"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"], input=driver.encode())
    search = """
import numpy as np
from scenehop.models import pretrained
from scenehop.retrieval.bits import Bits
pretrained.best_device = lambda: None  # as with torch's CPU build
codes = np.eye(4, dtype=np.uint8)
print(Bits(4, lambda a, b: codes[a:b]).best(np.eye(32, dtype=np.float32)[16:17], 1))
"""
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", search], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (0, "[2]\n", lines)


class Card:
    """A GPU as FAISS's documentation describes it."""

    def __init__(self, patch):
        self.resources, self.searches, self.is_full = [], 0, False
        card = self

        class Resources:
            def setTempMemory(self, size):
                card.resources.append(size)

        class Flat:
            def __init__(self, resources, width, config):
                self.index = faiss.IndexFlatIP(width)

            def add(self, vectors):
                card.allocate()
                self.index.add(vectors)

            def search(self, vectors, k):
                assert k <= 2048
                card.allocate()
                card.searches += 1
                return self.index.search(vectors, k)

        for name, value in {"StandardGpuResources": Resources, "GpuIndexFlatIP": Flat}.items():
            patch.setattr(faiss, name, value, raising=False)
        patch.setattr(faiss, "GpuIndexFlatConfig", Resources, raising=False)
        patch.setattr(indexes, "_has_driver", lambda: True)
        patch.setattr("subprocess.run", lambda *_, **__: subprocess.CompletedProcess([], 0, "works\n", ""))

    def allocate(self):
        if self.is_full:
            raise RuntimeError("StandardGpuResources: alloc fail (cudaMalloc error out of memory)")


CODES = np.random.default_rng(0).integers(256, size=(5000, 32), dtype=np.uint8)
VECTOR = np.random.default_rng(1).normal(size=(1, 256)).astype(np.float32)


def bits():
    return Bits(len(CODES), lambda start, stop: CODES[start:stop])


def test_a_long_shortlist_is_the_cpus_and_indexes_share_one_small_reserve(monkeypatch):
    monkeypatch.setenv("SCENEHOP_DEVICE", "cpu")
    expected = bits().best(VECTOR, 4096)
    monkeypatch.delenv("SCENEHOP_DEVICE")
    card = Card(monkeypatch)
    first, second = bits(), bits()
    assert (len(first.best(VECTOR, 2048)), card.searches) == (2048, 1)
    assert second.best(VECTOR, 4096).tolist() == expected.tolist() and len(expected) == 4096
    assert card.resources == [256 << 20]


def test_a_gpu_that_fills_up_leaves_the_search_to_the_cpu(monkeypatch, caplog):
    card = Card(monkeypatch)
    before = bits()
    card.is_full = True
    assert [len(each.best(VECTOR, 10)) for each in (before, bits())] == [10, 10]
    assert ["out of memory" in line for line in caplog.messages] == [True]


def test_emulated_bf16_is_not_chosen(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert pretrained.fastest_dtype(torch.device("cuda")) == torch.float32


def test_a_mistyped_device_is_refused(monkeypatch):
    monkeypatch.setenv("SCENEHOP_DEVICE", "gpu0")
    with pytest.raises(ScenehopError, match="cpu, cuda or auto"):
        pretrained.best_device()


def test_a_gpu_that_fails_during_a_command_ends_it_in_one_line(monkeypatch, capsys):
    def run(args):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20 MiB.")

    monkeypatch.setattr("scenehop.cli.export.run", run)
    assert main(["export", "any"]) == 1
    assert "SCENEHOP_DEVICE=cpu" in capsys.readouterr().err
