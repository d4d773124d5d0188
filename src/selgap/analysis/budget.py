"""The error budget: the gap split into label noise, capacity, ranking and a residual."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.curves import evaluate, oracle, top_means
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import locate


@dataclass(frozen=True, eq=False)
class Budget:
    """Each term at every `coverage` (`curves`), and its mean over them (`areas`).

    From votes, `bounds` holds a `(low, high)` bracket on the bias of each term's area.
    `gap`, `expected_gap` and `residual` have no such bias, and so no bracket.
    """

    coverage: Array
    curves: dict[str, Array]
    areas: dict[str, float]
    bounds: dict[str, tuple[float, float]]


class _Ideals(NamedTuple):
    """The accuracies by coverage that depend on knowing the posterior, not merely sampling it."""

    both_fixed: Array  # the best classifier with a perfect score
    score_fixed: Array  # this classifier with a perfect score
    classifier_fixed: Array  # the best classifier on the rows that this score keeps
    best_oracle: Array  # the oracle of the best classifier


def decompose(
    scores: ArrayLike,
    predicted: ArrayLike,
    labels: ArrayLike,
    posterior: ArrayLike | None = None,
    votes: ArrayLike | None = None,
    *,
    delta: float = 0.05,
) -> Budget:
    """Split the gap to the oracle into label noise, model capacity and ranking.

    Without `posterior` or `votes` the terms cannot be separated, and the result holds only `gap`
    and `eps_stat`.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        The score of each prediction, higher where the model is surer.
    predicted, labels : array-like of shape (rows,)
        The predicted and the true classes, as indices from 0 or as names. Names go with the
        columns of a data frame, or else in sorted order with those of an array.
    posterior : array-like of shape (rows, classes), optional
        The true probability of each class, where it is known.
    votes : array-like of shape (rows, classes), optional
        In place of `posterior`: how many annotators chose each class.
    delta : float
        The sampling term `eps_stat` holds with probability `1 - delta`.

    Returns
    -------
    Budget
        Each term's `areas`, and its `curves` over `coverage`. From votes, `bounds` also brackets
        each term's bias.

    References
    ----------
    Rabanser and Papernot (2025), What Does It Take to Build a Performant Selective Classifier?

    Examples
    --------
    >>> import selgap
    >>> votes = [[5, 0], [4, 1], [1, 4], [2, 3]]
    >>> budget = selgap.decompose([0.9, 0.8, 0.7, 0.6], [0, 1, 1, 0], [0, 0, 1, 1], votes=votes)
    >>> parts = sum(budget.areas[term] for term in ("noise", "capacity", "ranking"))
    >>> round(parts, 3), round(budget.areas["expected_gap"], 3)
    (0.133, 0.133)
    """
    if posterior is not None and votes is not None:
        raise InputError("Give posterior or votes, not both.")
    if not 0 < delta < 1:
        raise InputError(f"delta is {delta}, but it must lie between 0 and 1.")
    scores = checks.numbers(scores, "scores")
    counts = None if votes is None else checks.votes(votes)
    shares = None if posterior is None else checks.posterior(posterior)
    if counts is not None:
        shares = counts / counts.sum(axis=1, keepdims=True)
    classes = None if shares is None else shares.shape[1]
    columns = getattr(votes if posterior is None else posterior, "columns", None)
    predicted, labels = _numbered(predicted, labels, columns, shares)
    predicted = checks.classes(predicted, "predicted", classes)
    labels = checks.classes(labels, "labels", classes)
    known = {"posterior" if counts is None else "votes": shares}
    checks.same_rows(scores=scores, predicted=predicted, labels=labels, **known)

    observed = evaluate(scores, predicted == labels)
    accepted = np.arange(1, len(scores) + 1)
    curves = {"gap": observed.curve.gap, "eps_stat": np.sqrt(np.log(6 / delta) / (2 * accepted))}
    bounds = {}
    if shares is not None:
        best, own = shares.max(axis=1), shares[np.arange(len(shares)), predicted]
        kept, own_oracle = top_means(own, scores), oracle(own.sum(), len(own))
        ideals = _Ideals(
            top_means(best, best),
            top_means(own, own),
            top_means(best, scores),
            oracle(best.sum(), len(best)),
        )
        curves |= _terms(ideals, ideals, kept, own_oracle)
        curves["expected_gap"] = own_oracle - kept
        curves["residual"] = curves["gap"] - curves["expected_gap"]
        if counts is not None:
            bounds = _brackets(_leave_one_out(scores, predicted, counts), ideals, kept, own_oracle)
    areas = {name: float(curve.mean()) for name, curve in curves.items()}
    areas["gap"] = observed.eaurc
    return Budget(observed.curve.coverage, curves, areas, bounds)


def _numbered(
    predicted: ArrayLike, labels: ArrayLike, columns: ArrayLike | None, shares: Array | None
) -> list[Array]:
    given = {
        "predicted": checks.array(predicted, "predicted"),
        "labels": checks.array(labels, "labels"),
    }
    is_named = [
        not str(values[0]).lstrip("-").replace(".", "").isdigit() for values in given.values()
    ]
    if all(values.dtype.kind not in "OSU" for values in given.values()) or not any(is_named):
        return list(given.values())
    if not all(is_named):
        raise InputError("Give predicted and labels alike: both as names, or both as indices.")
    given = {name: values.astype(str) for name, values in given.items()}
    known = (
        np.unique(np.concatenate([*given.values()])) if columns is None else np.array(columns, str)
    )
    places = [locate(values, known) for values in given.values()]
    for (name, values), own in zip(given.items(), places, strict=True):
        checks.refuse(own < 0, values, name, "no column has that name")
    if columns is None and shares is not None and len(shares) == len(places[1]):
        from scipy.optimize import linear_sum_assignment

        support = (places[1][:, None] == np.arange(len(known))).T @ shares
        best = support[linear_sum_assignment(support, maximize=True)].sum()
        if len(known) != shares.shape[1] or best > np.trace(support) + 1e-9:
            raise InputError(
                "The columns do not seem to be the classes in sorted order "
                f"({', '.join(known):.200}). Give a data frame with the classes as its columns."
            )
    return places


def _terms(added: _Ideals, taken: _Ideals, kept: Array, own_oracle: Array) -> dict[str, Array]:
    """Each term, with ideals from `added` where they count for it and `taken` where against."""
    eps_rank = np.maximum(added.score_fixed - kept, 0)
    eps_approx = np.maximum(added.classifier_fixed - kept, 0)
    return {
        "noise": np.maximum(added.best_oracle - taken.both_fixed, 0),
        "capacity": (eps_approx + np.maximum(added.both_fixed - taken.score_fixed, 0)) / 2
        - (taken.best_oracle - own_oracle),
        "ranking": (eps_rank + np.maximum(added.both_fixed - taken.classifier_fixed, 0)) / 2,
        "eps_bayes": np.maximum(1 - taken.classifier_fixed, 0),
        "eps_approx": eps_approx,
        "eps_rank": eps_rank,
    }


def _brackets(
    too_low: _Ideals, too_high: _Ideals, kept: Array, own_oracle: Array
) -> dict[str, tuple[float, float]]:
    # On areas, not by coverage: clipping a noisy curve at 0 would bias the low end upwards.
    low, high = (_Ideals(*(curve.mean() for curve in ends)) for ends in (too_low, too_high))
    ends = [
        _terms(added, taken, kept.mean(), own_oracle.mean())
        for added, taken in ((low, high), (high, high), (high, low))
    ]
    return {
        name: (float(min(end[name] for end in ends)), float(max(end[name] for end in ends)))
        for name in ends[0]
    }


def _leave_one_out(scores: Array, predicted: Array, votes: Array) -> _Ideals:
    """Choose with all votes but one and judge by that one, averaged over every vote left out."""
    row, left_out = np.nonzero(votes)
    total = votes.sum(axis=1)[row]
    weight = votes[row, left_out] / total
    entry = np.arange(len(row))
    rest = votes[row]
    rest[entry, left_out] -= 1
    voters = np.maximum(total - 1, 1)
    chosen = rest == rest.max(axis=1, keepdims=True)
    best_is_right = chosen[entry, left_out] / chosen.sum(axis=1)
    best = np.bincount(row, weight * best_is_right)
    return _Ideals(
        top_means(best_is_right, rest.max(axis=1) / voters, weight),
        top_means(left_out == predicted[row], rest[entry, predicted[row]] / voters, weight),
        top_means(best, scores),
        oracle(best.sum(), len(best)),
    )
