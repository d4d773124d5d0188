"""Store a model's `Predictions` for each split, at the end of its training or at each snapshot."""

import logging
from pathlib import Path

import torch

from selgap.analysis.dynamics import with_dynamics
from selgap.checks import Array
from selgap.data.dataset import Dataset, spread
from selgap.definitions import bound
from selgap.errors import InputError
from selgap.files import Json, read_json
from selgap.pipeline.planning.settings import Predict, Trace
from selgap.pipeline.results import attempt, split_file
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions
from selgap.runtime import devices
from selgap.runtime.checkpoints import RECORD
from selgap.runtime.pace import Pace
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, Model, history_file, weights_file
from selgap.vision.extraction import predict
from selgap.vision.own_model import OwnModel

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


def trained_model(
    job: Job[Predict] | Job[Trace], dataset: Dataset, batches: Batches
) -> tuple[Classifier, Json]:
    """The model, whose weights are yet to be restored, and the record of its training."""
    settings, trained = job.settings, job.input("run")
    record, rows = read_json("training", trained / RECORD), dataset.splits.get("train")
    if rows and rows.digest() != record["rows_digest"]:
        raise InputError(
            f"{trained} was trained on other rows than {job.input('data')} now holds, as after "
            "fetching from another origin. Restore that data, or delete the runs made from it."
        )
    sample, weights = batches.get(torch.arange(1)), job.optional_input("weights")
    sizes, pretrained = (record["classes"], record["rows"]), weights and weights / "files"
    return Classifier(settings.model, settings.objective, sample, *sizes, pretrained), record
