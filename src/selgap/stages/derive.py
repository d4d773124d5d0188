"""Store shifted inputs, or annotations, for the rows of a prepared dataset."""

from functools import partial

from selgap.data.dataset import Dataset
from selgap.data.others import as_shift
from selgap.definitions import load
from selgap.files import Json
from selgap.pipeline.planning.settings import Derive
from selgap.pipeline.store.job import Job


def run(job: Job[Derive]) -> None:
    settings, base = job.settings, Dataset.load(job.input("base"))
    given: Json = {"folder": job.input("source") / "files"} if "source" in job.inputs else {}
    if other := job.optional_input("other"):
        given["other"] = Dataset.load(other)
    loader = partial(load(settings.loader), **given, **settings.options)
    derived = as_shift(base, loader(), settings.leave_out) if settings.of_dataset else loader(base)
    derived.save(job.folder)
