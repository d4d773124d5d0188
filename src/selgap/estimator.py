"""A scikit-learn classifier with a certified reject option."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from selgap import checks
from selgap.analysis.certificates import Certificate
from selgap.analysis.scores import by_row, top_odds
from selgap.auditing import guarantee
from selgap.auditing.certifying import Certified
from selgap.auditing.decisions.certification import Task, certified_rules
from selgap.auditing.decisions.kinds import RISK
from selgap.auditing.decisions.promises import Cases, PromiseFlags, accepts, accepts_by_group
from selgap.auditing.policies.policy import Policy
from selgap.auditing.request import Request
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import Predictions, locate
from selgap.readers.reading import Reading

_RESPONSES = ("predict_proba", "decision_function")


class SelectiveClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A classifier that says which of its predictions to trust, with a guarantee.

    `fit` trains a clone of `estimator`, but holds out some rows to certify thresholds on the
    probability of the predicted class, or else on its decision function. `predict` answers every
    row as the estimator does, and `accept` says which answers need no review.

    Parameters
    ----------
    estimator : classifier
        A `FrozenEstimator` is not trained again, so all the rows given to `fit` certify.
    risk : float, optional
        At most this share of the accepted predictions are wrong. With no other promise it is 0.02.
    miss : dict, optional
        For each class, the largest share of its rows that may be accepted as something else.
    precision : dict, optional
        For each class, the smallest share of its accepted predictions that must be right.
    coverage : float, optional
        At least this share of the rows are accepted.
    per_group : bool
        Keep the promises within each `group`, which `fit` and `accept` then need.
    review_cost : float, optional
        The cost of deferring a row. With `costs`, the cheapest rule is picked.
    costs : array of shape (classes, classes), optional
        The cost of each prediction, with a row for each true class, in the order of `classes_`.
    delta : float
        The chance that any promise fails.
    calibration_size : float
        The share of the rows that is held out.
    random_state : int or RandomState, optional
        It seeds the choice of those rows.

    Attributes
    ----------
    estimator_ : classifier
        The trained model.
    certificate_ : Certificate
        The certified `coverage`, and the `threshold` of the classes that have none of their own.
    policy_ : Policy
        The same rule, to save and to monitor. It takes what `predict_proba` gives, or else the
        decision function, and a column `predicted` if that is not always the likeliest class.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> import selgap
    >>> X, y = make_classification(6000, random_state=0)
    >>> model = selgap.SelectiveClassifier(LogisticRegression(), risk=0.05, random_state=0)
    >>> accepted = model.fit(X[:4000], y[:4000]).accept(X[4000:])
    >>> wrong = model.predict(X[4000:]) != y[4000:]
    >>> bool(wrong[accepted].mean() < 0.05 < wrong.mean())
    True
    """

    estimator_: Any
    classes_: Array
    certificate_: Certificate
    policy_: Policy
    _rules: dict[str, Array] | None = (
        None  # by group; a model that an earlier release fitted has none
    )
    _kernel_columns: Array | None = None  # of a precomputed kernel, those that were trained on

    def __init__(
        self,
        estimator: Any,
        *,
        risk: float | None = None,
        miss: Mapping[Any, float] | None = None,
        precision: Mapping[Any, float] | None = None,
        coverage: float | None = None,
        per_group: bool = False,
        review_cost: float | None = None,
        costs: Any = None,
        delta: float = 0.1,
        calibration_size: float = 0.25,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.risk = risk
        self.miss = miss
        self.precision = precision
        self.coverage = coverage
        self.per_group = per_group
        self.review_cost = review_cost
        self.costs = costs
        self.delta = delta
        self.calibration_size = calibration_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, group: Any = None, cluster: Any = None, **params: Any) -> Self:
        """Train the estimator, and certify on the rows that are held out.

        Parameters
        ----------
        X, y : array-like
            As the estimator takes them.
        group : array-like, optional
            Each row's group, for `per_group`.
        cluster : array-like, optional
            Rows that share a value, such as a patient, are held out together, and do not
            count as independent.
        **params
            They go to the estimator, as `sample_weight` may. The certificate is unweighted.
        """
        flags = PromiseFlags.from_keywords(vars(self)) or PromiseFlags(
            {RISK: 0.02}, None, self.delta
        )
        if (self.review_cost is None) != (self.costs is None):
            raise InputError("Give review_cost and costs together.")
        if not isinstance(self.calibration_size, Real) or not 0 < self.calibration_size < 1:
            raise InputError(f"calibration_size is {self.calibration_size!r}, not between 0 and 1.")
        if not any(hasattr(self.estimator, name) for name in _RESPONSES):
            raise InputError(
                f"estimator is {self.estimator!r}, which has no {' or '.join(_RESPONSES)}."
            )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        X, y = indexable(X, y)
        if group is not None and not self.per_group:  # then it is meant for the estimator
            params, group = params | {"group": group}, None
        groups, rng = self._groups(group, len(y)), check_random_state(self.random_state)
        order = rng.permutation(len(y))
        units = np.arange(len(y)) if cluster is None else _by_row(cluster, "cluster", len(y))
        self._kernel_columns = None
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_, held_out = self.estimator, order
        else:
            held_out, training = self._split(y, order, units)
            if get_config()["enable_metadata_routing"]:
                params = process_routing(self, "fit", **params).estimator.fit
            for name, value in params.items():
                if np.ndim(value) and len(value) == len(y):
                    params[name] = _safe_indexing(value, training)
            if get_tags(self.estimator).input_tags.pairwise:
                self._kernel_columns = training
            inputs = _safe_indexing(self._columns(X), training)
            self.estimator_ = clone(self.estimator).fit(inputs, y[training], **params)
        _, firsts, clusters = np.unique(units[held_out], return_index=True, return_inverse=True)
        firsts = rng.permutation(firsts)  # one random row of each cluster, in a random order
        X, y = _safe_indexing(X, held_out), y[held_out]
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        if self._kernel_columns is not None:
            self.n_features_in_ = np.shape(X)[1]
        groups = None if groups is None else groups[held_out]
        self._certify(flags, X, y, groups, firsts, clusters if len(firsts) < len(y) else None)
        return self

    def accept(self, X: Any, group: Any = None) -> Array:
        """True where the prediction needs no review. Where nothing was certified, nowhere.

        Parameters
        ----------
        X : array-like
            As the estimator takes it.
        group : array-like, optional
            Each row's group, for `per_group`. A group that `fit` did not see is deferred.
        """
        table, answers = self._outputs(X)
        scores = by_row(top_odds, table, answers)
        if self._rules is None:
            return accepts(np.array([self.certificate_.threshold], float), scores, answers)
        return accepts_by_group(self._rules, scores, answers, self._groups(group, len(scores)))

    def predict(self, X: Any) -> Array:
        """The estimator's prediction for every row, accepted or not."""
        check_is_fitted(self)
        return self.estimator_.predict(self._columns(X))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.estimator_.predict_proba(self._columns(X))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.estimator_.decision_function(self._columns(X))

    def get_metadata_routing(self) -> MetadataRouter:
        mapping = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags = inner.input_tags
        tags.classifier_tags.multi_class = getattr(inner.classifier_tags, "multi_class", True)
        return tags

    def _columns(self, X: Any) -> Any:
        columns = self._kernel_columns
        return X if columns is None else check_array(X, accept_sparse="csr")[:, columns]

    def _outputs(self, X: Any) -> tuple[Array, Array]:
        """A table of logits, and each prediction's place among the classes."""
        answers = locate(np.asarray(self.predict(X)), np.asarray(self.classes_))
        if hasattr(self, "predict_proba"):
            with np.errstate(divide="ignore"):
                table = np.log(self.predict_proba(X), dtype=np.float64)
        else:
            values = self.decision_function(X)
            table = np.column_stack([np.zeros(len(values)), values]) if values.ndim == 1 else values
        return table, answers

    def _certify(
        self,
        flags: PromiseFlags,
        X: Any,
        y: Array,
        groups: Array | None,
        firsts: Array,
        clusters: Array | None,
    ) -> None:
        count, (table, answers) = len(self.classes_), self._outputs(X)
        scores = by_row(top_odds, table, answers)
        labels, row_costs = locate(y, np.asarray(self.classes_)), None
        if self.costs is not None:
            if (costs := checks.numbers(self.costs, "costs", 2)).shape != (count, count):
                raise InputError(f"costs is {costs.shape}, but there are {count} classes.")
            row_costs = np.vstack([costs, costs.max(axis=0)])[labels, answers]
        is_odds = hasattr(self, "predict_proba")
        task = Task(flags.promises(self._place), self.delta, count + 1, self.review_cost, is_odds)
        seen, rows = np.split(firsts, [len(firsts) // 3 * task.needs_fitting])
        tested = certified_rules(
            task, Cases(scores, answers, labels, row_costs, clusters), groups, seen, rows
        )
        self._rules = {name: outcome.rule for name, outcome in tested.outcomes.items()}
        outputs = Predictions(
            np.arange(len(y)),
            labels,
            table,
            answers,
            groups={} if groups is None else {"group": groups},
        )
        names = [
            f"{own:g}" if isinstance(own, float) else str(own)
            for own in np.asarray(self.classes_).tolist()
        ]
        reading = Reading("", outputs, "probabilities" if is_odds else "logits", names, [])
        policy = guarantee.policy(
            Certified("msp", {}, task, rows, *tested), reading, [], Request([])
        )
        # Its two classes may come as two columns, or as the second alone.
        self.policy_ = policy.model_copy(
            update={"input": policy.input.model_copy(update={"lone": None})}
        )
        usual = self._rules[""][-1] if groups is None else np.nan
        self.certificate_ = Certificate(
            None if np.isnan(usual) else float(usual),
            float(tested.accepted.mean()),
            flags.limits.get(RISK, np.nan),
            self.delta,
            task.rows_needed,
        )

    def _place(self, name: Any) -> int:
        if (place := locate(np.array([name]), np.asarray(self.classes_))[0]) < 0:
            raise InputError(f"There is no class {name!r}. The classes are {self.classes_}.")
        return int(place)

    def _groups(self, group: Any, rows: int) -> Array | None:
        if self.per_group == (group is None):
            raise InputError("Give `group` if, and only if, per_group is set.")
        return None if group is None else _by_row(group, "group", rows)

    def _split(self, y: Array, order: Array, units: Array) -> tuple[Array, Array]:
        """Whole clusters at random, not stratified: the guarantee is for a plain sample."""
        _, firsts = np.unique(units[order], return_index=True)
        spare = units[order][np.sort(firsts)]
        if len(spare) < len(y):  # by their first rows, large clusters would come early
            spare = check_random_state(self.random_state).permutation(np.sort(spare))
        wanted = int(np.ceil(self.calibration_size * len(spare)))
        # One row of each class is kept for training, so that the model knows them all.
        kept = order[np.unique(y[order], return_index=True)[1]]
        is_held_out = np.isin(units[order], spare[~np.isin(spare, units[kept])][:wanted])
        if not is_held_out.any() or len(kept) == 1:
            raise InputError("It needs more than one class, and a class with more than one sample.")
        return order[is_held_out], np.sort(order[~is_held_out])


def _by_row(values: Any, name: str, rows: int) -> Array:
    if len(texts := checks.array(values, name).astype(str)) != rows:
        raise InputError(f"{name} has {len(texts)} rows, but X has {rows}.")
    return texts
