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
        if {"noise", "witnessed_left"} & set(rows.metrics)
        for series in rows.series
        if series.results
    ]
    firsts: dict[str, Series] = {}
    for series in shown:
        firsts.setdefault(label(series, ("dataset", "split", "model")), series)
    parts = {"witnessed_left": _witnessed, "noise": _budget}
    paragraphs = {
        label(series): " ".join(
            describe(series) for key, describe in parts.items() if key in results(series)[0].metrics
        )
        for series in firsts.values()
    }
    return {subject: text for subject, text in paragraphs.items() if text}


def _witnessed(series: Series) -> str:
    if (gap := mean(series, "eaurc")) < 5e-5:
        return "There is no gap, to four decimals."
    share = {
        term: mean(series, f"witnessed_{term}") / gap for term in ("ranking", "capacity", "left")
    }
    return (
        f"The gap is {number(gap)}. By its witnesses, a better score removes "
        f"{share['ranking']:z.0%} of it and a better model {share['capacity']:z.0%}, and "
        f"{share['left']:z.0%} is left."
    )


def _budget(series: Series) -> str:
    area = {name: mean(series, name) for name in results(series)[0].metrics}
    gap, terms = area["expected_gap"], ("noise", "capacity", "ranking")
    if gap < 5e-5:
        return "No gap is expected, to four decimals."
    voted = "noise_low" in area
    shares = ", ".join(f"{term} {round(100 * area[term] / gap)}%" for term in terms)
    text = f"The expected gap is {number(gap)}: {shares}."
    if voted:
        largest, *others = sorted(terms, key=lambda term: -area[term])
        clear = all(area[f"{largest}_low"] > area[f"{term}_high"] for term in others)
        text = (
            f"Against a random annotator the gap is {number(gap)}, and on the curated labels "
            f"{number(area['eaurc'])}. "
        ) + (
            f"By vote shares it is {shares}; the budget table brackets their bias."
            if clear
            else "The votes cannot say which term is largest: their brackets overlap."
        )
    ranges = {
        fix: (area.get(f"{fix}_low", area[fix]), area.get(f"{fix}_high", area[fix]))
        for fix in _FIXES
    }
    first, second = sorted(_FIXES, key=lambda fix: -area[fix])
    gains = {fix: " to ".join(dict.fromkeys(map(number, ranges[fix]))) for fix in _FIXES}
    opening = f"Against that annotator, {_FIXES[first]}" if voted else _FIXES[first].capitalize()
    text += (
        f" {opening} alone would remove {gains[first]} of AURC, and "
        f"{_FIXES[second]} {gains[second]}"
    )
    text += ", so neither can be ranked first." if ranges[first][0] <= ranges[second][1] else "."
    return text + f" The paper's bound is {np.round(area['bound'] / gap, 1)} times the gap."
