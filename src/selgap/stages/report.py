"""Write a preset's report."""

import logging
from pathlib import Path

from selgap.files import write_text
from selgap.planning.outputs import WriteReport
from selgap.report.document import render
from selgap.report.series import without_impossible
from selgap.store.job import Job

log = logging.getLogger(__name__)


def run(job: Job[WriteReport], path: Path) -> None:
    settings = without_impossible(job.settings)
    write_text(path, render(settings, path.parent / "figures", list(job.inputs.values())))
    log.info("Wrote %s", path)
