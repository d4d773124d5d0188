"""A model's own gap, split by what witnesses can remove of it, and by the rows that make it."""

import numpy as np

from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.curves import ranks
from selgap.analysis.intervals import Drawn
from selgap.analysis.stack import Verdict
from selgap.checks import Array

TERMS = ("gap", "left", "ranking", "capacity")


def budget(
    scores: Array,
    correct: Array,
    stack: Verdict,
    best_is_right: Array,
    bootstrap: Bootstrap,
    area: str = "eaurc",
) -> dict[str, Drawn]:
    """`left`, `ranking` and `capacity` add up to the `gap`. The stack chooses, and labels judge.

    With the `area` "aurc" they split the risk itself. The draws hold the stack fixed.
    """
    gap, better_score, better_model, both = (
        bootstrap.areas(ranking, right)[area]
        for ranking, right in (
            (scores, correct),
            (stack.own_odds, correct),
            (scores, best_is_right),
            (stack.best_odds, best_is_right),
        )
    )

    def mean(first: Drawn, second: Drawn) -> Drawn:
        value, draws = (first.value + second.value) / 2, (first.draws + second.draws) / 2
        return Drawn(value, draws, gap.rows, gap.errors)

    return {
        "gap": gap,
        "left": both,
        "ranking": mean(gap - better_score, better_model - both),
        "capacity": mean(gap - better_model, better_score - both),
    }


def contributions(scores: Array, correct: Array) -> Array:
    """Each row's part of the E-AURC: what an error costs at its rank, above its best place."""
    count = len(scores)
    worth = np.cumsum(1 / np.arange(count, 0, -1))[::-1] / count
    totals = np.append(0, np.cumsum(worth))

    def mean_worth(start: Array, size: Array) -> Array:
        return (totals[start + size] - totals[start]) / size

    above, tied = (own[~correct] for own in ranks(scores))
    errors_above, errors_tied = ranks(scores[~correct])
    parts = np.zeros(count)
    parts[~correct] = mean_worth(above, tied) - mean_worth(
        correct.sum() + errors_above, errors_tied
    )
    return np.maximum(parts, 0)
