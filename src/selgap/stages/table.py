"""Write a table as CSV, Markdown and LaTeX."""

from pathlib import Path

from selgap.files import write_text
from selgap.report.formats import to_csv, to_latex, to_markdown
from selgap.report.tables import build
from selgap.study.job import Job


def run(job: Job, csv: Path, markdown: Path, latex: Path) -> None:
    table = build(job.settings)
    for path, write in ((csv, to_csv), (markdown, to_markdown), (latex, to_latex)):
        write_text(path, write(table))
