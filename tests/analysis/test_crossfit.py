from dataclasses import replace

import numpy as np
import pytest

from selgap.analysis.calibrators import isotonic, temperature
from selgap.analysis.crossfit import CrossFit
from selgap.analysis.scores import msp
from selgap.analysis.temperature import temperature_of
from selgap.errors import NotApplicableError
from selgap.predictions import NO_CLASS, Predictions

from command import model


def rows_of(count, seed=0, first_id=0):
    logits, labels = model(count, seed)
    return Predictions(np.arange(count) + first_id, labels, logits)


def fitted_for(known, rows):
    """For the id of each of the `rows`, the ids that its score was fitted on."""
    seen = {}

    def fit(fitted_on):
        def score(judged):
            seen.update(dict.fromkeys(judged.ids.tolist(), frozenset(fitted_on.ids.tolist())))
            return msp(judged)

        return score

    CrossFit(known).scores(fit, rows)
    return seen


def test_five_folds_by_id_whatever_the_model_and_the_order():
    known = rows_of(500)
    seen = fitted_for(known, known)
    assert all(own not in others for own, others in seen.items())
    folds = [set(range(500)) - others for others in set(seen.values())]
    assert sorted(row for fold in folds for row in fold) == list(range(500))
    assert len(folds) == 5
    other = rows_of(500, seed=1).take(np.random.default_rng(0).permutation(500))
    assert fitted_for(other, other) == seen


def test_a_corrupted_copy_takes_its_originals_fold_and_a_new_split_all_folds():
    known, shifted = rows_of(200), rows_of(100, seed=1, first_id=150)
    own, seen = fitted_for(known, known), fitted_for(known, shifted)
    assert all(seen[row] == own[row] for row in range(150, 200))
    assert {frozenset(seen[row]) for row in range(200, 250)} == set(map(frozenset, own.values()))
    new = fitted_for(known, rows_of(50, seed=1, first_id=200))
    assert all(others == set(range(200)) for others in new.values())


def test_copies_of_a_row_and_rows_without_a_class_are_never_fitted_on():
    logits, labels = model(100, 0)
    labels = np.where(np.arange(100) < 10, NO_CLASS, labels)
    known = Predictions(np.arange(400), np.tile(labels, 4), np.tile(logits, (4, 1)))
    for own, others in fitted_for(known, known).items():
        assert not {other % 100 for other in others} & {own % 100, *range(10)}


def test_each_row_gets_the_temperature_of_the_other_folds():
    known = rows_of(300)
    calibrated = CrossFit(known).calibration(temperature)(known)
    for row, others in list(fitted_for(known, known).items())[:20]:
        expected = known.logits[row] / temperature_of(known.take(np.array(sorted(others))))
        np.testing.assert_allclose(calibrated.logits[row], expected, 1e-6)
    bare = CrossFit(known).calibration(isotonic)(known)
    assert (bare.ids == known.ids).all()
    assert (bare.correct == known.correct).all()


def test_folds_on_other_scales_still_make_one_ranking():
    known, scales = rows_of(300), iter([1, 10, 100, 1000, 10_000])

    def fit(_):
        scale = next(scales)
        return lambda rows: scale * (msp(rows) + 5)

    scores = CrossFit(known).scores(fit, known)
    assert (np.argsort(scores) == np.argsort(msp(known))).all()


def test_too_few_rows():
    known = replace(rows_of(4), ids=np.arange(4))
    with pytest.raises(NotApplicableError, match="too few"):
        CrossFit(known).calibration(temperature)(known)
