"""A verdict on each claim, from the 95% interval of a difference over seeds and rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from selgap.analysis.intervals import Drawn, Estimate, over_rows, resample_seeds
from selgap.pipeline.outputs.series import NOT_RUN, drawn, results
from selgap.pipeline.planning.outputs import Series

VERDICTS = ("holds", "fails", "undecided", NOT_RUN)


@dataclass(frozen=True)
class Judgement:
    verdict: str
    before: float = np.nan
    after: float = np.nan
    change: Estimate = field(default_factory=Estimate)


def judge(
    before: Series,
    after: Series,
    metric: str,
    expect: str,
    tolerance: float = 0,
    like: Series | None = None,
) -> Judgement:
    """The seeds of `like` show how much a side varies that has only one training or ensemble."""
    measured = [result for series in (before, after) for result in results(series)]
    if not (before.results and after.results and all(metric in own.draws for own in measured)):
        return Judgement(NOT_RUN)
    if len(after.seeds[0]) == 1 and all(runs in before.runs for runs in after.runs):
        before = _part(before, [before.runs.index(runs) for runs in after.runs])
    first, second = (np.array([r.draws[metric] for r in results(s)]) for s in (before, after))
    # A lone ensemble has no seeds of its own to pair with its members'.
    members = _members(before, after) if len(second) > 1 or before.runs == after.runs else None
    if members is not None:
        first = np.array([first[rows].mean(axis=0) for rows in members])
    is_ensemble = len(before.seeds[0]) > 1, len(after.seeds[0]) > 1
    lent = None
    if like and len(like.results) > 1 and before.trainings and after.trainings and not members:
        lent = np.array([result.draws[metric].mean() for result in results(like)])
    first, second = resample_seeds(first, second, members is not None, is_ensemble, lent)
    sides = drawn(before, metric, first), drawn(after, metric, second)
    change = _change(*sides, metric)
    if change.over and (lent is not None or len(before.results) + len(after.results) > 2):
        change = replace(change, over="seeds and rows")
    verdict = _verdict(expect, tolerance, *sides, change)
    return Judgement(verdict, sides[0].value, sides[1].value, change)


def _part(series: Series, places: list[int]) -> Series:
    return replace(
        series,
        seeds=[series.seeds[at] for at in places],
        runs=[series.runs[at] for at in places],
        results=[series.results[at] for at in places],
    )


def _change(before: Drawn, after: Drawn, metric: str) -> Estimate:
    """With too few errors for a paired interval, all that the sides' own 97.5% intervals allow."""
    if (paired := over_rows(after - before)).over:
        return paired
    first, second = (over_rows(side, metric, tail=0.0125) for side in (before, after))
    interval = second.low - first.high, second.high - first.low
    return Estimate(paired.value, interval, first.over and second.over)


def _members(before: Series, after: Series) -> list[list[int]] | None:
    """For each replicate of `after`, those of `before` that it is made of, if it is made so."""
    place = {tuple(runs): number for number, runs in enumerate(before.runs)}
    if before.runs == after.runs:
        return [[number] for number in place.values()]
    if all((run,) in place for runs in after.runs for run in runs):
        return [[place[run,] for run in runs] for runs in after.runs]
    return None


def _verdict(expect: str, tolerance: float, before: Drawn, after: Drawn, change: Estimate) -> str:
    if expect == "unchanged":
        above, below = (
            over_rows(
                after - replace(before, value=scale * before.value, draws=scale * before.draws)
            ).interval
            for scale in 1 + np.copysign(tolerance, before.value) * np.array([1, -1])
        )
        holds, fails = above[1] <= 0 <= below[0], above[0] > 0 or below[1] < 0
    else:
        low, high = change.interval
        holds, fails = {
            "lower": (high < 0, low > 0),
            "higher": (low > 0, high < 0),
            "not_lower": (low >= 0, high < 0),
        }[expect]
    return "holds" if holds else "fails" if fails else "undecided"
