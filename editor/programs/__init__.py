"""The program editor of "Graph Edit Distance Reward": a request becomes a program, which edits the graph."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from scenehop.errors import ScenehopError
from scenehop.language.shapes import FOLDER

if TYPE_CHECKING:
    from scenehop.editor.programs.editor import ProgramEditor

WEIGHTS = FOLDER


@cache
def shipped() -> ProgramEditor:
    """The editor of the `shapes` gallery, which reads the requests of both benchmarks and freer ones."""
    return load(WEIGHTS / "editor.safetensors")


def load(path: Path) -> ProgramEditor:
    from scenehop.editor.programs.editor import ProgramEditor
    from scenehop.editor.programs.generator import ProgramGenerator

    return ProgramEditor(ProgramGenerator.load(path))


def holds(path: Path) -> bool:
    """Whether a file holds the weights of a program generator, rather than another editor's."""
    from scenehop.editor.programs.generator import KIND
    from scenehop.models.weights_file import about

    try:
        return about(path).get("kind") == KIND
    except ScenehopError:
        return False
