"""Store shifted inputs, or annotations, for the rows of a prepared dataset."""

from selgap.data.dataset import Dataset
from selgap.definitions import load
from selgap.pipeline.planning.settings import Derive
from selgap.pipeline.store.job import Job


def run(job: Job[Derive]) -> None:
    source = {"folder": job.input("source") / "files"} if "source" in job.inputs else {}
    base = Dataset.load(job.input("base"))
    load(job.settings.loader)(base, **source, **job.settings.options).save(job.folder)
