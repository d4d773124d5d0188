"""Write a preset's report."""

import logging
from pathlib import Path

from selgap.files import write_text
from selgap.pipeline.outputs.document import render
from selgap.pipeline.outputs.series import without_impossible
from selgap.pipeline.planning.outputs import WriteReport
from selgap.pipeline.store.job import Job

log = logging.getLogger(__name__)


def run(job: Job[WriteReport], path: Path) -> None:
    settings = without_impossible(job.settings)
    write_text(path, render(settings, path.parent / "figures", list(job.inputs.values())))
    log.info("Wrote %s", path)
