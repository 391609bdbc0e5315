import numpy as np
import pytest
from shades import Parser, put

from scenehop import Graph, Picture
from scenehop.cli import main
from scenehop.scenes.photos import embedding, workers


@pytest.fixture
def parser(monkeypatch, tmp_path):
    """Stands in for the built-in models."""

    def embed(images):
        return [Picture("", Graph(), look=np.array([image.getpixel((0, 0))[0], 1.0])) for image in images]

    monkeypatch.setenv("SCENEHOP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SCENEHOP_DEVICE", "cpu")
    monkeypatch.setattr(workers, "parse_photos", fake := Parser())
    monkeypatch.setattr(embedding, "parse_photos", fake)
    monkeypatch.setattr(embedding, "embed_images", embed)
    return fake


@pytest.fixture
def photos(tmp_path, parser):
    for id, shade in {"a.png": 1, "2019/B.JPG": 2, "2019/été/写真.png": 3}.items():
        put(tmp_path / "photos" / id, shade)
    return tmp_path / "photos"


@pytest.fixture
def scenehop(tmp_path, monkeypatch, capsys):
    """Runs a command in `tmp_path`, checks its status, and returns what it printed, or its error if it failed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        capsys.readouterr()
        result, printed = main(command.split()), capsys.readouterr()
        assert result == status, printed
        run.warnings = printed.err
        return printed.err if status else printed.out

    return run
