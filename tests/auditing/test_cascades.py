"""Cascades: their search against brute force, their promises by simulation, and their use."""

import itertools
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import binom

import selgap as library
from selgap.auditing.decisions import cascades
from selgap.auditing.decisions.kinds import REGRET, RISK
from selgap.auditing.decisions.promises import Promise

from command import NAMES, refusal, saved, selgap
from workflow import ROOT

POLICY = "selgap-cascade/policy.json"
RISKY = ["--price", 1, 9, "--review-cost", 50, "--risk", 0.05]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def models(rows, seed=0, strengths=(2, 3.5)):
    """Calibrated models of three classes. A row that is hard for one tends to be for all."""
    rng = np.random.default_rng(seed)
    labels, ease = rng.integers(3, size=rows), rng.uniform(0.4, 1.4, (rows, 1))
    ids = [f"q{seed}-{row}" for row in range(rows)]
    for strength in strengths:
        signal = strength * ease
        probs = softmax(signal * (signal * np.eye(3)[labels] + rng.normal(size=(rows, 3))), axis=1)
        yield pd.DataFrame(probs, columns=[f"prob_{n}" for n in NAMES]).assign(
            id=ids, label=NAMES[labels]
        )


def answers(table):
    return NAMES[table.iloc[:, :3].to_numpy().argmax(axis=1)]


def as_tiers(tables, prices):
    scores = np.array([own.iloc[:, :3].max(axis=1) for own in tables])
    wrong = np.array([answers(own) != own.label for own in tables])
    return cascades.Tiers(scores, wrong, np.outer(prices, np.ones(scores.shape[1])))


def by_hand(rule, tiers, review_cost):
    """The mean cost, the risk and the regret, one tier after another."""
    waiting, cost, wrong = np.ones(tiers.scores.shape[1], bool), 0, 0
    for threshold, scores, errs, prices in zip(rule, *tiers[:3], strict=True):
        if not np.isnan(threshold):
            cost, accepted = cost + prices * waiting, waiting & (scores >= threshold)
            wrong, waiting = wrong | (accepted & errs), waiting & ~accepted
    risk = np.sum(wrong) / max((~waiting).sum(), 1)
    return np.mean(cost + review_cost * waiting), risk, np.mean(wrong & ~tiers.wrong[-1])


def test_the_grid_has_every_rules_cost_and_risk(monkeypatch):
    monkeypatch.setattr(cascades, "_MOST_STEPS", 4)
    monkeypatch.setattr(cascades, "smoothed", lambda _, outcomes: outcomes)
    tiers = as_tiers(list(models(200, strengths=(1, 2, 3))), [1, 3, 9])
    search = cascades.Search(
        tiers._replace(scores=tiers.scores.round(1)), Promise(RISK, 0.1), 50, 1
    )
    for steps in itertools.product(range(5), repeat=3):
        rule = search._rule(np.array(steps))
        cost, risk, _ = by_hand(rule, tiers._replace(scores=tiers.scores.round(1)), 50)
        assert (search.cost[steps], search.rate[steps]) == approx((cost, risk))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "limit", "strengths"),
    [(RISK, 0.05, (2, 3.5)), (REGRET, 0.02, (2, 3.5)), (RISK, 0.1, (1, 1.5, 2))],
)
def test_the_promise_holds_in_1000_draws(kind, limit, strengths, monkeypatch):
    monkeypatch.setattr(cascades, "_MOST_RULES", 4000)
    promise, review = Promise(kind, limit), 50 * (kind is RISK)
    population = as_tiers(list(models(20_000, 1, strengths)), [1, 3, 9][:: 4 - len(strengths)])
    population = population._replace(scores=population.scores.round(3))  # with ties
    rng, seen, outcomes = (
        np.random.default_rng(0),
        cascades.fitting_rows(1500, len(strengths), promise),
        [],
    )
    alone = []
    for _ in range(1000):
        fitting, tested = map(population.take, np.split(rng.integers(20_000, size=1500), [seen]))
        search = cascades.Search(fitting, promise, review, 1500 / seen - 1)
        only = cascades.preferred(search, 0.1)
        among = np.ones(search.cost.shape, bool) if only is None else search.alone(only)
        rule = cascades.certified_rule(search, among, tested, None, 0.1)
        outcomes.append((review, 0, 0) if rule is None else by_hand(rule, population, review))
        if len(outcomes) <= 100:
            rule = cascades.certified_rule(search, search.alone(-1), tested, None, 0.1)
            alone.append(review if rule is None else by_hand(rule, population, review)[0])
    costs, risks, regrets = np.transpose(outcomes)
    assert ((risks if kind is RISK else regrets) > limit).sum() <= binom.ppf(0.999, 1000, 0.1)
    assert costs.mean() < 1.02 * np.mean(alone)  # which is the best model, certified alone


def test_a_cascade_is_certified_applied_tier_by_tier_and_monitored():
    small, large = models(4000)
    paths = saved(small, "small.csv"), saved(large.drop(columns="label")[::-1], "large.csv")
    status, out, _ = selgap("cascade", *paths, *RISKY, "--delta", "10%")
    assert (status, out.startswith("Of every 10,000 cases, small.csv answers")) == (0, True)
    found = json.loads(Path("selgap-cascade/cascade.json").read_text())
    assert found["decision"]["cost"] < 0.8 * min(tier["alone"]["cost"] for tier in found["tiers"])

    (small, large), policy = models(6000, 1), library.Policy.load(POLICY)
    first = saved(small.drop(columns="label").assign(prompt="Why?"), "first.csv")
    assert selgap("apply", POLICY, first, "--next", "next.csv")[0] == 0
    goes_on, waiting = ~policy.accept(small, tier=0), pd.read_csv("next.csv")
    assert (list(waiting.id), list(waiting)) == (list(small.id[goes_on]), ["id", "prompt"])
    second = saved(large[goes_on].drop(columns="label"), "second.csv")
    assert selgap("apply", POLICY, first, second, "--out", "all.csv", "--spot-check", 0.5)[0] == 0
    decided = pd.read_csv("all.csv", keep_default_na=False)
    is_answered = ~goes_on | policy.accept(large, tier=1)
    assert list(decided.predicted) == list(np.where(goes_on, answers(large), answers(small)))
    assert list(decided.decision == "accept") == list(is_answered)
    assert 0.035 < (decided.predicted != small.label)[is_answered].mean() < 0.055
    assert 1 + 9 * goes_on.mean() + 50 * (~is_answered).mean() == approx(
        found["decision"]["cost"], rel=0.1
    )

    labels, is_marked = small[["id", "label"]], decided.spot_check == 1
    steady = library.monitor(policy, "all.csv", labels=labels)
    errors = (is_marked & is_answered & (decided.predicted != small.label)).sum()
    assert (steady.verdict, steady.promises[0].failures) == ("steady", [errors])
    files = [small.assign(spot_check=is_marked), large[goes_on].drop(columns="label")]
    assert library.monitor(policy, files).promises[0].failures == [errors]
    assert (
        library.monitor(policy, "all.csv", labels=labels.assign(label="cat")).verdict == "violated"
    )
    assert library.monitor(policy, "all.csv").verdict == "unchecked"
    weaker = saved(next(models(3000, 2, [1])), "weaker.csv")
    assert selgap("apply", POLICY, weaker)[0] == 1
    assert "lacks the id" in refusal("apply", POLICY, first, saved(large[:9], "few.csv"))
    with pytest.raises(library.InputError, match="tiers 0 to 1"):
        policy.accept(small)


def generated(table):
    top = table.iloc[:, :3].max(axis=1)
    rows = {"id": table.id, "answer": [f"The {own}." for own in answers(table)]}
    return pd.DataFrame(
        rows | {"logprobs": [[np.log(own)] for own in top], "references": table.label}
    )


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("form", [lambda table: table, generated], ids=["classes", "text"])
def test_regret(form, has_labels):
    def given(tables, keep=has_labels):
        return [
            form(own).drop(columns=["label", "references"] * (not keep), errors="ignore")
            for own in tables
        ]

    result = library.cascade(given(models(3000)), prices=[1, 9], regret=0.02)
    assert ("stand in" in repr(result)) != has_labels
    small, large = tables = list(models(4000, 1))
    is_early = result.policy.accept(given(tables, False)[0], tier=0)
    truth = small.label if has_labels else answers(large)
    is_regretted = is_early & (answers(small) != truth) & (answers(large) == truth)
    assert 0.01 < is_regretted.mean() < 0.024
    decided = result.policy.decide(*given(tables, False), spot_check=0.5)
    assert set(decided.decision) == {"accept"}
    labels = form(small).iloc[:, [0, -1] if form is generated else [3, 4]] if has_labels else None
    status = library.monitor(result.policy, decided, labels=labels)
    assert status.promises[0].failures == [is_regretted[decided.spot_check == 1].sum()]
    assert library.monitor(result.policy, given(tables)).promises[0].failures == [
        is_regretted.sum()
    ]


def test_a_useless_tier_is_skipped_and_a_price_may_be_a_column():
    small, large = models(3000, strengths=(0.3, 2.5))
    tokens = np.arange(3000) % 200
    result = library.cascade(
        [small, large.assign(tokens=tokens)], prices=[3, "0.1*tokens"], review_cost=50, risk=0.05
    )
    found = result.to_dict()
    assert (found["decision"], found["tiers"][1]["price"]) == (
        found["tiers"][1]["alone"],
        approx(9.95),
    )
    assert "gains nothing" in repr(result)
    assert not result.policy.accept(small, tier=0).any()
    assert set(result.policy.decide(None, large).tier) == {1, ""}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (RISKY[:2] + RISKY[3:], "2 tiers and 1 prices"),
        (["--price", 1, "tokens", "--regret", 0.1], "no column `tokens`"),
        (["--price", 1, "--price=-2", "--regret", 0.1], "a number from 0"),
        (RISKY[:3] + RISKY[5:], "needs --review-cost"),
        (RISKY[:5], "Give --risk"),
        ([*RISKY[:6], 0.0001], "No cascade can be certified"),
    ],
)
def test_bad_input(flags, cause):
    small, large = models(500)
    assert cause in refusal("cascade", saved(small, "a.csv"), saved(large, "b.csv"), *flags)


def test_tiers_whose_rows_do_not_match():
    small, large = models(500)
    shuffled = large.sample(frac=1, random_state=0).drop(columns="id")
    for other, cause in (
        (large[1:], "lacks the id"),
        (shuffled, "labels differ"),
        (shuffled.drop(columns="label"), "no better than chance"),
    ):
        assert cause in refusal("cascade", saved(small, "a.csv"), saved(other, "b.csv"), *RISKY)


def test_the_tutorial():
    page, names = (ROOT / "docs/cascades.md").read_text(), {}
    for kind, block in re.findall(r"```(python|sh)\n(.*?)```", page, re.S):
        if kind == "python":
            exec(block, names)
        for line in block.splitlines() if kind == "sh" else ():
            status, out, err = selgap(*shlex.split(line, comments=True)[1:])
            assert status == 0, err
    assert out.startswith("steady")
