"""At each snapshot, how much better a loss predictor foresees errors than the model itself."""

import logging

import numpy as np

from selgap.analysis.bootstrap import by_name, resamples
from selgap.analysis.calibration import multicalibration_error
from selgap.analysis.scores import confidence
from selgap.checks import Array
from selgap.definitions import load
from selgap.pipeline.planning.settings import PredictLoss
from selgap.pipeline.results import Result, attempt, read_members
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions
from selgap.vision.loss_predictor import fit_loss_predictor

log = logging.getLogger(__name__)


def run(job: Job[PredictLoss]) -> None:
    attempt(_measure, job)


def _measure(job: Job[PredictLoss]) -> None:
    epochs, gains = job.settings.epochs, []
    for epoch in epochs:
        test, predicted = _predict_losses(job, epoch)
        sure, correct = confidence(test), test.correct
        gains.append((correct - sure) ** 2 - (~correct - predicted) ** 2)
        log.info("epoch %d: advantage %.4f", epoch, gains[-1].mean())

    indicators = [group == value for group in test.groups.values() for value in np.unique(group)]
    weights = [predicted - (1 - sure), *indicators]

    def metrics(rows: Array) -> dict[str, float]:
        return {
            "advantage": gains[-1][rows].mean(),
            "advantage_change": (gains[-1] - gains[0])[rows].mean(),
            "multicalibration": multicalibration_error(
                sure[rows], correct[rows], [weight[rows] for weight in weights]
            ),
        }

    draws = by_name(map(metrics, resamples(test.ids, job.settings.draws)))
    curves = {"epoch": np.array(epochs), "advantage": np.mean(gains, axis=1)}
    Result(len(test), metrics(np.arange(len(test))), draws, curves).save(job.folder)


def _predict_losses(job: Job[PredictLoss], epoch: int) -> tuple[Predictions, Array]:
    settings, members = job.settings, job.numbered_inputs("member")
    held_out, test = (read_members(members, split, epoch) for split in ("validation", "test"))
    if calibrator := settings.calibrator:
        calibration = load(calibrator)(held_out, **settings.options)
        held_out, test = calibration(held_out), calibration(test)
    predictor = fit_loss_predictor(
        held_out.need_features(), ~held_out.correct, settings.seed, **vars(settings.predictor)
    )
    return test, predictor(test.need_features()).clip(0, 1)
