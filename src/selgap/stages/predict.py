"""Store a model's `Predictions` for each split, at the end of its training or at each snapshot."""

import logging
from pathlib import Path

import torch

from selgap.analysis.dynamics import with_dynamics
from selgap.checks import Array
from selgap.data.dataset import Dataset, spread
from selgap.definitions import bound
from selgap.files import Json
from selgap.planning.settings import Predict
from selgap.predictions import Predictions
from selgap.results import attempt
from selgap.runtime import devices
from selgap.runtime.pace import Pace
from selgap.splits import split_file
from selgap.store.job import Job
from selgap.vision.batches import Batches
from selgap.vision.classifier import Model, history_file, weights_file
from selgap.vision.extraction import predict
from selgap.vision.own_model import OwnModel
from selgap.vision.stored import trained_model

log = logging.getLogger(__name__)


def run(job: Job[Predict]) -> Json | None:
    return attempt(_store, job)


def _store(job: Job[Predict]) -> Json:
    settings, trained = job.settings, job.input("run")
    device, dataset = devices.require(settings.device), Dataset.load(job.input("data"))
    splits = dataset.splits
    names = ["validation", "test"] if settings.epochs else [n for n in splits if n != "train"]
    names = ["train"] if settings.training_rows else names
    whole, pace = {"rows": sum(len(splits[name].labels) for name in names)}, Pace()
    if most := settings.most_rows:
        splits = {name: own.take(spread(len(own.labels), most)) for name, own in splits.items()}
    batches = {name: Batches(splits[name].inputs, settings.view, device, pace) for name in names}
    predictors = [bound(predictor) for predictor in settings.predictors]

    def predicted(model: Model, name: str, facts: Json, kept: tuple[Path, ...] = ()) -> Predictions:
        torch.manual_seed(settings.seed)  # anew, so that no split depends on which others there are
        return predict(model, batches[name], splits[name], facts, predictors, kept)

    if settings.scaling:
        sample, classes = batches[names[0]].get(torch.arange(1)), len(dataset.classes)
        own = OwnModel(settings.model, settings.scaling, sample, classes, trained / "files")
        for name in names:
            predicted(own, name, {"run": trained.name}).save(split_file(job.folder, name))
        return whole | pace.facts()

    model, record = trained_model(job, dataset, batches[names[0]])
    history: dict[str, list[Array]] = {name: [] for name in names}
    for number in range(1, settings.history):
        model.restore(history_file(trained, number))
        for name in names:
            history[name].append(predict(model, batches[name], splits[name], {}).need_logits())
        level = logging.DEBUG if number % 5 else logging.INFO
        log.log(level, "checkpoint %d of %d", number, settings.history)
    kept = tuple(history_file(trained, number) for number in range(1, settings.checkpoints))
    epochs: list[int | None] = [*settings.epochs] or [None]
    for epoch in epochs:
        model.restore(weights_file(trained, epoch))
        provenance = {
            "run": trained.name,
            "training_loss": record["losses"][(epoch or 0) - 1],
            "validation_rows": record["validation_rows"],
        }
        for name in names:
            rows = predicted(model, name, provenance, kept)
            if settings.history:
                rows = with_dynamics(rows, history[name])
            # Features that a GPU computed in half precision compress to about half.
            rows.save(split_file(job.folder, name, epoch), compressed=epoch is not None)
    return whole | pace.facts()
