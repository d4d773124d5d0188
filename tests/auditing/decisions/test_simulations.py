"""Each promise fails in at most `delta` of 1,000 draws from a population whose truth is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from selgap.analysis.scores import msp
from selgap.auditing import certifying
from selgap.auditing.decisions.certification import Task, certified_rules
from selgap.auditing.decisions.promises import Cases, accepts
from selgap.auditing.request import Request, readings
from selgap.predictions import Predictions
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sources import sheet_of

from populations import as_cases, certified, flags_of, fraud, is_broken

DRAWS = 1000
MOST_BROKEN = binom.ppf(0.999, DRAWS, 0.1)  # 130, which a true rate of 16% passes 1 time in 200
MISS, PRECISION = {"miss": {"fraud": 0.15}}, {"precision": {"fraud": 0.85}}
slow = pytest.mark.slow


def rules(promises, cases, groups=None, slots=3):
    """As the audit divides its rows, where it has no score to choose."""
    task = Task(
        flags_of(promises).promises(lambda name: int(name == "fraud")), 0.1, slots, None, True
    )
    rows = len(cases.labels)
    parts = np.split(np.arange(rows), [rows // 3 * (task.needs_fitting or slots > 3)])
    tested = certified_rules(task, cases, groups, *parts)
    return {name: outcome.rule for name, outcome in tested.outcomes.items()}


def world(rng, rows, *shape, **options):
    """Says whether a rule breaks the promises, and how much it accepts."""
    population = fraud(rng, rows, *shape, **options)
    cases = as_cases(population)
    population["label"] = cases.labels == 1

    def judged(promises, rule):
        accepted = accepts(rule, cases.scores, cases.answers)
        return is_broken(promises, accepted, population), accepted.mean()

    return judged


@pytest.mark.parametrize(
    ("promises", "rows", "options", "least_coverage"),
    [
        (MISS, 6000, {"share": 0.01}, 0.75),
        (MISS, 1500, {"step": 0.5}, 0.7),
        (PRECISION, 3000, {}, 0.9),
        ({"coverage": 0.7}, 300, {"step": 0.1}, 0.7),
        pytest.param(MISS | PRECISION, 4000, {"fooled": 0.05}, 0.7, marks=slow),
        pytest.param(MISS | {"risk": 0.02, "coverage": 0.6}, 4000, {"step": 0.25}, 0.7, marks=slow),
        pytest.param({"risk": 0.015, "coverage": 0.85}, 2000, {}, 0, marks=slow),
    ],
    ids=["a rare class", "ties", "precision", "coverage", "confidently wrong", "three", "conflict"],
)
def test_promises_hold_on_new_rows(promises, rows, options, least_coverage):
    judged = world(rng := np.random.default_rng(0), 200_000, **options)
    draws = (as_cases(fraud(rng, rows, **options)) for _ in range(DRAWS))
    broken, coverage = zip(
        *(judged(promises, rules(promises, own)[""]) for own in draws), strict=True
    )
    assert sum(broken) <= MOST_BROKEN
    assert np.mean(coverage) >= least_coverage


def test_promises_hold_in_every_group_together():
    rng, distances = np.random.default_rng(0), dict(zip("abcde", [3, 2.5, 2, 2, 1.5], strict=True))
    worlds = {name: world(rng, 50_000, 0.3, distance) for name, distance in distances.items()}
    groups, broken = np.repeat(list(distances), 500), 0
    for _ in range(DRAWS):
        parts = [as_cases(fraud(rng, 500, 0.3, distance))[:3] for distance in distances.values()]
        by_group = rules(MISS, Cases(*map(np.concatenate, zip(*parts, strict=True))), groups)
        outcomes = {name: worlds[name](MISS, rule) for name, rule in by_group.items()}
        broken += any(is_over for is_over, _ in outcomes.values())
        assert outcomes["a"][1] > outcomes["e"][1] > 0
    assert broken <= MOST_BROKEN


@slow
def test_misses_among_many_classes_hold_and_spare_the_unrelated_ones():
    def draw(rng, rows):  # 0 is confused with 1, and 2 with 3
        pair = np.eye(2).repeat(2, 1)[rng.integers(2, size=rows)]
        logits = rng.normal(0, 1.5, (rows, 4)) + 5 * pair
        labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        return Cases(
            msp(Predictions(np.arange(rows), labels, logits)), logits.argmax(axis=1), labels
        )

    rng, broken, kept = np.random.default_rng(0), 0, []
    scores, answers, labels, *_ = draw(rng, 100_000)
    for _ in range(DRAWS):
        accepted = accepts(
            rules({"miss": {0: 0.05}}, draw(rng, 3000), slots=5)[""], scores, answers
        )
        broken += (accepted & (answers != 0))[labels == 0].mean() > 0.05
        kept.append(np.bincount(answers, accepted) / np.bincount(answers))
    assert broken <= MOST_BROKEN
    by_class = np.mean(kept, axis=0)
    assert by_class[0] == 1 > by_class[2] > 0.8 > 0.5 > by_class[1]


@slow
def test_clusters_count_once():
    rng, broken = np.random.default_rng(0), Counter()
    judged, customers = world(rng, 50_000, 0.3), np.repeat(np.arange(200), 5)
    for cluster in [None] * DRAWS + ["none"] * 100:
        rows = {key: values[customers] for key, values in fraud(rng, 200, 0.3).items()}
        rows["prob_fraud"] *= rng.uniform(0.999, 1, len(customers))
        policy = certified(rows | {"customer": customers}, cluster, **MISS)
        rule = [policy.by_class.get(name, policy.threshold) for name in ("fine", "fraud")]
        broken[cluster] += judged(MISS, np.array(rule, float))[0]
    assert broken[None] <= MOST_BROKEN
    assert broken["none"] > 18  # of 100, where each customer counts five times


@slow
def test_the_risk_holds_where_the_audit_chooses_and_fits_the_learned_score():
    def draw(rng, rows):  # the first class is secretly unreliable
        logits = rng.normal(0, 3, (rows, 3))
        labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        is_fooled = (logits.argmax(axis=1) == 0) & (rng.random(rows) < 0.6)
        return {"logits": logits, "labels": np.where(is_fooled, 1, labels)}

    rng, broken, scores = np.random.default_rng(0), 0, Counter()
    population = draw(rng, 20_000)
    is_wrong = population["logits"].argmax(axis=1) != population["labels"]
    for _ in range(DRAWS):
        policy = certified(draw(rng, 600), risk=0.2)
        accepted = policy.accept(population["logits"])
        broken += accepted.any() and is_wrong[accepted].mean() > 0.2
        scores[policy.score] += accepted.any()
    assert broken <= MOST_BROKEN
    assert scores["learned"] > DRAWS / 2


@pytest.mark.parametrize(
    "promises", [{"risk": 0.1}, pytest.param({"risk": 0.1, "coverage": 0.1}, marks=slow)]
)
def test_long_and_hard_documents_do_not_break_the_rate_over_all_rows(promises):
    def draw(rng, documents):  # a tenth are twenty times as long, and have more errors
        is_long = rng.random(documents) < 0.1
        clusters = np.repeat(np.arange(documents), np.where(is_long, 40, 2))
        scores = rng.random(len(clusters))
        chance = (1 - scores) * np.where(is_long, rng.uniform(0.2, 0.8, documents), 0.1)[clusters]
        is_wrong = rng.random(len(scores)) < chance
        return Cases(scores, np.zeros(len(scores), int), 1 * is_wrong, None, clusters)

    rng, broken, coverage = np.random.default_rng(0), Counter(), []
    task, population = Task(flags_of(promises).promises(int), 0.1, 1), draw(rng, 30_000)
    for has_clusters in [True] * DRAWS + [False] * 50:
        cases = draw(rng, 900)
        firsts = np.unique(cases.clusters, return_index=True)[1]
        parts = np.split(firsts, [300 * task.needs_fitting])
        cases = cases if has_clusters else cases._replace(clusters=None)
        rule = certified_rules(task, cases, None, *parts).outcomes[""].rule
        accepted = accepts(rule, population.scores, population.answers)
        broken[has_clusters] += accepted.any() and population.labels[accepted].mean() > 0.1
        coverage += [accepted.mean()] * has_clusters
    assert broken[True] <= MOST_BROKEN
    assert broken[False] > 45  # of 50, by one row of each document alone
    # The true limit is 0.53. With two promises, the test starts at a rule that it often refuses.
    assert np.mean(coverage) > 0.3 / len(promises)


def test_the_certifying_labels_never_decide_between_close_scores():
    rng = np.random.default_rng(0)
    confidence = rng.random(600)
    rows = {"confidence": confidence, "correct": rng.random(600) < 0.5 + confidence / 2}
    close = {name: confidence + rng.normal(0, 0.02, 600) for name in "abcdef"}
    request = Request([rows | close], Layout(score=tuple(close)), flags_of({"risk": 0.2}))
    reading = readings(request, [sheet_of(rows | close, "data")])[0]
    first = certifying.certified(reading, request, None)
    for _ in range(6):
        labels = reading.rows.labels.copy()
        labels[first.rows] = (
            rng.random(len(first.rows)) > 0.5 + reading.rows.confidence[first.rows] / 2
        )
        other = certifying.certified(
            replace(reading, rows=replace(reading.rows, labels=labels)), request, None
        )
        assert (other.score, other.parameters) == (first.score, first.parameters)


def test_the_score_is_chosen_without_the_certifying_rows():
    # On the certifying rows `mine` is perfect, and on the others it is noise.
    rng = np.random.default_rng(0)
    confidence = rng.random(2000)
    rows = {"confidence": confidence, "correct": rng.random(2000) < 0.5 + confidence / 2}
    request = Request([rows], Layout(score=("mine",)), flags_of({"risk": 0.1}))
    rows["mine"] = rng.random(2000)
    reading = readings(request, [sheet_of(rows, "data")])[0]
    tested = certifying.certified(reading, request, None).rows
    for part, expected in ((tested, False), (np.setdiff1d(np.arange(2000), tested), True)):
        mine = reading.rows.scores["mine"].copy()
        mine[part] += 9 * np.where(reading.rows.correct[part], 1, -1)
        planted = replace(reading, rows=replace(reading.rows, scores={"mine": mine}))
        chosen = certifying.certified(planted, request, None)
        assert np.array_equal(chosen.rows, tested)
        assert (chosen.score != "confidence" and bool(chosen.parameters)) == expected
