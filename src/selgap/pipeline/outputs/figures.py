"""A figure: rows of panels at the width of the text, with their titles and legends."""

import textwrap
from pathlib import Path
from string import ascii_lowercase

import matplotlib as mpl
from matplotlib.figure import Figure, SubFigure

from selgap.files import atomic, write_text
from selgap.pipeline.outputs import changes, legends
from selgap.pipeline.outputs.canvas import Canvas
from selgap.pipeline.outputs.plots import PLOTS
from selgap.pipeline.outputs.series import DIMENSIONS, NOT_RUN, label, varying
from selgap.pipeline.planning.outputs import DrawFigure, Panel
from selgap.report.rendering import Record, Table, to_csv
from selgap.report.style import GREY, LETTERS_AN_INCH, LINE_INCHES, STYLE

_TITLE_PARTS = (("dataset", "split"), ("model", "method"))


def save(settings: DrawFigure, paths: list[Path]) -> None:
    """Write the figure to each path, and its numbers beside it as CSV."""
    with mpl.rc_context(STYLE | {"text.parse_math": settings.maths}):
        figure, records = (
            changes.draw(settings.changes, settings.width) if settings.changes else draw(settings)
        )
        write_text(paths[0].with_suffix(".csv"), to_csv(Table("", "", [], records)))
        for path in paths:
            if path.suffix != ".csv":
                with atomic(path) as scratch:
                    undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
                    figure.savefig(scratch, metadata=undated)


def draw(settings: DrawFigure) -> tuple[Figure, list[Record]]:
    rows, width = settings.rows, settings.width
    figure = Figure((width, 1), layout="constrained")
    grid, count = figure.add_gridspec(len(rows)), sum(map(len, rows))
    canvases: dict[str, Canvas] = {}
    heights = []
    for place, row in enumerate(rows):
        strip, own = figure.add_subfigure(grid[place]), {}
        for axes, panel in zip(strip.subplots(1, len(row), squeeze=False)[0], row, strict=True):
            at = len(canvases)
            letter = ascii_lowercase[at] if count <= len(ascii_lowercase) else str(at + 1)
            prefix = f"({letter}) " if count > 1 else ""
            axes.set_title(_title(panel, prefix, width / len(row)), loc="left", wrap=True)
            canvases[letter] = own[letter] = Canvas(axes, settings.curve_form == "risk")
            _draw_panel(own[letter], panel)
        _share_scale(strip, row)
        lines = legends.of_row(strip, own, row, width)
        lines += max(axes.get_title("left").count("\n") + 1 for axes in strip.axes)
        heights.append(_height(row, width) + LINE_INCHES * lines)
    grid.set_height_ratios(heights)
    lines = legends.of_styles(figure, list(canvases.values()), width)
    figure.set_figheight(sum(heights) + LINE_INCHES * lines)
    return figure, [
        {"panel": letter, **record} for letter, own in canvases.items() for record in own.records
    ]


def _draw_panel(canvas: Canvas, panel: Panel) -> None:
    if any(series.results for series in panel.series):
        PLOTS[panel.plot](canvas, panel)
    else:
        canvas.axes.text(0.5, 0.5, NOT_RUN, ha="center", va="center", color=GREY)
        canvas.axes.set(xticks=[], yticks=[])


def _share_scale(strip: SubFigure, row: list[Panel]) -> None:
    """Panels that differ only in the method are there to be compared, so they share a scale."""
    drawn = [axes for axes in strip.axes if axes.get_ylabel()]
    limits = [limit for axes in drawn for limit in axes.get_ylim()]
    if all(panel.each == "method" and panel.plot == row[0].plot for panel in row):
        for axes in drawn:
            axes.set_ylim(min(limits), max(limits))
            axes.tick_params(labelleft=axes is drawn[0])
    for axes in drawn[1:]:
        if axes.get_ylabel() == drawn[0].get_ylabel():
            axes.set_ylabel("")


def _title(panel: Panel, prefix: str, inches: float) -> str:
    group = panel.series
    fixed = [key for key in DIMENSIONS if key not in varying(group)]
    if panel.plot == "boundary":
        fixed.remove("method")
    data, model = (label(group[0], [k for k in fixed if k in part]) for part in _TITLE_PARTS)
    lines = [line for line in (data, model) if line not in ("", "test")] or [""]
    # A title starts at its axes, so the labels on their left take some of the panel's width.
    letters = int((0.62 * inches + 0.33) * LETTERS_AN_INCH)
    return "\n".join(textwrap.fill(text, letters) for text in [prefix + lines[0], *lines[1:]])


def _height(row: list[Panel], width: float) -> float:
    """Of the axes with their labels, in inches."""
    if row[0].plot == "cost":
        return 0.5 + LINE_INCHES * max(len(panel.series) for panel in row)
    if all(panel.plot == "boundary" for panel in row):
        return min(width / len(row), 2.2)
    return min(1.05 + 0.22 * width / len(row), 2.4)
