"""The report's plots, as SVG."""

import io
import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from scenehop.app.study.results import KS, Results

PLOTTED = "success", "turns", "seconds", "bri", "sus", "tlx"
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "scenehop",  # the same data gives the same file
    "text.parse_math": False,  # a condition's name may hold a $
}
_COLOURS = "#464ed4", "#e08a00", "#14906d", "#c2407f", "#56b4e9", "#666666"
_MARKERS = "os^Dv"


def plots(results: Results) -> dict[str, bytes]:
    with mpl.rc_context(_STYLE):
        return {"measures": _svg(_measures(results), results), "hits_by_turn": _svg(_hits(results), results)}


def _measures(results: Results) -> Figure:
    """Each participant as a dot, beside the mean and its interval."""
    names = [name for name in PLOTTED if name in set(results.summary.measure)]
    rows, summary = -(-len(names) // 3), results.summary.set_index(["measure", "condition"])
    width = max(42 // len(results.conditions), 6)  # letters under each condition
    figure = Figure((10, 2.3 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, 3, place, title=results.measures[name].label)
        for x, condition in enumerate(results.conditions):
            if len(values := results.values(name, condition)):
                each, colour = summary.loc[name, condition], _COLOURS[x % len(_COLOURS)]
                axes.scatter(x + np.linspace(-0.26, -0.08, len(values)), values, 10, colour, alpha=0.4, linewidths=0)
                axes.plot([x + 0.08] * 2, [each["low"], each["high"]], color=colour)
                axes.plot(x + 0.08, each["mean"], _MARKERS[x % len(_MARKERS)], color=colour)
        axes.set_xticks(range(len(results.conditions)), [_wrapped(each, width) for each in results.conditions])
        measure = results.measures[name]
        top = measure.most if measure.most < np.inf else max(axes.get_ylim()[1], 1)
        axes.set_ylim(-0.04 * top, 1.04 * top)
        axes.set_xlim(-0.6, len(results.conditions) - 0.5)
    return figure


def _hits(results: Results) -> Figure:
    figure, lines = Figure((10, 2.7), layout="constrained"), {}
    for place, k in enumerate(KS, 1):
        axes = figure.add_subplot(1, len(KS), place, title=f"Hits@{k}, %", xlabel="Turn", ylim=(-3, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        for x, condition in enumerate(results.conditions):
            table = results.hits_by_turn[(results.hits_by_turn.k == k) & (results.hits_by_turn.condition == condition)]
            colour, marker = _COLOURS[x % len(_COLOURS)], _MARKERS[x % len(_MARKERS)]
            axes.fill_between(table.turn, table.low, table.high, color=colour, alpha=0.12, linewidth=0)
            (lines[condition],) = axes.plot(table.turn, table["mean"], color=colour, marker=marker, markersize=4)
    names = [_wrapped(each, 130 // len(lines)) for each in lines]
    figure.legend(lines.values(), names, loc="outside lower center", ncols=len(lines), frameon=False)
    return figure


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, max_lines=4, placeholder="…")


def _svg(figure: Figure, results: Results) -> bytes:
    if results.simulated:
        figure.suptitle("Simulated participants", x=0.995, ha="right", fontsize=8, color="#8a5200")
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()
