"""A threshold whose true selective risk is bounded, with high probability."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from selgap import checks
from selgap.analysis.curves import operating_points
from selgap.errors import InputError

_STARTS = 4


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
    scores: ArrayLike, correct: ArrayLike, risk: float = 0.02, delta: float = 0.1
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

    Returns
    -------
    Certificate
        The lowest `threshold` that passed the test, or None there if none did, and its `coverage`.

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
    thresholds, accepted, errors = operating_points(scores, scores[~correct])
    # The row that sets a threshold is no random draw from those above it, so it may not help.
    tails = bdtr(np.minimum(errors, accepted - 1), accepted - 1, risk)

    share = delta / _STARTS
    needed = math.ceil(math.log(share) / math.log1p(-risk)) + 1
    fewest = min(needed, len(scores))
    starts = accepted.searchsorted(np.geomspace(fewest, len(scores), _STARTS + 1)[:-1].round())
    best, level = None, 0.0
    for start, stop in zip(starts, [*starts[1:], len(tails)], strict=True):
        level += share
        failed = np.flatnonzero(tails[start:stop] > level)
        reached = start + failed[0] if len(failed) else stop
        best = reached - 1 if reached > start else best
        level = 0.0 if len(failed) else level  # a sequence that holds hands its share on
    needed = math.ceil(math.log(delta) / math.log1p(-risk)) + 1
    if best is None:
        return Certificate(None, 0.0, risk, delta, needed)
    coverage = float(accepted[best] / len(scores))
    return Certificate(float(thresholds[best]), coverage, risk, delta, needed)


def check_guarantee(risk: float, delta: float) -> None:
    for name, value in (("risk", risk), ("delta", delta)):
        if not isinstance(value, Real) or not 0 < value < 1:
            raise InputError(f"{name} is {value!r}, but it must lie between 0 and 1: 2% is 0.02.")
