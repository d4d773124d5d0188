"""The rows of a table that no comparable row measurably beats."""

from collections import defaultdict

import numpy as np

from selgap.analysis.intervals import Estimate
from selgap.analysis.metrics import metric
from selgap.planning.outputs import Series
from selgap.report.claims import judge
from selgap.report.series import estimate, mean, results


def comparable(group: list[Series]) -> list[list[int]]:
    """The places of the series that share their test rows, and their model if methods differ."""
    by_model = len({series.cell.method for series in group}) > 1
    places = defaultdict(list)
    for place, series in enumerate(group):
        cell = series.cell
        places[cell.dataset, cell.evaluate_on, cell.split, by_model and cell.model].append(place)
    return list(places.values())


def best(group: list[Series], name: str) -> set[int]:
    """None is best where the metric has no better direction, or where a row has no rival."""
    places: set[int] = set()
    if not (better := metric(name).better):
        return places
    for rivals in comparable(group):
        values = {at: value for at in rivals if np.isfinite(value := mean(group[at], name))}
        if len(values) > 1:
            ranked = sorted(values, key=values.__getitem__, reverse=better == "higher")
            for rank, at in enumerate(ranked):
                if not any(_is_apart(group[other], group[at], name) for other in ranked[:rank]):
                    places.add(at)
    return places


def _is_apart(leader: Series, rival: Series, name: str) -> bool:
    if mean(leader, name) == mean(rival, name):
        return False
    # Seeds are matched from the side with more runs in a replicate, such as an ensemble.
    first, second = sorted((leader, rival), key=lambda series: len(series.seeds[0]))
    if all(name in result.draws for series in (first, second) for result in results(series)):
        return judge(first, second, name, "lower").verdict != "undecided"
    one, other = (estimate(series, name) or Estimate() for series in (first, second))
    return one.high < other.low or other.high < one.low
