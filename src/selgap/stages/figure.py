"""Write a figure as PDF and PNG, and its numbers as CSV."""

from pathlib import Path

from selgap.planning.outputs import DrawFigure
from selgap.report.figures import save
from selgap.report.series import without_impossible
from selgap.store.job import Job


def run(job: Job[DrawFigure], *paths: Path) -> None:
    save(without_impossible(job.settings), list(paths))
