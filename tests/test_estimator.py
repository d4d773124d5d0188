import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_score
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import selgap

X, Y = make_classification(1500, weights=[0.85], flip_y=0.1, random_state=0)


@parametrize_with_checks([selgap.SelectiveClassifier(LogisticRegression(), random_state=0)])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("frozen", [False, True])
def test_the_estimator_keeps_its_risk_on_new_rows(frozen):
    X, y = make_classification(30_000, flip_y=0.01, random_state=0)
    y, inner = np.array(["no", "yes"])[y], LogisticRegression()
    inner = FrozenEstimator(inner.fit(X[8000:10_000], y[8000:10_000])) if frozen else inner
    model = selgap.SelectiveClassifier(inner, risk=0.04, delta=0.01, random_state=0)
    accepted = model.fit(X[:8000], y[:8000]).accept(X[10_000:])
    wrong = model.predict(X[10_000:]) != y[10_000:]
    assert wrong[accepted].mean() < 0.04 < wrong.mean()
    assert accepted.mean() > 0.2


def test_the_estimator_defers_all_without_a_certificate_and_needs_a_score():
    X, y = make_classification(60, random_state=0)
    assert not selgap.SelectiveClassifier(LogisticRegression()).fit(X, y).accept(X).any()
    with pytest.raises(ValueError, match="no predict_proba"):
        selgap.SelectiveClassifier(OutputCodeClassifier(LinearSVC())).fit(X, y)


def test_the_wrapped_models_decision_rule_is_kept_and_certified():
    tuned = FixedThresholdClassifier(LogisticRegression(), threshold=0.1).fit(X[:500], Y[:500])
    wrapped = selgap.SelectiveClassifier(FrozenEstimator(tuned), risk=0.2).fit(X[500:], Y[500:])
    answers = tuned.predict(X)
    assert list(wrapped.predict(X)) == list(answers) != list(tuned.predict_proba(X).argmax(axis=1))
    confidence = tuned.predict_proba(X)[np.arange(len(X)), answers]
    expected = selgap.certify(confidence[500:], (answers == Y)[500:], 0.2)
    assert wrapped.accept(X[500:]).mean() == pytest.approx(expected.coverage, abs=0.02)


def test_a_precomputed_kernel():
    kernel, options = X[:400] @ X[:400].T, {"risk": 0.3, "random_state": 0}
    given, plain = (
        selgap.SelectiveClassifier(SVC(kernel=k), **options) for k in ("precomputed", "linear")
    )
    given.fit(kernel, Y[:400])
    plain.fit(X[:400], Y[:400])
    for method in ("predict", "accept"):
        assert list(getattr(given, method)(X[400:] @ X[:400].T)) == list(
            getattr(plain, method)(X[400:])
        )
    assert cross_val_score(given, kernel, Y[:400], cv=2).mean() > 0.7


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_estimator_through_a_pipeline_and_a_search(routing):
    weights = np.where(Y, 20.0, 1)
    with config_context(enable_metadata_routing=routing):
        inner, scaler = LogisticRegression(), StandardScaler()
        if routing:
            inner.set_fit_request(sample_weight=True)
            scaler.set_fit_request(sample_weight=False)
        pipeline = make_pipeline(scaler, selgap.SelectiveClassifier(inner, random_state=0))
        plain = pipeline.fit(X, Y).predict(X).mean()
        name = "sample_weight" if routing else "selectiveclassifier__sample_weight"
        assert pipeline.fit(X, Y, **{name: weights}).predict(X).mean() > 2 * plain
    search = GridSearchCV(selgap.SelectiveClassifier(inner), {"estimator__C": [1e-5, 1]}, cv=2)
    assert search.fit(X, Y).best_params_ == {"estimator__C": 1}


def test_the_default_risk_holds_only_without_another_promise():
    frozen = FrozenEstimator(LogisticRegression().fit(X[:500], Y[:500]))
    plain, by_class = (
        selgap.SelectiveClassifier(frozen, **promises).fit(X[500:], Y[500:]).certificate_
        for promises in ({}, {"miss": {1: 0.3}})
    )
    assert (plain.risk, np.isnan(by_class.risk)) == (0.02, True)
    assert by_class.coverage > plain.coverage
