"""Train one model under one objective and seed."""

import torch

from selgap.data.dataset import Dataset
from selgap.files import Json, write_json
from selgap.pipeline.planning.settings import Train
from selgap.pipeline.results import attempt, read_members
from selgap.pipeline.store.job import Job
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD, Rehearsal
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, history_file, weights_file
from selgap.vision.training import train

_SAMPLE_ROWS = 512


def run(job: Job[Train]) -> Json | None:
    return attempt(_train, job)


def _train(job: Job[Train]) -> Json:
    if (job.folder / RECORD).exists() and weights_file(job.folder).exists():
        return _lacks(job)  # only the receipt was lost
    settings = job.settings
    device = devices.require(settings.device)
    dataset = Dataset.load(job.input("data"))
    labels = torch.from_numpy(dataset.splits["train"].labels)
    batches = Batches(dataset.splits["train"].inputs, settings.view, device)
    sample = batches.get(torch.linspace(0, len(labels) - 1, min(len(labels), _SAMPLE_ROWS)).long())

    batches.keep_in_memory()
    weights, classes = job.optional_input("weights"), len(dataset.classes)
    recipe, hints, teacher = settings.recipe, job.hints, None
    keeps_history = "history" not in hints.discards
    if teachers := job.numbered_inputs("teacher"):
        taught = read_members(teachers, "train").with_ids(dataset.splits["train"].ids)
        teacher = torch.from_numpy(taught.need_logits()).float()

    def trained() -> tuple[Classifier, list[float]]:
        torch.manual_seed(settings.seed)
        sizes, pretrained = (classes, len(labels)), weights and weights / "files"
        model = Classifier(settings.model, settings.objective, sample, *sizes, pretrained)
        saving = job.folder, hints.checkpoint_seconds
        return model, train(
            model, batches, labels, recipe, settings.seed, *saving, teacher, keeps_history
        )

    rehearsal = Rehearsal(1 if recipe.most_steps else None)
    model, losses = rehearsal.run(trained)
    model.save(weights_file(job.folder))
    held_out = dataset.splits.get("validation")
    record = {
        "classes": classes,
        "rows": len(labels),
        "rows_digest": dataset.splits["train"].digest(),
        "validation_rows": len(held_out.labels) if held_out else 0,
        "losses": losses,
        "precision": str(devices.precision(device, recipe.bfloat16)).removeprefix("torch."),
        "threads": torch.get_num_threads(),
    }
    write_json("training", job.folder / RECORD, record)
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
    ends = {"first_loss": losses[0], "last_loss": losses[-1], "resumed_at": rehearsal.resumed_at}
    return {"rows": len(labels), **batches.pace.facts(), **ends, **_lacks(job)}


def _lacks(job: Job[Train]) -> Json:
    """A run that began under a preset which keeps no history may also lack only a part of it."""
    files = (history_file(job.folder, number) for number in range(1, job.settings.recipe.history))
    return {} if all(file.exists() for file in files) else {"without_history": True}
