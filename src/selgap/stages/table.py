"""Write a table as CSV, Markdown and LaTeX."""

from pathlib import Path

from selgap.files import write_text
from selgap.pipeline.outputs.series import without_impossible
from selgap.pipeline.outputs.tables import build
from selgap.pipeline.planning.outputs import WriteTable
from selgap.pipeline.store.job import Job
from selgap.report.latex import to_latex
from selgap.report.rendering import to_csv, to_markdown


def run(job: Job[WriteTable], csv: Path, markdown: Path, latex: Path) -> None:
    table = build(job.name, without_impossible(job.settings))
    for path, write in ((csv, to_csv), (markdown, to_markdown), (latex, to_latex)):
        write_text(path, write(table))
