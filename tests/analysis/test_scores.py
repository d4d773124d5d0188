from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

import selgap
from selgap.analysis import features, fitted, scores
from selgap.analysis.dynamics import with_dynamics
from selgap.analysis.ensembles import ensemble
from selgap.analysis.fitted import p_norm
from selgap.analysis.learned import Learned, _Design, _logistic, learned
from selgap.predictions import Predictions

from command import model


def rows_of(logits, labels=None, **fields):
    count = len(logits)
    return Predictions(
        np.arange(count), [0] * count if labels is None else labels, logits, **fields
    )


def with_a_secret(count, seed):
    """A model that errs more in one corner of its features, where its logits do not show it."""
    logits, labels = model(count, seed, scale=3)
    points = np.random.default_rng(seed + 99).normal(size=(count, 4))
    points[:, :3] += 2 * np.eye(3)[logits.argmax(axis=1)]
    return rows_of(logits, np.where(points[:, 3] > 0.7, (labels + 1) % 3, labels), features=points)


def gap(score, rows):
    return selgap.evaluate(score(rows), rows.correct).eaurc


def test_logit_scores_by_their_definitions():
    logits = model(30, classes=5)[0]
    centred = logits - logits.mean(axis=1, keepdims=True)
    expected = {
        scores.max_logit: logits.max(axis=1),
        scores.margin: np.diff(np.sort(logits))[:, -1],
        scores.negative_entropy: -stats.entropy(softmax(logits, axis=1), axis=1),
        scores.energy: logsumexp(logits, axis=1),
        fitted.PNorm(fitted.UNSCALED): centred.max(axis=1),
        fitted.PNorm(9): centred.max(axis=1) / np.linalg.norm(centred, 9, axis=1),
        fitted.PNorm(3): centred.max(axis=1) / np.linalg.norm(centred, 3, axis=1),
    }
    absent = np.insert(logits, 2, -np.inf, axis=1)
    for score, values in expected.items():
        assert score(rows_of(logits)) == approx(values)
        assert score(rows_of(absent)) == approx(values)


def test_ensemble_scores():
    members = [[[0.9, 0.1], [0.5, 0.5]], [[0.1, 0.9], [0.5, 0.5]], [[0.9, 0.1], [0.5, 0.5]]]
    computed = ensemble([rows_of(np.log(member)) for member in members]).scores
    information = stats.entropy([19, 11]) - stats.entropy([9, 1])
    assert computed["mutual_information"] == approx([-information, 0])
    assert computed["variation_ratio"] == approx([-1 / 3, 0])


def test_training_dynamics():
    first, second, final = np.log([[[0.2, 0.8]] * 2, [[0.4, 0.6], [0.7, 0.3]], [[0.9, 0.1]] * 2])
    computed = with_dynamics(rows_of(final), [first, second]).scores
    assert computed["dynamics"] == approx([-5 / 9, -1 / 9])
    assert computed["support"][0] == approx(np.log((0.2 + 1.6 + 8.1) / (0.8 + 2.4 + 0.9)))


def test_feature_scores_against_brute_force():
    known, new = with_a_secret(600, 0), with_a_secret(700, 1)
    distances = cdist(normalize(new.features), normalize(known.features))
    assert features.nearest_neighbour(known, 5)(new) == approx(-np.sort(distances)[:, 4])
    agreeing = known.labels[distances.argsort()[:, :5]] == new.answers[:, None]
    weights = np.exp(-(np.sort(distances)[:, :5] ** 2) / 2 / 0.1)
    share = (weights * agreeing).sum(axis=1) / weights.sum(axis=1)
    assert features.agreement(known, 5, 0.1)(new) == approx(share)
    means = np.array([known.features[known.labels == label].mean(axis=0) for label in range(3)])
    covariance = np.cov((known.features - means[known.labels]).T, bias=True)
    inverse = np.linalg.inv(covariance + 0.01 * covariance.trace() / 4 * np.eye(4))
    squared = cdist(new.features, means, "mahalanobis", VI=inverse) ** 2
    assert features.mahalanobis(known)(new) == approx(-squared.min(axis=1))

    def leads(table):
        return [row[k] - np.delete(row, k).max() for row, k in zip(table, new.answers, strict=True)]

    assert features.mahalanobis_lead(known)(new) == approx(leads(-squared), abs=1e-5)
    before, after = (np.c_[normalize(rows.features), np.ones(len(rows))] for rows in (known, new))
    errors = np.eye(3)[known.labels] - softmax(known.logits, axis=1)
    correction = Ridge(fit_intercept=False).fit(before, errors).predict(after)
    corrected = softmax(new.logits, axis=1) + correction
    assert features.corrected_lead(known)(new) == approx(leads(corrected), abs=1e-5)


def test_learned_uses_the_features_and_stored_scores_at_hand():
    validation, test = with_a_secret(2000, 0), with_a_secret(2000, 1)
    assert gap(features.learned(validation), test) < 0.6 * gap(scores.msp, test)
    validation, test = (
        replace(rows, features=None, scores={"hint": rows.features[:, 3]})
        for rows in (validation, test)
    )
    assert gap(learned(validation), test) < 0.6 * gap(scores.msp, test)


@pytest.mark.parametrize("seed", range(10))
def test_with_shuffled_correctness_learned_finds_no_gain(seed):
    rows = with_a_secret(1000, seed)
    correct = np.random.default_rng(seed).permutation(rows.correct)
    shuffled = replace(rows, labels=np.where(correct, rows.answers, (rows.answers + 1) % 3))
    assert learned(shuffled) == Learned()
    assert list(learned(shuffled)(rows)) == list(scores.msp(rows))


@pytest.mark.parametrize("fit", [fitted.tempered, fitted.p_norm, features.learned])
def test_no_score_depends_on_the_labels_of_the_rows_it_scores(fit):
    validation, test = with_a_secret(600, 0), with_a_secret(100, 1)
    relabelled = replace(test, labels=(test.labels + 1) % 3)
    assert list(fit(validation)(test)) == list(fit(validation)(relabelled))
    parts = list(fitted.folds(scores.msp(validation), 5))
    fold = parts[0][1]
    labels = validation.labels.copy()
    labels[fold] = 0
    before, after = (
        fitted.cross_fit(fit, replace(validation, labels=y), parts)
        for y in (validation.labels, labels)
    )
    assert list(before[fold]) == list(after[fold])
    assert list(before) != list(after) or fit is fitted.p_norm


def test_the_order_within_ties_leaks_nothing_into_pooled_scores():
    base, correct = np.repeat(np.arange(500.0), 4), np.tile([False, False, True, True], 500)
    crossed = base + np.random.default_rng(0).normal(0, 0.3, 2000)
    computed = selgap.evaluate(fitted.pooled(crossed, base, list(fitted.folds(base, 5))), correct)
    assert computed.auroc == approx(0.5, abs=2e-4)


def test_scores_of_a_stated_prediction():
    rows = rows_of([[1.0, 3, 0], [1, 3, 0]], predicted=[0, 1])
    assert scores.confidence(rows) == approx(softmax([1, 3, 0])[:2])
    assert (list(scores.margin(rows)), list(scores.max_logit(rows))) == ([-2, 2], [1, 3])
    assert scores.energy(rows) == approx([logsumexp([1, 3, 0])] * 2)
    assert fitted.PNorm(1)(rows) == approx([-0.1, 0.5])
    assert fitted.Tempered(2)(rows) == approx(scores.msp(replace(rows, logits=rows.logits / 2)))


def test_learneds_fit_is_that_of_a_ridge_logistic_regression():
    rng = np.random.default_rng(0)
    inputs, answers = (
        np.vstack([np.ones(500), rng.normal(size=(4, 500))]),
        rng.integers(3, size=500),
    )
    correct = rng.random(500) < 1 / (1 + np.exp(-3 * inputs[2] - answers))
    weights = _logistic(_Design(inputs, answers, 3), correct, 10, None)
    scale = np.where(np.arange(8) < 3, 0.1, 10) ** -0.5
    table = np.hstack([inputs.T, np.eye(3)[answers]]) * scale
    peer = LogisticRegression(fit_intercept=False, tol=1e-9, max_iter=999).fit(table, correct)
    assert weights == approx(peer.coef_[0] * scale, abs=2e-3)


def test_p_norm_keeps_msp_where_no_power_beats_it():
    """Scaling a row changes its MSP and not its p-norm score, and here the scale tells all."""
    correct = np.arange(40) % 2 == 0
    logits = (
        np.random.default_rng(0).normal([4, 0, 0], 0.3, (40, 3)) * np.where(correct, 3, 1)[:, None]
    )
    rows = Predictions(np.arange(40), np.where(correct, 0, 1), logits)
    assert p_norm(rows).power == 0
