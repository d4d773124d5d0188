"""A panel as it is drawn: its axes, what its legend will say, and the numbers behind it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from selgap.checks import Array
from selgap.pipeline.outputs.series import identity
from selgap.pipeline.planning.outputs import Series
from selgap.report.rendering import Record
from selgap.report.style import GREY

_BAND = 0.3  # opacity


@dataclass
class Canvas:
    """`values` follow their labels in the legend. `keys` explain styles that all series share."""

    axes: Axes
    shows_risk: bool = False
    values: dict[str, str] = field(default_factory=dict)
    keys: dict[str, Artist] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)

    def line(self, series: Series, name: str, x: Array, by_seed: Array, **style: Any) -> None:
        """The mean over seeds, in a band from the lowest seed to the highest."""
        if len(by_seed) > 1:
            ends = by_seed.min(axis=0), by_seed.max(axis=0)
            self.axes.fill_between(x, *ends, color=style["color"], alpha=_BAND, lw=0)
            self.explain_shade("lowest to highest seed", _BAND)
        self.axes.plot(x, self.mean(series, name, x, by_seed), **style)

    def mean(self, series: Series, name: str, x: Array, by_seed: Array) -> Array:
        """Record the mean and the range over seeds, and return the mean."""
        ends = (by_seed.min(axis=0), by_seed.max(axis=0)) if len(by_seed) > 1 else ()
        self.records += points(series, name, x, by_seed.mean(axis=0), *ends)
        return by_seed.mean(axis=0)

    def explain_line(self, text: str, **style: Any) -> None:
        self.keys[text] = Line2D([], [], color=GREY, linewidth=0.8, **style)

    def explain_shade(self, text: str, opacity: float) -> None:
        self.keys[text] = Patch(color=GREY, alpha=opacity, linewidth=0)


def points(
    series: Series, name: str, x: Any, y: Any, low: Any = np.nan, high: Any = np.nan
) -> list[Record]:
    """Rows of a figure's CSV file."""
    return [
        {**identity(series), "quantity": name}
        | dict(zip(("x", "y", "low", "high"), map(float, point), strict=True))
        for point in np.broadcast(x, y, low, high)
    ]
