"""Ensemble the members, fit a calibrator on the validation rows, and apply it to the others."""

from dataclasses import replace

from selgap.definitions import load
from selgap.splits import read_members, split_file, split_names
from selgap.study.job import Job


def run(job: Job) -> None:
    members, calibration = job.numbered_inputs("member"), None
    if calibrator := job.settings["calibrator"]:
        validation = read_members(job.numbered_inputs("validation"), "validation")
        calibration = load(calibrator)(validation, **job.settings["options"])
    for split in split_names(members[0]):
        if calibration and split == "validation":
            continue  # what was fitted on these rows is never evaluated on them
        rows = read_members(members, split)
        rows = calibration(rows) if calibration else rows
        replace(rows, features=None).save(split_file(job.folder, split))
