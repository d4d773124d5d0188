"""Everything that the pipeline measures on one set of scored predictions."""

from collections.abc import Iterable

import numpy as np

from selgap.analysis import calibration, slack
from selgap.analysis.budget import Budget, decompose
from selgap.analysis.curves import areas, error_blocks, evaluate
from selgap.analysis.intervals import resamples
from selgap.analysis.scores import confidence, log_softmax
from selgap.checks import Array
from selgap.predictions import Predictions

_AREAS = ("accuracy", "aurc", "eaurc", "naurc", "augrc", "auroc", "aupr")
_CURVE_POINTS = 200
_DISTANCE_POINTS = 20


class Measurement:
    """The metrics of `rows` ranked by `scores`, on all rows or on a resample of them."""

    def __init__(
        self, rows: Predictions, scores: Array, bins: int, population: Array | None = None
    ) -> None:
        self.population = population
        self.rows, self.scores, self.bins = rows, scores, bins
        self.answers, self.correct, self.confidence = rows.answers, rows.correct, confidence(rows)
        self.logs = None if rows.logits is None else log_softmax(rows.logits)
        self.has_budget = rows.posterior is not None or rows.votes is not None

    def metrics(self, index: Array | slice = slice(None)) -> dict[str, float]:
        scores, correct, sure = self.scores[index], self.correct[index], self.confidence[index]
        evaluation = evaluate(scores, correct)
        found = {name: getattr(evaluation, name) for name in _AREAS}
        found["ece"] = calibration.ece(sure, correct, self.bins)
        found["equal_mass_ece"] = calibration.equal_mass_ece(sure, correct, self.bins)
        if self.logs is not None:
            logs, labels = self.logs[index], self.rows.labels[index]
            found["nll"] = float(-logs[np.arange(len(logs)), labels].mean())
            found["brier"] = calibration.brier(np.exp(logs), labels)
            found["classwise_ece"] = calibration.classwise_ece(np.exp(logs), labels, self.bins)
        found["tie_slack"] = slack.tie_slack(scores, correct)
        if "option_mass" in self.rows.scores:
            found["option_mass"] = float(self.rows.scores["option_mass"][index].mean())
        if self.has_budget:
            budget = self._budget(index)
            found |= {name: area for name, area in budget.areas.items() if name != "gap"}
            for name, (low, high) in budget.bounds.items():
                found |= {f"{name}_low": low, f"{name}_high": high}
            found["bound"] = sum(budget.areas[f"eps_{t}"] for t in ("bayes", "approx", "rank"))
            counts = np.ceil(np.arange(1, _DISTANCE_POINTS + 1) / _DISTANCE_POINTS * len(scores))
            found["d_rank"] = float(slack.rank_distance(scores, self._own()[index], counts).mean())
        return found

    def curves(self) -> dict[str, Array]:
        """Curves thinned to at most 200 coverages, and the reliability bins."""
        curve = evaluate(self.scores, self.correct).curve
        found = {"coverage": curve.coverage, "accuracy": curve.accuracy, "oracle": curve.oracle}
        if self.has_budget:
            found |= self._budget(slice(None)).curves
        share = np.arange(1, _CURVE_POINTS + 1) / _CURVE_POINTS
        points = np.unique(np.ceil(share * len(self.rows)).astype(int)) - 1
        thinned = {name: values[points] for name, values in found.items()}
        return thinned | calibration.reliability(self.confidence, self.correct, self.bins)

    def headline_draws(self, draws: int) -> dict[str, list[float]]:
        """Bootstrap draws of the areas and ECE, without sorting again for each."""
        blocks, count = error_blocks(self.scores, self.correct)
        cells = 2 * blocks + self.correct
        bins = calibration.bin_of(self.confidence, self.bins)
        surplus = self.correct - self.confidence

        def draw(index: Array) -> dict[str, float]:
            wrong, right = np.bincount(cells[index], minlength=2 * count).reshape(-1, 2).T
            ece = calibration.binned_error(bins[index], surplus[index])
            return areas(right, wrong) | {"ece": ece}

        return _by_name(map(draw, resamples(self.rows.ids, draws, self.population)))

    def all_draws(self, draws: int) -> dict[str, list[float]]:
        """Bootstrap draws of every metric. Much slower than `headline_draws`."""
        return _by_name(map(self.metrics, resamples(self.rows.ids, draws, self.population)))

    def _budget(self, index: Array | slice) -> Budget:
        rows = self.rows
        posterior = None if rows.posterior is None else rows.posterior[index]
        votes = None if rows.votes is None or posterior is not None else rows.votes[index]
        labels = rows.labels[index]
        return decompose(self.scores[index], self.answers[index], labels, posterior, votes)

    def _own(self) -> Array:
        known = self.rows.votes if self.rows.posterior is None else self.rows.posterior
        assert known is not None
        return known[np.arange(len(known)), self.answers] / known.sum(axis=1)


def _by_name(draws: Iterable[dict[str, float]]) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    for draw in draws:
        for name, value in draw.items():
            found.setdefault(name, []).append(value)
    return found
