"""Train one model under one objective and seed."""

import torch

from selgap.data.dataset import Dataset
from selgap.files import write_json
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD
from selgap.study.job import Job
from selgap.vision.batches import Batches, View
from selgap.vision.classifier import Classifier, weights_file
from selgap.vision.training import Recipe, train

_SAMPLE_ROWS = 512


def run(job: Job) -> None:
    if (job.folder / RECORD).exists():
        return  # a finished run is never overwritten
    settings = job.settings
    device = devices.require(settings["device"])
    dataset = Dataset.load(job.input("data"))
    labels = torch.from_numpy(dataset.splits["train"].labels)
    batches = Batches(dataset.splits["train"].inputs, View(**settings["view"]), device)
    sample = batches.get(torch.linspace(0, len(labels) - 1, min(len(labels), _SAMPLE_ROWS)).long())

    torch.manual_seed(settings["seed"])
    weights = job.optional_input("weights")
    classes = len(dataset.classes)
    model = Classifier(settings, sample, classes, len(labels), weights and weights / "files")
    recipe, seconds = Recipe(**settings["recipe"]), job.hints["checkpoint_seconds"]
    losses = train(model, batches, labels, recipe, settings["seed"], job.folder, seconds)

    model.save(weights_file(job.folder))
    record = {
        "classes": classes,
        "rows": len(labels),
        "rows_digest": dataset.splits["train"].digest(),
        "validation_rows": len(dataset.splits["validation"].labels),
        "losses": losses,
        "precision": str(devices.precision(device)).removeprefix("torch."),
    }
    write_json("training", job.folder / RECORD, record)
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
