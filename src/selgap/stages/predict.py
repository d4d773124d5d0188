"""Store a trained model's `Predictions` for each split, at its end or at each snapshot."""

import logging

import torch

from selgap.analysis.dynamics import with_dynamics
from selgap.checks import Array
from selgap.data.dataset import Dataset
from selgap.files import read_json
from selgap.runtime import devices
from selgap.runtime.checkpoints import RECORD
from selgap.splits import split_file
from selgap.study.job import Job
from selgap.vision.batches import Batches, View
from selgap.vision.classifier import Classifier, history_file, weights_file
from selgap.vision.extraction import predict

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings, trained = job.settings, job.input("run")
    device, view = devices.require(settings["device"]), View(**settings["view"])
    splits = Dataset.load(job.input("data")).splits
    names = ["validation", "test"] if "epochs" in settings else [n for n in splits if n != "train"]
    batches = {name: Batches(splits[name].inputs, view, device) for name in names}

    record = read_json("training", trained / RECORD)
    if "train" in splits and splits["train"].digest() != record["rows_digest"]:
        raise ValueError(
            f"{trained} was trained on other rows than {job.input('data')} now holds, as after "
            "fetching from another origin. Restore that data, or delete the runs made from it."
        )
    sample, weights = batches[names[0]].get(torch.arange(1)), job.optional_input("weights")
    pretrained = weights and weights / "files"
    model = Classifier(settings, sample, record["classes"], record["rows"], pretrained)
    history: dict[str, list[Array]] = {name: [] for name in names}
    for number in range(1, settings.get("history", 0)):
        model.restore(history_file(trained, number))
        for name in names:
            history[name].append(predict(model, batches[name], splits[name], {}).need_logits())
        log.log(
            logging.DEBUG if number % 5 else logging.INFO,
            "checkpoint %d of %d",
            number,
            settings["history"],
        )
    for epoch in settings.get("epochs", [None]):
        model.restore(weights_file(trained, epoch))
        provenance = {
            "run": trained.name,
            "training_loss": record["losses"][(epoch or 0) - 1],
            "validation_rows": record["validation_rows"],
        }
        for name in names:
            rows = predict(model, batches[name], splits[name], provenance)
            if "history" in settings:
                rows = with_dynamics(rows, history[name])
            rows.save(split_file(job.folder, name, epoch))
