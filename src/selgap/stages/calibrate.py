"""Ensemble the members, fit a calibrator on the validation rows, and apply it to the others."""

from dataclasses import replace

from selgap.definitions import load
from selgap.planning.settings import Calibrate
from selgap.results import attempt
from selgap.splits import read_members, split_file, split_names
from selgap.store.job import Job


def run(job: Job[Calibrate]) -> None:
    attempt(_calibrate, job)


def _calibrate(job: Job[Calibrate]) -> None:
    members, calibration = job.numbered_inputs("member"), None
    if calibrator := job.settings.calibrator:
        validation = read_members(job.numbered_inputs("validation"), "validation")
        calibration = load(calibrator)(validation, **job.settings.options or {})
    for split in split_names(members[0]):
        if calibration and split == "validation":
            continue  # what was fitted on these rows is never evaluated on them
        rows = read_members(members, split)
        rows = calibration(rows) if calibration else rows
        replace(rows, features=None).save(split_file(job.folder, split))
