"""The plots that split the gap into its terms."""

import numpy as np

from selgap.analysis.metrics import metric
from selgap.errors import InputError
from selgap.pipeline.outputs.canvas import Canvas, points
from selgap.pipeline.outputs.series import curves, label, mean, results
from selgap.pipeline.planning.outputs import Panel, Series
from selgap.report.rendering import number
from selgap.report.style import COLOURS, GREY

_SHADES = {"noise": COLOURS[5], "ranking": COLOURS[4], "capacity": COLOURS[2]}
_WITNESSED = {"left": "noise", "ranking": "ranking", "capacity": "capacity"}
_BOUND = {"eps_bayes": "noise", "eps_approx": "capacity", "eps_rank": "ranking"}


def budget(canvas: Canvas, panel: Panel) -> None:
    """The terms stacked to the expected gap."""
    series = _with_budget(panel)
    _stack(canvas, series, {term: term for term in _SHADES})
    voted = "noise_low" in results(series)[0].metrics
    _total(canvas, series, "expected_gap", "Against an annotator" if voted else "Expected gap")
    _total(canvas, series, "gap", "On curated labels" if voted else "Observed gap", ":")


def witnessed(canvas: Canvas, panel: Panel) -> None:
    """The terms stacked to the model's own gap."""
    (series,) = panel.series
    if np.isnan(mean(series, "witnessed_left")):
        reason = "no witness,\nor too few rows"
        canvas.axes.text(0.5, 0.5, reason, ha="center", va="center", color=GREY)
        canvas.axes.set(xticks=[], yticks=[])
        return
    _stack(canvas, series, {f"witnessed_{term}": like for term, like in _WITNESSED.items()})
    _total(canvas, series, "gap", "Observed gap")


def bound(canvas: Canvas, panel: Panel) -> None:
    series = _with_budget(panel)
    _stack(canvas, series, _BOUND)
    _total(canvas, series, "expected_gap", "Expected gap")
    canvas.axes.set_ylabel("The paper's bound")


def approach(canvas: Canvas, panel: Panel) -> None:
    """The witnessed terms as the witness improves, beside the true ones, which are dashed."""
    (series,), axes = panel.series, canvas.axes
    if "blur" not in results(series)[0].curves:
        raise InputError(
            f"An `approach` plot needs a known posterior, which {label(series)} lacks."
        )
    blurs = curves(series, "blur")[0]
    for term, true_term in _WITNESSED.items():
        name, shade, truth = f"witnessed_{term}", _SHADES[true_term], mean(series, true_term)
        by_seed = curves(series, f"approach_{term}")
        canvas.line(series, name, blurs, by_seed, color=shade, marker=".", label=metric(name).title)
        axes.axhline(truth, color=shade, linestyle="--", linewidth=0.8)
        canvas.records += points(series, true_term, np.nan, truth)
    canvas.explain_line("the true term, from the known posterior", linestyle="--")
    axes.set_xscale("symlog", base=2, linthresh=blurs[blurs > 0].min(), linscale=0.5)
    axes.set_xticks(blurs, [f"{blur:g}" for blur in blurs])
    axes.set_xlim(1.2 * blurs.max(), -0.2 * blurs[blurs > 0].min())
    axes.set(xlabel="Noise in the witness", ylabel="Part of the E-AURC")


def _stack(canvas: Canvas, series: Series, terms: dict[str, str]) -> None:
    """Each term has the colour of the true term that it maps to. Negative parts hang below 0."""
    coverage = curves(series, "coverage")[0]
    top, bottom = np.zeros((2, len(coverage)))
    for term, like in terms.items():
        values, title = (
            canvas.mean(series, term, coverage, curves(series, term)),
            metric(term).title,
        )
        above, below = top + values.clip(0), bottom + values.clip(None, 0)
        canvas.axes.fill_between(coverage, top, above, color=_SHADES[like], lw=0, label=title)
        canvas.axes.fill_between(coverage, bottom, below, color=_SHADES[like], lw=0)
        top, bottom = above, below
        canvas.values[title] = number(mean(series, term))
        low, high = (mean(series, f"{term}_{end}") for end in ("low", "high"))
        if term in _SHADES and not np.isnan(low):
            canvas.values[title] += f" ({number(low)} to {number(high)})"
    canvas.axes.set(xlabel="Coverage", ylabel="Gap to the oracle", xlim=(0, 1))


def _total(canvas: Canvas, series: Series, term: str, title: str, dashes: str = "-") -> None:
    coverage = curves(series, "coverage")[0]
    values = canvas.mean(series, term, coverage, curves(series, term))
    canvas.axes.plot(coverage, values, dashes, color="black", linewidth=0.9, label=title)
    canvas.values[title] = number(mean(series, "eaurc" if term == "gap" else term))


def _with_budget(panel: Panel) -> Series:
    (series,) = panel.series
    if "noise" not in results(series)[0].metrics:
        raise InputError(
            f"{label(series)} has one label a row, so its gap cannot be split. A budget needs "
            "votes or a known posterior."
        )
    return series
