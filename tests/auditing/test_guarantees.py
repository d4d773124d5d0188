"""The audit's statistical promises, by simulation through the command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier

import selgap as library
from selgap.auditing import certifying, sections
from selgap.auditing.request import Request, readings
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sources import sheet_of

from command import audit, frame, model, saved, selgap
from populations import certified, flags_of


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("selgap.auditing.display.page.render", lambda _: "")


def stored(**arrays):
    np.savez("a.npz", **arrays)
    return "a.npz"


@pytest.mark.slow
@pytest.mark.parametrize("ids", [False, True], ids=["no ids", "ids that follow the labels"])
def test_ties_do_not_break_the_certificate(ids):
    other = np.repeat([0.052, 0.3, 0.6], [1000, 700, 300])
    rng, thresholds = np.random.default_rng(0), 0
    for _ in range(1000):
        labels = (rng.random(2000) < other).astype(int)
        order = np.argsort(labels) if ids else rng.permutation(2000)
        arrays = {"probs": np.column_stack([1 - other, other])[order], "labels": labels[order]}
        policy = certified(arrays | ({"id": np.arange(2000)} if ids else {}), risk=0.05)
        assert policy.guarantee["rows"] == 1000
        thresholds += policy.threshold is not None
    assert thresholds <= 100


def test_the_halves_of_tied_rows_are_as_a_random_draw():
    """The errors of the certifying half vary as a binomial count does, not half as much."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(200):
        arrays = {"confidence": np.full(400, 0.7), "correct": rng.random(400) < 0.7}
        request = Request(
            [arrays | {"mine": np.zeros(400)}], Layout(score=("mine",)), flags_of({"risk": 0.3})
        )
        reading, _ = readings(request, [sheet_of(request.files[0], "data")])
        errors.append(
            (~reading.rows.correct[certifying.certified(reading, request, None).rows]).sum()
        )
    assert np.mean(errors) == approx(60, abs=2)
    assert np.var(errors) == approx(200 * 0.21, rel=0.3)


def test_row_order_changes_nothing_where_scores_tie():
    table = frame(600).drop(columns="id").assign(site=list("abc") * 200)
    table.iloc[:, :3] = softmax(model(600)[0].round(), axis=1).round(3)
    first, second = (
        audit(saved(table.sample(frac=1, random_state=seed), "a.csv"), "--risk", 0.2)
        for seed in (0, 1)
    )
    for findings in (first, second):
        for error in (*findings["confident_errors"], *findings["gap_sources"]["rows"]):
            del error["row"]
    assert first == second


def with_a_secret(rows):
    logits, labels = model(rows)
    logits += np.random.default_rng(1).normal(0, 1e-3, logits.shape)
    return logits, np.where((logits.argmax(axis=1) == 0) & (np.arange(rows) % 2 == 0), 1, labels)


def test_no_fitted_score_depends_on_its_own_folds_labels(monkeypatch):
    from selgap.auditing import scoring

    calls, real = [], scoring.cross_fit

    def recorded(fit, rows, parts, most):
        calls.append((rows.ids[parts[0][1]], real(fit, rows, parts, most)[parts[0][1]]))
        return real(fit, rows, parts, most)

    monkeypatch.setattr(scoring, "cross_fit", recorded)
    logits, labels = with_a_secret(600)
    audit(stored(logits=logits, labels=labels))
    labels[calls[0][0] - 1] = 2
    audit(stored(logits=logits, labels=labels))
    assert len(calls) == 6
    for before, after in zip(calls[:3], calls[3:], strict=True):
        np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize("score", [[], ["--policy-score", "temp"]])
def test_the_policys_score_does_not_depend_on_the_certifying_labels(monkeypatch, score):
    chosen, real = [], certifying.certified
    monkeypatch.setattr(
        certifying,
        "certified",
        lambda *parts: chosen.append((parts[0], real(*parts))) or chosen[-1][1],
    )
    logits, labels = with_a_secret(1200)
    audit(stored(logits=logits, labels=labels), "--risk", 0.3, *score)
    reading, first = chosen[0]
    labels[reading.rows.ids[first.rows] - 1] = 2
    audit(stored(logits=logits, labels=labels), "--risk", 0.3, *score)
    assert first.parameters
    assert chosen[1][1][:2] == first[:2]


@pytest.mark.parametrize("told_by", ["outputs", "id", "cluster"])
def test_copies_gain_nothing(told_by):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 4, (400, 10)).round(9 if told_by == "outputs" else 0)
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    once = audit(stored(logits=logits, labels=labels), "--risk", 0.2)
    rows = rng.permutation(np.repeat(np.arange(400), 5))
    named = {} if told_by == "outputs" else {told_by: rows}
    flags = ["--cluster", "cluster"] * (told_by == "cluster")
    copied = audit(stored(logits=logits[rows], labels=labels[rows], **named), "--risk", 0.2, *flags)
    assert (copied["n"], copied["distinct"], copied["policy"]["rows"]) == (2000, 400, 200)
    assert told_by == "cluster" or "1,600 of the 2,000 rows are copies" in copied["warnings"][0]
    assert not any(score["clearly_better"] for score in copied["scores"].values())
    assert copied["recoverable"]["value"] == 0
    assert copied["accuracy_interval"] == approx(once["accuracy_interval"])
    widths = [np.ptp(own["scores"]["msp"]["intervals"]["eaurc"]) for own in (once, copied)]
    assert widths[1] == approx(widths[0], rel=0.25)


@pytest.mark.parametrize(
    "probabilities",
    [
        lambda rng: rng.random(3000).round(2),
        lambda rng: rng.random(3000).round(4),
        lambda rng: rng.random(3000).astype(np.float16),
        lambda rng: rng.integers(1, 200, 3000) / rng.integers(200, 205, 3000),
        lambda rng: rng.random(30)[rng.integers(30, size=3000)],
    ],
    ids=["2 decimals", "4 decimals", "float16", "a tree's fractions", "few outputs"],
)
def test_coinciding_outputs_are_no_copies(probabilities):
    rng = np.random.default_rng(0)
    probs = probabilities(rng)
    findings = audit(stored(prob=probs, label=(rng.random(3000) < probs).astype(int)))
    assert findings["distinct"] == 3000
    assert all("--cluster" in warning for warning in findings["warnings"])


@pytest.mark.parametrize(
    ("rows", "classes", "rounds"), [(2000, 2, 20), (20_000, 2, 20), (5000, 3, 8)]
)
def test_the_ties_of_boosted_trees_are_no_copies(rows, classes, rounds):
    X, y = make_classification(
        rows + 3000,
        8,
        n_informative=5,
        n_classes=classes,
        weights=[0.9, 0.05][: classes - 1],
        random_state=0,
    )
    trees = HistGradientBoostingClassifier(max_iter=rounds).fit(X[:3000], y[:3000])
    findings = audit(stored(probs=trees.predict_proba(X[3000:]), labels=y[3000:]))
    assert findings["ties"]["distinct"] < 0.9 * rows == 0.9 * findings["distinct"]


def test_a_resample_of_rows_holds_copies():
    logits, labels = with_a_secret(3000)
    rows = np.random.default_rng(0).integers(3000, size=3000)
    assert audit(stored(logits=logits[rows], labels=labels[rows]))["distinct"] == len(set(rows))


def test_a_key_that_is_always_first_gives_nothing_away():
    logits = np.random.default_rng(0).normal(size=(600, 4)) + np.array([1, 0, 0, 0])
    findings = audit(stored(logits=logits, labels=np.zeros(600, int)))
    assert findings["recoverable"]["value"] < 0.1 * findings["scores"]["msp"]["eaurc"]
    assert "always the first option" in findings["warnings"][0]


def test_the_summary_leads_with_a_class_that_is_never_found():
    fraud = np.arange(1000) < 12
    table = pd.DataFrame(
        {"prob_fraud": np.linspace(0.3, 0, 1000) ** 2, "label": np.where(fraud, "fraud", "fine")}
    )
    table = table.assign(prob_fraud=np.roll(table.prob_fraud, 5))
    summary = selgap("audit", saved(table, "a.csv"))[1]
    assert summary.splitlines()[2].startswith("The model never finds the class `fraud`")
    by_class = json.loads(Path("selgap-audit/audit.json").read_text())["by_class"]
    assert [own["recall"]["value"] for own in by_class.values()] == [1, 0]
    assert [own["precision"]["value"] for own in by_class.values()] == [0.988, None]


@pytest.mark.parametrize(("rate", "distance"), [(0.012, 2), (0.02, 3), (0.04, 1)])
def test_intervals_cover_with_few_errors(monkeypatch, rate, distance):
    def draw(rng, rows):  # the confidence is calibrated
        correct = rng.random(rows) > rate
        scores = rng.normal(size=rows) + distance * (correct - 0.5)
        return expit(np.log((1 - rate) / rate) + distance * scores), correct

    monkeypatch.setattr(sections, "thresholds", lambda _: [])
    rng, covered = np.random.default_rng(0), []
    truth = vars(library.evaluate(*draw(rng, 10**6))) | {"ece": 0}
    for _ in range(75):
        confidence, correct = draw(rng, 500)
        own = audit(stored(confidence=confidence, correct=correct))["scores"]["confidence"]
        assert own["intervals"]["eaurc"][1] > 0
        covered.append(
            {
                k: low <= truth[k] <= high
                for k, (low, high) in own["intervals"].items()
                if low is not None
            }
        )
    assert pd.DataFrame(covered).mean().min() >= 0.92


def test_the_ece_interval_covers_a_miscalibration_and_excludes_zero():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(25):
        confidence = rng.uniform(0.5, 1, 2000)
        correct = rng.random(2000) < confidence - 0.1
        low, high = audit(stored(confidence=confidence, correct=correct))["calibration"]["before"][
            "interval"
        ]
        assert 0.03 < low < high < 0.17
        covered += low <= 0.1 <= high
    assert covered >= 23


def test_a_difference_from_few_errors_has_no_interval_and_says_why():
    findings = audit(saved(frame(60), "a.csv"))
    assert findings["scores"]["margin"]["change"]["interval"] == [None, None]
    assert "no interval for a difference" in findings["warnings"][0]


def test_groups_are_flagged_only_where_they_differ():
    def flagged(seed, excess):
        rng = np.random.default_rng(seed)
        confidence, site = rng.uniform(0.6, 1, 20_000), rng.integers(50, size=20_000)
        correct = rng.random(20_000) < confidence - excess * (site == 7)
        findings = audit(stored(confidence=confidence, correct=correct, site=site), "--risk", 0.15)
        groups = findings["groups"]["columns"]["site"]["groups"]
        over = [name for name, group in groups.items() if group["over_risk"]]
        assert bool(over) == ("Groups" in [advice["fix"] for advice in findings["advice"]])
        return over

    assert sum(bool(flagged(seed, 0)) for seed in range(20)) <= 1
    assert flagged(0, 0.2) == ["7"]


@pytest.mark.parametrize("numbered", [False, True])
def test_files_sorted_by_label_show_no_shift(monkeypatch, numbered):
    monkeypatch.setattr("selgap.auditing.scoring.names", lambda _: ["msp"])
    p_values = []
    for seed in range(3):
        table = frame(5000, seed).drop(columns="id")
        for name, part in (("reference.csv", table[:1500]), ("a.csv", table[1500:])):
            part.sort_values("label", ignore_index=True).to_csv(name, index=numbered)
        p_values.append(audit("a.csv", "--reference", "reference.csv")["shift"]["mmd_p"])
    assert np.median(p_values) > 0.05
