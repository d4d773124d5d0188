"""How much selgap and MAPIE accept under one promise on recall or precision, on real predictions.

The task is to tell cats from the rest of CIFAR-10. A prediction is the likelier of the two.
"""

import warnings
from argparse import Namespace
from functools import partial

import numpy as np
from mapie.risk_control import BinaryClassificationController
from scipy.special import expit

import selgap
from selgap.checks import Array

DELTA, DRAWS, ROWS = 0.1, 100, 3000
ASKED = {
    "recall": {"recall": 0.95},
    "precision": {"precision": 0.92},
    "both": {"recall": 0.95, "precision": 0.92},
}


def run(options: Namespace) -> None:
    stored = np.load(options.data / "predictions/cifar10_test_resnet110.npz")
    prob, is_cat = stored["probs"][:, 3].clip(0, 1).astype(float), stored["labels"] == 3
    flagged, samples = prob > 0.5, np.random.default_rng(0).integers(len(prob), size=(DRAWS, ROWS))
    methods = {"selgap": _ours}
    for name in ("bonferroni_holm", "fixed_sequence", "split_fixed_sequence"):
        methods[f"MAPIE, {name}"] = partial(_mapie, name)
    for title, levels in ASKED.items():
        for name, method in methods.items():
            kept = np.array([method(prob[own], is_cat[own], levels, prob) for own in samples])
            blocked = kept & flagged
            missed = (kept & ~flagged)[:, is_cat].mean(axis=1) > 1 - levels.get("recall", 0)
            imprecise = (blocked & is_cat).sum(axis=1) < levels.get("precision", 0) * blocked.sum(1)
            print(
                f"  {title}, {name}: accepts {kept.mean():.1%} of all rows, and "
                f"{kept[:, flagged].mean():.1%} of the predicted cats; a promise is broken in "
                f"{(missed | imprecise).mean():.0%} of draws",
                flush=True,
            )


def _ours(prob: Array, is_cat: Array, levels: dict[str, float], new: Array) -> Array:
    policy = selgap.audit(
        {"prob": prob, "label": is_cat.astype(int), "draw": np.arange(len(prob))},
        miss={1: 1 - levels["recall"]} if "recall" in levels else None,
        precision={1: levels["precision"]} if "precision" in levels else None,
        cluster="draw",  # a row that is drawn twice is two cases
        delta=DELTA,
    ).policy
    assert policy is not None
    return policy.accept({"prob": new})


def _mapie(method: str, prob: Array, is_cat: Array, levels: dict[str, float], new: Array) -> Array:
    """A threshold for each promise, which share delta. Its grid is even in log-odds."""
    accepted = np.ones(len(new), bool)
    for risk, level in levels.items():
        grid = expit(np.linspace(*((-14, 0) if risk == "recall" else (0, 14)), 100))
        controller = BinaryClassificationController(
            lambda x: np.column_stack([1 - x, x]),
            risk,
            level,
            1 - DELTA / len(levels),
            list_predict_params=grid,
            fwer_method=method,
        )
        labels, learned = is_cat.astype(int), len(prob) // 4 if "split" in method else 0
        with warnings.catch_warnings(action="ignore"):
            if learned:
                controller.learn_fixed_sequence_order(prob[:learned], labels[:learned])
            try:
                controller.calibrate(prob[learned:], labels[learned:])
                valid = controller.valid_predict_params
            except ValueError:  # a fixed sequence refuses a risk that is not monotone
                valid = []
        if risk == "recall":
            accepted &= (new > 0.5) | (new < max(valid, default=0))
        else:
            accepted &= (new <= 0.5) | (new >= min(valid, default=2))
    return accepted
