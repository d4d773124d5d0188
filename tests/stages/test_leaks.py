"""Whatever judges a method must not reach what is fitted: changing it must change no score."""

from pathlib import Path

import numpy as np
import pytest

from selgap.data.dataset import Dataset, numbered_split
from selgap.pipeline.planning.settings import Calibrate, Decompose, PredictLoss, Train
from selgap.pipeline.results import LAST_LAYER, Result
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions
from selgap.runtime.records import Network, Objective, PredictorRecipe, Recipe
from selgap.stages import calibrate, decompose, predict_loss, train

from command import model
from workflow import config

METHODS = config().methods


@pytest.fixture
def is_fitted(tmp_path, monkeypatch):
    """Checks that other test labels change nothing, and says if other validation labels do."""

    def outcomes(function):
        for changed in (None, "test", "validation"):
            (tmp_path / str(changed)).mkdir()
            monkeypatch.chdir(tmp_path / str(changed))
            for seed, split in enumerate(("validation", "test")):
                logits, labels = model(400, seed)
                # The first class is secretly unreliable, so that every fit finds something.
                labels = np.where(
                    (logits.argmax(axis=1) == 0) & (np.arange(400) % 3 > 0), 1, labels
                )
                labels = np.roll(labels, split == changed)
                rows = Predictions(np.arange(400) + 400 * seed, labels, logits, features=logits)
                for name in (f"{split}.npz", f"{split}.epoch1.npz"):
                    rows.save(Path("rows", name))
            yield np.asarray(function()).tolist()

    def compare(function):
        plain, other_test, other_validation = outcomes(function)
        assert plain == other_test
        return plain != other_validation

    return compare


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.fit])
def test_fitted_scores(is_fitted, monkeypatch, name):
    judged, real = [], decompose.Measurement
    monkeypatch.setattr(
        decompose, "Measurement", lambda *parts: judged.append(parts[1]) or real(*parts)
    )
    settings = Decompose("test", "", 10, 20, False, True, METHODS[name].fit, METHODS[name].options)
    job = Job("job", settings, inputs={"predictions": "rows", "validation": "rows"})
    if METHODS[name].last_layer:
        job.inputs["last_layer"] = "."

    def scores():
        rows = Predictions.load(Path("rows/test.npz"))
        np.save(LAST_LAYER, np.eye(rows.logits.shape[1], rows.features.shape[1] + 1))
        decompose.run(job)
        return judged[-1]

    assert is_fitted(scores) == (name not in ("knn", "vim", "react"))  # these read no labels


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.calibrator])
def test_calibrators(is_fitted, name):
    settings = Calibrate(METHODS[name].calibrator, METHODS[name].options)
    job = Job("job", settings, inputs={"member0": "rows", "validation0": "rows"})

    def calibrated():
        calibrate.run(job)
        assert not (job.folder / "validation.npz").exists()
        rows = Predictions.load(job.folder / "test.npz")
        return rows.confidence if rows.logits is None else rows.logits

    assert is_fitted(calibrated)


def test_a_model_that_mostly_abstains_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logits, labels = model(100, 0)
    for abstaining, notes in ((30, 0), (80, 1)):
        scores = {"keep_odds": np.arange(100.0) - abstaining}
        Predictions(np.arange(100), labels, logits, scores=scores).save(Path("rows/test.npz"))
        settings = Decompose("test", "keep_odds", 10, 20, False, False)
        decompose.run(job := Job("job", settings, inputs={"predictions": "rows"}))
        assert ["abstain on 80%" in note for note in Result.load(job.folder).notes] == [
            True
        ] * notes


def test_the_loss_predictor(is_fitted):
    settings = PredictLoss(METHODS["temp"].calibrator, {}, [1], PredictorRecipe(2, 64, 0.01), 0, 20)
    job = Job("job", settings, inputs={"member0": "rows"})

    def predicted():
        rows, losses = predict_loss._predict_losses(job, 1)
        return np.append(rows.logits, losses)

    assert is_fitted(predicted)


def test_training_sees_only_the_training_rows(tmp_path, monkeypatch):
    weights = []
    for changed in ("none", "validation", "test", "train"):
        (tmp_path / changed).mkdir()
        monkeypatch.chdir(tmp_path / changed)
        names = ("train", "validation", "test")
        splits = {name: numbered_split(name, *model(30, int(name == changed))) for name in names}
        Dataset(list("abc"), splits).save(Path("rows"))
        settings = Train(
            Network("selgap.vision.models:linear", {}),
            Objective("selgap.vision.objectives:CrossEntropy", {}),
            None,
            Recipe(2, 8, 0.1, 0.9, 0, [], 0, False),
            0,
            "cpu",
        )
        train.run(job := Job("job", settings, inputs={"data": "rows"}))
        weights.append((job.folder / "weights.safetensors").read_bytes())
    assert [own == weights[0] for own in weights] == [True, True, True, False]
