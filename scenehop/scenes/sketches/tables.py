"""Reads the tables in assets/sketches."""

import tomllib
from functools import cache
from typing import Any

from scenehop.assets import ASSETS, read_table

FOLDER = ASSETS / "sketches"


def rows(file: str) -> list[list[str]]:
    return read_table(FOLDER / file)


def items(cell: str) -> tuple[str, ...]:
    return tuple(cell.split(", ")) if cell else ()


@cache
def toml(file: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / file).read_text("utf-8"))
