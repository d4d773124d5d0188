"""Evidence that a promise is broken, which stays valid however often one looks.

It is a mixture of likelihood ratios. While the promise holds, Ville's inequality bounds by `alpha`
the chance that it ever reaches `1 / alpha` (Ramdas et al., 2023).
"""

import numpy as np
from scipy.special import expit, logit, logsumexp

from selgap.checks import Array

_ODDS_RATIOS = np.geomspace(1.2, 12, 8)  # how much worse than promised the failures may be
_HORIZON = 365  # half of the later starts' weight lies within so many batches


def log_evidence(failures: Array, counted: Array, allowed: float, restarts: bool = True) -> Array:
    """At the end of each batch, from each batch's `failures` among its `counted` rows.

    With `restarts` it also averages over the batch in which the promise broke, so that good
    batches cannot hide later bad ones. Half of the weight stays on the first.
    """
    rates = expit(logit(allowed) + np.log(_ODDS_RATIOS))
    steps = np.outer(failures, np.log(rates / allowed))
    steps += np.outer(counted - failures, np.log((1 - rates) / (1 - allowed)))
    totals = steps.cumsum(axis=0)
    if restarts:
        unspent = 0.5 * _HORIZON / (_HORIZON + np.arange(len(steps)))
        weights = np.log(-np.diff(unspent, prepend=1))[:, None]
        started = totals + np.logaddexp.accumulate(weights - (totals - steps))
        totals = np.logaddexp(started, np.log(unspent)[:, None])
    return logsumexp(totals, axis=1) - np.log(len(rates))
