"""The loop in production: decide, label late, cut by date, and renew."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

import selgap as library

from command import refusal, saved, selgap
from populations import certified, fraud, rates

MISS = {"miss": {"fraud": 0.1}}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def payments(seed, rows=3000, **options):
    table = pd.DataFrame(fraud(np.random.default_rng(seed), rows, **options))
    return table.assign(id=[f"{seed}-{row}" for row in range(rows)])


def test_decide_gives_what_apply_writes():
    policy, new = certified(payments(0), **MISS), payments(1).drop(columns="label")
    new.loc[3, "prob_fraud"] = np.nan
    policy.save("policy.json")
    printed = selgap("apply", "policy.json", saved(new, "new.csv"), "--spot-check", 0.1)[1]
    decided = policy.decide("new.csv", spot_check=0.1)
    assert list(decided) == ["id", "predicted", "score", "decision", "spot_check", "reason"]
    written = pd.read_csv(io.StringIO(printed)).fillna({"predicted": "", "reason": ""})
    pd.testing.assert_frame_equal(decided, written, check_dtype=False)


def test_late_labels_are_joined_by_id():
    policy, days = certified(payments(0), **MISS), [payments(1), payments(2, fooled=0.3)]
    decided = [policy.decide(day.drop(columns="label"), spot_check=0.3) for day in days]
    late = pd.concat(days)[["id", "label"]].sample(frac=1, random_state=0)
    merged = [own.assign(label=day.label) for own, day in zip(decided, days, strict=True)]
    status = library.monitor(policy, decided, labels=[late[:1000], late[1000:]])
    assert (status.verdict, status.to_dict()) == (
        "violated",
        library.monitor(policy, merged).to_dict(),
    )
    with pytest.raises(library.InputError, match="joined by id"):
        library.monitor(policy, decided, labels=late[["label"]])
    with pytest.raises(library.InputError, match="earlier batch has some of its ids"):
        library.monitor(policy, [decided[0], decided[1].assign(id=decided[0].id)], labels=late)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d %b %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%s",
        None,
    ],
)
def test_a_long_file_is_cut_by_its_dates(spelling):
    policy, days = (
        certified(payments(0), **MISS),
        pd.to_datetime(["2026-02-01", "2026-01-02", "2026-01-30"]),
    )
    dates = (days + pd.Timedelta(hours=12)).repeat([100, 200, 300])
    rows = payments(1, 600).assign(when=dates if spelling is None else dates.strftime(spelling))
    by_day, by_month = (
        library.monitor(policy, rows, date="when", every=own) for own in ("day", "month")
    )
    assert [(own.name, own.n) for own in by_day.batches] == [
        ("2026-01-02", 200),
        ("2026-01-30", 300),
        ("2026-02-01", 100),
    ]
    assert [own.n for own in by_month.batches] == [500, 100]


def test_dates_that_could_be_read_in_two_ways_are_refused():
    rows = payments(1, 200).assign(day=["01/02/2026", "03/02/2026"] * 100)
    with pytest.raises(library.InputError, match="day or with the month"):
        library.monitor(certified(payments(0), **MISS), rows, date="day")


def test_an_estimators_policy_is_saved_and_monitored():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 2))
    y = np.where(X[:, 0] * 3 + rng.logistic(size=12_000) > 2, "fraud", "legit")
    model = library.SelectiveClassifier(LogisticRegression(), **MISS, random_state=0).fit(
        X[:8000], y[:8000]
    )
    model.policy_.save("policy.json")
    probs = model.predict_proba(X[8000:])
    accepted = library.Policy.load("policy.json").accept(probs)
    assert (list(accepted), 0.5 < accepted.mean() < 1) == (list(model.accept(X[8000:])), True)
    verdicts = [
        library.monitor("policy.json", {"probs": probs, "label": own}).verdict
        for own in (y[8000:], y[:4000])
    ]
    assert verdicts == ["steady", "violated"]


def test_a_renewal_certifies_only_on_what_follows_the_alarm():
    certified(payments(0), **MISS).save("policy.json")
    days = [
        saved(payments(seed, distance=2.5 if seed < 3 else 1.5), f"{seed}.csv")
        for seed in range(1, 6)
    ]
    assert selgap("monitor", "policy.json", *days[:3])[1].startswith("violated")
    message = refusal("renew", "policy.json", *days[:3])
    assert "The 0 spot checks after the alarm in 3.csv" in message
    assert 100 < int(re.search(r"about ([\d,]+) more", message)[1].replace(",", "")) < 1000
    assert selgap("renew", "policy.json", *days, "--out", "new.json")[0] == 0
    renewed, unseen = library.Policy.load("new.json"), payments(9, 100_000, distance=1.5)
    assert (renewed.guarantee["rows"], renewed.guarantee["miss"]) == (6000, MISS["miss"])
    assert 0.06 < rates(renewed.accept(unseen), unseen)["miss"] < 0.11
    assert "overwrite the input" in refusal("renew", "policy.json", *days, "--out", "policy.json")


@pytest.mark.slow
def test_a_renewed_promise_holds_in_1000_draws():
    rng, policy, broken = np.random.default_rng(0), certified(payments(0), **MISS), 0
    population = fraud(rng, 20_000, 0.3, 1.5)
    for _ in range(1000):
        days = [fraud(rng, 400, 0.3, 1.5) for _ in range(3)]
        broken += rates(library.renew(policy, days).accept(population), population)["miss"] > 0.1
    assert broken <= binom.ppf(0.999, 1000, 0.1)
