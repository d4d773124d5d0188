"""A verdict on each claim, from the 95% interval of a difference over seeds and rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from selgap.analysis.intervals import over_draws, resample_seeds
from selgap.checks import Array
from selgap.report.series import NOT_RUN, Series, mean, results

VERDICTS = ("holds", "fails", "undecided", NOT_RUN)


@dataclass(frozen=True)
class Judgement:
    verdict: str
    before: float = np.nan
    after: float = np.nan
    low: float = np.nan
    high: float = np.nan


def judge(claim: dict[str, Any], before: Series, after: Series) -> Judgement:
    """`claim` holds the `metric` and what to `expect` of it."""
    if not (before["results"] and after["results"]):
        return Judgement(NOT_RUN)
    metric = claim["metric"]
    first, second = (np.array([r.draws[metric] for r in results(s)]) for s in (before, after))
    members = _members(before, after)
    if members is not None:
        first = np.array([first[rows].mean(axis=0) for rows in members])
    first, second = resample_seeds(first, second, paired=members is not None)
    values = mean(before, metric), mean(after, metric)
    low, high = over_draws(second - first)
    return Judgement(_verdict(claim, first, second), *values, low, high)


def _members(before: Series, after: Series) -> list[list[int]] | None:
    """For each replicate of `after`, those of `before` that it is made of, if it is made so."""
    place = {tuple(runs): number for number, runs in enumerate(before["runs"])}
    if before["runs"] == after["runs"]:
        return [[number] for number in place.values()]
    if all((run,) in place for runs in after["runs"] for run in runs):
        return [[place[run,] for run in runs] for runs in after["runs"]]
    return None


def _verdict(claim: dict[str, Any], before: Array, after: Array) -> str:
    if claim["expect"] == "unchanged":
        margin = claim["tolerance"] * before
        above, below = over_draws(after - before - margin), over_draws(after - before + margin)
        holds, fails = above[1] <= 0 <= below[0], above[0] > 0 or below[1] < 0
    else:
        low, high = over_draws(after - before)
        holds, fails = {
            "lower": (high < 0, low > 0),
            "higher": (low > 0, high < 0),
            "not_lower": (low >= 0, high < 0),
        }[claim["expect"]]
    return "holds" if holds else "fails" if fails else "undecided"
