"""Fitting without validation rows: each row is judged by a fit to the other folds of a split.

`known` is the in-distribution split. A row of another split takes the fold of the known row that
has its id, as a corrupted copy does. Wholly new rows get a fit to all the known ones.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from selgap.analysis.calibrators import Calibration
from selgap.analysis.copies import repeats
from selgap.analysis.fitted import Fit, cross_fit, places_of, pooled
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.errors import NotApplicableError
from selgap.predictions import NO_CLASS, Predictions, locate

FOLDS = 5


class CrossFit:
    def __init__(self, known: Predictions) -> None:
        self._known, self._folds = known, _fold_of_each(known)

    def scores(self, fit: Fit, rows: Predictions) -> Array:
        """One ranking of the `rows`, though the folds' scores may differ in scale."""
        parts = [(self._others(fold), own) for fold, own in self._judged(rows).items()]
        scores = cross_fit(fit, self._known, parts, judged=rows)
        return scores if len(parts) == 1 else pooled(scores, places_of(msp(rows)), parts)

    def calibration(self, calibrator: Callable[[Predictions], Calibration]) -> Calibration:
        """Calibrated probabilities share one scale, so the folds are simply joined again."""
        fitted = cache(lambda fold: calibrator(self._known.take(self._others(fold))))

        def calibrated(rows: Predictions) -> Predictions:
            parts = [fitted(fold)(rows.take(own)) for fold, own in self._judged(rows).items()]
            return _joined(parts).with_ids(rows.ids)

        return calibrated

    def _judged(self, rows: Predictions) -> dict[int, Array]:
        """The places of each fold's rows. If none has an original, they form a further fold.

        Otherwise such rows are dealt among the folds, or no fit could move them past the others.
        """
        originals = locate(rows.ids, self._known.ids)
        spare = FOLDS if originals.max() < 0 else _hashed(rows.ids.astype(str))
        folds = np.where(originals < 0, spare, self._folds[originals])
        return {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds).tolist()}

    def _others(self, fold: int) -> Array:
        """Nothing is fitted on rows from outside the classes."""
        others = np.flatnonzero((self._folds != fold) & (self._known.labels != NO_CLASS))
        if len(others) < FOLDS:
            raise NotApplicableError("It has no validation rows, and too few others to cross-fit.")
        return others


def _fold_of_each(known: Predictions) -> Array:
    """By a hash of the id, so the same for every model. Copies of a row go with the lowest id."""
    order = np.argsort(ids := known.ids.astype(str))
    if known.logits is not None:
        first, is_copy = repeats(known.logits[order], is_log=False)
        ids[order[is_copy]] = ids[order[first[is_copy]]]
    return _hashed(ids)


def _hashed(ids: Array) -> Array:
    return np.array([int.from_bytes(hashlib.sha256(own.encode()).digest()) % FOLDS for own in ids])


def _joined(parts: list[Predictions]) -> Predictions:
    first = parts[0]
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name, value in vars(first).items()
        if isinstance(value, np.ndarray)
    }
    groups = {key: np.concatenate([part.groups[key] for part in parts]) for key in first.groups}
    scores = {key: np.concatenate([part.scores[key] for part in parts]) for key in first.scores}
    facts = dict(first.provenance)
    if "temperature" in facts:
        facts["temperature"] = np.mean([part.provenance["temperature"] for part in parts])
    return replace(first, **arrays, groups=groups, scores=scores, provenance=facts)
