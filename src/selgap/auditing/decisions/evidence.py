"""Evidence that a promise is broken, which stays valid however often one looks.

It is a mixture of likelihood ratios. While the promise holds, Ville's inequality bounds by `alpha`
the chance that it ever reaches `1 / alpha` (Ramdas et al., 2023).
"""

import numpy as np
from scipy.special import expit, logit, logsumexp

from selgap.checks import Array

_ODDS_RATIOS = np.geomspace(1.2, 12, 8)  # how much worse than promised the failures may be
_OF_SHIFT = np.geomspace(1.03, 12, 12)
_HORIZON = 365  # half of the later starts' weight lies within so many batches


def log_evidence(failures: Array, counted: Array, allowed: float, restarts: bool = True) -> Array:
    """At the end of each batch, from each batch's `failures` among its `counted` rows.

    With `restarts` it also averages over the batch in which the promise broke, so that good
    batches cannot hide later bad ones. Half of the weight stays on the first.
    """
    steps = _steps(failures, counted, allowed, _ODDS_RATIOS)
    totals = _restarted(steps) if restarts else steps.cumsum(axis=0)
    return logsumexp(totals, axis=1) - np.log(steps.shape[1])


def present_excess(count: Array, rows: Array, limit: float) -> tuple[float, int]:
    """The log of the evidence that a share is now above the `limit`, and for how many batches.

    There is none once the latest batches speak clearly against it, by 100 to 1.
    """
    if not 0 < limit < 1:
        return -np.inf, len(rows)
    steps = _steps(count, rows, limit, _OF_SHIFT)
    last = _restarted(steps)[-1]
    since = steps[::-1, last.argmax()].cumsum()
    span = int(since.argmax()) + 1
    has_passed = since[:span].min() < -np.log(100)
    return -np.inf if has_passed else float(logsumexp(last) - np.log(len(last))), span


def _steps(failures: Array, counted: Array, allowed: float, odds_ratios: Array) -> Array:
    """Each batch's log-likelihood ratio, for each higher rate."""
    rates = expit(logit(allowed) + np.log(odds_ratios))
    steps = np.outer(failures, np.log(rates / allowed))
    return steps + np.outer(counted - failures, np.log((1 - rates) / (1 - allowed)))


def _restarted(steps: Array) -> Array:
    totals = steps.cumsum(axis=0)
    unspent = 0.5 * _HORIZON / (_HORIZON + np.arange(len(steps)))
    weights = np.log(-np.diff(unspent, prepend=1))[:, None]
    started = totals + np.logaddexp.accumulate(weights - (totals - steps))
    return np.logaddexp(started, np.log(unspent)[:, None])
