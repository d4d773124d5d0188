"""A threshold whose true selective risk is bounded, with high probability."""

import hashlib
import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betainc

from selgap import checks
from selgap.checks import Array
from selgap.errors import InputError

_STARTS, _SET_ASIDE = 4, 50


@dataclass(frozen=True)
class Certificate:
    """Accept the rows with `score >= threshold`. Where none is certified, it is None.

    `coverage` is the share of the calibration rows that it accepts. No threshold can be
    certified unless `rows_needed` rows lie above it, and that few must all be correct.
    """

    threshold: float | None
    coverage: float
    risk: float
    delta: float
    rows_needed: int


def certify(
    scores: ArrayLike,
    correct: ArrayLike,
    risk: float = 0.02,
    delta: float = 0.1,
    other_scores: ArrayLike | None = None,
) -> Certificate:
    """Find a threshold whose error rate is at most `risk`, with probability `1 - delta`.

    This holds for new rows from the same distribution, if the score was fitted and chosen on
    other rows than these.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        The score of each prediction, higher where the model is surer.
    correct : array-like of bool
        Whether each prediction is right.
    risk : float
        The largest share of the accepted predictions that may be wrong.
    delta : float
        The chance that this promise fails.
    other_scores : array-like, optional
        The scores of further rows, which need no labels. They say where the test starts. Without
        them, about 50 of the rows are set aside for that.

    Returns
    -------
    Certificate
        The `threshold`, midway below the lowest score that passed the test, and its `coverage`.

    References
    ----------
    Geifman and El-Yaniv (2017), Selective Classification for Deep Neural Networks. The
    thresholds are tested in fixed sequences, as in Angelopoulos et al. (2021), Learn then Test.

    Examples
    --------
    >>> import selgap
    >>> scores = list(range(1000))  # the 300 lowest are wrong
    >>> certificate = selgap.certify(scores, [score >= 300 for score in scores], risk=0.05)
    >>> round(certificate.coverage, 1)
    0.7
    """
    check_guarantee(risk, delta)
    scores, correct = checks.numbers(scores, "scores"), checks.flags(correct, "correct")
    checks.same_rows(scores=scores, correct=correct)
    others = None if other_scores is None else checks.numbers(other_scores, "other_scores")
    passed, needed = certified_thresholds(scores, correct, risk, delta, others), fewest(risk, delta)
    if not len(passed):
        return Certificate(None, 0.0, risk, delta, needed)
    return Certificate(float(passed[-1]), float((scores >= passed[-1]).mean()), risk, delta, needed)


def fewest(allowed: float, delta: float) -> int:
    """The fewest rows that can show a failure rate below `allowed`, if none of them fails."""
    return math.ceil(math.log(delta) / math.log1p(-allowed))


def certified_thresholds(
    scores: Array, correct: Array, risk: float, delta: float, others: Array | None
) -> Array:
    """From the highest down. They hold all together, and docs/method.md has the proof.

    It needs starts that owe nothing to the tested rows, and a test of every threshold below them.
    """
    share, is_tested = delta / _STARTS, np.ones(len(scores), bool)
    if len(scores) < 1.1 * fewest(risk, share):  # too few to share delta: one start, at the bottom
        return np.array([-np.inf] if bdtr((~correct).sum(), len(scores), risk) <= delta else [])
    if others is None:
        is_tested[_set_aside(scores, correct)] = False
        others = scores[~is_tested]
    coverages = np.geomspace(min(fewest(risk, share) / is_tested.sum(), 1), 1, _STARTS + 1)[:-1]
    places = np.minimum((coverages * (len(others) + 1)).astype(int), len(others) - 1)
    starts = np.sort(others)[::-1][places]
    # Each value stands for all the thresholds down to the next, since they accept the same rows.
    values = np.unique(np.concatenate([scores, starts], dtype=float))[::-1]
    accepted, errors = (
        len(own) - np.sort(own).searchsorted(values)
        for own in (scores[is_tested], scores[is_tested & ~correct])
    )
    tails, firsts = bdtr(errors, accepted, risk), (-values).searchsorted(-starts)
    has_passed, level = np.zeros(len(values), bool), 0.0
    for start, stop in zip(firsts, [*firsts[1:], len(values)], strict=True):
        level += share
        has_passed[start:stop] = np.logical_and.accumulate(tails[start:stop] <= level)
        level *= has_passed[start:stop].all()  # a sequence that holds hands its share on
    return midway(values[has_passed], values)


def _set_aside(scores: Array, correct: Array) -> Array:
    """Random rows, whatever their order."""
    order, count = np.lexsort([correct, scores]), len(scores)
    coarse = scores[order].clip(-6e4, 6e4).astype(np.float16) + np.float16(0)
    seed = hashlib.sha256(coarse.tobytes() + correct[order].tobytes()).digest()
    size = max(min(_SET_ASIDE, count // 11), count // 100, 1)
    return np.random.default_rng(int.from_bytes(seed[:16])).choice(order, size, replace=False)


def midway(thresholds: Array, scores: Array) -> Array:
    """Thresholds that accept the same `scores`, but lie between two, so that rounding flips none.

    They stand a little off the very middle, which for rounded scores is often a possible score.
    """
    known = np.concatenate([[-np.inf], np.unique(scores[np.isfinite(scores)]), [np.inf]])
    at = known.searchsorted(thresholds).clip(1, len(known) - 1)
    below, above = known[at - 1], known[at]
    with np.errstate(invalid="ignore"):
        moved = np.where(np.isinf(below), above - 1e-3 * np.fmax(abs(above), 1), 0)
        moved = np.where(np.isinf(above), below + 1e-3 * np.fmax(abs(below), 1), moved)
        moved = np.where(np.isfinite(below + above), 0.499 * below + 0.501 * above, moved)
    moved = np.where(moved > below, np.minimum(moved, above), above)
    return np.where((thresholds > -np.inf) & (len(known) > 2), moved, thresholds)


def clustered_tail(failed: Array, counted: Array, clusters: Array, allowed: float) -> float:
    """An approximate p-value against a rate of `allowed` over all rows of dependent `clusters`.

    It is the binomial tail for as many independent rows as would give the cluster-robust variance
    (Korn and Graubard, 1998). That variance is too low where a few clusters hold most failures,
    so one more is added: of the typical row's size, in which every row fails.
    """
    failures, sizes = (np.bincount(clusters, own) for own in (failed, counted))
    if not (total := sizes.sum()):
        return 1.0
    rate, typical = failures.sum() / total, sizes @ sizes / total
    raised = (failures.sum() + typical) / (total + typical)
    spread = ((failures - raised * sizes) ** 2).sum() + (typical * (1 - raised)) ** 2
    rows = min(raised * (1 - raised) * (total + typical) ** 2 / max(spread, 1e-300), total)
    return float(betainc(rows * (1 - rate), rows * rate + 1, 1 - allowed)) if rate < 1 else 1.0


def check_guarantee(risk: float, delta: float) -> None:
    for name, value in (("risk", risk), ("delta", delta)):
        if not isinstance(value, Real) or not 0 < value < 1:
            raise InputError(f"{name} is {value!r}, but it must lie between 0 and 1: 2% is 0.02.")
