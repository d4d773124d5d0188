"""Store an imported model's file as `Predictions`."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from selgap.analysis.copies import repeats
from selgap.analysis.scores import confidence, msp
from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.planning.settings import Read
from selgap.pipeline.results import read_split, split_file
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions
from selgap.readers.columns.groups import NO_CLUSTER
from selgap.readers.columns.layout import layout_of
from selgap.readers.columns.names import spelling
from selgap.readers.formats.sheet import UnclearError
from selgap.readers.interpreting import read
from selgap.readers.reading import Reading

log = logging.getLogger(__name__)
_MOST_SHARED = 0.1  # real datasets hold a few natural duplicates


def run(job: Job[Read]) -> Json:
    flags, settings = job.settings.flags, job.settings
    path, labels = Path(str(job.hints.path)), job.hints.labels
    if source := job.optional_input("source"):
        path = source / "files" / settings.contents
        labels = settings.labels and str(source / "files" / settings.labels)
    try:
        layout = layout_of({"cluster": NO_CLUSTER} | flags)
        reading = read(path, layout, labels, features=True)
    except UnclearError as error:
        offers = [f"Try `read: {json.dumps(flags | offer)}`." for offer in error.offers]
        remedy = "Under `read`, a flag such as --label-base is `label_base`."
        raise InputError("\n".join([f"{error} {remedy}", *error.__notes__, *offers])) from None
    log.info("%s", " ".join([*reading.notes, *reading.warnings]))
    if reading.clusters is not None or (
        reading.ids is not None and len(np.unique(reading.ids)) < len(reading.ids)
    ):
        raise InputError(
            f"{reading.name}: some rows share an id or a cluster. The pipeline takes rows as "
            "independent, so keep one of each, or use `selgap audit`."
        )
    rows = reading.floored if job.settings.floor else reading.rows
    if validation := job.optional_input("validation"):
        _refuse_shared(read_split(validation, "validation"), rows, reading)
    named = {"classes": [spelling(name) for name in reading.classes]} if reading.classes else {}
    rows = replace(rows, provenance={**rows.provenance, **named})
    rows.save(split_file(job.folder, job.settings.split))
    return {"faults": 0 if reading.faults is None else int((reading.faults != "").sum())}


def _refuse_shared(fitted_on: Predictions, rows: Predictions, reading: Reading) -> None:
    """Whatever the order and the ids of the two files."""
    sides = [confidence(own) if own.has_probabilities else msp(own) for own in (fitted_on, rows)]
    is_same = len(fitted_on) == len(rows) > 9 and np.allclose(
        np.sort(sides[0]), np.sort(sides[1]), 0, 1e-4
    )
    share = float(is_same and fitted_on.correct.sum() == rows.correct.sum())
    tables = [replace(reading, rows=own).outputs for own in (fitted_on, rows)]
    if tables[0].shape[1] == tables[1].shape[1]:
        first, is_copy = repeats(np.sort(np.vstack(tables)), reading.kind == "probabilities")
        shared = (is_copy & (first < len(fitted_on)))[len(fitted_on) :]
        share = max(share, shared.sum() / min(len(fitted_on), len(rows)))
    if share > _MOST_SHARED:
        raise InputError(
            f"{reading.name} and the `validation` file hold the same rows ({min(share, 1):.0%} of "
            "the smaller). A method may not be fitted on the rows that judge it: give other ones."
        )
