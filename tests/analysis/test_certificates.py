import numpy as np
import pytest

import selgap
from selgap.analysis.certificates import midway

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
        certificate = selgap.certify(shown(scores), rng.random(1000) > chance(scores), 0.05, 0.1)
        kept = certificate.threshold is not None and GRID[shown(GRID) >= certificate.threshold]
        exceeded.append(kept is not False and chance(kept).mean() > 0.05)
        coverage.append(certificate.coverage)
    assert np.mean(exceeded) <= 0.1
    if world == "falling":  # the true limit is 0.61
        assert np.mean(coverage) > 0.45


def test_rows_needed_is_exact():
    needed = selgap.certify([1, 2], [1, 1], 0.02, 0.1).rows_needed
    assert needed == 114  # 0.98^114 < 0.1
    few, enough = (selgap.certify(np.arange(n), np.ones(n)) for n in (needed - 1, needed))
    assert (few.threshold, few.coverage, enough.threshold, enough.coverage) == (None, 0, -np.inf, 1)


def test_a_threshold_splits_no_tie_and_ignores_row_order():
    scores, correct = np.repeat([3, 2, 1], 400), np.arange(1200) < 700
    order = np.random.default_rng(0).permutation(1200)
    certificate = selgap.certify(scores, correct)
    assert (certificate.threshold, certificate.coverage) == (pytest.approx(2.5, abs=0.01), 1 / 3)
    assert selgap.certify(scores[order], correct[order]) == certificate


@pytest.mark.parametrize("wrong", [{"risk": 2}, {"risk": 0}, {"delta": 1}, {"risk": "2%"}])
def test_a_guarantee_that_is_no_probability(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} is"):
        selgap.certify([1, 2], [1, 1], **wrong)


def test_the_test_starts_where_the_other_rows_say():
    # The 500 surest rows are wrong. From a start among them nothing passes, but the last holds.
    scores = np.arange(20_000.0)
    correct = scores < 19_500
    assert selgap.certify(scores, correct, 0.05, other_scores=np.full(50, 19_900)).threshold is None
    assert selgap.certify(scores, correct, 0.05, other_scores=np.full(50, 5000)).coverage == 1


def test_thresholds_move_between_the_scores_and_keep_their_decisions():
    scores = np.array([-np.inf, 0.1, 0.2, 0.4, np.inf, np.nan])
    thresholds = np.array([-np.inf, 0.1, 0.2, 0.3, 0.4, 0.5, np.inf, np.nan])
    moved = midway(thresholds, scores)
    assert moved[2:5] == pytest.approx([0.15, 0.3, 0.3], abs=1e-3)
    for nudged in (scores, scores.astype(np.float32)):
        assert ((nudged[:, None] >= moved) == (scores[:, None] >= thresholds)).all()
