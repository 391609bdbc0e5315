"""Reads files of labelled requests."""

from pathlib import Path

from scenehop.editor.cases import Case, labelled
from scenehop.editor.measuring.sgm import read_sgm, sgm_split
from scenehop.errors import ScenehopError
from scenehop.json_input import JsonFile


def read_cases(path: Path) -> list[Case]:
    """Reads labelled requests from JSON lines, a JSON list, or a split of the SGM benchmarks."""
    if split := sgm_split(path):
        return read_sgm(split)
    cases = []
    with JsonFile(path) as file:
        for where, record in file.records():
            try:
                cases.append(labelled(record(), where.split()[-1]))
            except ValueError as error:
                raise ScenehopError(f"{path}, {where}: {error}") from error
    if not cases:
        raise ScenehopError(f"{path} holds no labelled requests.")
    return cases
