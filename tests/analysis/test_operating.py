"""The field's metrics, and the scores from the last layer, beside independent answers."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.metrics import roc_curve

from selgap.analysis import features, last_layer, operating
from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.crossfit import CrossFit
from selgap.analysis.curves import evaluate
from selgap.errors import NotApplicableError
from selgap.predictions import Predictions

SCORES = np.array([6.0, 5, 4, 3, 2, 1])
ROWS = Predictions(np.arange(6), np.array([0, 0, 1, 0, -1, 0]), np.tile([1.0, 0], (6, 1)))


def test_a_case_worked_by_hand():
    assert operating.risk_at_coverage(SCORES, ROWS, 0.6) == 1 / 4
    assert operating.coverage_at_risk(SCORES, ROWS, 0.25) == approx(4 / 6)
    assert operating.false_positive_rate(SCORES, ROWS, 0.75) == 1 / 2
    assert operating.outside_false_positive_rate(SCORES, ROWS, 0.8) == 0
    assert operating.outside_false_positive_rate(SCORES, ROWS, 0.95) == 1
    assert operating.inside_area(SCORES, ROWS, "accuracy") == 4 / 5
    with pytest.raises(NotApplicableError):
        operating.outside_false_positive_rate(SCORES[:4], ROWS.take(np.arange(4)), 0.95)


@pytest.mark.parametrize("seed", range(5))
def test_the_false_positive_rate_is_scikit_learns_also_under_ties(seed):
    rng = np.random.default_rng(seed)
    wrong = rng.random(300) < 0.3
    scores, rows = (
        (rng.normal(size=300) - wrong).round(1),
        Predictions(np.arange(300), wrong * 1, np.tile([1.0, 0], (300, 1))),
    )
    false, true, _ = roc_curve(~wrong, scores, drop_intermediate=False)
    assert operating.false_positive_rate(scores, rows, 0.95) == approx(false[true >= 0.95][0])


def network(count, seed, noise=0.0):
    """Features in a plane through the origin of ViM, unless they have `noise`."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    weights, bias, plane = (
        fixed.normal(size=(3, 6)),
        fixed.normal(size=3),
        fixed.normal(size=(3, 6)),
    )
    origin = np.linalg.lstsq(weights, -bias)[0]
    points = origin + rng.normal(size=(count, 3)) @ plane + rng.normal(0, noise, (count, 6))
    logits = points @ weights.T + bias
    rows = Predictions(np.arange(count), logits.argmax(axis=1), logits, features=points)
    return rows, weights, bias, origin


def test_a_metrics_draws_are_paired_with_the_built_in_ones():
    rows = network(200, 1)[0]
    rows = Predictions(rows.ids, np.arange(200) % 3, rows.logits)
    scores, bootstrap = rows.logits.max(axis=1), Bootstrap(rows.ids, 40)
    drawn = operating.resampled(
        lambda own, taken: evaluate(own, taken.correct).aurc, scores, rows, bootstrap
    )
    assert drawn.draws == approx(bootstrap.areas(scores, rows.correct)["aurc"].draws)


def test_vim_and_react_by_their_formulas():
    known, weights, bias, origin = network(500, 1, 0.05)
    new = network(20, 2, 1)[0]
    minor = np.linalg.svd(known.features - origin, full_matrices=False)[2][3:].T
    lengths = [np.linalg.norm((own.features - origin) @ minor, axis=1) for own in (known, new)]
    alpha = known.logits.max(axis=1).sum() / lengths[0].sum()
    expected = logsumexp(new.logits, axis=1) - alpha * lengths[1]
    assert last_layer.vim(known, weights, bias)(new) == approx(expected)
    ceiling = np.sort(known.features.ravel())[[2699, 2700]] @ [0.9, 0.1]
    clipped = [logsumexp(weights @ np.clip(row, None, ceiling) + bias) for row in new.features]
    assert last_layer.react(known, weights, bias)(new) == approx(clipped)


def test_relative_mahalanobis_is_nearly_that_without_a_ridge():
    known, new = network(3000, 1, 1)[0], network(30, 2, 1)[0]
    means = np.array([known.features[known.labels == own].mean(axis=0) for own in range(3)])
    within, overall = np.cov((known.features - means[known.labels]).T), np.cov(known.features.T)
    by_class = cdist(new.features, means, "mahalanobis", VI=np.linalg.inv(within)) ** 2
    background = cdist(
        new.features, [known.features.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(overall)
    )
    expected = background[:, 0] ** 2 - by_class.min(axis=1)
    assert features.relative_mahalanobis(known)(new) == approx(expected, abs=0.15)


def test_a_cross_fitted_score_can_move_outside_rows_past_the_others():
    known, outside = network(500, 1, 0.01)[0], network(500, 2, 1)[0]
    joined = {
        key: np.vstack([getattr(own, key) for own in (known, outside)])
        for key in ("logits", "features")
    }
    rows = Predictions(np.arange(1000), np.append(known.labels, [-1] * 500), **joined)
    scores = CrossFit(known).scores(features.mahalanobis, rows)
    assert evaluate(scores, rows.labels >= 0).auroc > 0.9
