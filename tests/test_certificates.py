import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import selgap

GRID = (np.arange(20_000) + 0.5) / 20_000
# The chance of an error at each score, which is uniform. The risk to certify is 5%.
WORLDS = {
    "falling": lambda s: 0.4 * (1 - s) ** 2,
    "barely too high everywhere": lambda s: 0 * s + 0.0505,
    "confidently wrong": lambda s: 0.4 * (1 - s) ** 3 + 0.5 * (s > 0.97),
    "wavy": lambda s: 0.052 + 0.04 * np.sin(30 * s),
}


@pytest.mark.parametrize("steps", [None, 10])
@pytest.mark.parametrize("world", WORLDS)
def test_thresholds_exceed_their_risk_in_at_most_delta_of_the_draws(world, steps):
    rng, chance, exceeded, coverage = np.random.default_rng(0), WORLDS[world], [], []

    def shown(scores):
        return np.floor(scores * steps) if steps else scores

    for _ in range(1000):
        scores = rng.random(1000)
        found = selgap.certify(shown(scores), rng.random(1000) > chance(scores), 0.05, 0.1)
        kept = found.threshold is not None and GRID[shown(GRID) >= found.threshold]
        exceeded.append(kept is not False and chance(kept).mean() > 0.05)
        coverage.append(found.coverage)
    assert np.mean(exceeded) <= 0.1
    if world == "falling":  # the true limit is 0.61
        assert np.mean(coverage) > 0.45


def test_rows_needed_is_exact():
    needed = selgap.certify([1, 2], [1, 1], 0.02, 0.1).rows_needed
    assert needed == 115  # 0.98^114 < 0.1, and the row that sets the threshold
    few, enough = (selgap.certify(np.arange(n), np.ones(n)) for n in (needed - 1, needed))
    assert (few.threshold, few.coverage, enough.threshold, enough.coverage) == (None, 0, 0, 1)


def test_a_threshold_splits_no_tie_and_ignores_row_order():
    scores, correct = np.repeat([3, 2, 1], 400), np.arange(1200) < 700
    order = np.random.default_rng(0).permutation(1200)
    found = selgap.certify(scores, correct)
    assert (found.threshold, found.coverage) == (3, 1 / 3)
    assert selgap.certify(scores[order], correct[order]) == found


@pytest.mark.parametrize("wrong", [{"risk": 2}, {"risk": 0}, {"delta": 1}, {"risk": "2%"}])
def test_a_guarantee_that_is_no_probability(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} is"):
        selgap.certify([1, 2], [1, 1], **wrong)


@parametrize_with_checks([selgap.SelectiveClassifier(LogisticRegression(), random_state=0)])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_estimator_keeps_its_risk_on_new_rows(frozen):
    X, y = make_classification(30_000, flip_y=0.01, random_state=0)
    y, inner = np.array(["no", "yes"])[y], LogisticRegression()
    inner = FrozenEstimator(inner.fit(X[8000:10_000], y[8000:10_000])) if frozen else inner
    model = selgap.SelectiveClassifier(inner, risk=0.04, delta=0.01, random_state=0)
    accepted = model.fit(X[:8000], y[:8000]).accept(X[10_000:])
    wrong = model.predict(X[10_000:]) != y[10_000:]
    assert wrong[accepted].mean() < 0.04 < wrong.mean()
    assert accepted.mean() > 0.2


def test_the_estimator_defers_all_without_a_certificate_and_needs_probabilities():
    X, y = make_classification(60, random_state=0)
    assert not selgap.SelectiveClassifier(LogisticRegression()).fit(X, y).accept(X).any()
    with pytest.raises(ValueError, match="no predict_proba"):
        selgap.SelectiveClassifier(LinearSVC()).fit(X, y)
