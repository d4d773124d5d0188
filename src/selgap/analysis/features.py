"""Scores from where a row lies among known rows, in the model's last hidden layer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from selgap.analysis import learned as of_outputs
from selgap.analysis.fitted import Fit, cross_fit, folds
from selgap.analysis.scores import Score, msp
from selgap.checks import Array
from selgap.predictions import Predictions

_BLOCK_ROWS = 512


def nearest_neighbour(validation: Predictions, k: int = 10) -> Score:
    """Minus the distance to the k-th nearest row, with features scaled to length 1.

    See Sun et al. (2022).
    """

    def score(rows: Predictions) -> Array:
        cosines = _neighbours(validation, rows, k)[1].min(axis=1)
        return -np.sqrt(np.maximum(2 - 2 * cosines, 0))

    return score


def agreement(validation: Predictions, k: int = 100, width: float = 0.02) -> Score:
    """The share of the k nearest rows whose label is the predicted class, weighted by nearness."""

    def score(rows: Predictions) -> Array:
        nearest, cosines = _neighbours(validation, rows, k)
        agrees = validation.labels[nearest] == rows.answers[:, None]
        return np.average(agrees, axis=1, weights=softmax(cosines / width, axis=1))

    return score


def mahalanobis(validation: Predictions) -> Score:
    """Minus the squared distance to the nearest class mean, under one shared covariance.

    See Lee et al. (2018).
    """
    closeness = _closeness(validation)
    return lambda rows: closeness(rows).max(axis=1)


def relative_mahalanobis(validation: Predictions) -> Score:
    """That score, less the same for one Gaussian of all the classes.

    See Ren et al. (2021).
    """
    inside = validation.inside()
    by_class = mahalanobis(inside)
    background = _closeness(replace(inside, labels=np.zeros(len(inside), int)))
    return lambda rows: by_class(rows) - background(rows)[:, 0]


def mahalanobis_lead(validation: Predictions) -> Score:
    """How much nearer the predicted class's mean is than any other's."""
    closeness = _closeness(validation)
    return lambda rows: _lead(closeness(rows), rows.answers)


def corrected_lead(validation: Predictions) -> Score:
    """The prediction's lead in probability, once a ridge regression has corrected each class's."""
    inside = validation.inside()
    design, errors = _with_constant(inside), -softmax(inside.need_logits(), axis=1)
    errors[np.arange(len(inside)), inside.labels] += 1
    weights = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ errors)

    def score(rows: Predictions) -> Array:
        corrected = softmax(rows.need_logits(), axis=1) + _with_constant(rows) @ weights
        return _lead(corrected, rows.answers)

    return score


def learned(validation: Predictions) -> Score:
    """`learned`, with these scores among its inputs where there are features."""
    if validation.features is None:
        return of_outputs.learned(validation)
    each = nearest_neighbour, agreement, mahalanobis, mahalanobis_lead, corrected_lead
    fits: dict[str, Fit] = {fit.__name__: fit for fit in each}
    # A validation row must not be its own neighbour, since no new row will be.
    parts = list(folds(msp(validation), 10))
    crossed = {name: cross_fit(fit, validation, parts) for name, fit in fits.items()}
    model = of_outputs.learned(replace(validation, scores={**validation.scores, **crossed}))
    fitted = {name: fit(validation) for name, fit in fits.items()}

    def score(rows: Predictions) -> Array:
        feature_scores = {name: of_features(rows) for name, of_features in fitted.items()}
        return model(replace(rows, scores={**rows.scores, **feature_scores}))

    return score


def _closeness(validation: Predictions) -> Callable[[Predictions], Array]:
    """Minus the squared Mahalanobis distances by class; -inf where a class has no row."""
    inside = validation.inside()
    features = inside.need_features().astype(np.float64)
    classes, places = np.unique(inside.labels, return_inverse=True)
    means = np.stack([features[places == place].mean(axis=0) for place in range(len(classes))])
    spread = features - means[places]
    variances, axes = np.linalg.eigh(spread.T @ spread / len(spread))
    # A unit that never fired on these rows would otherwise put any row that fires it at infinity.
    whiten = axes / np.sqrt(variances.clip(0) + (0.01 * variances.mean() or 1))
    centres = means @ whiten

    def closeness(rows: Predictions) -> Array:
        points = rows.need_features() @ whiten
        by_class = np.full((len(rows), max(classes[-1], rows.answers.max()) + 1), -np.inf)
        by_class[:, classes] = 2 * points @ centres.T - (centres**2).sum(axis=1)
        return by_class - (points**2).sum(axis=1, keepdims=True)

    return closeness


def _lead(by_class: Array, answers: Array) -> Array:
    chosen = answers[:, None] == np.arange(by_class.shape[1])
    return by_class[chosen] - np.where(chosen, -np.inf, by_class).max(axis=1)


def _with_constant(rows: Predictions) -> Array:
    return np.column_stack([_directions(rows), np.ones(len(rows))])


def _neighbours(known: Predictions, rows: Predictions, k: int) -> tuple[Array, Array]:
    """For each row, the places of the k nearest `known` rows and their cosines, in no order."""
    reference, points = _directions(known), _directions(rows)
    k, nearest, cosines = min(k, len(known)), [], []
    for start in range(0, len(points), _BLOCK_ROWS):
        similar = points[start : start + _BLOCK_ROWS] @ reference.T
        nearest.append(np.argpartition(similar, -k)[:, -k:].copy())
        cosines.append(np.take_along_axis(similar, nearest[-1], axis=1))
    return np.concatenate(nearest), np.concatenate(cosines)


def _directions(rows: Predictions) -> Array:
    features = rows.need_features().astype(np.float64)
    return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-300)
