"""The sentences that a report leads with, each computed from its results."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from selgap.pipeline.outputs.claims import VERDICTS
from selgap.pipeline.outputs.series import label, mean, results
from selgap.pipeline.planning.outputs import MetricRows, Series, WriteTable
from selgap.report.rendering import Table, number

_FIXES = {"eps_rank": "a perfect score", "eps_approx": "a perfect classifier"}


def claim_verdicts(claims: Table) -> dict[str, dict[str, int]]:
    """For each claim's text, the count of each verdict."""
    counts: dict[str, Counter[object]] = {}
    for record in claims.records:
        counts.setdefault(str(record["text"]), Counter())[record["verdict"]] += 1
    return {text: {v: count[v] for v in VERDICTS if count[v]} for text, count in counts.items()}


def budget_paragraphs(tables: Iterable[WriteTable]) -> dict[str, str]:
    """A paragraph for each dataset and model in the budget tables, under its first method."""
    measured = [table.rows for table in tables if isinstance(table.rows, MetricRows)]
    shown = [
        series
        for rows in measured
        if {"noise", "witnessed_left", "risk_left"} & set(rows.metrics)
        for series in rows.series
        if series.results
    ]
    firsts: dict[str, Series] = {}
    for series in shown:
        firsts.setdefault(label(series, ("dataset", "split", "model")), series)
    return {label(own): text for own in firsts.values() if (text := _paragraph(own))}


def _paragraph(series: Series) -> str:
    """Votes would give a second budget, against a random annotator. That is the bound's table."""
    metrics = results(series)[0].metrics
    parts = [_witnessed(series)] if "risk_left" in metrics else []
    if "noise" in metrics and "noise_low" not in metrics:
        parts.append(_of_posterior(series))
    return " ".join(parts)


def _witnessed(series: Series) -> str:
    if (aurc := mean(series, "aurc")) < 5e-5:
        return "There is no risk, to four decimals."
    terms = ("witnessed_ranking", "risk_of_model", "risk_left")
    ranking, model, left = (mean(series, term) / aurc for term in terms)
    return (
        f"The risk (AURC) is {number(aurc)}. By its witnesses, a better score removes "
        f"{ranking:z.0%} of it and a better model {model:z.0%}, and {left:z.0%} is left."
    )


def _of_posterior(series: Series) -> str:
    area = {name: mean(series, name) for name in results(series)[0].metrics}
    if (gap := area["expected_gap"]) < 5e-5:
        return "No gap is expected, to four decimals."
    first, second = sorted(_FIXES, key=lambda fix: -area[fix])
    return (
        f"By the known posterior, {_FIXES[first]} alone would remove {number(area[first])} of "
        f"AURC, and {_FIXES[second]} {number(area[second])}. The paper's bound is "
        f"{np.round(area['bound'] / gap, 1)} times the expected gap."
    )
