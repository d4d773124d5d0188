"""The monitor's status as readers see it: tables, a summary for the terminal, and a page."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from selgap.auditing.monitoring.status import Part, Status, Watched
from selgap.errors import printable
from selgap.report.rendering import Table, section, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _MOST_LINES = 10, 4
_FEWEST_CHECKS = 5  # to draw a rate


def summary(status: Status) -> str:
    lines = wrapped(f"{status.verdict}: {status.explanation}", "")
    for text in [*(f"Warning: {warning}" for warning in status.warnings), *status.notes]:
        lines += ["", *wrapped(text, "")]
    lines += [line for table in _tables(status, _MOST_ROWS) for line in section(table)]
    return "\n".join(map(printable, lines))


def page(status: Status) -> str:
    from selgap.report.html import embedded, template

    charts = {"The share of each batch that the policy accepted.": partial(_shares, status)}
    if any(any(own.counted) for own in status.promises):
        caption = (
            "The failures among each batch's checks, as a multiple of the limit. A point needs "
            f"{_FEWEST_CHECKS} checks."
        )
        charts[caption] = partial(_rates, status)
        charts["The evidence that a promise is broken, after each batch."] = partial(
            _evidence, status
        )
    images = {caption: embedded(chart) for caption, chart in charts.items()}
    return template("monitor.html").render(
        status=status, images=images, tables=_tables(status, 400)
    )


def _tables(status: Status, most: int) -> list[Table]:
    tables = []
    if status.promises:
        caption = (
            f"A promise counts as broken once its evidence reaches {status.promises[0].alarm:.4g}. "
            f"While all hold, the chance of that ever happening is at most {status.alpha:.0%}."
        )
        tables.append(Table("Promises", caption, [_promise(own) for own in _worst(status)[:most]]))
    caption = (
        f"The policy accepted {status.certified_share:.1%} of the rows that certified it. Errors "
        "are counted among the accepted spot checks. Shift is the Kolmogorov-Smirnov distance of "
        "the scores from those rows'."
    )
    if len(status.batches) > most:
        caption += f" These are the last {most} batches."
    tables.append(Table("By batch", caption, _parts("Batch", status.batches[-most:])))
    if status.groups:
        worst = sorted(status.groups, key=lambda part: -(part.evidence or 0))[:most]
        is_promised = any(own.group is not None for own in status.promises)
        caption = "The promises are for all rows together, so a group's evidence is only a hint."
        tables.append(Table("By group", "" if is_promised else caption, _parts("Group", worst)))
    return tables


def _worst(status: Status) -> list[Watched]:
    return sorted(status.promises, key=lambda own: -max(own.evidence))


def _promise(own: Watched) -> dict[str, str]:
    return {
        "Promise": _title(own),
        "Failures": _ratio(sum(own.failures), sum(own.counted)),
        "Allowed": f"{own.allowed:.1%}",
        "Recently at most": f"{own.unnoticed:.1%}" if own.recent else "not checked",
        "Evidence": f"{max(own.evidence):.3g}",
        "Broken": "yes" if own.broken else "no",
    }


def _parts(head: str, parts: Sequence[Part]) -> list[dict[str, str]]:
    has_distance = any(part.ks is not None for part in parts)
    return [
        {
            head: part.name,
            "Rows": f"{part.n:,}",
            "Accepted": f"{part.accepted_share:.1%}" if part.n else "",
            "Spot checks": f"{part.checks:,}",
            "Errors": _ratio(part.errors, part.accepted_checks),
        }
        | ({"Shift": "" if part.ks is None else f"{part.ks:.3f}"} if has_distance else {})
        | ({} if part.evidence is None else {"Evidence": f"{part.evidence:.3g}"})
        for part in parts
    ]


def _title(own: Watched) -> str:
    return own.flag.lstrip("-") + (f", {own.group}" if own.group is not None else "")


def _ratio(count: int, total: int) -> str:
    return f"{count:,} of {total:,} ({count / total:.1%})" if total else "none checked"


def _by_batch(axes: "Axes", lines: dict[str, Sequence[float]], limit: float, name: str) -> None:
    from selgap.report.style import GREY, colour

    for place, (label, values) in enumerate(lines.items()):
        marker = "o" if len(values) <= 40 else None
        numbers = np.arange(1, len(values) + 1)
        axes.plot(
            numbers, values, marker=marker, markersize=3, color=colour(place), label=f"{label:.28}"
        )
    axes.axhline(limit, color=GREY, linestyle="--", linewidth=0.8, label=name)
    axes.set(xlabel="Batch", xlim=(0.5, numbers[-1] + 0.5))
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)


def _shares(status: Status, axes: "Axes") -> None:
    shares = [batch.accepted_share for batch in status.batches]
    _by_batch(axes, {"Accepted": shares}, status.certified_share, "When certified")
    axes.set(ylabel="Share of the rows", ylim=(0, 1.03))


def _rates(status: Status, axes: "Axes") -> None:
    lines: dict[str, Sequence[float]] = {
        _title(own): [
            e / n / own.allowed if n >= _FEWEST_CHECKS else np.nan
            for e, n in zip(own.failures, own.counted, strict=True)
        ]
        for own in _worst(status)[:_MOST_LINES]
    }
    _by_batch(axes, lines, 1, "The limit")
    axes.set_ylabel("Failure rate / allowed rate")


def _evidence(status: Status, axes: "Axes") -> None:
    lines: dict[str, Sequence[float]] = {
        _title(own): np.log10(np.maximum(own.evidence, 1e-9)).tolist()
        for own in _worst(status)[:_MOST_LINES]
    }
    alarm = status.promises[0].alarm
    _by_batch(axes, lines, np.log10(alarm), f"Alarm at {alarm:.4g}")
    axes.locator_params(axis="y", integer=True)
    axes.yaxis.set_major_formatter(lambda power, _: f"{10.0 ** min(power, 308):.3g}")
    axes.set_ylabel("Evidence")
