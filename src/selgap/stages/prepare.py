"""Load a dataset, hold out its validation rows, and store it as arrays."""

import logging

import numpy as np

from selgap.data.copies import separated
from selgap.data.dataset import Dataset, Split, stratified
from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.planning.selections import require_splits
from selgap.pipeline.planning.settings import Prepare
from selgap.pipeline.store.job import Job
from selgap.predictions import NO_CLASS

log = logging.getLogger(__name__)


def run(job: Job[Prepare]) -> Json:
    settings = job.settings
    source = {"folder": job.input("source") / "files"} if "source" in job.inputs else {}
    dataset = load(settings.loader)(**source, **settings.options)
    if "train" not in dataset.splits:
        raise InputError(f"{settings.loader} must return a split named `train`.")
    if settings.leave_out:
        dataset = dataset.without(settings.leave_out)
    splits = dict(dataset.splits)
    if settings.validation and "validation" not in splits:
        train = splits["train"]
        held_out, kept = stratified(train.labels, settings.validation, train.copies)
        splits |= {"train": train.take(kept), "validation": train.take(held_out)}
    given, splits = _count(splits), separated(Dataset(dataset.classes, splits)).splits
    if copies := given - _count(splits):
        log.warning("%d rows are left out: each is a copy of a row that judges the model.", copies)
    require_splits(job.name, job.hints.splits, splits)
    if splits["train"].copies is not None:  # as in a user's own files
        _check_classes(dataset.classes, splits)
    if wanted := settings.train_rows:
        labels = splits["train"].labels
        if wanted > len(labels):
            raise InputError(
                f"`train_rows` is {wanted}, but only {len(labels)} are left to train on."
            )
        splits["train"] = splits["train"].take(stratified(labels, wanted / len(labels))[0])
    Dataset(dataset.classes, splits).save(job.folder)
    return {"copies": copies}


def _check_classes(classes: list[str], splits: dict[str, Split]) -> None:
    """A rare class may miss the training rows by chance, but not most of a split."""
    for name, split in splits.items():
        unseen = split.labels[~np.isin(split.labels, [NO_CLASS, *set(splits["train"].labels)])]
        if len(unseen) > len(split.labels) / 2:
            raise InputError(
                f"Most rows of `{name}` have a label that no training row has, such as "
                f"`{classes[unseen[0]]}`. Give their true labels, or list those in `leave_out`."
            )


def _count(splits: dict[str, Split]) -> int:
    return sum(len(split.labels) for split in splits.values())
