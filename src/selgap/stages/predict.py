"""Store a model's `Predictions` for each split, at the end of its training or at each snapshot."""

import logging
from pathlib import Path

import numpy as np
import torch

from selgap.analysis.dynamics import with_dynamics
from selgap.checks import Array
from selgap.data.dataset import Dataset, spread
from selgap.definitions import bound, load
from selgap.errors import InputError, NotApplicableError
from selgap.files import Json, atomic, read_json
from selgap.pipeline.planning.settings import Predict, Trace
from selgap.pipeline.results import LAST_LAYER, attempt, split_file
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

    if settings.scaling or settings.as_is:
        sample = batches[names[0]].get(torch.arange(1))
        own = _given_model(job, dataset.classes, sample)
        if settings.last_layer:
            return _store_last_layer(job, own, sample)
        for name in names:
            predicted(own, name, {"run": trained.name}).save(split_file(job.folder, name))
        return whole | pace.facts()

    model, record = trained_model(job, dataset, batches[names[0]])
    if settings.last_layer:
        model.restore(weights_file(trained))
        return _store_last_layer(job, model, batches[names[0]].get(torch.arange(1)))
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


def _given_model(job: Job[Predict], classes: list[str], sample: torch.Tensor) -> Model:
    network, files = job.settings.model, job.input("run") / "files"
    if scaling := job.settings.scaling:
        return OwnModel(network, scaling, sample, len(classes), files)
    return load(network.backbone)(sample, classes, files, **network.options)


@torch.no_grad()
def _store_last_layer(job: Job[Predict], model: Model, sample: torch.Tensor) -> Json:
    features, outputs = model.eval().outputs(sample)
    if features is not None and (layer := model.last_layer()):
        weights, bias, logits = *layer, outputs[:, : model.classes]
        fits = weights.shape == (model.classes, features.shape[1])
        if fits and torch.allclose(features @ weights.T + bias, logits, 0.03, 0.03):
            with atomic(job.folder / LAST_LAYER) as scratch, scratch.open("wb") as file:
                np.save(file, torch.column_stack([weights, bias]).cpu().numpy())
            return {}
    raise NotApplicableError("It needs logits that one linear layer makes of the features.")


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
