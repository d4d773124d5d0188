"""The kinds of plot. Each draws a panel's series on one pair of axes and labels them."""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from selgap.data.dataset import Dataset
from selgap.predictions import Predictions
from selgap.report.series import NOT_RUN, Series, curves, estimate, label, mean, results, varying
from selgap.report.style import COLOURS, GREY, colour, draw_curve, draw_reliability
from selgap.report.text import number

Panel = dict[str, Any]
_TERMS = {"noise": COLOURS[5], "ranking": COLOURS[4], "capacity": COLOURS[2]}


def gap(axes: Axes, panel: Panel) -> None:
    """One curve, annotated."""
    (series,) = panel["series"]
    coverage, accuracy, oracle = _curve(axes, series, COLOURS[0], None)
    arrow = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkB": 0}
    full = mean(series, "accuracy")
    span = 1 - min(accuracy.min(), full) or 0.01
    axes.set_yticks([tick for tick in MaxNLocator(6).tick_values(1 - span, 1) if tick < 1.0001])
    axes.set_ylim(1 - 1.2 * span, 1 + 0.2 * span)
    middle = int((oracle - accuracy).argmax())
    left = middle * 3 // 4
    notes = {
        "oracle: correct rows first": ((full / 2, 1), (0.05, 0.95)),
        "the model's ranking": ((coverage[left], accuracy[left]), (0.05, 0.42)),
        f"gap: its area is the\nE-AURC, {mean(series, 'eaurc'):.4f}": (
            (coverage[middle], (accuracy + oracle)[middle] / 2),
            (0.68, 0.92),
        ),
        f"accuracy on all rows, {full:.3f}": ((1, full), (0.3, 0.05)),
    }
    for text, (point, place) in notes.items():
        axes.annotate(text, point, place, textcoords="axes fraction", arrowprops=arrow)


def accuracy_curves(axes: Axes, panel: Panel) -> None:
    for series, shade, name in _lines(axes, panel):
        _curve(axes, series, shade, f"{name} ({mean(series, 'eaurc'):.4f})")


def _curve(axes: Axes, series: Series, shade: str, name: str | None) -> tuple[Any, ...]:
    coverage, accuracy, oracle = (
        curves(series, key).mean(axis=0) for key in ("coverage", "accuracy", "oracle")
    )
    draw_curve(axes, coverage, accuracy, oracle, shade, name)
    return coverage, accuracy, oracle


def reliability(axes: Axes, panel: Panel) -> None:
    """Bins are pooled over seeds."""
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    for series, shade, name in _lines(axes, panel):
        rows, sure, right = (
            curves(series, f"bin_{key}").sum(axis=0) for key in ("rows", "confidence", "correct")
        )
        draw_reliability(axes, rows, sure, right, shade, f"{name} ({mean(series, 'ece'):.4f})")


def boundary(axes: Axes, panel: Panel) -> None:
    """The first seed's decision regions under some of the split's points."""
    splits = Dataset.load(Path(panel["data"])).splits
    if "grid" not in splits:
        raise ValueError("A boundary plot needs a two-dimensional dataset with a `grid` split.")
    grid, split = splits["grid"], splits[panel["series"][0]["split"]]
    side = round(len(grid.labels) ** 0.5)
    across, up = grid.inputs[:].T.reshape(2, side, side)
    logits = Predictions.load(Path(panel["predictions"], "grid.npz")).need_logits()
    margin = (logits[:, 1] - logits[:, 0]).reshape(side, side)
    reach = abs(margin).max() + 1
    axes.contourf(across, up, margin, [-reach, 0, reach], colors=COLOURS[:2], alpha=0.13)
    axes.contour(across, up, margin, [0], colors="black", linewidths=0.9)
    points, labels = split.inputs[:500], split.labels[:500]
    for class_, marker in enumerate("o^"):
        x, y = points[labels == class_].T
        axes.scatter(x, y, 3, color=COLOURS[class_], marker=marker, linewidths=0, alpha=0.8)
    axes.set(xlim=(across.min(), across.max()), ylim=(up.min(), up.max()))
    axes.locator_params(nbins=4)


def budget(axes: Axes, panel: Panel) -> None:
    """The terms stacked to the expected gap. Where capacity is negative, it hangs below 0."""
    (series,) = panel["series"]
    _need_budget(series)
    coverage = curves(series, "coverage")[0]
    top = np.zeros_like(coverage)
    for term, shade in _TERMS.items():
        values = curves(series, term).mean(axis=0)
        text = f"{term} {number(mean(series, term))}"
        low, high = (mean(series, f"{term}_{end}") for end in ("low", "high"))
        text += "" if np.isnan(low) else f" ({number(low)} to {number(high)})"
        axes.fill_between(coverage, top, top + values.clip(0), color=shade, lw=0, label=text)
        axes.fill_between(coverage, 0, values.clip(None, 0), color=shade, lw=0)
        top = top + values.clip(0)
    voted = "noise_low" in results(series)[0].metrics
    expected = "against a random annotator" if voted else "expected gap"
    _line(axes, series, "expected_gap", expected, color="black")
    observed = "on the curated labels" if voted else "observed gap"
    _line(axes, series, "gap", observed, color="black", linestyle=":")
    axes.set(xlabel="Coverage", ylabel="Gap to the oracle", xlim=(0, 1))


def bound(axes: Axes, panel: Panel) -> None:
    (series,) = panel["series"]
    _need_budget(series)
    coverage = curves(series, "coverage")[0]
    terms = ("eps_bayes", "eps_approx", "eps_rank")
    axes.stackplot(
        coverage,
        [curves(series, term).mean(axis=0) for term in terms],
        labels=[f"{term} {mean(series, term):.4f}" for term in terms],
        colors=[_TERMS[term] for term in ("noise", "capacity", "ranking")],
    )
    _line(axes, series, "expected_gap", "expected gap", color="black")
    axes.set(xlabel="Coverage", ylabel="The paper's bound", xlim=(0, 1))


def advantage(axes: Axes, panel: Panel) -> None:
    axes.axhline(0, color=GREY, linestyle=":", linewidth=0.8)
    for series, shade, name in _lines(axes, panel):
        epochs, values = curves(series, "epoch")[0], curves(series, "advantage")
        change = values - values[:, :1]
        axes.fill_between(epochs, change.min(0), change.max(0), color=shade, alpha=0.13, lw=0)
        axes.plot(epochs, change.mean(axis=0), color=shade, marker=".", markersize=3, label=name)
        axes.set(xlabel="Epoch", ylabel=f"Advantage minus that at epoch {epochs[0]}")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def cost(axes: Axes, panel: Panel) -> None:
    """The methods side by side, by cost and then by gap. The first one sets the dotted line."""
    ran = [series for series in panel["series"] if series["results"]]
    axes.axhline(mean(ran[0], "eaurc"), color=GREY, linestyle=":", linewidth=0.8)
    ran.sort(key=lambda series: (_cost(series), -mean(series, "eaurc")))
    start = 0
    for tier, ((trainings, passes), group) in enumerate(groupby(ran, _cost)):
        found = [estimate(series, "eaurc") for series in group]
        value, low, high = np.array([each[:3] for each in found if each]).T
        places = start + np.arange(len(value))
        name = f"{trainings} training{'s' * (trainings != 1)}, {passes} pass{'es' * (passes != 1)}"
        axes.axvspan(start - 0.5, places[-1] + 0.5, color=colour(tier), alpha=0.08, lw=0)
        axes.vlines(places, low, high, color=colour(tier))
        axes.plot(places, value, "osD^v"[tier % 5], color=colour(tier), markersize=3.5, label=name)
        start += len(value)
    names = [label(series, varying(ran) or ["method"]) for series in ran]
    axes.set_xticks(range(len(ran)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set(ylabel="E-AURC", xlim=(-0.5, len(ran) - 0.5))


def _cost(series: Series) -> tuple[int, int]:
    return series["trainings"], series["passes"]


def _lines(axes: Axes, panel: Panel) -> list[tuple[Series, str, str]]:
    """The series that ran, each with its colour and name. The others get a line in the legend."""
    dimensions, drawn = varying(panel["series"]) or ["model"], []
    for place, series in enumerate(panel["series"]):
        if series["results"]:
            drawn.append((series, colour(place), label(series, dimensions)))
        else:
            axes.plot([], [], " ", label=f"{label(series, dimensions)}: {NOT_RUN}")
    return drawn


def _line(axes: Axes, series: Series, term: str, name: str, **style: Any) -> None:
    area = mean(series, "eaurc" if term == "gap" else term)
    values = curves(series, "coverage")[0], curves(series, term).mean(axis=0)
    axes.plot(*values, label=f"{name} {area:.4f}", linewidth=0.9, **style)


def _need_budget(series: Series) -> None:
    if "noise" not in results(series)[0].metrics:
        raise ValueError(
            f"{label(series)} has one label a row, so its gap cannot be split. A budget needs "
            "votes or a known posterior."
        )


PLOTS = {
    "gap": gap,
    "curves": accuracy_curves,
    "boundary": boundary,
    "reliability": reliability,
    "budget": budget,
    "bound": bound,
    "advantage": advantage,
    "cost": cost,
}
