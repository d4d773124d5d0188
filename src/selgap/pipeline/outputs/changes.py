"""Each method's change from its baselines, and the figure that shows these changes."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from selgap.pipeline.outputs.canvas import points
from selgap.pipeline.outputs.claims import Judgement, judge
from selgap.pipeline.outputs.series import NOT_RUN, described, label, varying
from selgap.pipeline.planning.outputs import MetricRows, Series
from selgap.report.rendering import Record
from selgap.report.style import GREY, LETTERS_AN_INCH, colour


class Change(NamedTuple):
    """`place` is that of the baseline among the table's."""

    place: int
    baseline: Series
    metric: str
    judged: Judgement


def changes(wanted: MetricRows, row: int) -> Iterator[Change]:
    series, baselines = wanted.series[row], wanted.baselines[row]
    for place, baseline in enumerate(baselines):
        for name in wanted.changes:
            judged = judge(baseline, series, name, "lower", like=baselines[0])
            yield Change(place, baseline, name, judged)


def draw(wanted: MetricRows, width: float) -> tuple[Figure, list[Record]]:
    """A line for each method that is no baseline itself, with its cost."""
    bases = {baseline.cell for baselines in wanted.baselines for baseline in baselines}
    rows = [row for row, series in enumerate(wanted.series) if series.cell not in bases]
    letters = int(0.4 * width * LETTERS_AN_INCH)
    names = [textwrap.fill(_name(wanted.series[row], wanted.series), letters) for row in rows]
    row_inches = 0.1 + 0.09 * max((name.count("\n") + 1 for name in names), default=1)
    records: list[Record] = []
    figure = Figure((width, 1.1 + row_inches * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(wanted.changes), sharey=True, squeeze=False)[0]
    by_metric, handles = dict(zip(wanted.changes, panels, strict=True)), {}
    for line, row in enumerate(rows):
        count = len(wanted.baselines[row])
        for place, baseline, name, judged in changes(wanted, row):
            if judged.verdict != NOT_RUN:
                height, change = line + 0.6 * ((place + 0.5) / count - 0.5), judged.change
                quantity = f"{name}_change_from_{baseline.cell.method}"
                (point,) = points(
                    wanted.series[row], quantity, np.nan, change.value, *change.interval
                )
                records.append({"panel": name, **point})
                by_metric[name].plot(change.interval, [height] * 2, color=colour(place), lw=0.9)
                (handles[f"change from {baseline.titles['method']}"],) = by_metric[name].plot(
                    change.value, height, "osD^v"[place % 5], color=colour(place), markersize=2.8
                )
    for name, axes in by_metric.items():
        for line in range(0, len(rows), 2):
            axes.axhspan(line - 0.5, line + 0.5, color=GREY, alpha=0.06, lw=0)
        axes.axvline(0, color=GREY, linestyle=":", linewidth=0.8)
        own = described(name, wanted.series)
        axes.set_xlabel(
            f"Change in\n{own.title}" + (f"\n({own.better} is better)" if own.better else "")
        )
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(rows)), names)
    panels[0].set_ylabel("Method (trainings, passes)")
    panels[0].set_ylim(max(len(rows), 1) - 0.5, -0.5)
    figure.legend(handles.values(), handles, loc="outside upper right", ncols=max(len(handles), 1))
    return figure, records


def _name(series: Series, group: list[Series]) -> str:
    """What sets it apart from the first row, and its trainings and passes."""
    own = [
        key
        for key in varying([group[0], series])
        if key != "dataset" or not series.cell.evaluate_on
    ]
    cost = f"{series.trainings}, {series.passes}" if series.results else NOT_RUN
    return f"{label(series, own or ['method'])} ({cost})"
