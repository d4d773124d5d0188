"""Each promise, by hand and through `selgap.audit`. test_simulations.py has their failure rates."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import selgap as library
from selgap.auditing import guarantee
from selgap.auditing.decisions.certification import Task, certified_rules
from selgap.auditing.decisions.kinds import PromiseKind
from selgap.auditing.decisions.promises import Promise, accepts

from command import audit, refusal, saved, selgap
from populations import as_cases, certified, fraud, is_broken, rates

MISS, PRECISION = {"miss": {"fraud": 0.15}}, {"precision": {"fraud": 0.85}}
POLICY = "selgap-audit/policy.json"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rows=4000, seed=0, **options):
    return pd.DataFrame(fraud(np.random.default_rng(seed), rows, **options))


@pytest.mark.parametrize("promises", [MISS | PRECISION, {"risk": 0.02, "coverage": 0.6}])
def test_a_whole_audit_gives_the_policy_that_the_simulations_test(promises):
    rng = np.random.default_rng(0)
    rows, population = fraud(rng, 4000), fraud(rng, 100_000)
    policy = library.audit(rows, **promises).policy
    assert policy == certified(rows, **promises)
    accepted = policy.accept({"prob_fraud": population["prob_fraud"]})
    assert accepted.mean() > 0.7
    assert not is_broken(promises, accepted, population)


def test_a_new_kind_of_promise_is_one_value():
    """False alarms: at most this share of all other rows are accepted as the class."""
    alarms = PromiseKind(
        "alarms",
        "At most {share} of the others are accepted as `{name}`.",
        "Failures",
        "of all",
        limits_failures=True,
        is_by_class=True,
        counted=lambda cases, target: cases.labels != target,
        at_stake=lambda is_target: is_target,
    )
    rng, promise = np.random.default_rng(0), Promise(alarms, 0.005, 1)
    rows, population = (as_cases(fraud(rng, count)) for count in (5000, 200_000))
    tested = certified_rules(Task([promise], 0.1, 3), rows, None, np.arange(0), np.arange(5000))
    accepted = accepts(tested.outcomes[""].rule, population.scores, population.answers)
    assert 0.002 < (accepted & (population.answers == 1))[population.labels == 0].mean() < 0.005
    assert promise.flag(["fine", "fraud"]) == "--alarms fraud=0.005"


def test_a_miss_by_hand():
    # Of 38 frauds, one may be missed: the binomial tail is 0.095 there, and 0.254 for two.
    prob = [0.01, 0.02, 0.03, *[0.9] * 35, *[0.001] * 50]
    rows = {"prob_fraud": prob, "label": ["fraud"] * 38 + ["fine"] * 50}
    policy = library.audit(rows, miss={"Fraud": 0.1}).policy
    # Midway between 0.01 and 0.02 in log-odds. New rows are rounded as the audited ones were.
    assert policy.accept([0.01, 0.014, 0.015, 0.49, 0.51]).tolist() == [1, 1, 0, 0, 1]


def test_coverage_by_hand():
    # Fourteen or more of 20 rows lie in the upper half with a chance of 0.058, and 13 with 0.132.
    rows = {"confidence": np.arange(20, 0, -1) / 20, "correct": [1] * 14 + [0] * 6}
    certified = library.audit(rows, coverage=0.5).to_dict()["policy"]
    assert (certified["threshold"], certified["coverage"], certified["error_rate"]) == (
        approx(0.325, abs=1e-4),
        0.7,
        0,
    )
    assert certified["error_rate_bound"] == approx(1 - 0.1 ** (1 / 13))


def test_three_zones_through_the_commands():
    flags = ("--miss", "fraud=5%", "--precision", "fraud=0.9")
    certified = audit(saved(table(12_000), "a.csv"), *flags)
    new = table(20_000, 1)
    printed = pd.read_csv(io.StringIO(selgap("apply", POLICY, saved(new, "new.csv"))[1]))
    accepted = (printed.decision == "accept").to_numpy()
    assert list(accepted) == list(library.Policy.load(POLICY).accept(new))
    in_order = accepted[np.argsort(new.prob_fraud)]
    assert (in_order[0], np.count_nonzero(np.diff(in_order))) == (True, 2)
    counts, tested = certified["decision"], certified["policy"]
    assert (
        counts["accepted"] / counts["n"] == tested["coverage"] == approx(accepted.mean(), abs=0.02)
    )
    of_fraud, promise = counts["by_class"]["fraud"], tested["promises"][0]
    assert (promise["failures"], promise["counted"]) == (of_fraud["errors"], of_fraud["n"])
    assert "At most 5% of the true `fraud` cases" in selgap("audit", "a.csv", *flags)[1]


def test_a_conflict_names_the_promise_that_binds():
    result = library.audit(table(9000), miss={"fraud": 0.03}, risk=0.2, coverage=0.95)
    certified = result.to_dict()["policy"]
    assert (certified["binding"], certified["unmet"]) == ("--miss fraud=0.03", ["--coverage 0.95"])
    alone = library.audit(table(9000), miss={"fraud": 0.03}).policy.guarantee["coverage"]
    assert certified["possible_coverage"] == approx(alone, abs=0.08)
    assert not result.policy.accept(table()).any()
    assert "conflict" in str(result)


def test_small_and_unknown_groups_are_deferred():
    rows = table().assign(site=["tiny"] * 12 + ["North"] * 1988 + ["south"] * 2000)
    certified = audit(saved(rows, "a.csv"), "--risk", 0.05, "--coverage", 0.5, "--per-group")[
        "policy"
    ]
    tiny = certified["by_group"]["tiny"]
    # The fewest n for which 0.95 ** n is at most a third of 0.1.
    assert (tiny["coverage"], tiny["rows_needed"], tiny["unmet"]) == (0, 67, ["--coverage 0.5"])
    new = pd.DataFrame({"prob_fraud": 0.0001234, "Site": ["NORTH ", "south", "tiny", "east"]})
    _, out, err = selgap("apply", POLICY, saved(new, "new.csv"))
    assert list(pd.read_csv(io.StringIO(out)).decision) == ["accept", "accept", "defer", "defer"]
    assert "Deferred 1 rows that have a group that the audit never saw" in err
    assert "each `site`" in refusal("apply", POLICY, saved(new[["prob_fraud"]], "bare.csv"))


def test_too_few_rows_of_a_class():
    result = library.audit(table(100), miss={"fraud": 0.05})
    assert "needs at least 45 rows of `fraud`" in " ".join(str(result).split())
    assert not result.policy.accept(table()).any()


def test_the_cheapest_policy_is_near_bayes_and_its_interval_covers():
    rng, covered = np.random.default_rng(0), 0
    population = fraud(rng, 200_000)
    prob, is_fraud = population["prob_fraud"], population["label"] == "fraud"
    paid = np.where(prob > 0.5, 10 * ~is_fraud, 100 * is_fraud)
    best = np.minimum(np.where(prob > 0.5, 10 * (1 - prob), 100 * prob), 2).mean()
    costs = pd.DataFrame({"fraud": [0, 10], "fine": [100, 0]}, index=["fraud", "fine"])
    task, matrix = Task([], 0.1, 3, review_cost=2), np.array([[0, 10], [100, 0]])
    everyone = as_cases(population)
    for _ in range(300):
        rows = as_cases(fraud(rng, 6000))
        rows = rows._replace(costs=matrix[rows.labels, rows.answers])
        tested = certified_rules(task, rows, None, *np.split(np.arange(6000), 2))
        accepted = accepts(tested.outcomes[""].rule, everyone.scores, everyone.answers)
        true_cost = np.where(accepted, paid, 2).mean()
        stated = guarantee.costs_of(tested.cases, tested.accepted, 2).policy
        covered += stated.low <= true_cost <= stated.high
    assert covered >= 0.92 * 300
    result = library.audit(fraud(rng, 6000), costs=costs, review_cost=2)
    assert np.where(result.policy.accept(prob), paid, 2).mean() < 1.25 * best
    stated = result.to_dict()["policy"]["costs"]
    assert stated["review_all"]["value"] == 2
    assert stated["accept_all"]["value"] == approx(paid.mean(), rel=0.25)
    both = library.audit(fraud(rng, 6000), costs=costs, review_cost=2, coverage=0.9).policy
    assert 0.9 < both.accept(prob).mean() < 0.95


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--miss", "fraud"], "as in fraud=0.05"),
        (["--miss", "theft=0.1"], "The classes are fine, fraud"),
        (["--miss", "fraud=0.1", "--miss", "FRAUD=0.2"], "two limits"),
        (["--precision", "fraud=90"], "between 0 and 1"),
        (["--coverage", "0"], "between 0 and 1"),
        (["--per-group"], "needs --risk"),
        (["--per-group", "--risk", "0.1"], "Give --group"),
        (["--review-cost", "1"], "Give --costs"),
    ],
)
def test_bad_promises_are_one_line(flags, message):
    assert message in refusal("audit", saved(table(50), "a.csv"), *flags)


@pytest.mark.parametrize(
    ("place", "value"),
    [("by_class", {"theft": 1}), ("by_group", {"a": {}}), ("sketch", ["x"]), ("by_class", [])],
)
def test_an_edited_rule_names_the_field(place, value):
    audit(saved(table(), "a.csv"), "--miss", "fraud=0.1")
    Path(POLICY).write_text(json.dumps(json.loads(Path(POLICY).read_text()) | {place: value}))
    assert f"`{place}" in refusal("apply", POLICY, "a.csv")


def test_the_estimator_keeps_promises_by_class_group_and_cluster():
    def draw(rng, rows):
        own = fraud(rng, rows, 0.2)
        return np.log(own["prob_fraud"] / (1 - own["prob_fraud"]))[:, None], own["label"]

    rng, broken, kept = np.random.default_rng(0), 0, []
    inner = FrozenEstimator(LogisticRegression().fit(*draw(rng, 2000)))
    X, y = draw(rng, 50_000)
    population = {"prob_fraud": inner.predict_proba(X)[:, 1], "label": y}
    for seed in range(10):
        model = library.SelectiveClassifier(
            inner, risk=None, **MISS, **PRECISION, per_group=True, random_state=seed
        )
        units = np.repeat(np.arange(2000), 3)
        model.fit(*(part[units] for part in draw(rng, 2000)), group=units % 2, cluster=units)
        decisions = [model.accept(X, np.full(len(X), group)) for group in (0, 1)]
        broken += any(is_broken(MISS | PRECISION, own, population) for own in decisions)
        kept.append(rates(decisions[0], population)["coverage"])
    assert broken <= 2
    assert np.mean(kept) > 0.6
    assert not model.accept(X[:9], ["new"] * 9).any()


def test_the_estimator_holds_clusters_out_whole_and_weighs_costs():
    class Recording(LogisticRegression):
        def fit(self, X, y):
            self.rows_ = np.bincount(X[:, 1].astype(int))
            return super().fit(X * [1, 0], y)

    rows, units = table(6000), np.arange(6000) // 4
    X = np.column_stack(
        [softmax(np.log(np.c_[rows.prob_fraud, 1 - rows.prob_fraud]), 1)[:, 0], units]
    )
    options = {"risk": None, "costs": [[0, 10], [100, 0]], "random_state": 0}
    dear, cheap = (
        library.SelectiveClassifier(Recording(), review_cost=cost, **options).fit(
            X, rows.label, cluster=units
        )
        for cost in (1000, 1)
    )
    assert set(dear.estimator_.rows_) == {0, 4}
    assert dear.accept(X).mean() == 1 > 0.9 > cheap.accept(X).mean()
