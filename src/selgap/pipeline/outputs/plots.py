"""The kinds of plot. Each draws a panel's series on one canvas and labels them."""

from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from selgap.checks import Array
from selgap.data.dataset import Dataset
from selgap.errors import InputError
from selgap.pipeline.outputs import terms
from selgap.pipeline.outputs.canvas import Canvas, points
from selgap.pipeline.outputs.series import NOT_RUN, curves, estimate, label, mean, varying
from selgap.pipeline.planning.outputs import Panel, Series
from selgap.predictions import Predictions
from selgap.report.rendering import number
from selgap.report.style import COLOURS, GREY, colour, draw_reliability

_GAP = 0.1  # opacity
_MOST_SHADED = 2  # more gaps than this merge into one grey


def gap(canvas: Canvas, panel: Panel) -> None:
    """One curve, annotated."""
    (series,), axes = panel.series, canvas.axes
    coverage, own, oracle = _curve(canvas, series, COLOURS[0], None)
    full, widest = mean(series, "accuracy"), int(abs(oracle - own).argmax())
    axes.axvline(full, color=GREY, linestyle=":", linewidth=0.8)
    canvas.explain_line(f"accuracy on all rows: {full:.3f}", linestyle=":")
    early, late = widest * 3 // 4, widest * 15 // 16
    notes = {
        "the oracle accepts the correct rows first": ((full / 2, oracle[0]), 0.94),
        "the model accepts its surest rows first": ((coverage[early], own[early]), 0.45),
        f"the gap's area is the E-AURC: {number(mean(series, 'eaurc'))}": (
            (coverage[late], (own + oracle)[late] / 2),
            0.15,
        ),
    }
    arrow = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkB": 0, "relpos": (1, 0.5)}
    axes.margins(y=0.16)
    axes.set_yticks([tick for tick in axes.get_yticks()[1:-1] if -1e-9 < tick < 1 + 1e-9])
    for text, (point, height) in notes.items():
        place = 0.03, 1 - height if canvas.shows_risk else height
        axes.annotate(text, point, place, textcoords="axes fraction", arrowprops=arrow, va="center")


def coverage_curves(canvas: Canvas, panel: Panel) -> None:
    for series, shade, name in (lines := _lines(canvas, panel)):
        _curve(canvas, series, shade, name, len(lines) <= _MOST_SHADED)
        canvas.values[name] = number(mean(series, "eaurc"))


def _curve(
    canvas: Canvas, series: Series, shade: str, name: str | None, is_shaded: bool = True
) -> tuple[Array, ...]:
    """Draw a curve with its oracle and gap. Return the coverages, the curve and the oracle."""
    coverage, form = curves(series, "coverage")[0], "risk" if canvas.shows_risk else "accuracy"
    own, oracles = (curves(series, key) for key in ("accuracy", "oracle"))
    if canvas.shows_risk:
        own, oracles = 1 - own, 1 - oracles
    oracle = canvas.mean(series, f"oracle_{form}", coverage, oracles)
    canvas.axes.plot(coverage, oracle, color=shade, linestyle="--", linewidth=0.8)
    canvas.explain_line("oracle", linestyle="--")
    if is_shaded:
        canvas.axes.fill_between(coverage, own.mean(axis=0), oracle, color=shade, alpha=_GAP, lw=0)
        canvas.explain_shade("gap", _GAP)
    canvas.line(series, form, coverage, own, color=shade, label=name, linewidth=1)
    canvas.axes.set(xlabel="Coverage", ylabel=f"Selective {form}", xlim=(0, 1))
    return coverage, own.mean(axis=0), oracle


def reliability(canvas: Canvas, panel: Panel) -> None:
    """Bins are pooled over seeds."""
    canvas.axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    canvas.explain_line("perfect calibration", linestyle=":")
    for series, shade, name in _lines(canvas, panel):
        rows, sure, right = (
            curves(series, f"bin_{key}").sum(axis=0) for key in ("rows", "confidence", "correct")
        )
        draw_reliability(canvas.axes, rows, sure, right, shade, name)
        canvas.values[name] = number(mean(series, "ece"))
        rows, sure, right = (sums[rows > 0] for sums in (rows, sure, right))
        canvas.records += points(series, "bin_accuracy", sure / rows, right / rows)
        canvas.records += points(series, "bin_share", sure / rows, rows / rows.sum())


def boundary(canvas: Canvas, panel: Panel) -> None:
    """The first seed's decision regions under some of the split's points."""
    axes, splits = canvas.axes, Dataset.load(Path(str(panel.data))).splits
    if "grid" not in splits:
        raise InputError("A boundary plot needs a two-dimensional dataset with a `grid` split.")
    grid, split = splits["grid"], splits[panel.series[0].cell.split]
    side = round(len(grid.labels) ** 0.5)
    across, up = grid.inputs[:].T.reshape(2, side, side)
    logits = Predictions.load(Path(str(panel.predictions), "grid.npz")).need_logits()
    margin = (logits[:, 1] - logits[:, 0]).reshape(side, side)
    reach = abs(margin).max() + 1
    axes.contourf(across, up, margin, [-reach, 0, reach], colors=COLOURS[:2], alpha=0.13)
    contour = axes.contour(across, up, margin, [0], colors="black", linewidths=0.9)
    for piece in contour.allsegs[0]:
        canvas.records += points(panel.series[0], "boundary", *piece.T)
    inputs, labels = split.inputs[:500], split.labels[:500]
    for class_, marker in enumerate("o^"):
        x, y = inputs[labels == class_].T
        canvas.records += points(panel.series[0], f"class_{class_}", x, y)
        axes.scatter(x, y, 3, color=COLOURS[class_], marker=marker, linewidths=0, alpha=0.8)
    axes.set(xlim=(across.min(), across.max()), ylim=(up.min(), up.max()))
    axes.locator_params(nbins=4)


def advantage(canvas: Canvas, panel: Panel) -> None:
    canvas.axes.axhline(0, color=GREY, linestyle=":", linewidth=0.8)
    for series, shade, name in _lines(canvas, panel):
        epochs, values = curves(series, "epoch")[0], curves(series, "advantage")
        change = values - values[:, :1]
        canvas.line(series, "advantage_change", epochs, change, color=shade, label=name)
        _by_epoch(canvas, f"Change in advantage\nsince epoch {epochs[0]}")


def loss(canvas: Canvas, panel: Panel) -> None:
    """The training loss is the objective's, on augmented rows. The other is the cross-entropy."""
    for series, shade, name in _lines(canvas, panel):
        training, epochs = curves(series, "training_loss"), curves(series, "epoch")[0]
        every_epoch = np.arange(1, training.shape[1] + 1)
        canvas.line(series, "training_loss", every_epoch, training, color=shade, label=name)
        validation = canvas.mean(series, "nll", epochs, curves(series, "nll"))
        canvas.axes.plot(epochs, validation, ".", color=shade, markersize=3)
    canvas.explain_line("validation loss", linestyle="", marker=".")
    _by_epoch(canvas, "Training loss")


def learning(canvas: Canvas, panel: Panel) -> None:
    for series, shade, name in _lines(canvas, panel):
        epochs, values = curves(series, "epoch")[0], curves(series, "accuracy")
        canvas.line(series, "accuracy", epochs, values, color=shade, label=name)
    _by_epoch(canvas, "Validation accuracy")


def _by_epoch(canvas: Canvas, title: str) -> None:
    canvas.axes.set(xlabel="Epoch", ylabel=title)
    canvas.axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def cost(canvas: Canvas, panel: Panel) -> None:
    """A line for each method, by cost and then by gap. The first one sets the dotted line."""
    axes, ran = canvas.axes, [series for series in panel.series if series.results]
    axes.axvline(mean(ran[0], "eaurc"), color=GREY, linestyle=":", linewidth=0.8)
    ran.sort(key=lambda series: (_cost(series), mean(series, "eaurc")))
    for tier, ((trainings, passes), group) in enumerate(groupby(ran, _cost)):
        name = f"{trainings} training{'s' * (trainings != 1)}, {passes} pass{'es' * (passes != 1)}"
        for series in group:
            place, area = ran.index(series), estimate(series, "eaurc")
            assert area is not None
            axes.axhspan(place - 0.5, place + 0.5, color=colour(tier), alpha=0.08, lw=0)
            axes.hlines(place, *area.interval, color=colour(tier))
            (dot,) = axes.plot(area.value, place, "osD^v"[tier % 5], color=colour(tier), ms=3.5)
            canvas.records += points(series, "eaurc", np.nan, area.value, *area.interval)
        dot.set_label(name)
    axes.set_yticks(range(len(ran)), [label(series, varying(ran) or ["method"]) for series in ran])
    axes.set(xlabel="E-AURC (lower is better)", ylim=(len(ran) - 0.5, -0.5))


def _cost(series: Series) -> tuple[int, int]:
    return series.trainings, series.passes


def _lines(canvas: Canvas, panel: Panel) -> list[tuple[Series, str, str]]:
    """The series that ran, each with its colour and name. The others get a line in the legend."""
    dimensions, drawn = varying(panel.series) or ["model"], []
    for place, series in enumerate(panel.series):
        if series.results:
            drawn.append((series, colour(place), label(series, dimensions)))
        else:
            canvas.axes.plot([], [], " ", label=f"{label(series, dimensions)}: {NOT_RUN}")
    return drawn


PLOTS = {
    "gap": gap,
    "curves": coverage_curves,
    "boundary": boundary,
    "reliability": reliability,
    "budget": terms.budget,
    "bound": terms.bound,
    "witnessed": terms.witnessed,
    "approach": terms.approach,
    "advantage": advantage,
    "loss": loss,
    "learning": learning,
    "cost": cost,
}
