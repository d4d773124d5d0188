"""Write a figure as PDF and PNG, and its numbers as CSV."""

from pathlib import Path

from selgap.pipeline.outputs.figures import save
from selgap.pipeline.outputs.series import without_impossible
from selgap.pipeline.planning.outputs import DrawFigure
from selgap.pipeline.store.job import Job


def run(job: Job[DrawFigure], *paths: Path) -> None:
    save(without_impossible(job.settings), list(paths))
