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
    penalties = np.where(own, penalty, mixing_penalty or 0)

    centres, units = _even_units(inputs, present, penalties)

    def table_of(point: Array) -> Array:
        table = np.zeros(free.shape)
        table[free] = point * units[free]
        table[0] -= (centres * table[1:]).sum(axis=0)
        return table

    def objective(point: Array) -> tuple[float, Array]:
        table = table_of(point)
        logs = log_softmax(inputs + table[0] + present @ table[1:])
        error = np.exp(logs) - truth
        gradient = np.vstack([error.sum(axis=0), present.T @ error]) + penalties * table
        gradient[1:] -= centres * gradient[0]
        return -logs[truth].sum() + (penalties * table**2).sum() / 2, (gradient * units)[free]

    start, options = np.zeros(free.sum()), {"ftol": 1e-14}
    fitted = table_of(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)

    def apply(values: Array) -> Array:
        return values + fitted[0] + np.where(np.isfinite(values), values, 0) @ fitted[1:]

    return lambda rows: replace(rows, logits=apply(read(rows.need_logits()) * scale))


def _even_units(inputs: Array, present: Array, penalties: Array) -> tuple[Array, Array]:
    """Each input's centre for each class, and units in which the loss curves about equally.

    Without them, the search takes ten times the steps on 100 classes, and still stops short.
    """
    shares = np.exp(log_softmax(inputs))
    doubt = shares * (1 - shares)
    total = doubt.sum(axis=0) + penalties[0] + 1  # positive even for a class that no row can have
    centres = present.T @ doubt / total
    spreads = (present**2).T @ doubt - centres**2 * total
    return centres, np.vstack([total, spreads + penalties[1:] + 1]) ** -0.5


def _with_confidence(rows: Predictions, calibrated: Array) -> Predictions:
    return replace(rows, logits=None, predicted=rows.answers, confidence=calibrated)
