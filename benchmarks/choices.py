"""Cascades and forecasts, on samples of real files. Each is judged on all of the file's rows."""

import itertools
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import selgap
from benchmarks.synthetic import outputs
from benchmarks.timing import timed
from selgap.analysis.scores import msp
from selgap.auditing.decisions import forecast
from selgap.auditing.decisions.certification import Task
from selgap.auditing.decisions.kinds import RISK
from selgap.auditing.decisions.promises import Cases, Promise
from selgap.checks import Array
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

DRAWS = 200
Model = dict[str, Array]
CIFAR = "predictions/cifar10_test_{}.npz"


def run(options: Namespace) -> None:
    tiers = [outputs(100_000, 10)] * 3
    noise = np.random.default_rng(0).standard_normal(tiers[0][0].shape, "f")
    files = [
        {"logits": own + blur * noise, "labels": labels}
        for (own, labels), blur in zip(tiers, (4, 2, 0), strict=True)
    ]
    seconds = timed(partial(selgap.cascade, files, prices=[1, 3, 9], review_cost=50, risk=0.05))[0]
    print(f"  three tiers, 100,000 rows: {seconds:.1f} s")
    for title, models, rows, asked in _cascades(options.data):
        drawn = np.random.default_rng(0).integers(len(models[0]["correct"]), size=(DRAWS, rows))
        *shares, cost, alone, broken = np.mean([_judged(models, at, asked) for at in drawn], axis=0)
        accuracies = ", ".join(f"{own['correct'].mean():.3f}" for own in models)
        print(
            f"  {title} ({accuracies}), {rows} rows, {asked}: {np.round(shares, 2)} answered, cost "
            f"{cost:.2f}, the last alone {alone:.2f}, broken in {broken:.1%}",
            flush=True,
        )
    for title, (model, risk) in _singles(options.data).items():
        print(f"  {title}, risk {risk}, 1,000 rows and more: {_forecasts(model, risk)}", flush=True)


def _file(data: Path, name: str) -> Model:
    rows = read(data / name, Layout()).rows
    return {"confidence": msp(rows), "correct": rows.correct}


def _chat(data: Path, task: str, *models: str) -> list[Model]:
    table = pd.read_parquet(data / "llm/fourteen_models.parquet").sort_values("id")
    parts = (table[(table.task == task) & (table.model == model)] for model in models)
    return [
        {"confidence": own.confidence.to_numpy(float), "correct": own.correct.to_numpy() == 1}
        for own in parts
    ]


def _cascades(data: Path) -> Iterator[tuple[str, list[Model], int, dict[str, Any]]]:
    weak, *cifar = (
        _file(data, CIFAR.format(own)) for own in ("lowacc", "resnet110", "densenet_bc_190")
    )
    arc, mmlu = (_chat(data, task, "Llama3-8b", "Llama3-70b") for task in ("arc", "mmlu"))
    dear, cheap = {"review_cost": 500, "risk": 0.02}, {"prices": [1, 9], "review_cost": 50}
    yield "CIFAR-10", cifar, 5000, dear | {"prices": [1, 35]}
    yield "CIFAR-10", [weak, *cifar], 5000, dear | {"prices": [0.3, 1, 35]}
    yield "ARC", arc, 2000, cheap | {"risk": 0.05}
    yield "ARC", arc, 600, cheap | {"risk": 0.05}
    yield "MMLU", mmlu, 3000, cheap | {"risk": 0.1}
    yield "ARC, Falcon", _chat(data, "arc", "Falcon-7b", "Llama3-70b"), 2000, cheap | {"risk": 0.05}
    names = ("mobilenetv3_large_100", "efficientnet_b3a", "gluon_senet154")
    imagenet = [_file(data, f"zoo/imagenet/{name}.csv") for name in names]
    yield "ImageNet", imagenet, 5000, {"prices": [1, 9, 90], "review_cost": 500, "risk": 0.1}
    yield "ImageNet", imagenet[:2], 5000, {"prices": [1, 9], "regret": 0.01}
    yield "CIFAR-10", cifar, 5000, {"prices": [1, 35], "regret": 0.005}
    yield "ARC", arc, 2000, {"prices": [1, 9], "regret": 0.02}


def _judged(models: list[Model], at: Array, asked: dict[str, Any]) -> list[float]:
    """The share of each tier, the cost, that of the last tier certified alone, and any breach."""
    files = [
        {name: own[at] for name, own in model.items()} | {"draw": np.arange(len(at))}
        for model in models
    ]
    waiting, wrong = (
        np.ones(len(models[0]["correct"]), bool),
        np.zeros(len(models[0]["correct"]), bool),
    )
    shares, cost, review, last = [0.0] * len(models), 0.0, asked.get("review_cost", 0), models[-1]
    with suppress(selgap.InputError):  # then all rows go to review
        policy = selgap.cascade(files, **asked, cluster="draw").policy
        for tier, (own, model, price) in enumerate(
            zip([policy, *policy.later], models, asked["prices"], strict=True)
        ):
            if own.threshold is not None:
                accepted = waiting & (model["confidence"] >= own.threshold)
                shares[tier], cost = accepted.mean(), cost + price * waiting.mean()
                waiting, wrong = waiting & ~accepted, wrong | (accepted & ~model["correct"])
    alone, is_broken = (
        asked["prices"][-1],
        (wrong & last["correct"]).mean() > asked.get("regret", 1),
    )
    if risk := asked.get("risk"):
        threshold = selgap.certify(last["confidence"][at], last["correct"][at], risk).threshold
        alone += review * (1 if threshold is None else (last["confidence"] < threshold).mean())
        is_broken = wrong.sum() > risk * (~waiting).sum()
    return [*shares, cost + review * waiting.mean(), alone, is_broken]


def _singles(data: Path) -> dict[str, tuple[Model, float]]:
    return {
        "ResNet-110": (_file(data, CIFAR.format("resnet110")), 0.02),
        "CIFAR-100": (_file(data, "predictions/cifar100_test_cleanlab.npz"), 0.05),
        "20 Newsgroups": (_file(data, "predictions/20news_test_cleanlab.npz"), 0.02),
        "MMLU": (_chat(data, "mmlu", "Llama3-70b")[0], 0.1),
        "FMoW": (_file(data, "wilds_fmow/seed0_id_val.parquet"), 0.1),
    }


def _forecasts(model: Model, risk: float) -> str:
    """The forecast from 500 other rows, with its spread, beside what is then certified."""
    scores, correct, task = *model.values(), Task([Promise(RISK, risk)], 0.1, 1)
    rng, found = np.random.default_rng(0), np.empty((3, DRAWS, 2))
    for (at, times), draw in itertools.product(enumerate((1, 2, 4)), range(DRAWS)):
        seen, tested = (rng.integers(len(scores), size=size) for size in (500, 1000 * times))
        fitting = Cases(scores[seen], np.zeros(500, int), ~correct[seen])
        certified = selgap.certify(scores[tested], correct[tested], risk, other_scores=scores[seen])
        found[at, draw] = forecast.coverage(task, fitting, len(tested)), certified.coverage
    return ", ".join(
        f"{own[:, 0].mean():.1%} (sd {own[:, 0].std():.1%}) for {own[:, 1].mean():.1%}"
        for own in found
    )
