"""Everything that the pipeline measures on one set of scored predictions."""

from collections.abc import Iterator

import numpy as np

from selgap.analysis import bootstrap, calibration, slack
from selgap.analysis.budget import Budget, decompose
from selgap.analysis.curves import AREAS, evaluate, thinned_places
from selgap.analysis.scores import confidence, log_softmax
from selgap.checks import Array
from selgap.predictions import NO_CLASS, Predictions

_DISTANCE_POINTS = 20


class Measurement:
    """The metrics of `rows` ranked by `scores`, on all rows or on a resample of them."""

    def __init__(
        self, rows: Predictions, scores: Array, bins: int, population: Array | None = None
    ) -> None:
        self.population = population
        self.rows, self.scores, self.bins = rows, scores, bins
        self.answers, self.correct = rows.answers, rows.correct
        self.confidence = confidence(rows) if rows.has_probabilities else None
        self.logs = None if rows.logits is None else log_softmax(rows.logits)
        self.has_budget = rows.posterior is not None or rows.votes is not None

    def metrics(self, index: Array | slice = slice(None)) -> dict[str, float]:
        scores, correct = self.scores[index], self.correct[index]
        evaluation = evaluate(scores, correct)
        found = {name: getattr(evaluation, name) for name in AREAS}
        if self.confidence is not None:
            sure = self.confidence[index]
            found["ece"] = calibration.ece(sure, correct, self.bins)
            found["equal_mass_ece"] = calibration.equal_mass_ece(sure, correct, self.bins)
        if NO_CLASS in self.rows.labels:
            detection = evaluate(scores, self.rows.labels[index] != NO_CLASS)
            found |= {"outside_auroc": detection.auroc, "outside_aupr": detection.aupr}
        elif self.logs is not None:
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
        points = thinned_places(len(self.rows))
        thinned = {name: values[points] for name, values in found.items()}
        if self.confidence is None:
            return thinned
        return thinned | calibration.reliability(self.confidence, self.correct, self.bins)

    def headline_draws(self, draws: int) -> dict[str, Array]:
        """Bootstrap draws of the areas and ECE."""

        def blocks() -> Iterator[Array]:
            return bootstrap.weights(self.rows.ids, draws, self.population)

        found = bootstrap.area_draws(self.scores, self.correct, blocks())
        if self.confidence is not None:
            found["ece"] = bootstrap.ece_draws(self.confidence, self.correct, self.bins, blocks())
        return found

    def all_draws(self, draws: int) -> dict[str, Array]:
        """Bootstrap draws of every metric. Much slower than `headline_draws`."""
        samples = bootstrap.resamples(self.rows.ids, draws, self.population)
        return bootstrap.by_name(map(self.metrics, samples))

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
