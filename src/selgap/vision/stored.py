"""The model of a finished training, for the jobs that read it."""

import torch

from selgap.data.dataset import Dataset
from selgap.errors import InputError
from selgap.files import Json, read_json
from selgap.planning.settings import Predict, Trace
from selgap.runtime.checkpoints import RECORD
from selgap.store.job import Job
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier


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
