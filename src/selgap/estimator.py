"""A scikit-learn classifier with a certified reject option."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from selgap.analysis.certificates import Certificate, certify, check_guarantee
from selgap.analysis.scores import by_row, top_odds
from selgap.checks import Array


class SelectiveClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Wraps an `estimator` that has `predict_proba`. `accept` says which predictions to trust.

    `fit` trains a clone, but holds out a share `calibration_size` of the rows to certify a
    threshold on MSP. With probability `1 - delta`, at most a share `risk` of the accepted new rows
    are wrong. A `FrozenEstimator` is not trained again, so all rows certify: give it new ones.

    After `fit`, `estimator_` is the trained model and `certificate_` the result of `certify`.
    """

    estimator_: Any
    classes_: Array
    certificate_: Certificate

    def __init__(
        self,
        estimator: Any,
        *,
        risk: float = 0.02,
        delta: float = 0.1,
        calibration_size: float = 0.25,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.delta = delta
        self.calibration_size = calibration_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_guarantee(self.risk, self.delta)
        if not isinstance(self.calibration_size, Real) or not 0 < self.calibration_size < 1:
            raise ValueError(f"calibration_size is {self.calibration_size!r}, not between 0 and 1.")
        if not hasattr(self.estimator, "predict_proba"):
            raise ValueError(f"estimator is {self.estimator!r}, which has no predict_proba.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        X, y = indexable(X, y)
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_ = self.estimator
        else:
            held_out, training = self._split(y)
            self.estimator_ = clone(self.estimator).fit(_safe_indexing(X, training), y[training])
            X, y = _safe_indexing(X, held_out), y[held_out]
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        self.certificate_ = certify(self._scores(X), self.predict(X) == y, self.risk, self.delta)
        return self

    def accept(self, X: Any) -> Array:
        """True where the prediction is accepted. Where no threshold was certified, nowhere."""
        scores, threshold = self._scores(X), self.certificate_.threshold
        return np.zeros(len(scores), bool) if threshold is None else scores >= threshold

    def predict(self, X: Any) -> Array:
        """The likeliest class of every row, accepted or not."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        tags.classifier_tags.multi_class = getattr(inner.classifier_tags, "multi_class", True)
        return tags

    def _scores(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return by_row(top_odds, np.log(self.predict_proba(X), dtype=np.float64))

    def _split(self, y: Array) -> tuple[Array, Array]:
        """At random, not stratified: the guarantee is for a plain sample."""
        order = check_random_state(self.random_state).permutation(len(y))
        # One row of each class is kept for training, so that the model knows them all.
        spare = np.delete(order, np.unique(y[order], return_index=True)[1])
        held_out = spare[: int(np.ceil(self.calibration_size * len(y)))]
        if not len(held_out) or len(spare) == len(y) - 1:
            raise ValueError("It needs more than one class, and a class with more than one sample.")
        return held_out, np.setdiff1d(order, held_out)
