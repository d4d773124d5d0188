"""Write a figure as PDF and PNG."""

from pathlib import Path

from selgap.report.figures import save
from selgap.study.job import Job


def run(job: Job, *paths: Path) -> None:
    save(job.settings, list(paths))
