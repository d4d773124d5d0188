"""An audit as a page, with its charts. Each chart draws on the axes that it is given."""

from collections.abc import Callable
from functools import partial

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from selgap.auditing.advice import better_witness
from selgap.auditing.display import causes, decision, presentation
from selgap.auditing.display.decision import CASES
from selgap.auditing.findings import Findings, Unlabelled
from selgap.report.html import embedded, template
from selgap.report.rendering import number
from selgap.report.style import GREY, STYLE, colour, draw_curve, draw_reliability

Chart = Callable[[Axes], None]
TRADE_OFF = "The more cases go to review, the fewer errors get through."
_MOST_ROWS = 60


def by_caption(findings: Findings | Unlabelled) -> dict[str, Chart]:
    if isinstance(findings, Unlabelled):
        return {"The distribution of the model's confidence.": partial(_drift, findings)}
    charts = {
        TRADE_OFF: _trade_off,
        "Selective accuracy by coverage. The shade up to the dashed oracle is the gap.": _curves,
    }
    if findings.calibration:
        charts["Reliability. A marker's area follows the share of rows in its bin."] = _reliability
    if findings.loss:
        charts["The mean loss of the accepted rows, above the dashed oracle's."] = _losses
    return {caption: partial(chart, findings) for caption, chart in charts.items()}


def together(findings: Findings | Unlabelled) -> Figure:
    charts = list(by_caption(findings).values())
    with mpl.rc_context(STYLE):
        figure = Figure((3.2 * len(charts), 3), layout="constrained")
        for axes, chart in zip(
            figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True
        ):
            chart(axes)
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    return figure


def _trade_off(findings: Findings, axes: Axes) -> None:
    trade, rate = findings.trade_off, next(iter(findings.trade_off.limits), None)
    reviewed = [CASES * (1 - point.accepted / trade.n) for point in trade.points]
    failures = [
        100 * point.failures[rate] if rate else CASES * point.errors / trade.n
        for point in trade.points
    ]
    axes.plot(reviewed, failures, color=colour(0), label="Other thresholds")
    if (at := trade.policy) is not None:
        axes.plot(
            reviewed[at], failures[at], "o", color=colour(1), label="The policy", clip_on=False
        )
    if rate:
        limit = 100 * trade.limits[rate]
        axes.axhline(limit, color=GREY, linestyle="--", linewidth=0.8, label="The promise")
    axes.set_ylabel(f"{rate:.40}, %" if rate else "Errors that get through")
    axes.set(xlabel=f"Cases that go to review, of {CASES:,}", xlim=(0, CASES), ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _readouts(findings: Findings) -> list[dict[str, str]]:
    """What the slider shows at each of its places."""
    trade, given, policy = findings.trade_off, findings.input, findings.policy
    by_class = policy.rule.by_class if policy else {}
    is_binary = len(given.classes) == 2 and len(trade.limits) == len(by_class) == 1
    place = -1
    if policy and is_binary:  # one class is always accepted, and the threshold is the other's
        always = [by_class.get(name, policy.rule.threshold) == -np.inf for name in given.classes]
        place = always.index(False) if sum(always) == 1 else -1
    has_one = len(trade.limits) < 2 and not (policy and policy.costs)
    return [
        {
            f"To review, of {CASES:,}": decision.of_cases(trade.n - point.accepted, trade.n),
            "Errors that get through": decision.of_cases(point.errors, trade.n),
            **{rate: f"{share:.2%}" for rate, share in point.failures.items()},
            "Rule": "the policy's"
            if at == trade.policy
            else decision.condition(point.threshold, given, policy, place).replace("`", "")
            if point.threshold is not None and has_one
            else "stricter"
            if at < (trade.policy or 0)
            else "looser",
        }
        for at, point in enumerate(trade.points)
    ]


def _curves(findings: Findings, axes: Axes) -> None:
    curves, scores = findings.curves, findings.scores
    best = min(scores, key=lambda name: round(scores[name].eaurc, 9))
    for place, name in enumerate(dict.fromkeys([findings.own_name, best])):
        line, label = curves.accuracy[name], f"{name:.20}, E-AURC {number(scores[name].eaurc)}"
        if place:
            axes.plot(curves.coverage, line, color=colour(place), label=label)
        else:
            draw_curve(axes, curves.coverage, line, curves.oracle, colour(place), label)


def _reliability(findings: Findings, axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    assert findings.calibration is not None
    sides = {"as given": findings.calibration.before}
    if findings.calibration.tempering:
        sides["tempered"] = findings.calibration.tempering.after
    for place, (name, side) in enumerate(sides.items()):
        bins = side.bin_rows, side.bin_confidence, side.bin_correct
        draw_reliability(axes, *bins, colour(place), f"{name}, ECE {number(side.ece.value)}")


def _losses(findings: Findings, axes: Axes) -> None:
    for place, (name, part) in enumerate((findings.loss or {}).items()):
        coverage, risk, oracle = part.curve.values()
        draw_curve(axes, coverage, risk, oracle, colour(place), name)
    axes.set_ylabel("Mean loss")


def _drift(findings: Unlabelled, axes: Axes) -> None:
    sides = {"The reference": findings.shift.reference_scores, "These rows": findings.shift.scores}
    for place, (name, scores) in enumerate(sides.items()):
        axes.plot(scores, np.linspace(0, 1, len(scores)), color=colour(place), label=name)
    scale = "Confidence" if findings.input.kind == "confidence" else "Log-odds of the prediction"
    axes.set(xlabel=scale, ylabel="Share of rows at or below it")


def render(findings: Findings | Unlabelled) -> str:
    images = {caption: embedded(chart) for caption, chart in by_caption(findings).items()}
    headline = presentation.headline(findings)
    if isinstance(findings, Unlabelled):
        return template("unlabelled.html").render(
            findings=findings, headline=headline, images=images
        )
    return template("audit.html").render(
        findings=findings,
        never_found=presentation.never_found(findings),
        headline=headline,
        in_counts=decision.in_counts(findings),
        promises=decision.promises(findings),
        terms=" ".join(decision.terms(findings)),
        rule=decision.rule(findings),
        decisions=[decision.counts(findings, 20), *decision.tables(findings, _MOST_ROWS)],
        comparison=decision.comparison(findings),
        forecast=decision.forecast(findings),
        readouts=_readouts(findings),
        better_witness=better_witness(findings),
        trade_off={TRADE_OFF: images.pop(TRADE_OFF)},
        images=images,
        budget=causes.budget(findings),
        where=causes.where(findings),
        tables=[
            presentation.scores(findings, ("aurc", "eaurc", "naurc", "augrc", "auroc")),
            presentation.calibration(findings),
            presentation.ties(findings),
            *presentation.optional(findings),
        ],
        parts=[
            *presentation.classes(findings, _MOST_ROWS),
            *presentation.groups(findings),
            *causes.splits(findings, 20),
            *causes.costliest(findings),
        ],
    )
