"""Load a dataset, hold out its validation rows, and store it as arrays."""

from selgap.data.dataset import Dataset, stratified
from selgap.definitions import load
from selgap.errors import InputError
from selgap.planning.settings import Prepare
from selgap.store.job import Job


def run(job: Job[Prepare]) -> None:
    settings = job.settings
    source = {"folder": job.input("source") / "files"} if "source" in job.inputs else {}
    dataset = load(settings.loader)(**source, **settings.options)
    if "train" not in dataset.splits:
        raise InputError(f"{settings.loader} must return a split named `train`.")
    if settings.leave_out:
        dataset = dataset.without(settings.leave_out)
    splits = dict(dataset.splits)
    if "validation" not in splits:
        held_out, kept = stratified(splits["train"].labels, settings.validation)
        splits |= {
            "train": splits["train"].take(kept),
            "validation": splits["train"].take(held_out),
        }
    if wanted := settings.train_rows:
        labels = splits["train"].labels
        if wanted > len(labels):
            raise InputError(
                f"`train_rows` is {wanted}, but only {len(labels)} are left to train on."
            )
        splits["train"] = splits["train"].take(stratified(labels, wanted / len(labels))[0])
    Dataset(dataset.classes, splits).save(job.folder)
