"""Train one model under one objective and seed."""

import torch

from selgap.data.dataset import Dataset
from selgap.files import write_json
from selgap.planning.settings import Train
from selgap.results import attempt
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD
from selgap.splits import read_members
from selgap.store.job import Job
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, weights_file
from selgap.vision.training import train

_SAMPLE_ROWS = 512


def run(job: Job[Train]) -> None:
    attempt(_train, job)


def _train(job: Job[Train]) -> None:
    if (job.folder / RECORD).exists() and weights_file(job.folder).exists():
        return  # only the receipt was lost
    settings = job.settings
    device = devices.require(settings.device)
    dataset = Dataset.load(job.input("data"))
    labels = torch.from_numpy(dataset.splits["train"].labels)
    batches = Batches(dataset.splits["train"].inputs, settings.view, device)
    sample = batches.get(torch.linspace(0, len(labels) - 1, min(len(labels), _SAMPLE_ROWS)).long())

    torch.manual_seed(settings.seed)
    weights = job.optional_input("weights")
    classes = len(dataset.classes)
    model = Classifier(
        settings.model,
        settings.objective,
        sample,
        classes,
        len(labels),
        weights and weights / "files",
    )
    recipe, seconds = settings.recipe, job.hints.checkpoint_seconds
    teacher = None
    if teachers := job.numbered_inputs("teacher"):
        taught = read_members(teachers, "train").with_ids(dataset.splits["train"].ids)
        teacher = torch.from_numpy(taught.need_logits()).float()
    losses = train(model, batches, labels, recipe, settings.seed, job.folder, seconds, teacher)

    model.save(weights_file(job.folder))
    record = {
        "classes": classes,
        "rows": len(labels),
        "rows_digest": dataset.splits["train"].digest(),
        "validation_rows": len(dataset.splits["validation"].labels),
        "losses": losses,
        "precision": str(devices.precision(device, recipe.bfloat16)).removeprefix("torch."),
        "threads": torch.get_num_threads(),
    }
    write_json("training", job.folder / RECORD, record)
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
