"""A figure: rows of panels, each with its title and its legend outside it."""

import textwrap
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from selgap.files import atomic
from selgap.report.plots import PLOTS, Panel
from selgap.report.series import DIMENSIONS, NOT_RUN, label, varying
from selgap.report.style import GREY, STYLE

_LEGEND_TITLES = {
    "curves": "E-AURC",
    "reliability": "ECE",
    "budget": "Area",
    "bound": "Area",
    "cost": "Cost",
}
_PAGE_INCHES = 7.2


def save(settings: dict[str, Any], paths: list[Path]) -> None:
    with mpl.rc_context(STYLE):
        figure = draw(settings["rows"])
        for path in paths:
            with atomic(path) as scratch:
                undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
                figure.savefig(scratch, metadata=undated)


def draw(rows: list[list[Panel]]) -> Figure:
    columns = max(2 if row[0]["plot"] == "cost" else len(row) for row in rows)
    width = min(3.8 * columns, max(_PAGE_INCHES, 1.9 * columns))
    heights = [_height(row, width, beside=len(row) == 1 < columns) for row in rows]
    figure = Figure((width, sum(heights)), layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0]
    lettered = 1 < sum(map(len, rows)) <= len(ascii_lowercase)
    letters = iter(ascii_lowercase)
    for strip, row in zip(strips, rows, strict=True):
        # Panels that differ only in the method are there to be compared, so they share a scale.
        shared = all(panel["each"] == "method" and panel["plot"] == row[0]["plot"] for panel in row)
        for axes, panel in zip(strip.subplots(1, len(row), squeeze=False)[0], row, strict=True):
            prefix = f"({next(letters)}) " if lettered else ""
            axes.set_title(_title(panel, prefix, width / len(row)), loc="left")
            _draw_panel(axes, panel, beside=len(row) == 1 < columns)
        drawn = [axes for axes in strip.axes if axes.get_ylabel()]
        if shared and drawn:
            limits = [limit for axes in drawn for limit in axes.get_ylim()]
            for axes in drawn:
                axes.set_ylim(min(limits), max(limits))
                axes.set_ylabel(axes.get_ylabel() if axes is drawn[0] else "")
    return figure


def _draw_panel(axes: Axes, panel: Panel, beside: bool) -> None:
    if not any(series["results"] for series in panel["series"]):
        axes.text(0.5, 0.5, NOT_RUN, ha="center", va="center", color=GREY)
        axes.set(xticks=[], yticks=[])
        return
    PLOTS[panel["plot"]](axes, panel)
    if axes.get_legend_handles_labels()[0]:
        # A fixed distance under the axis label, where it can cover no curve.
        below = mpl.transforms.offset_copy(axes.transAxes, axes.get_figure(True), -0.28, -0.42)
        legend = axes.legend(
            title=_LEGEND_TITLES.get(panel["plot"]),
            loc="upper left",
            bbox_to_anchor=(1.04, 1) if beside else (0, 0),
            bbox_transform=axes.transAxes if beside else below,
            alignment="left",
            borderaxespad=0,
            borderpad=0,
        )
        legend.get_title().set_color(GREY)


def _title(panel: Panel, prefix: str, inches: float) -> str:
    group = panel["series"]
    fixed = [key for key in DIMENSIONS if key not in varying(group)]
    if panel["plot"] == "boundary":
        fixed.remove("method")
    data, model = (label(group[0], [k for k in fixed if k in part]) for part in _TITLE_PARTS)
    lines = [line for line in (data, model) if line not in ("", "test")] or [""]
    width = int((inches - 0.45) * 17)
    return "\n".join(textwrap.fill(text, width) for text in [prefix + lines[0], *lines[1:]])


_TITLE_PARTS = (("dataset", "split"), ("model", "method"))


def _height(row: list[Panel], width: float, beside: bool) -> float:
    if row[0]["plot"] == "cost":
        return 2.9
    plots = {"budget": 6, "bound": 5, "boundary": -2, "gap": 4}
    legend_lines = max(plots.get(panel["plot"], len(panel["series"]) + 1) for panel in row)
    return min(1.3 + 0.35 * width / len(row), 2.3) + 0.3 + (0 if beside else 0.135 * legend_lines)
