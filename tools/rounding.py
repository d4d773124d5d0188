"""Rounding a run's logits, so that those of a hundred classes fit into the repository.

Half precision throughout moves rows across the edges of the ECE's bins, which can change it by
more than 0.0001. So each row's largest logits stay in single precision.
"""

import io
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import numpy as np
from scipy.special import expit

import selgap
from selgap.analysis.calibrators import temperature
from selgap.analysis.crossfit import CrossFit
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.predictions import Predictions

# A tenth of the 0.0001 that we allow, since ensembles and other scores are not checked.
TOLERANCE = 1e-5


def rounded(rows: Predictions, exact: int) -> Predictions:
    """With all but the `exact` largest logits of each row in half precision."""
    logits = rows.need_logits().astype(np.float32)
    smaller = logits < np.sort(logits, axis=1)[:, -exact:][:, :1]
    logits[smaller] = logits[smaller].astype(np.float16)
    return replace(rows, logits=logits, provenance={**rows.provenance, "exact_logits": exact})


def fewest_exact(validation: Predictions | None, test: Predictions) -> int:
    """How many logits of a row must stay exact, to keep the E-AURC and ECE of MSP and TEMP."""
    unrounded, classes = _metrics(validation, test), test.need_logits().shape[1]
    for exact in range(10, classes, 10):
        change = (
            _metrics(validation and rounded(validation, exact), rounded(test, exact)) - unrounded
        )
        if abs(change).max() <= TOLERANCE:
            return exact
    return classes


def rounded_file(path: Path, exact: int) -> BinaryIO:
    """A file of predictions with rounded logits, and without features."""
    with TemporaryDirectory() as scratch:
        lighter = Path(scratch, path.name)
        rounded(replace(Predictions.load(path), features=None), exact).save(lighter)
        return io.BytesIO(lighter.read_bytes())


def _metrics(validation: Predictions | None, test: Predictions) -> Array:
    tempered = temperature(validation) if validation else CrossFit(test).calibration(temperature)
    scored = [(msp(rows), rows.correct) for rows in (test, tempered(test))]
    return np.array(
        [(selgap.evaluate(odds, ok).eaurc, selgap.ece(expit(odds), ok)) for odds, ok in scored]
    )
