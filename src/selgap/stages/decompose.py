"""Measure one method's predictions on one split: areas, calibration and the error budget."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np

from selgap import checks
from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.crossfit import CrossFit
from selgap.analysis.measure import Measurement
from selgap.analysis.operating import resampled
from selgap.analysis.registry import build
from selgap.analysis.scores import Score
from selgap.analysis.slack import threshold_noise
from selgap.checks import Array
from selgap.data.annotations import Annotations
from selgap.definitions import bound
from selgap.errors import InputError, NotApplicableError
from selgap.pipeline.planning.settings import Decompose, Witness
from selgap.pipeline.results import LAST_LAYER, Result, attempt, in_class_order, read_split
from selgap.pipeline.store.job import Job
from selgap.predictions import NO_CLASS, Predictions


def run(job: Job[Decompose]) -> None:
    attempt(_measure, job)


def _measure(job: Job[Decompose]) -> None:
    settings, (rows, population) = job.settings, rows_of(job)
    scores = checks.numbers(scores_of(job, rows), settings.fit or settings.score)
    bootstrap = Bootstrap(rows.ids, settings.draws, population)
    measurement = Measurement(replace(rows, features=None), scores, settings.bins, bootstrap)
    metrics, curves = measurement.metrics(), measurement.curves()
    facts = rows.provenance
    metrics |= {name: facts[name] for name in ("temperature", "training_loss") if name in facts}
    if held_out := facts.get("validation_rows") or facts.get("members", [{}])[0].get(
        "validation_rows"
    ):
        metrics["threshold_noise"] = float(threshold_noise(curves["coverage"], held_out).mean())
    draws = measurement.draws(every_metric=settings.bootstrap_all)
    for name, own in settings.metrics.items():
        try:
            drawn = resampled(bound(own), scores, measurement.rows, bootstrap)
        except NotApplicableError:
            continue
        except Exception as error:
            raise RuntimeError(f"The metric `{name}` failed with {error!r}.") from error
        metrics[name], draws[name] = drawn.value, drawn.draws
    Result(len(rows), metrics, draws, curves, notes=_collapse(rows)).save(job.folder)


def scores_of(job: Job[Decompose] | Job[Witness], rows: Predictions) -> Array:
    """No score sees the labels. A user's gets a copy of the rows, in case it changes them."""
    is_shipped = (job.settings.fit or job.settings.score).startswith("selgap.")
    blind = replace(rows if is_shipped else deepcopy(rows), labels=np.full(len(rows), NO_CLASS))
    return _score(job, rows)(blind)


def _score(job: Job[Decompose] | Job[Witness], rows: Predictions) -> Score:
    settings = job.settings
    if not settings.fit:
        return build(settings.score)
    fit = partial(build, settings.fit, **settings.options or {})
    if folder := job.optional_input("last_layer"):
        layer = np.load(folder / LAST_LAYER).astype(np.float64)
        fit = partial(fit, weights=layer[:, :-1], bias=layer[:, -1])
    known = read_split(job.input(settings.fit_on), settings.crossed or settings.fit_on)
    known = in_class_order(known, rows)
    return partial(CrossFit(known).scores, fit) if settings.crossed else fit(known)


def rows_of(job: Job[Decompose] | Job[Witness]) -> tuple[Predictions, Array | None]:
    """The rows, and if they are an annotated subset, the ids of the split they are part of."""
    split, folder = job.settings.split, job.input("predictions")
    if "annotations" not in job.inputs:
        return read_split(folder, split), None
    subsets = Annotations.load(job.input("annotations")).subsets
    if split not in subsets:
        raise InputError(f"The annotations have no split `{split}`, only {list(subsets)}.")
    if job.settings.fitted and subsets[split].of_split == "validation":
        raise InputError("This method was fitted on the annotated rows. Select one without a fit.")
    whole = read_split(folder, subsets[split].of_split)
    return subsets[split].select(whole), whole.ids


def _collapse(rows: Predictions) -> list[str]:
    """A model with an output for abstaining can learn to choose it always, and then little else."""
    if "keep_odds" not in rows.scores or (share := (rows.scores["keep_odds"] < 0).mean()) < 0.5:
        return []
    return [f"The training collapsed: the model prefers to abstain on {share:.0%} of the rows."]
