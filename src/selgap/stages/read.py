"""Store an imported model's file as `Predictions`."""

import logging
from dataclasses import fields
from pathlib import Path

from selgap.readers.layout import Layout
from selgap.readers.reading import read
from selgap.splits import split_file
from selgap.study.job import Job

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    flags, known = job.settings["flags"], [field.name for field in fields(Layout)]
    if unknown := sorted(flags.keys() - set(known)):
        raise ValueError(f"`read` has no key `{unknown[0]}`. Known: {', '.join(known)}.")
    flags = flags | {
        key: tuple(map(str, value if isinstance(value, list) else [value]))
        for key, value in flags.items()
        if key in ("group", "score", "outside")
    }
    reading = read(Path(job.hints["path"]), Layout(**flags))
    log.info("%s", " ".join(reading.notes))
    rows = reading.floored if job.settings["floor"] else reading.rows
    rows.save(split_file(job.folder, job.settings["split"]))
