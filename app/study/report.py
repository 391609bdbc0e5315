"""Writes a study's report: CSV files, a LaTeX table, the plots, and one page that needs no other file."""

import io
import math
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scenehop import Gallery, ScenehopError
from scenehop.app import render
from scenehop.app.pictures import inline
from scenehop.app.study.assignment import orders
from scenehop.app.study.frozen import DATA, PILOT, REPORTS
from scenehop.app.study.log import replace_files
from scenehop.app.study.plots import plots
from scenehop.app.study.progress import place_among_hits, shown_rank
from scenehop.app.study.results import Results
from scenehop.app.study.spreadsheet import as_csv

THUMBNAIL = 200  # pixels
NO_NUMBER = "–"
_TEX = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "“": "``", "”": "''"}


def write_report(results: Results) -> Path:
    """Writes the report's files, and returns the path of its page."""
    if not results.people:
        raise ScenehopError("Nobody has taken part under this design yet. `scenehop study pilot` simulates some.")
    folder = results.frozen.folder / REPORTS[PILOT if results.simulated else DATA]
    tables, drawn = results.tables(), plots(results) if results.included else {}
    files = {f"{name}.csv": as_csv(table) for name, table in tables.items()}
    files |= {f"{name}.svg": svg for name, svg in drawn.items()} | {"table.tex": _latex(results).encode()}
    ids = _replayed(results)
    with ThreadPoolExecutor() as threads:
        thumbnails = list(threads.map(lambda id: _thumbnail(results.frozen.gallery, id), ids))
    files["report.html"] = render.html(
        "study/report.html",
        results=results,
        design=results.design,
        record=results.frozen.record,
        orders=orders(results.design),
        cells=_cells(results),
        tables={name: table.to_dict("records") for name, table in tables.items()},
        plots={name: inline(svg, "image/svg+xml") for name, svg in drawn.items()},
        numbers={id: n for n, id in enumerate(ids)},
        thumbnails=thumbnails,
        number=_number,
        place_among_hits=place_among_hits,
        shown_rank=shown_rank,
    ).encode()
    replace_files(folder, files)
    for name in {"measures.svg", "hits_by_turn.svg"} - files.keys():  # nobody is counted any more
        (folder / name).unlink(missing_ok=True)
    return folder / "report.html"


def _cells(results: Results) -> dict[str, dict[str, tuple[str, str, int]]]:
    """Gives the mean, its interval and the number of participants, by measure and condition."""
    cells: dict[str, dict[str, tuple[str, str, int]]] = {}
    for row in results.summary.to_dict("records"):
        mean, low, high = (
            _number(row[key], results.measures[row["measure"]].digits) for key in ("mean", "low", "high")
        )
        cells.setdefault(row["measure"], {})[row["condition"]] = mean, f"[{low}, {high}]" * (low != NO_NUMBER), row["n"]
    return cells


def _latex(results: Results) -> str:
    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\^~<>“”&%$#_{}]", lambda c: _TEX.get(c[0], f"\\{c[0]}"), each) for each in cells)
        return " & ".join(escaped) + r" \\"

    rows = [
        line([results.measures[name].label, *(" ".join(found.get(each, ("",))[:2]) for each in results.conditions)])
        for name, found in _cells(results).items()
    ]
    head = line([f"{'Simulated, ' * results.simulated}n = {len(results.included)}", *results.conditions])
    begin = rf"\begin{{tabular}}{{l{'r' * len(results.conditions)}}}"
    return "\n".join([begin, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _replayed(results: Results) -> list[str]:
    events = [event for _, step in results.searches() for event in step.events]
    ids = {event[key] for event in events for key in ("start", "target", "shown", "picture") if key in event}
    return sorted(ids | {hit["id"] for event in events for hit in event.get("hits", ())})


def _thumbnail(gallery: Gallery, id: str) -> str:
    gallery.picture(id, THUMBNAIL).save(file := io.BytesIO(), "WEBP", quality=60, method=2)
    return inline(file.getvalue(), "image/webp")


def _number(value: float, digits: int = 1) -> str:
    return NO_NUMBER if math.isnan(value) else f"{value:z.{digits}f}"
