"""Trained weights, vocabulary and styles."""

from pathlib import Path

ASSETS = Path(__file__).parent


def read_table(path: Path) -> list[list[str]]:
    """The cells of a tab-separated file, without its blank lines and comments."""
    return [line.split("\t") for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]
