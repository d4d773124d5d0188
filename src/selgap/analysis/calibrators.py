"""Calibrators: each is fitted to validation rows and returns a map of `Predictions`.

scipy is imported where it is used, since it takes longer to load than a temperature to fit.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from selgap.analysis.calibration import bin_of
from selgap.analysis.scores import confidence, log_softmax
from selgap.analysis.temperature import temperature_of
from selgap.checks import Array
from selgap.predictions import Predictions

Calibration = Callable[[Predictions], Predictions]


def temperature(validation: Predictions) -> Calibration:
    """Temperature scaling (Guo et al., 2017): divide all logits by one fitted number."""
    fitted = temperature_of(validation)
    return lambda rows: replace(
        rows,
        logits=rows.need_logits().astype(np.float64) / fitted,
        provenance={**rows.provenance, "temperature": fitted},
    )


def isotonic(validation: Predictions) -> Calibration:
    """The non-decreasing map from confidence to accuracy with the least squared error.

    See Zadrozny and Elkan (2002).
    """
    from scipy.optimize import isotonic_regression

    knots, index, sizes = np.unique(confidence(validation), return_inverse=True, return_counts=True)
    accuracy = isotonic_regression(np.bincount(index, validation.correct) / sizes, weights=sizes).x
    return lambda rows: _with_confidence(rows, np.interp(confidence(rows), knots, accuracy))


def binning(validation: Predictions, bins: int = 10) -> Calibration:
    """Each equal-width bin's accuracy; an empty bin keeps its midpoint.

    This is histogram binning (Zadrozny and Elkan, 2001).
    """
    index = bin_of(confidence(validation), bins)
    sizes = np.bincount(index, minlength=bins)
    accuracy = (np.arange(bins) + 0.5) / bins
    np.divide(np.bincount(index, validation.correct, bins), sizes, out=accuracy, where=sizes > 0)
    return lambda rows: _with_confidence(rows, accuracy[bin_of(confidence(rows), bins)])


def vector(validation: Predictions, penalty: float = 1.0) -> Calibration:
    """A scale and a bias for each class's logit.

    This is vector scaling (Guo et al., 2017).
    """
    return _affine(validation, lambda logits: logits.astype(np.float64), None, penalty)


def dirichlet(validation: Predictions, penalty: float = 1.0) -> Calibration:
    """A full linear map of the log-probabilities. Its off-diagonal is held close to 0.

    This is Dirichlet calibration (Kull et al., 2019).
    """
    classes = validation.need_logits().shape[1]
    return _affine(validation, log_softmax, penalty * classes**2, penalty)


def _affine(
    validation: Predictions,
    read: Callable[[Array], Array],
    mixing_penalty: float | None,
    penalty: float,
) -> Calibration:
    """Minimise the summed NLL, plus half the penalised squares of the change from temperature."""
    from scipy.optimize import minimize

    validation = validation.inside()
    scale = 1 / temperature_of(validation)
    inputs = read(validation.need_logits()) * scale
    present = np.where(np.isfinite(inputs), inputs, 0)
    classes = inputs.shape[1]
    truth = validation.labels[:, None] == np.arange(classes)
    # The rows of the parameter table: biases, then changes to the weight matrix.
    own = np.vstack([np.ones(classes), np.eye(classes)]) == 1
    free = own if mixing_penalty is None else np.ones_like(own)
    penalties = np.where(own, penalty, mixing_penalty or 0)[free]

    def apply(parameters: Array, values: Array) -> Array:
        table = np.zeros(free.shape)
        table[free] = parameters
        return values + table[0] + np.where(np.isfinite(values), values, 0) @ table[1:]

    def objective(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax(apply(parameters, inputs))
        error = np.exp(logs) - truth
        gradient = np.vstack([error.sum(axis=0), present.T @ error])[free]
        loss = -logs[truth].sum() + penalties @ parameters**2 / 2
        return loss, gradient + penalties * parameters

    fitted = minimize(objective, np.zeros(free.sum()), jac=True, method="L-BFGS-B").x
    return lambda rows: replace(rows, logits=apply(fitted, read(rows.need_logits()) * scale))


def _with_confidence(rows: Predictions, calibrated: Array) -> Predictions:
    return replace(rows, logits=None, predicted=rows.answers, confidence=calibrated)
