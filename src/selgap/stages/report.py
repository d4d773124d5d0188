"""Write a preset's report."""

import logging
from pathlib import Path

from selgap.files import write_text
from selgap.report.page import render
from selgap.study.job import Job

log = logging.getLogger(__name__)


def run(job: Job, path: Path) -> None:
    write_text(path, render(job.settings, path.parent / "figures", list(job.inputs.values())))
    log.info("Wrote %s", path)
