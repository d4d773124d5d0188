"""The accuracy-coverage curve and its areas, exact under ties."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.ranking import oracle, top_means
from selgap.checks import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry for each number of accepted rows, from 1 to all."""

    coverage: Array
    accuracy: Array
    oracle: Array

    @property
    def gap(self) -> Array:
        return np.maximum(self.oracle - self.accuracy, 0)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How well a score ranks. An undefined quantity, such as AUROC without errors, is NaN."""

    accuracy: float
    aurc: float
    eaurc: float
    naurc: float
    augrc: float
    auroc: float
    aupr: float
    _scores: Array = field(repr=False)
    _correct: Array = field(repr=False)

    @cached_property
    def curve(self) -> Curve:
        rows = len(self._scores)
        return Curve(
            coverage=np.arange(1, rows + 1) / rows,
            accuracy=top_means(self._correct, self._scores),
            oracle=oracle(self._correct.sum(), rows),
        )

    def coverage_at_risk(self, risk: float) -> float:
        """The most that a threshold accepts with an error rate of at most `risk`, else 0."""
        coverage, risks = self._operating_points()
        return float(coverage[risks <= risk + 1e-12].max(initial=0))

    def risk_at_coverage(self, coverage: float) -> float:
        """The error rate at the highest threshold that accepts at least `coverage`."""
        if not 0 < coverage <= 1:
            raise ValueError(f"coverage is {coverage}, but it must lie above 0 and up to 1.")
        reached, risks = self._operating_points()
        return float(risks[reached >= coverage - 1e-12][0])

    def _operating_points(self) -> tuple[Array, Array]:
        ends = np.cumsum(np.unique(self._scores, return_counts=True)[1][::-1]) - 1
        return self.curve.coverage[ends], 1 - self.curve.accuracy[ends]


def evaluate(scores: ArrayLike, correct: ArrayLike) -> Evaluation:
    """Judge `scores`, higher meaning surer, as a ranking of the rows that are `correct`."""
    scores, correct = checks.numbers(scores, "scores"), checks.flags(correct, "correct")
    checks.same_rows(scores=scores, correct=correct)
    blocks, count = error_blocks(scores, correct)
    right, wrong = (np.bincount(blocks[rows], minlength=count) for rows in (correct, ~correct))
    return Evaluation(**areas(right, wrong), _scores=scores.copy(), _correct=correct.copy())


def error_blocks(scores: Array, correct: Array) -> tuple[Array, int]:
    """Each row's block, from the highest score down, and the number of blocks.

    The order within a block never matters: an odd block holds the rows tied at the score of
    some error, and an even block the correct rows between two such scores.
    """
    marks = np.unique(-scores[~correct])
    blocks = np.searchsorted(marks, -scores, "left") + np.searchsorted(marks, -scores, "right")
    return blocks, 2 * len(marks) + 1


def areas(right: Array, wrong: Array) -> dict[str, float]:
    """Every area, from the counts of right and wrong rows in blocks of descending score."""
    hits, errors = int(right.sum()), int(wrong.sum())
    rows = hits + errors
    right, wrong = right[right + wrong > 0], wrong[right + wrong > 0]
    aurc = _aurc(right, wrong)
    if not hits or not errors:
        undefined = dict.fromkeys(("naurc", "auroc", "aupr"), np.nan)
        fixed = {"accuracy": hits / rows, "aurc": aurc, "eaurc": 0.0, "augrc": errors / rows / 2}
        return fixed | undefined
    best = _aurc(np.array([hits, 0]), np.array([0, errors]))
    right_above = np.cumsum(right) - right
    auroc = float(wrong @ (right_above + right / 2)) / (hits * errors)
    eaurc = 0.0 if auroc == 1 else max(aurc - best, 0.0)
    flagged = np.cumsum(wrong[::-1])[::-1]
    accuracy = hits / rows
    return {
        "accuracy": accuracy,
        "aurc": aurc,
        "eaurc": eaurc,
        "naurc": eaurc / (errors / rows - best),
        "augrc": (1 - auroc) * accuracy * (1 - accuracy) + (1 - accuracy) ** 2 / 2,
        "auroc": auroc,
        "aupr": float(wrong @ (flagged / (flagged + hits - right_above))) / errors,
    }


def _aurc(right: Array, wrong: Array) -> float:
    # Expected errors grow linearly within a block, so its sum of errors / k has a closed form.
    sizes = right + wrong
    end = np.cumsum(sizes)
    start = end - sizes
    harmonic = _harmonic(int(end[-1]))
    intercept = np.cumsum(wrong) - wrong - start * (wrong / sizes)
    return float((intercept @ (harmonic[end] - harmonic[start]) + wrong.sum()) / end[-1])


@lru_cache(maxsize=1)
def _harmonic(rows: int) -> Array:
    return np.append(0, np.cumsum(1 / np.arange(1, rows + 1)))
