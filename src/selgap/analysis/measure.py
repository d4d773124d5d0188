"""Everything that the audit and the pipeline measure on one set of scored predictions."""

from functools import cached_property

import numpy as np

from selgap.analysis import calibration, slack
from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.budget import Budget, decompose
from selgap.analysis.curves import AREAS, evaluate, thinned_places
from selgap.analysis.intervals import Drawn, Interval
from selgap.analysis.scores import confidence, log_softmax
from selgap.checks import Array
from selgap.predictions import NO_CLASS, Predictions

_DISTANCE_POINTS = 20


class Measurement:
    """The metrics of `rows` ranked by `scores`, on all rows or on a resample of them."""

    def __init__(self, rows: Predictions, scores: Array, bins: int, bootstrap: Bootstrap) -> None:
        self.rows, self.scores, self.bins, self.bootstrap = rows, scores, bins, bootstrap
        self.answers, self.correct = rows.answers, rows.correct
        self.has_budget = rows.posterior is not None or rows.votes is not None

    @cached_property
    def confidence(self) -> Array | None:
        return confidence(self.rows) if self.rows.has_probabilities else None

    @cached_property
    def areas(self) -> dict[str, Drawn]:
        return self.bootstrap.areas(self.scores, self.correct)

    def ece(self, confidence: Array) -> Drawn:
        return self.bootstrap.ece(confidence, self.correct, self.bins)

    def detection(self) -> dict[str, Drawn]:
        """How well the scores tell the rows from outside the classes."""
        areas = self.bootstrap.areas(self.scores, self.rows.labels != NO_CLASS)
        return {name: areas[name] for name in ("auroc", "aupr")}

    def budget(self) -> tuple[dict[str, Drawn], dict[str, Interval]]:
        """Each term's area, and from votes the bracket on its bias."""
        scores, answers, labels, shares = self.scores, self.answers, self.rows.labels, self._shares
        areas = self.bootstrap.of(
            lambda at: decompose(scores[at], answers[at], labels[at], shares[at]).areas,
            ~self.correct,
        )
        for name in areas.keys() - {"gap", "residual"}:  # the others rest on votes, not on labels
            areas[name] = Drawn(areas[name].value, areas[name].draws)
        return areas, self._budget(slice(None)).bounds

    def metrics(self, index: Array | slice = slice(None)) -> dict[str, float]:
        scores, correct = self.scores[index], self.correct[index]
        evaluation = evaluate(scores, correct)
        metrics = {name: getattr(evaluation, name) for name in AREAS}
        if self.confidence is not None:
            sure = self.confidence[index]
            metrics["ece"] = calibration.ece(sure, correct, self.bins)
            metrics["equal_mass_ece"] = calibration.equal_mass_ece(sure, correct, self.bins)
        if NO_CLASS in self.rows.labels:
            detection = evaluate(scores, self.rows.labels[index] != NO_CLASS)
            metrics |= {"outside_auroc": detection.auroc, "outside_aupr": detection.aupr}
        elif self._logs is not None:
            logs, labels = self._logs[index], self.rows.labels[index]
            metrics["nll"] = float(-logs[np.arange(len(logs)), labels].mean())
            metrics["brier"] = calibration.brier(np.exp(logs), labels)
            metrics["classwise_ece"] = calibration.classwise_ece(np.exp(logs), labels, self.bins)
        metrics["tie_slack"] = slack.tie_slack(scores, correct)
        if "option_mass" in self.rows.scores:
            metrics["option_mass"] = float(self.rows.scores["option_mass"][index].mean())
        if self.has_budget:
            budget = self._budget(index)
            metrics |= {name: area for name, area in budget.areas.items() if name != "gap"}
            for name, (low, high) in budget.bounds.items():
                metrics |= {f"{name}_low": low, f"{name}_high": high}
            metrics["bound"] = sum(budget.areas[f"eps_{t}"] for t in ("bayes", "approx", "rank"))
            counts = np.ceil(np.arange(1, _DISTANCE_POINTS + 1) / _DISTANCE_POINTS * len(scores))
            own = self._shares[np.arange(len(self.rows)), self.answers][index]
            metrics["d_rank"] = float(slack.rank_distance(scores, own, counts).mean())
        return metrics

    def accuracy_curve(self) -> dict[str, Array]:
        """At no more than 200 coverages."""
        curve, points = evaluate(self.scores, self.correct).curve, thinned_places(len(self.rows))
        return {name: getattr(curve, name)[points] for name in ("coverage", "accuracy", "oracle")}

    def curves(self) -> dict[str, Array]:
        """That curve, the budget's at the same coverages, and the reliability bins."""
        curves, points = self.accuracy_curve(), thinned_places(len(self.rows))
        if self.has_budget:
            curves |= {name: own[points] for name, own in self._budget(slice(None)).curves.items()}
        if self.confidence is not None:
            curves |= calibration.reliability(self.confidence, self.correct, self.bins)
        return curves

    def draws(self, every_metric: bool = False) -> dict[str, Array]:
        """Bootstrap draws of the areas and ECE, or more slowly of every metric."""
        drawn = (self.bootstrap.of(self.metrics) if every_metric else {}) | self.areas
        if self.confidence is not None:
            drawn["ece"] = self.ece(self.confidence)
        return {name: own.draws for name, own in drawn.items()}

    def _budget(self, index: Array | slice) -> Budget:
        rows = self.rows
        posterior = None if rows.posterior is None else rows.posterior[index]
        votes = None if rows.votes is None or posterior is not None else rows.votes[index]
        labels = rows.labels[index]
        return decompose(self.scores[index], self.answers[index], labels, posterior, votes)

    @cached_property
    def _logs(self) -> Array | None:
        return None if self.rows.logits is None else log_softmax(self.rows.logits)

    @cached_property
    def _shares(self) -> Array:
        known = self.rows.votes if self.rows.posterior is None else self.rows.posterior
        assert known is not None
        return known / known.sum(axis=1, keepdims=True)
