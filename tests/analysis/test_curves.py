from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import average_precision_score, roc_auc_score

import selgap
from selgap.analysis.scores import confidence, msp
from selgap.analysis.slack import rank_distance, tie_slack
from selgap.predictions import Predictions

AREAS = ("accuracy", "aurc", "eaurc", "naurc", "augrc", "auroc", "aupr")


def tied_rows(most):
    score = st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0, np.inf])
    rows = st.lists(st.tuples(score, st.booleans()), min_size=1, max_size=most)
    return rows.map(lambda pairs: tuple(map(np.array, zip(*pairs, strict=True))))


def of_logits(logits, labels):
    return Predictions(np.arange(len(labels)), labels, logits)


def test_hand_worked_areas():
    measured = selgap.evaluate([0.9, 0.8, 0.7, 0.6], [1, 0, 1, 0])
    assert (measured.aurc, measured.eaurc, measured.augrc, measured.auroc) == approx(
        (1 / 3, 1 / 8, 3 / 16, 3 / 4)
    )
    assert measured.curve.accuracy == approx([1, 1 / 2, 2 / 3, 1 / 2])
    assert measured.curve.oracle == approx([1, 1, 2 / 3, 1 / 2])


@pytest.mark.parametrize("correct", sorted(set(permutations([1, 1, 0, 0]))))
def test_equal_scores_are_a_random_ranking(correct):
    measured = selgap.evaluate([0.5] * 4, correct)
    assert (measured.aurc, measured.auroc, measured.naurc) == approx((0.5, 0.5, 1))


def test_a_perfect_ranking_has_no_gap_at_all():
    assert selgap.evaluate([0.9, 0.9, 0.6, 0.6], [1, 1, 0, 0]).eaurc == 0
    assert selgap.evaluate(-np.arange(1000), np.arange(1000) < 617).eaurc == 0


@pytest.mark.parametrize(("right", "augrc"), [(True, 0), (False, 0.5)])
def test_without_both_outcomes_auroc_is_undefined(right, augrc):
    measured = selgap.evaluate([1, 2, 3], [right] * 3)
    assert (measured.eaurc, measured.augrc) == (0, augrc)
    assert np.isnan([measured.auroc, measured.naurc]).all()


@given(tied_rows(6))
def test_ties_are_the_mean_over_every_order(rows):
    scores, correct = rows
    accepted = np.arange(1, len(scores) + 1)
    orders = [list(o) for o in permutations(range(len(scores)))]
    errors = np.array(
        [np.cumsum(~correct[o]) for o in orders if (scores[o][:-1] >= scores[o][1:]).all()]
    )
    risks = errors / accepted
    best = np.cumsum(np.sort(~correct)) / accepted
    measured = selgap.evaluate(scores, correct)
    assert 1 - measured.curve.accuracy == approx(risks.mean(axis=0))
    assert (measured.aurc, measured.eaurc) == approx((risks.mean(), risks.mean() - best.mean()))
    generalised = np.append(0, errors.mean(axis=0)) / len(scores)
    assert measured.augrc == approx(np.trapezoid(generalised, dx=1 / len(scores)))
    assert tie_slack(scores, correct) == approx(np.ptp(risks.mean(axis=1)) / 2)


@given(tied_rows(40), st.randoms(use_true_random=False))
def test_row_order_and_increasing_maps_change_nothing(rows, random):
    scores, correct = rows
    order = random.sample(range(len(scores)), len(scores))
    first = selgap.evaluate(scores, correct)
    second = selgap.evaluate(np.arctan(scores[order]) * 3 + 1, correct[order])
    np.testing.assert_array_equal(*([getattr(e, name) for name in AREAS] for e in (first, second)))
    np.testing.assert_array_equal(first.curve.accuracy, second.curve.accuracy)


def test_error_detection_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=500).round(1)
    correct = scores + rng.normal(size=500) > -1
    measured = selgap.evaluate(scores, correct)
    assert measured.auroc == approx(roc_auc_score(correct, scores))
    assert measured.aupr == approx(average_precision_score(~correct, -scores))


def test_an_operating_point_never_splits_a_tie():
    measured = selgap.evaluate([3, 2, 2, 1], [1, 1, 0, 0])
    assert [measured.coverage_at_risk(risk) for risk in (0, 0.3, 1 / 3)] == [0.25, 0.25, 0.75]
    assert measured.risk_at_coverage(0.5) == approx(1 / 3)


def test_misplaced_rows_are_counted_on_both_sides():
    measured = rank_distance(np.array([4, 3, 2, 1]), np.array([1, 3, 2, 4]), np.arange(1, 5))
    assert measured == approx([0.5, 0.5, 0.5, 0])


@pytest.mark.parametrize(
    "convert", [list, pd.Series, torch.tensor, lambda values: torch.tensor(values).bfloat16()]
)
def test_array_likes(convert):
    assert selgap.evaluate(convert([4.0, 3, 2, 1]), convert([1, 0, 1, 0])).eaurc == approx(1 / 8)


@pytest.mark.parametrize(
    ("scores", "correct", "message"),
    [
        ([1, np.nan], [1, 0], "scores: row 1 is nan"),
        ([1, None], [1, 0], "scores: row 1"),
        ([1, "high"], [1, 0], "scores: row 1 is high"),
        ([1, 2], [1, 2], "correct: row 1 is 2"),
        ([1, 2], pd.array([True, None], "boolean"), "correct: row 1"),
        ([1, 2], [1], "correct has 1 rows, but scores has 2"),
        ([], [], "scores: there are no rows"),
        ([[1, 2]], [1], "scores: expected one value a row"),
    ],
)
def test_bad_input_names_the_argument_and_row(scores, correct, message):
    with pytest.raises(ValueError, match=message):
        selgap.evaluate(scores, correct)


def test_msp_does_not_saturate():
    rows = of_logits(np.array([[20, 0], [30, 0]], np.float32), [1, 0])
    assert selgap.evaluate(msp(rows), rows.correct).auroc == 1


def test_temperature_can_reorder_rows():
    logits = np.array([[-2, -3, -3], [0, -0.1, -3]])
    assert confidence(of_logits(logits, [0, 0])) == approx([0.576, 0.512], abs=5e-4)
    assert confidence(of_logits(logits / 3, [0, 0])) == approx([0.411, 0.428], abs=5e-4)


def test_absent_options_are_skipped():
    rows = of_logits([[1, 0, -np.inf], [1, -np.inf, -np.inf]], [0, 0])
    assert msp(rows) == approx([1, np.inf])
    assert confidence(rows) == approx([np.e / (1 + np.e), 1])
