"""A new study's design file, and the data sheet that goes with a design."""

import secrets
from pathlib import Path

import jinja2

from scenehop.app.study.design import FILE, Design, read_design
from scenehop.app.study.log import replace_file
from scenehop.assets import ASSETS
from scenehop.errors import ScenehopError

DATA_SHEET = "data-sheet.md"

templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ASSETS / "study"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def start_study(folder: Path) -> None:
    """Writes a new study's design file and data sheet, with a random seed and completion code."""
    if (folder / FILE).exists():
        raise ScenehopError(f"{folder / FILE} is there already, and was left as it is.")
    drawn = {"seed": secrets.randbelow(9 * 10**8) + 10**8, "code": f"C{secrets.token_hex(4).upper()}"}
    replace_file(folder / FILE, templates.get_template(f"{FILE}.jinja").render(drawn).encode())
    write_data_sheet(folder, read_design(folder))


def write_data_sheet(folder: Path, design: Design) -> None:
    searches = design.tasks.per_condition * design.periods
    sheet = templates.get_template(f"{DATA_SHEET}.jinja").render(design=design, searches=searches)
    replace_file(folder / DATA_SHEET, sheet.encode())
