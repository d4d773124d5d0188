"""The sentences that a report leads with, each computed from its results."""

from collections import Counter
from typing import Any

import numpy as np

from selgap.report.claims import VERDICTS
from selgap.report.series import Series, label, mean, results
from selgap.report.tables import Table
from selgap.report.text import number

_FIXES = {"eps_rank": "a perfect score", "eps_approx": "a perfect classifier"}


def claim_findings(claims: Table) -> list[dict[str, Any]]:
    """Each claim with the count of each verdict."""
    counts: dict[str, Counter[str]] = {}
    for record in claims.records:
        counts.setdefault(record["text"], Counter())[record["verdict"]] += 1
    return [
        {"text": text, "verdicts": {key: count[key] for key in VERDICTS if count[key]}}
        for text, count in counts.items()
    ]


def budget_findings(tables: list[dict[str, Any]]) -> list[dict[str, str]]:
    """A paragraph for each dataset and model in the budget tables, under its first method."""
    shown = [s for table in tables if "noise" in table.get("metrics", ()) for s in table["series"]]
    found: dict[str, Series] = {}
    for series in shown:
        if series["results"] and "noise" in results(series)[0].metrics:
            found.setdefault(label(series, ("dataset", "split", "model")), series)
    return [{"subject": label(series), "text": _budget(series)} for series in found.values()]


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
