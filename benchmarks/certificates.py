"""How much each method certifies at one guarantee, on samples of a real file's rows."""

import math
import warnings
from argparse import Namespace
from functools import partial

import numpy as np
from mapie.risk_control import BinaryClassificationController
from scipy.special import bdtr
from scipy.stats import rankdata

import selgap
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

RISK, DELTA, DRAWS = 0.01, 0.1, 100


def run(options: Namespace) -> None:
    rows = read(options.data / "predictions/cifar10_test_resnet110.npz", Layout()).rows
    # As ranks, so that MAPIE's even grid of thresholds is not wasted on saturated scores.
    scores, correct = rankdata(msp(rows)) / len(rows), rows.correct
    methods = {
        "selgap": lambda *sample: selgap.certify(*sample, RISK, DELTA).threshold,
        "SGR": _sgr,
    }
    for name in ("bonferroni_holm", "split_fixed_sequence"):
        methods[f"MAPIE, {name}"] = partial(_mapie, name)
    for size in (1000, 5000):
        samples = np.random.default_rng(0).integers(len(rows), size=(DRAWS, size))
        for name, method in methods.items():
            thresholds = (method(scores[sample], correct[sample]) for sample in samples)
            kept = np.array([scores >= (np.inf if at is None else at) for at in thresholds])
            exceeded = (kept & ~correct).sum(axis=1) > RISK * kept.sum(axis=1)
            print(
                f"  {size} rows, {name}: coverage {kept.mean():.1%}, "
                f"risk exceeded in {exceeded.mean():.1%} of draws",
                flush=True,
            )


def _sgr(scores: Array, correct: Array) -> float | None:
    """The binary search of Geifman and El-Yaniv (2017), with the lowest threshold that passed."""
    ordered, steps = np.sort(scores), math.ceil(math.log2(len(scores)))
    low, high, best = 0, len(scores) - 1, None
    for _ in range(steps):
        middle = math.ceil((low + high) / 2)
        kept = scores >= ordered[middle]
        if bdtr((kept & ~correct).sum(), kept.sum(), RISK) <= DELTA / steps:
            high, best = middle, ordered[middle]
        else:
            low = middle
    return best


def _mapie(method: str, scores: Array, correct: Array) -> float | None:
    """The precision of "this prediction is right" is one minus the selective risk."""
    controller = BinaryClassificationController(
        lambda x: np.column_stack([1 - x, x]), "precision", 1 - RISK, 1 - DELTA, fwer_method=method
    )
    labels, learned = correct.astype(int), len(scores) // 4 if "split" in method else 0
    with warnings.catch_warnings(action="ignore"):
        if learned:
            controller.learn_fixed_sequence_order(scores[:learned], labels[:learned])
        controller.calibrate(scores[learned:], labels[learned:])
    return min(controller.valid_predict_params, default=None)
