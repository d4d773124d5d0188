"""How numbers are written for readers."""

import numpy as np

from selgap.analysis.intervals import Estimate


def number(value: float) -> str:
    """Four decimals: enough for a gap of 0.002."""
    return "undefined" if np.isnan(value) else f"{round(value, 4) + 0.0:.4f}"


def with_interval(estimate: Estimate) -> str:
    low, high = estimate.interval
    return number(estimate.value) + ("" if np.isnan(low) else f" [{number(low)}, {number(high)}]")
