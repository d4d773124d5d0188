"""A series is one cell of the study with a result for each seed. This reads and summarises it."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from selgap.analysis.intervals import over_draws, over_seeds
from selgap.checks import Array
from selgap.results import Result

Series = dict[str, Any]
NOT_RUN = "not run"
DIMENSIONS = ("dataset", "split", "model", "method")
_SIGNED = {"capacity", "residual", "shift", "advantage", "advantage_change", "mmd"}
_SHARES = {"accuracy", "auroc", "aupr", "outside_auroc", "outside_aupr", "mmd_p", "option_mass"}


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    interval_over: str


def results(series: Series) -> list[Result]:
    return [_load(Path(folder).resolve()) for folder in series["results"]]


_load = cache(Result.load)


def by_seed(series: Series) -> list[dict[str, float]]:
    """Each replicate's metrics, with the one that only the seeds together define."""
    found = [dict(result.metrics) for result in results(series)]
    if len(found) > 1 and "training_loss" in found[0]:
        lowest = min(metrics["training_loss"] for metrics in found)
        for metrics in found:
            metrics["optimisation_slack"] = metrics["training_loss"] - lowest
    return found


def estimate(series: Series, metric: str) -> Estimate | None:
    """The mean over seeds with its 95% interval, or None where the metric does not apply."""
    values = [metrics[metric] for metrics in by_seed(series) if metric in metrics]
    if not values:
        return None
    if len(values) > 1:
        floor = -np.inf if metric.removesuffix("_low").removesuffix("_high") in _SIGNED else 0
        low, high = np.clip(over_seeds(values), floor, 1 if metric in _SHARES else np.inf)
        return Estimate(float(np.mean(values)), float(low), float(high), "seeds")
    draws = results(series)[0].draws.get(metric)
    if draws is None:
        return Estimate(float(values[0]), np.nan, np.nan, "")
    return Estimate(float(values[0]), *over_draws(draws), "rows")


def mean(series: Series, metric: str) -> float:
    found = estimate(series, metric)
    return np.nan if found is None else found.value


def curves(series: Series, name: str) -> Array:
    """One row a replicate."""
    return np.array([result.curves[name] for result in results(series)])


def varying(group: list[Series]) -> list[str]:
    return [key for key in DIMENSIONS if len({series["titles"][key] for series in group}) > 1]


def label(series: Series, dimensions: list[str] | tuple[str, ...] = DIMENSIONS) -> str:
    """The titles along these dimensions. The plain test split goes without saying."""
    plain = len(dimensions) > 1 and series["titles"]["split"] == "test"
    return ", ".join(series["titles"][key] for key in dimensions if key != "split" or not plain)


def identity(series: Series) -> dict[str, str]:
    return {
        key: series[key] or "" for key in ("dataset", "evaluate_on", "split", "model", "method")
    }
