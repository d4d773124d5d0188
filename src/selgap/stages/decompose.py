"""Measure one method's predictions on one split: areas, calibration and the error budget."""

from dataclasses import replace

from selgap import checks
from selgap.analysis.measure import Measurement
from selgap.analysis.scores import Score, Stored
from selgap.analysis.slack import threshold_noise
from selgap.checks import Array
from selgap.data.annotations import Annotations
from selgap.definitions import load
from selgap.predictions import Predictions
from selgap.results import Result
from selgap.splits import read_split
from selgap.study.job import Job

_SLOW_DRAWS = 200


def run(job: Job) -> None:
    settings, (rows, population) = job.settings, _rows(job)
    scores = checks.numbers(_score(job)(rows), settings.get("fit", settings["score"]))
    measurement = Measurement(replace(rows, features=None), scores, settings["bins"], population)
    metrics, curves = measurement.metrics(), measurement.curves()
    facts = rows.provenance
    metrics |= {name: facts[name] for name in ("temperature", "training_loss") if name in facts}
    if held_out := facts.get("validation_rows") or facts.get("members", [{}])[0].get(
        "validation_rows"
    ):
        metrics["threshold_noise"] = float(threshold_noise(curves["coverage"], held_out).mean())
    draws = measurement.headline_draws(settings["draws"])
    if settings["bootstrap_all"]:  # there are no other seeds to take an interval over
        draws = measurement.all_draws(min(settings["draws"], _SLOW_DRAWS)) | draws
    Result(len(rows), metrics, draws, curves).save(job.folder)


def _score(job: Job) -> Score:
    settings = job.settings
    if "fit" in settings:
        validation = read_split(job.input("validation"), "validation")
        return load(settings["fit"])(validation, **settings["options"])
    return load(settings["score"]) if ":" in settings["score"] else Stored(settings["score"])


def _rows(job: Job) -> tuple[Predictions, Array | None]:
    """The rows, and if they are an annotated subset, the ids of the split they are part of."""
    split, folder = job.settings["split"], job.input("predictions")
    if "annotations" not in job.inputs:
        return read_split(folder, split), None
    subsets = Annotations.load(job.input("annotations")).subsets
    if split not in subsets:
        raise ValueError(f"The annotations have no split `{split}`, only {list(subsets)}.")
    if job.settings["fitted"] and subsets[split].of_split == "validation":
        raise ValueError("This method was fitted on the annotated rows. Select one without a fit.")
    whole = read_split(folder, subsets[split].of_split)
    return subsets[split].select(whole), whole.ids
