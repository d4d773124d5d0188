"""Keep the result of the swept value whose AURC on the validation rows is lowest."""

from dataclasses import replace

import numpy as np

from selgap.pipeline.planning.settings import Choose
from selgap.pipeline.results import Result
from selgap.pipeline.store.job import Job


def run(job: Job[Choose]) -> None:
    settings = job.settings
    trials = [Result.load(folder) for folder in job.numbered_inputs("validation")]
    aurc = [trial.metrics.get("aurc", np.inf) for trial in trials]  # one not run has none
    by_value = np.reshape(aurc, (len(settings.values), -1)).mean(axis=1)
    best = int(by_value.argmin())
    result = Result.load(job.numbered_inputs("candidate")[best])
    tried = ", ".join(
        f"{value} gave {area:.4f}" if np.isfinite(area) else f"{value} did not apply"
        for value, area in zip(settings.values, by_value, strict=True)
    )
    note = f"{settings.setting} is {settings.values[best]}, by the validation AURC: {tried}."
    replace(result, chosen=best, notes=[note, *result.notes]).save(job.folder)
