import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, ks_2samp

import selgap as library
from selgap import monitor
from selgap.analysis.shift import ks_test, sketch
from selgap.auditing.decisions.evidence import log_evidence
from selgap.auditing.decisions.promises import Cases
from selgap.auditing.monitoring.batches import MonitoredBatch
from selgap.auditing.monitoring.shift import latest

from command import frame, refusal, saved, selgap
from populations import certified, fraud

FORMATS = Path(__file__).parents[2] / "formats"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def payments(seed, rows=4000, **options):
    return pd.DataFrame(fraud(np.random.default_rng(seed), rows, **options))


def certify(rows, **promises):
    library.audit(rows, **promises).policy.save("policy.json")


def watched(*tables, flags=(), policy="policy.json"):
    paths = [saved(table, f"{day}.csv") for day, table in enumerate(tables)]
    status, out, err = selgap("monitor", policy, *paths, *flags, "--json")
    assert status in (0, 1), err
    monitored = json.loads(out)
    assert status == (monitored["verdict"] in ("shifted", "violated"))
    return monitored


def test_the_evidence_is_the_mixture_over_rates_and_starts():
    failures, counted, allowed = np.array([1, 0, 7]), np.array([10, 0, 20]), 0.1
    odds = np.geomspace(1.2, 12, 8) / 9
    rates = odds / (1 + odds)

    def ratio(start):
        wrong, rows = failures[start:].sum(), counted[start:].sum()
        return (binom.pmf(wrong, rows, rates) / binom.pmf(wrong, rows, allowed)).mean()

    weights = [1 / 2, 1 / 732, 365 / 732 - 365 / 734]
    mixed = sum(weight * ratio(start) for start, weight in enumerate(weights)) + 1 - sum(weights)
    assert np.exp(log_evidence(failures, counted, allowed))[-1] == approx(mixed)
    assert np.exp(log_evidence(failures, counted, allowed, False))[-1] == approx(ratio(0))


def test_daily_looks_over_a_year_keep_false_alarms_within_alpha():
    rng, checks = np.random.default_rng(0), np.full(365, 50)
    years = rng.binomial(50, 0.1, (2000, 365))
    assert np.mean([log_evidence(year, checks, 0.1).max() >= np.log(20) for year in years]) <= 0.05


@pytest.mark.slow
def test_the_monitor_itself_keeps_them_where_the_error_rate_is_at_the_limit():
    rng = np.random.default_rng(0)
    policy = library.audit({"confidence": [0.9] * 500, "correct": [1] * 500}, risk=0.1).policy
    verdicts = [
        monitor(policy, [{"confidence": np.full(150, 0.9), "correct": day} for day in year]).verdict
        for year in rng.random((30, 100, 150)) >= 0.1
    ]
    assert verdicts.count("violated") <= binom.ppf(0.99, 30, 0.05)
    assert "shifted" not in verdicts


def test_a_good_year_does_not_hide_bad_days():
    rng, rates = np.random.default_rng(0), np.repeat([0.08, 0.14], [365, 200])
    evidence = [log_evidence(rng.binomial(50, rates), np.full(565, 50), 0.1) for _ in range(200)]
    assert np.median([np.argmax(own[365:] >= np.log(20)) + 1 for own in evidence]) < 35


def test_the_distance_is_scipys_and_ignores_a_change_of_precision():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=9000), rng.normal(0.05, size=4000)
    expected = ks_2samp(first, second)
    assert ks_test(sketch(first), 9000, second)[0] == approx(expected.statistic, abs=0.001)
    assert ks_test(sketch(first), 9000, second)[1] == approx(expected.pvalue, rel=0.5)
    tied = rng.choice([0.1, 0.7], 900)
    assert ks_test(sketch(tied), 900, tied.astype(np.float32))[0] == 0


def test_the_four_verdicts():
    certify(payments(0, 8000), miss={"fraud": 0.1})
    steady = watched(payments(1), payments(2).drop(columns="label"))
    assert (steady["verdict"], steady["checks"]) == ("steady", 4000)
    assert "no proof" in steady["explanation"]
    assert "count as a random sample" in steady["notes"][0]
    moved = payments(2, distance=1.5).drop(columns="label")
    assert watched(*(payments(seed) for seed in range(3, 12)), moved)["shift"]["batches"] <= 4
    assert watched(moved)["verdict"] == "shifted"
    assert watched(moved, flags=["--min-shift", "90%", "--alpha", "5%"])["verdict"] == "unchecked"
    later = [payments(seed).drop(columns="label") for seed in range(3, 6)]
    assert watched(payments(1), *later)["verdict"] == "unchecked"
    assert watched(moved, *later)["verdict"] == "unchecked"  # the shift has passed
    checks = steady["promises"][0]
    assert binom.cdf(checks["failures"][0], checks["recent"], checks["unnoticed"]) == approx(0.05)
    assert watched(payments(1), payments(2, fooled=0.2), payments(3))["verdict"] == "violated"


def test_labels_of_the_deferred_rows_cannot_hide_misses():
    certify(payments(0, 8000), miss={"fraud": 0.1})
    rows = payments(1, 20_000, fooled=0.15)
    arguments = (
        "apply",
        "policy.json",
        saved(rows[["prob_fraud"]], "new.csv"),
        "--spot-check",
        0.1,
    )
    printed = selgap(*arguments)[1]
    assert selgap(*arguments)[1] == printed
    decided = pd.read_csv(io.StringIO(printed))
    assert list(decided.groupby("decision").spot_check.mean()) == approx([0.1, 0.1], abs=0.02)
    labels = rows.label.where((decided.decision == "defer") | (decided.spot_check == 1))
    unmarked = saved(rows.assign(label=labels), "unmarked.csv")
    assert "no random sample" in refusal("monitor", "policy.json", unmarked)
    merged = watched(rows.assign(label=labels, spot_check=decided.spot_check))
    assert (merged["verdict"], merged["checks"]) == ("violated", decided.spot_check.sum())
    assert watched(decided.assign(label=labels))["promises"] == merged["promises"]
    pending = watched(decided.assign(label=labels.where(decided.decision == "defer")))
    assert (pending["verdict"], pending["checks"]) == ("unchecked", 0)
    other = saved(decided.assign(decision="accept"), "other.csv")
    assert "not what this policy decides" in refusal("monitor", "policy.json", other)


def test_a_promise_by_group_names_the_group_and_coverage_needs_no_labels():
    def sites(seed, **options):
        parts = payments(seed).assign(site="a"), payments(seed + 50, **options).assign(site="b")
        return pd.concat(parts)

    certify(sites(0), miss={"fraud": 0.1}, per_group=True)
    monitored = watched(sites(1, fooled=0.3), flags=["--out", "page"])
    assert [(own["group"], own["broken"]) for own in monitored["promises"]] == [
        ("a", False),
        ("b", True),
    ]
    assert monitored["promises"][0]["alarm"] == 40
    assert [group["checks"] for group in monitored["groups"]] == [4000, 4000]
    assert "group <code>b</code>" in Path("page/monitor.html").read_text()
    certify(payments(0), coverage=0.8)
    assert watched(payments(1, distance=1.5)[["prob_fraud"]])["verdict"] == "violated"


def test_clusters_and_repeated_batches_count_once():
    rows = payments(0).assign(customer=np.arange(4000))
    certify(rows, miss={"fraud": 0.1}, cluster="customer")
    one_victim = pd.DataFrame({"prob_fraud": [1e-4] * 30, "label": "fraud", "customer": 7})
    assert watched(one_victim, one_victim)["checks"] == 2
    fooled = [payments(seed, fooled=0.5).assign(customer=np.arange(4000)) for seed in (2, 3)]
    assert watched(payments(1).assign(customer=np.arange(4000)), *fooled)["verdict"] == "violated"
    assert watched(one_victim.drop(columns="customer"))["verdict"] == "violated"
    assert "count twice" in refusal("monitor", "policy.json", saved(rows, "a.csv"), "a.csv")


def test_a_column_correct_counts_where_it_can():
    certify(payments(0), miss={"fraud": 0.1})
    assert watched(payments(1).drop(columns="label").assign(correct=0))["verdict"] == "violated"
    new = frame(977, 1).drop(columns="label").assign(correct=0)
    certify(frame(2000), risk=0.2)
    assert watched(new)["verdict"] == "violated"
    certify(frame(2000), miss={"cat": 0.1})
    assert watched(new)["verdict"] == "unchecked"


def days(policy, rng, rows):
    """A year of batches, as the test for shift sees them."""
    every = np.ones(rows, bool)
    return [
        MonitoredBatch(
            "",
            Cases(own, every, every),
            own >= policy.threshold,
            *[every] * 3,
            None,
            False,
            [],
            None,
            every,
        )
        for own in rng.normal(size=(365, rows))
    ]


def normal_policy(rng, rows):
    """It accepts about 17% of the rows."""
    scores = rng.normal(size=rows)
    return certified({"confidence": scores, "correct": scores > 1}, risk=0.1)


@pytest.mark.slow
def test_daily_looks_say_shifted_in_few_years_without_a_shift():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(300):
        if (policy := normal_policy(rng, 2000)).threshold is None:
            continue
        year, looks = days(policy, rng, 200), (1, 2, 4, 8, 16, 32, 64, 128, 365)
        alarms.append(any(latest(policy, year[:day]).shifted for day in looks))
    assert len(alarms) > 270
    assert np.mean(alarms) <= 0.05


def test_a_fall_from_17_to_14_percent_is_found():
    rng = np.random.default_rng(0)
    for _ in range(10):
        policy = normal_policy(rng, 10_000)
        new = {"confidence": rng.normal(-0.13, 1, 30_000)}
        assert policy.accept(new).mean() == approx(0.144, abs=0.01)
        assert monitor(policy, [new]).verdict == "shifted"


def test_labels_are_read_as_in_the_audit():
    def counted(table):
        return table.assign(truth=table.label.map({"cat": 1, "dog": 2, "None": 3})).drop(
            columns="label"
        )

    certify(counted(frame(1000)), risk=0.2, label="truth", policy_score="msp")
    new, policy = frame(500, 1), library.Policy.load("policy.json")
    wrong = new.iloc[:, :3].idxmax(axis=1) != "prob_" + new.label
    assert watched(counted(new))["batches"][0]["errors"] == wrong[policy.accept(new)].sum()
    path = saved(counted(new).assign(truth=["fox", ""] * 250), "a.csv")
    assert "the policy's classes are" in refusal("monitor", "policy.json", path)


def test_a_first_version_policy_is_tested_by_its_share():
    monitored = watched(
        frame(2000, kind="logit", scale=0.2)
        .drop(columns="label")
        .set_axis(["logit_0", "logit_1", "logit_2", "id"], axis=1),
        policy=FORMATS / "policy-1/msp.json",
    )
    assert (monitored["verdict"], monitored["shift"]["ks"]) == ("shifted", None)
    assert "stores no scores" in monitored["notes"][-1]


@pytest.mark.browser
def test_the_page(page):
    certify(payments(0), risk=0.03)
    attack = "<script>console.error(1)</script>$x^$"
    watched(payments(1).assign(site=attack), flags=["--group", "site", "--out", "watch.html"])
    page.goto(Path("watch.html").resolve().as_uri())
    assert page.locator(".verdict").inner_text() == "steady"
    assert page.locator("h3").all_inner_texts() == ["Promises", "By batch", "By group"]
    assert (page.locator("img").count(), page.get_by_text(attack).count()) == (3, 1)
