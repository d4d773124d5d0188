"""Reading and summarising a series: one cell of the study, with a result for each seed."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from selgap.analysis.curves import AREAS
from selgap.analysis.intervals import Drawn, Estimate, ece_bias, of_ece, over_rows, over_seeds
from selgap.analysis.metrics import Metric
from selgap.analysis.metrics import metric as built_in
from selgap.checks import Array
from selgap.errors import InputError
from selgap.pipeline.planning.outputs import Series
from selgap.pipeline.results import RESULT, Result
from selgap.report.rendering import Record

NOT_RUN = "not run"
# The metrics that rest mostly on the wrong rows, and so are uncertain where those are few.
_OF_ERRORS = {*AREAS, "ece", "nll", "brier", "residual", "shift"}
_OF_ERRORS |= {"witnessed_left", "witnessed_ranking", "witnessed_capacity"}
_OF_ERRORS |= {"risk_of_model", "risk_left"}
DIMENSIONS = ("dataset", "split", "model", "method")


def results(series: Series) -> list[Result]:
    folders = [Path(folder).resolve() for folder in series.results]
    return [_load(folder, (folder / RESULT).stat().st_mtime_ns) for folder in folders]


@cache
def _load(folder: Path, written: int) -> Result:
    """A notebook may outlive a forced run, so the time of writing is part of the key."""
    return Result.load(folder)


def without_impossible(settings: Any) -> Any:
    """A figure's or table's settings, where a method that did not apply has no results."""
    if isinstance(settings, Series):
        reason = next(filter(None, (result.not_run for result in results(settings))), None)
        return replace(settings, seeds=[], results=[], not_run=reason) if reason else settings
    if isinstance(settings, list | tuple):
        return type(settings)(map(without_impossible, settings))
    if isinstance(settings, dict):
        return {key: without_impossible(inner) for key, inner in settings.items()}
    if is_dataclass(settings) and not isinstance(settings, type):
        parts = {part.name: getattr(settings, part.name) for part in fields(settings)}
        return replace(settings, **without_impossible(parts))
    return settings


def by_seed(series: Series) -> list[dict[str, float]]:
    """Each replicate's metrics, with the one that only the seeds together define."""
    replicates = [dict(result.metrics) for result in results(series)]
    if len(replicates) > 1 and "training_loss" in replicates[0]:
        lowest = min(metrics["training_loss"] for metrics in replicates)
        for metrics in replicates:
            metrics["optimisation_slack"] = metrics["training_loss"] - lowest
    return replicates


def described(name: str, group: Iterable[Series]) -> Metric:
    """A built-in metric, or one of the config's that these series were measured by."""
    if own := next((series.metrics[name] for series in group if name in series.metrics), None):
        lowest, highest = (0, 1) if own.is_share else (-np.inf, np.inf)
        return Metric(own.title, lowest, highest, own.better)
    return built_in(name)


def estimate(series: Series, metric: str) -> Estimate | None:
    """The mean over seeds with its 95% interval, or None where the metric does not apply."""
    if metric not in series.metrics:
        return _estimate(series, metric, metric)
    if own := _estimate(series, metric, None):
        if series.metrics[metric].is_share and (own.value < 0 or own.value > 1):
            raise InputError(f"`{metric}` is {own.value:.3g}, so no share. Remove its `is_share`.")
        low, high = np.clip(own.interval, *described(metric, [series])[1:3])
        if low == high and own.over == "rows":  # no sample can show an error that no row has
            return Estimate(own.value)
        return replace(own, interval=(low, high))
    return None


def _estimate(series: Series, metric: str, kind: str | None) -> Estimate | None:
    values = [metrics[metric] for metrics in by_seed(series) if metric in metrics]
    if not values:
        return None
    if len(values) > 1:
        return over_seeds(values, kind)
    (result,) = results(series)
    if metric == "ece":
        return replace(of_ece(result.curves), value=float(values[0]))
    if metric not in result.draws:
        return Estimate(float(values[0]))
    return over_rows(drawn(series, metric, result.draws[metric]), kind)


def drawn(series: Series, metric: str, draws: Array) -> Drawn:
    """These draws of its mean, with what an interval must know of its rows."""
    measured = results(series)
    bias = np.mean([ece_bias(result.curves) for result in measured]) if metric == "ece" else 0
    own = Drawn(mean(series, metric) if len(measured) > 1 else measured[0].metrics[metric], draws)
    if metric not in _OF_ERRORS or "accuracy" not in measured[0].metrics:
        return own
    rows = measured[0].rows
    errors = rows * (1 - np.mean([result.metrics["accuracy"] for result in measured]))
    return replace(own, rows=rows, errors=round(errors, 6), bias=(float(bias), 0))


def mean(series: Series, metric: str) -> float:
    return (estimate(series, metric) or Estimate()).value


def size(series: Series) -> int:
    return results(series)[0].rows if series.results else 0


def curves(series: Series, name: str) -> Array:
    """One row a replicate."""
    return np.array([result.curves[name] for result in results(series)])


def varying(group: list[Series]) -> list[str]:
    return [key for key in DIMENSIONS if len({series.titles[key] for series in group}) > 1]


def label(series: Series, dimensions: list[str] | tuple[str, ...] = DIMENSIONS) -> str:
    """The titles along these dimensions. The plain test split goes without saying."""
    plain = len(dimensions) > 1 and series.titles["split"] == "test"
    return ", ".join(series.titles[key] for key in dimensions if key != "split" or not plain)


def identity(series: Series) -> dict[str, str]:
    keys = ("dataset", "evaluate_on", "split", "model", "method")
    return {key: getattr(series.cell, key) or "" for key in keys}


def as_record(own: Estimate | None) -> Record:
    own = own or Estimate()
    return {"value": own.value, "low": own.low, "high": own.high, "interval_over": own.over}
