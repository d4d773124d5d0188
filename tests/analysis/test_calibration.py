import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.isotonic import IsotonicRegression

import selgap
from selgap.analysis import calibration, calibrators
from selgap.analysis.ensembles import ensemble
from selgap.analysis.fitted import tempered
from selgap.analysis.scores import confidence, msp
from selgap.predictions import Predictions


def drawn(rows, seed, distort=lambda logits: 2.5 * logits):
    """Labels drawn from known logits, with a distortion of those as the model's."""
    rng = np.random.default_rng(seed)
    truth = 1.5 * rng.normal(size=(rows, 4))
    labels = (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)
    return Predictions(np.arange(rows), labels, distort(truth)), truth


def nll(logits, labels):
    return -log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean()


@pytest.mark.parametrize(
    ("sure", "correct", "expected"),
    [
        ([0.95, 1.0], [1, 0], 0.475),
        ([0, 1], [0, 1], 0),
        ([0.3, 0.31], [1, 0], (0.7 + 0.31) / 2),  # an edge belongs to the bin below it
        ([0.7, 0.61], [1, 0], (0.61 - 0.3) / 2),
    ],
)
def test_hand_worked_ece(sure, correct, expected):
    assert selgap.ece(sure, correct) == approx(expected)
    assert selgap.ece(sure[::-1], correct[::-1]) == approx(expected)


def test_ece_refuses_what_is_no_probability():
    with pytest.raises(ValueError, match=r"confidence: row 1 is 2\.5"):
        selgap.ece([0.5, 2.5], [1, 1])
    with pytest.raises(ValueError, match="bins"):
        selgap.ece([0.5], [1], bins=0)


def test_hand_worked_other_errors():
    sure, correct = np.array([0.9, 0.8, 0.6, 0.5]), np.array([True, False, True, True])
    assert calibration.equal_mass_ece(sure, correct, 2) == approx((0.7 + 0.9) / 4)
    assert calibration.equal_mass_ece(np.full(4, 0.75), correct, 2) == approx(0)
    weights = [np.array([1, 1, 0, 0]), np.array([0, -1, 1, 0])]
    assert calibration.multicalibration_error(sure, correct, weights) == approx(1.2 / 4)
    probabilities, labels = np.array([[0.8, 0.2], [0.8, 0.2]]), np.array([0, 1])
    assert calibration.classwise_ece(probabilities, labels, 10) == approx(0.3)
    assert calibration.brier(probabilities, labels) == approx((0.08 + 1.28) / 2)


def test_hand_worked_temperature():
    assert selgap.fit_temperature([[2, 0]] * 4, [0, 0, 0, 1]) == approx(2 / np.log(3))
    assert selgap.fit_temperature([[2, -np.inf, 0]] * 4, [0, 0, 0, 2]) == approx(2 / np.log(3))


@pytest.mark.parametrize("scale", [1e-5, 0.3, 1, 40, 1e6])
def test_temperature_agrees_with_a_general_minimiser(scale):
    rows, truth = drawn(800, 0)
    best = minimize_scalar(lambda t: nll(truth / t, rows.labels), bounds=(0.1, 9)).x
    assert selgap.fit_temperature(truth * scale, rows.labels) == approx(best * scale, rel=1e-4)


@pytest.mark.parametrize("label", [0, 1])
def test_all_right_or_all_wrong_warns(label):
    with pytest.warns(UserWarning, match="temperature"):
        assert 0 < selgap.fit_temperature([[2, 0], [3, 1]], [label] * 2) < np.inf


@pytest.mark.parametrize(
    ("logits", "labels", "message"),
    [
        ([[1, np.nan]], [0], "logits: row 0, column 1 is nan"),
        ([[1, 0], [np.inf, 0]], [0, 0], "logits: row 1 is inf"),
        ([[1, 0], [1, 0]], [0, 2], "labels: row 1 is 2"),
        ([[1, -np.inf]], [1], "labels: row 0 .* floor"),
    ],
)
def test_temperature_refuses_bad_input(logits, labels, message):
    with pytest.raises(ValueError, match=message.replace(" floor", "floor")):
        selgap.fit_temperature(logits, labels)


def test_isotonic_agrees_with_scikit_learn():
    (fit, _), (test, _) = drawn(500, 0), drawn(300, 1)
    peer = IsotonicRegression(out_of_bounds="clip").fit(confidence(fit), fit.correct)
    assert calibrators.isotonic(fit)(test).confidence == approx(peer.predict(confidence(test)))


@pytest.mark.parametrize("calibrator", [calibrators.isotonic, calibrators.binning])
def test_monotone_calibrators_can_change_the_gap(calibrator):
    """Against the paper: they are not strictly increasing, so they tie rows."""
    sure = np.array([0.99, 0.98, 0.97, 0.96])
    fit, test = (
        Predictions(np.arange(4), labels, predicted=[0] * 4, confidence=sure)
        for labels in ([1, 1, 0, 0], [0, 0, 1, 1])
    )
    calibrated = calibrator(fit)(test)
    assert calibrated.confidence == approx([0.5] * 4)
    assert selgap.evaluate(msp(test), test.correct).eaurc == 0
    assert selgap.evaluate(msp(calibrated), test.correct).eaurc == approx(7 / 24)


@pytest.mark.parametrize(
    ("calibrator", "distort"),
    [
        (calibrators.temperature, lambda z: 3 * z),
        (calibrators.vector, lambda z: z * [3, 1, 0.5, 2] + [1, -2, 0, 0]),
        (calibrators.dirichlet, lambda z: z + 0.7 * np.roll(z, 1, axis=1) + [1, 0, 0, 0]),
    ],
)
def test_scaling_undoes_its_own_kind_of_distortion(calibrator, distort):
    (fit, _), (test, truth) = drawn(5000, 0, distort), drawn(5000, 1, distort)
    ideal = nll(truth, test.labels)
    assert nll(test.logits, test.labels) > ideal + 0.1
    assert nll(calibrator(fit)(test).logits, test.labels) == approx(ideal, abs=0.01)


@pytest.mark.parametrize("calibrator", [calibrators.vector, calibrators.dirichlet])
def test_scaling_reaches_the_minimum_that_newtons_method_finds(calibrator):
    random, count, classes = np.random.default_rng(0), 500, 8
    logits = 6 * random.normal(size=(count, classes))
    labels = (logits / 2 + random.gumbel(size=logits.shape)).argmax(axis=1)
    mixes = calibrator is calibrators.dirichlet
    start = np.log(softmax(logits, axis=1)) if mixes else logits
    start = start / selgap.fit_temperature(logits, labels)
    # Each parameter's effect on every logit: the biases, and then the weights from j to k.
    pairs = [(j, k) for j in range(classes) for k in range(classes) if mixes or j == k]
    effects = [np.outer(np.ones(count), one) for one in np.eye(classes)]
    effects = np.array(effects + [np.outer(start[:, j], np.eye(classes)[k]) for j, k in pairs])
    penalties = np.array([1] * classes + [1 if j == k else classes**2 for j, k in pairs])
    point = np.zeros(len(effects))
    for _ in range(8):
        p = softmax(start + np.tensordot(point, effects, 1), axis=1)
        slope = np.tensordot(effects, p - np.eye(classes)[labels]) + penalties * point
        centred = effects - (effects * p).sum(axis=2, keepdims=True)
        curvature = np.tensordot(centred * p, centred, [(1, 2), (1, 2)]) + np.diag(penalties)
        point -= np.linalg.solve(curvature, slope)

    rows = Predictions(np.arange(count), labels, logits)
    assert softmax(calibrator(rows)(rows).logits, axis=1) == approx(p, abs=1e-5)


@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize("calibrator", [calibrators.vector, calibrators.dirichlet])
def test_scaling_keeps_absent_options_absent(calibrator, penalty):
    rows, _ = drawn(200, 0, lambda z: np.column_stack([z, np.full(len(z), -np.inf)]))
    logits = calibrator(rows, penalty)(rows).logits
    assert np.isneginf(logits[:, 4]).all()
    assert np.isfinite(logits[:, :4]).all()


def test_an_ensemble_averages_probabilities_by_id():
    first = Predictions(["a", "b"], [0, 1], np.log([[0.9, 0.1], [0.2, 0.8]]), features=[[1], [2]])
    second = Predictions(
        ["b", "a"], [1, 0], np.log([[0.4, 0.6], [0.5, 0.5]]) + 7, features=[[4], [5]]
    )
    joined = ensemble([first, second])
    assert softmax(joined.logits, axis=1) == approx(np.array([[0.7, 0.3], [0.3, 0.7]]))
    assert joined.features.ravel() == approx([3, 3])
    with pytest.raises(ValueError, match="lack that id"):
        ensemble([first, Predictions(["a", "c"], [0, 1], first.logits)])


def test_probabilities_in_place_of_logits_bring_a_warning():
    with pytest.warns(UserWarning, match="look like probabilities"):
        selgap.fit_temperature([[0.9, 0.1]] * 4, [0, 0, 0, 1])


def test_every_temperature_leaves_out_rows_from_outside_the_classes():
    rows = Predictions(np.arange(5), [0, 0, 0, 1, -1], [[2.0, 0]] * 5)
    assert calibrators.temperature(rows)(rows).provenance["temperature"] == approx(2 / np.log(3))
    assert tempered(rows).temperature == approx(2 / np.log(3))
