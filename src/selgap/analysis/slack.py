"""The smaller sources of slack beside the budget: ties, thresholds and misplaced rows."""

import numpy as np

from selgap.analysis.curves import evaluate, ranks
from selgap.checks import Array


def tie_slack(scores: Array, correct: Array) -> float:
    """Half the AURC between the worst and the best order of tied rows."""
    place = -ranks(scores)[0]
    worst, best = (evaluate(place + nudge * correct, correct).aurc for nudge in (-0.5, 0.5))
    return (worst - best) / 2


def threshold_noise(coverage: Array, validation_rows: int) -> Array:
    """The standard deviation of the coverage of a threshold set on so many rows."""
    return np.sqrt(coverage * (1 - coverage) / validation_rows)


def rank_distance(scores: Array, own: Array, accepted: Array) -> Array:
    """`D_rank` at each count of `accepted` rows: the share that just one of two rankings keeps.

    A row in a tie that the count cuts is kept in part.

    See Rabanser and Papernot (2025).
    """
    (above, tied), (own_above, own_tied) = ranks(scores), ranks(own)
    return np.array(
        [
            abs(
                np.clip((k - above) / tied, 0, 1) - np.clip((k - own_above) / own_tied, 0, 1)
            ).mean()
            for k in accepted
        ]
    )
