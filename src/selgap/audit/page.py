"""The audit as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Callable

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from selgap.audit import views
from selgap.audit.views import Findings
from selgap.report.html import template
from selgap.report.style import GREY, STYLE, colour, draw_curve, draw_reliability
from selgap.report.text import number, with_interval


def render(found: Findings) -> str:
    odds = found["input"]["kind"] != "confidence"
    points = [
        {
            "coverage": f"{point['accepted'] / found['n']:.1%} ({point['accepted']:,} rows)",
            "accuracy": with_interval(point["accuracy"]["value"], *point["accuracy"]["interval"]),
            "threshold": views.level(point["threshold"], odds),
        }
        for point in found["thresholds"]
    ]
    figures = {
        "Selective accuracy by coverage. The shade up to the dashed oracle is the gap.": _curves
    }
    if found["calibration"]:
        figures["Reliability. A marker's area follows the share of rows in its bin."] = _reliability
    if found["loss"]:
        figures["The mean loss of the accepted rows, above the dashed oracle's."] = _losses
    tables = [views.scores(found, ("aurc", "eaurc", "naurc", "augrc", "auroc"))]
    tables += [view(found) for view in (views.budget, views.calibration, views.ties)]
    return template("audit.html").render(
        input=found["input"],
        headline=views.headline(found),
        guarantee=views.guarantee(found),
        advice=found["advice"],
        points=points,
        images={caption: _image(plot, found) for caption, plot in figures.items()},
        tables=[*tables, *views.groups(found), *views.optional(found), views.errors(found)],
    )


def _image(plot: Callable[[Axes, Findings], None], found: Findings) -> str:
    with mpl.rc_context(STYLE):
        figure, file = Figure((3.5, 2.7), layout="constrained"), io.BytesIO()
        plot(figure.subplots(), found)
        figure.legend(loc="outside upper right", ncols=2)
        figure.savefig(file, format="png")
    return base64.b64encode(file.getvalue()).decode()


def _curves(axes: Axes, found: Findings) -> None:
    curves, scores = found["curves"], found["scores"]
    best = min(scores, key=lambda name: scores[name]["eaurc"])
    for place, name in enumerate(dict.fromkeys([next(iter(scores)), best])):
        line, label = (
            curves["accuracy"][name],
            f"{name:.20}, E-AURC {number(scores[name]['eaurc'])}",
        )
        if place:
            axes.plot(curves["coverage"], line, color=colour(place), label=label)
        else:
            draw_curve(axes, curves["coverage"], line, curves["oracle"], colour(place), label)


def _reliability(axes: Axes, found: Findings) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    for place, (side, name) in enumerate({"before": "as given", "after": "tempered"}.items()):
        if bins := found["calibration"].get(side):
            rows, sure, right = (bins[f"bin_{key}"] for key in ("rows", "confidence", "correct"))
            draw_reliability(
                axes, rows, sure, right, colour(place), f"{name}, ECE {number(bins['value'])}"
            )


def _losses(axes: Axes, found: Findings) -> None:
    for place, (name, part) in enumerate(found["loss"].items()):
        coverage, risk, oracle = part["curve"].values()
        draw_curve(axes, coverage, risk, oracle, colour(place), name)
    axes.set_ylabel("Mean loss")
