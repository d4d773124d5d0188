"""Promises, monitoring and witnesses on published predictions."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom

import selgap as library
from selgap.analysis.witnessed import TERMS
from selgap.auditing.decisions.evidence import log_evidence

from command import selgap

pytestmark = pytest.mark.real_data


def cifar(real_data, name):
    return real_data / f"predictions/cifar10_test_{name}.npz"


def test_promises_on_cats_hold_over_samples_of_real_predictions(real_data):
    probs, labels = np.load(cifar(real_data, "lowacc")).values()
    answers, broken, kept = probs.argmax(axis=1), 0, []
    for rows in np.random.default_rng(0).integers(len(labels), size=(30, 4000)):
        sample = {"probs": probs[rows], "labels": labels[rows], "draw": np.arange(4000)}
        asked = {"miss": {3: 0.1}, "precision": {3: 0.85}, "risk": 0.05}
        accepted = library.audit(sample, **asked, cluster="draw").policy.accept(probs)
        wrong = accepted & (answers != labels)
        broken += bool(
            wrong[labels == 3].mean() > 0.1
            or wrong[answers == 3].sum() > 0.15 * accepted[answers == 3].sum()
            or wrong.sum() > 0.05 * accepted.sum()
        )
        kept.append(accepted.mean())
    assert broken <= binom.ppf(0.99, 30, 0.1)
    assert np.mean(kept) > 0.7


def test_the_whole_loop_on_satellite_images(real_data):
    """The table in docs/monitoring.md. 15,000 of the later years' images come in 30 batches."""
    old, new = (
        pd.read_parquet(real_data / f"wilds_fmow/seed0_{own}.parquet") for own in ("id_val", "test")
    )
    policy, outcomes = library.audit(old, risk=0.1).policy, []
    for seed in range(20):
        rows = new.sample(frac=1, random_state=seed)
        unseen, batches = rows[15_000:], [rows[at : at + 500] for at in range(0, 15_000, 500)]
        days = [policy.decide(own, spot_check=0.5) for own in batches]
        labels = rows[["id", "correct"]]
        days = [day.merge(labels, "left") for day in days]
        alarm = next(n for n in range(1, 31) if library.monitor(policy, days[:n]).is_alarm)
        renewed = library.renew(policy, days)
        accepted = renewed.accept(unseen)
        checks = [sum(day.spot_check.sum() for day in part) for part in (days[:alarm], days)]
        outcomes.append(
            [
                *checks,
                renewed.guarantee["rows"],
                accepted.mean(),
                1 - unseen.correct[accepted].mean(),
            ]
        )
    assert (np.array(outcomes)[:, -1] > 0.1).sum() <= binom.ppf(0.99, 20, 0.1)
    assert np.median(outcomes, axis=0) == approx([517, 7500, 6940, 0.19, 0.089], rel=0.05)


@pytest.mark.parametrize(
    ("split", "verdict", "share", "error_rate", "distance"),
    [("id_test", "steady", 0.401, 0.098, 0.013), ("test", "violated", 0.338, 0.141, 0.072)],
)
def test_the_monitor_on_satellite_images(
    real_data, tmp_path, split, verdict, share, error_rate, distance
):
    folder, path = real_data / "wilds_fmow", tmp_path / "policy.json"
    policy = library.audit(folder / "seed0_id_val.parquet", risk=0.1, group="region").policy
    policy.save(path)
    status = json.loads(selgap("monitor", path, folder / f"seed0_{split}.parquet", "--json")[1])
    (batch,) = status["batches"]
    assert status["verdict"] == verdict
    assert (
        batch["accepted_share"],
        batch["errors"] / batch["accepted_checks"],
        batch["ks"],
    ) == approx((share, error_rate, distance), abs=0.001)

    rows = pd.read_parquet(folder / f"seed0_{split}.parquet")
    rows.drop(columns="correct").to_csv(tmp_path / "new.csv")
    unlabelled = selgap("monitor", path, tmp_path / "new.csv")[1]
    assert unlabelled.startswith("unchecked" if verdict == "steady" else "shifted")

    wrong, rng = 1 - rows.correct[policy.accept(rows)].to_numpy(int), np.random.default_rng(0)
    orders = (rng.permutation(wrong) for _ in range(300))
    alarms = np.array(
        [log_evidence(own, np.ones(len(own)), 0.1, False) >= np.log(20) for own in orders]
    )
    if verdict == "steady":
        assert alarms.any(axis=1).mean() <= 0.05
    else:
        assert alarms.any(axis=1).all()
        assert np.median(alarms.argmax(axis=1) + 1) == approx(381, rel=0.25)
        (africa,) = (group for group in status["groups"] if group["name"] == "Africa")
        assert africa["errors"] / africa["accepted_checks"] == approx(0.389, abs=0.002)


@pytest.mark.parametrize(
    ("model", "witnesses", "expected"),
    [
        ("resnet110", ["resnet110"], (0.00499, 0.00495, 0.00004, 0)),
        ("resnet110", ["densenet_bc_190"], (0.00499, 0.0021, 0.0027, 0.0002)),
        ("lowacc", ["resnet110", "densenet_bc_190"], (0.01355, 0.0021, 0.0087, 0.0028)),
    ],
)
def test_budgets_from_other_models(real_data, model, witnesses, expected):
    others = [cifar(real_data, name) for name in witnesses]
    split = library.audit(cifar(real_data, model), witness=others).to_dict()["witnessed"]
    assert [split[term]["value"] for term in TERMS] == approx(expected, abs=0.00015)


def test_votes_as_a_witness_and_the_rows_that_make_the_gap(real_data):
    votes = np.load(real_data / "cifar10h/cifar10h-counts.npy")
    findings = library.audit(cifar(real_data, "resnet110"), votes=votes).to_dict()
    terms = [findings["witnessed"][term]["value"] for term in TERMS]
    assert terms == approx((0.00499, 0.0004, 0.0028, 0.0018), abs=0.0001)
    sources = findings["gap_sources"]
    assert sum(row["share"] for row in sources["rows"][:10]) == approx(0.17, abs=0.005)
    assert sources["by_class"]["3"]["share"] == approx(0.26, abs=0.005)


def test_candidates_for_relabelling_beside_human_majorities(real_data):
    majority = np.load(real_data / "cifar10h/cifar10h-counts.npy").argmax(axis=1)
    path, others = cifar(real_data, "resnet110"), ("densenet_bc_190", "lowacc")
    result = library.audit(path, witness=[cifar(real_data, name) for name in others])
    listed = [row["row"] - 1 for row in result.to_dict()["gap_sources"]["relabel"]]
    probs, labels = np.load(path).values()
    is_disputed = majority != labels
    assert is_disputed[listed].mean() > 2 * is_disputed[probs.argmax(axis=1) != labels].mean()


def test_where_people_disagree_most_of_the_gap_is_left(real_data):
    def rows(name):
        stored = np.load(real_data / f"chaosnli/snli_{name}.npz")
        return {key: stored[key] for key in ("logits", "labels", "id")}

    others = [rows("roberta-base_0"), rows("roberta-base_1")]
    split = library.audit(rows("bert-base-uncased_0"), witness=others).to_dict()["witnessed"]
    assert [split[term]["value"] for term in TERMS] == approx(
        (0.130, 0.113, 0.021, -0.004), abs=0.003
    )
