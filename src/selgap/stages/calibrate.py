"""Ensemble the members, and calibrate each row by a fit that did not see it."""

from dataclasses import replace
from functools import partial

from selgap.analysis.crossfit import CrossFit
from selgap.definitions import load
from selgap.pipeline.planning.settings import Calibrate
from selgap.pipeline.results import (
    attempt,
    classes_of,
    in_class_order,
    read_members,
    read_split,
    split_file,
    split_names,
)
from selgap.pipeline.store.job import Job


def run(job: Job[Calibrate]) -> None:
    attempt(_calibrate, job)


def _calibrate(job: Job[Calibrate]) -> None:
    settings, members, calibration = job.settings, job.numbered_inputs("member"), None
    if settings.calibrator:
        fit = partial(load(settings.calibrator), **settings.options or {})
        known = read_members(job.numbered_inputs("validation"), settings.crossed or "validation")
        if classes_of(known):
            known = in_class_order(known, read_split(members[0], split_names(members[0])[0]))
        calibration = CrossFit(known).calibration(fit) if settings.crossed else fit(known)
    for split in split_names(members[0]):
        if calibration and split == "validation" and not settings.crossed:
            continue  # what was fitted on these rows is never evaluated on them
        rows = read_members(members, split)
        rows = calibration(rows) if calibration else rows
        replace(rows, features=None).save(split_file(job.folder, split))
