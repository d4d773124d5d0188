"""The areas, the temperature and the bootstrap."""

import tracemalloc
from argparse import Namespace
from math import isclose

import numpy as np
import torch
from scipy import stats
from sklearn.calibration import _TemperatureScaling
from torch_uncertainty.metrics import AURC

import selgap
from benchmarks.synthetic import outputs
from benchmarks.timing import race
from selgap.analysis import bootstrap
from selgap.checks import Array


def run(_: Namespace) -> None:
    _areas()
    _temperature()
    _bootstrap()


def _areas() -> None:
    logits, labels = outputs(10**6, 10)
    probabilities = torch.tensor(logits).double().div(2).softmax(dim=1)
    scores, correct = probabilities.amax(dim=1).numpy(), logits.argmax(axis=1) == labels
    # The peer takes probabilities by class. Two columns spare it most of that work.
    pair, wrong = torch.tensor(np.column_stack([scores, 0 * scores])), torch.tensor(~correct).long()

    def ours() -> float:
        return selgap.evaluate(scores, correct).aurc

    def peer() -> float:
        metric = AURC()
        metric.update(pair, wrong)
        return float(metric.compute())

    title = "evaluate, 1e6 rows"
    race(f"{title}, torch-uncertainty's AURC", ours, peer, lambda a, b: abs(a - b) < 1e-5, 15)
    race(
        f"{title}, one argsort",
        ours,
        lambda: np.argsort(scores),
        lambda aurc, order: isclose(aurc, _aurc(correct[order[::-1]]), abs_tol=1e-8),
        15,
    )


def _temperature() -> None:
    logits, labels = outputs(50_000, 1000)
    race(
        "fit_temperature, 50,000 x 1,000, scikit-learn",
        lambda: selgap.fit_temperature(logits, labels),
        # The fit within CalibratedClassifierCV(method="temperature"), without its overhead.
        lambda: 1 / _TemperatureScaling().fit(logits, labels).beta_,
        lambda ours, theirs: isclose(ours, theirs, rel_tol=1e-3),
        3,
    )
    tracemalloc.start()
    selgap.fit_temperature(logits, labels)
    print(
        f"    It allocates {tracemalloc.get_traced_memory()[1] / logits.nbytes:.1%} of the logits."
    )
    tracemalloc.stop()


def _bootstrap() -> None:
    logits, labels = outputs(10_000, 10)
    scores, correct = logits.max(axis=1).astype(float), logits.argmax(axis=1) == labels

    def ours() -> tuple[float, float]:
        weights = bootstrap.weights(np.arange(len(scores)), 1000)
        return np.quantile(bootstrap.area_draws(scores, correct, weights)["eaurc"], [0.025, 0.975])

    def eaurc(scores: Array, correct: Array) -> float:
        ordered = correct[np.argsort(-scores)].astype(bool)  # scipy hands it over as floats
        return _aurc(ordered) - _aurc(np.arange(len(ordered)) < ordered.sum())

    def peer() -> tuple[float, float]:
        settings = {"n_resamples": 1000, "paired": True, "method": "percentile", "rng": 0}
        return stats.bootstrap((scores, correct), eaurc, **settings).confidence_interval

    def agree(ours: tuple[float, float], theirs: tuple[float, float]) -> bool:
        return np.allclose(ours, theirs, rtol=0, atol=0.1 * np.ptp(theirs))

    race("1,000 draws of E-AURC, 10,000 rows, scipy.stats.bootstrap", ours, peer, agree, 9)


def _aurc(ordered: Array) -> float:
    return float(np.mean(np.cumsum(~ordered) / np.arange(1, len(ordered) + 1)))
