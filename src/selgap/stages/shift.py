"""The shift term, beside a test of whether the inputs have shifted at all."""

from selgap.analysis.shift import mmd_test
from selgap.pipeline.planning.settings import Shift
from selgap.pipeline.results import Result, attempt, read_split
from selgap.pipeline.store.job import Job


def run(job: Job[Shift]) -> None:
    attempt(_measure, job)


def _measure(job: Job[Shift]) -> None:
    source, shifted = (Result.load(job.input(f"{side}_result")) for side in ("source", "shifted"))
    mmd, p_value = mmd_test(
        read_split(job.input("source"), job.settings.source_split),
        read_split(job.input("shifted"), job.settings.split),
    )
    metrics = {name: shifted.metrics[name] for name in ("accuracy", "eaurc")}
    draws = {name: shifted.draws[name] for name in metrics}
    metrics |= {"shift": metrics["eaurc"] - source.metrics["eaurc"], "mmd": mmd, "mmd_p": p_value}
    draws["shift"] = draws["eaurc"] - source.draws["eaurc"]
    Result(shifted.rows, metrics, draws).save(job.folder)
