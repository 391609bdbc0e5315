"""macOS, folders that cannot be written, and Ray's addresses, played by stand-ins."""

import errno
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import scenehop
from scenehop import ScenehopError, cache
from scenehop.models import pretrained
from scenehop.scenes.photos.workers import open_workers


def test_on_macos_torchs_openmp_starts_first_and_faisss_with_one_thread(tmp_path):
    report = "import os; print(__name__, *map(os.environ.get, ['KMP_DUPLICATE_LIB_OK', 'OMP_NUM_THREADS']))"
    (tmp_path / "torch.py").write_text(f"def get_num_threads(): {report}")
    (tmp_path / "faiss.py").write_text(f"def omp_get_max_threads(): {report}\ndef omp_set_num_threads(n): pass")
    program = f"import sys, numpy; sys.platform = 'darwin'; import scenehop.retrieval.indexes; {report}"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "OMP_NUM_THREADS": "4"}
    environment.pop("KMP_DUPLICATE_LIB_OK", None)  # threadpoolctl sets it too
    lines = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).splitlines()
    assert lines == ["torch TRUE 4", "faiss TRUE 1", "__main__ TRUE 4"]


@pytest.fixture
def unwritable(tmp_path):
    """Nothing can be made below a file, not even by root."""
    (path := tmp_path / "file").touch()
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are Linux's")
@pytest.mark.parametrize("chosen", [True, False])
def test_a_read_only_install_and_home_can_compile(tmp_path, unwritable, chosen):
    package = tmp_path / "install" / "scenehop"
    shutil.copytree(Path(scenehop.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "graph" / "__pycache__").touch()
    (scratch := tmp_path / "scratch").mkdir()
    folders = {"HOME": unwritable, "TMPDIR": scratch} | ({"SCENEHOP_CACHE": tmp_path / "cache"} if chosen else {})
    program = "import numba, numpy; from scenehop.graph import kernel; kernel.find_links(numpy.zeros((1, 3), 'i'), 1)"
    subprocess.run([sys.executable, "-c", program], cwd=package.parent, env=folders, check=True)
    assert any((tmp_path / "cache" if chosen else scratch).rglob("*.nbi"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_temporary_cache_that_others_could_fill_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    usual = cache._temporary_folder.__wrapped__()
    assert cache._temporary_folder.__wrapped__() == usual
    usual.chmod(0o777)
    assert cache._temporary_folder.__wrapped__() != usual


@pytest.fixture
def hub(monkeypatch, tmp_path, unwritable):
    """A model cache that cannot be written."""
    monkeypatch.setattr(os, "environ", {"SCENEHOP_CACHE": str(tmp_path / "cache")})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(unwritable / "hub"))
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, cache_dir, **_: cache_dir / name)


def test_with_a_read_only_home_models_go_into_scenehops_cache(hub, tmp_path):
    assert pretrained.fetch("some/model") == tmp_path / "cache" / "models" / "some/model"


def test_a_chosen_model_cache_that_cannot_be_written_is_named(hub, unwritable):
    os.environ["HF_HOME"] = str(unwritable)
    with pytest.raises(ScenehopError, match=r"hub: that folder cannot be written"):
        pretrained.fetch("some/model")


def test_a_full_disk_is_not_called_being_offline(hub, monkeypatch):
    def download(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(ScenehopError, match=r"cannot be saved.*No space"):
        pretrained.fetch("some/model")


@pytest.fixture
def no_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)


@pytest.mark.parametrize("address", ["local", " ", "auto"])
def test_ray_never_starts_a_cluster(monkeypatch, no_ray, address):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(ScenehopError, match=r"starts none.*ray://HOST:10001"), open_workers(address):
        pass


def test_rays_client_is_asked_for_by_name(no_ray):
    with socket.create_server(("127.0.0.1", 0)) as head:
        workers = open_workers(f"ray://127.0.0.1:{head.getsockname()[1]}")
        with pytest.raises(ScenehopError, match=r"ray\[client\]"), workers:
            pass
