import numpy as np
import pytest
from pytest import approx
from scipy import stats

import selgap
from selgap.analysis.bootstrap import Bootstrap, resamples
from selgap.analysis.intervals import over_rows, over_seeds, resample_seeds
from selgap.analysis.measure import Measurement
from selgap.analysis.scores import msp
from selgap.analysis.shift import mmd_test
from selgap.predictions import Predictions


def sample(rows, seed, offset=0.0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(rows, 3)).round(1) * 2
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return Predictions(np.arange(rows), labels, logits, features=rng.normal(offset, 1, (rows, 5)))


def test_the_interval_over_seeds_is_students():
    values = [0.1, 0.4, 0.2, 0.25, 0.3]
    assert over_seeds(values).interval == approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )


def test_the_same_ids_get_the_same_draws_in_any_order():
    ids = np.array(list("abcdefgh"))
    for first, second in zip(resamples(ids, 5), resamples(ids[::-1], 5), strict=True):
        assert sorted(ids[first]) == sorted(ids[::-1][second])


def test_a_subset_gets_its_share_of_the_splits_draws():
    ids = np.arange(100, 140)
    subset = ids[::-3]
    for whole, part in zip(resamples(ids, 5), resamples(subset, 5, ids), strict=True):
        assert [id_ for id_ in ids[whole] if id_ in subset] == sorted(subset[part])


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("count", [3, 5])
def test_seed_noise_alone_rarely_gives_a_verdict(count, paired):
    rng, verdicts = np.random.default_rng(0), 0
    for _ in range(400):
        tables = rng.normal(size=(2, count, 1)) + np.zeros(400)
        low, high = np.quantile(np.subtract(*resample_seeds(*tables, paired)), [0.025, 0.975])
        verdicts += not low < 0 < high
    assert 0 < verdicts / 400 < 0.08


def test_fast_draws_equal_evaluating_each_resample():
    rows = sample(120, 0)
    measurement = Measurement(rows, msp(rows), 10, Bootstrap(rows.ids, 20))
    slow = measurement.bootstrap.of(measurement.metrics)
    for name, draws in measurement.draws().items():
        assert draws == approx(slow[name].draws), name


def test_bootstrap_intervals_cover_the_truth():
    population = sample(300_000, 0)
    truth = selgap.evaluate(msp(population), population.correct).eaurc
    covered = 0
    for seed in range(1, 101):
        rows = sample(500, seed)
        areas = Measurement(rows, msp(rows), 10, Bootstrap(rows.ids, 200)).areas
        low, high = over_rows(areas["eaurc"], "eaurc").interval
        covered += low <= truth <= high
    assert 92 <= covered < 100


def test_the_mmd_test_finds_a_shift_and_keeps_its_level():
    assert mmd_test(sample(200, 0), sample(200, 1, offset=0.5))[1] == approx(0.001)
    p_values = [
        mmd_test(sample(60, s), sample(60, s + 500), permutations=99)[1] for s in range(200)
    ]
    assert 0.01 < np.mean(np.array(p_values) <= 0.05) < 0.1


def test_hand_worked_mmd():
    first, second = (
        Predictions(np.arange(4) + start, [0] * 4, [[1, 0]] * 4, features=[[place]] * 4)
        for start, place in ((0, 0), (10, 1))
    )
    # Half of the squared distances are 1, so their median is 1/2.
    assert mmd_test(first, second, rows=2)[0] == approx(2 - 2 * np.exp(-2))
    with pytest.raises(ValueError, match="distinct rows"):
        mmd_test(first.take(np.arange(2)), second)


def test_a_lone_run_is_compared_as_one_of_many_seeds():
    """Two single trainings of one recipe differ by their seeds alone, which is no effect."""
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        before, after = rng.normal(size=(2, 1, 1)) + np.zeros(400)
        sides = resample_seeds(before, after, False, lent=rng.normal(size=5))
        low, high = np.quantile(sides[1] - sides[0], [0.025, 0.975])
        covered += low <= 0 <= high
    assert 0.9 < covered / 300 < 0.995
