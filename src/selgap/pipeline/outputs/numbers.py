"""How a value and its spread are written in a table's cell."""

from dataclasses import dataclass, field

import numpy as np

from selgap.analysis.intervals import Estimate
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.series import NOT_RUN, by_seed, described, estimate
from selgap.pipeline.planning.outputs import Series


@dataclass(frozen=True)
class Numbers:
    """The values of a `group` of series, with which `spread`, and with areas times `scale`.

    `notes` collects what a reader must know of the cells that it has written, and of no others.
    """

    group: list[Series]
    spread: str = "interval"
    scale: float = 1
    notes: dict[str, None] = field(default_factory=dict)

    def title(self, name: str) -> str:
        factor, title = self._factor(name), described(name, self.group).title
        return title + (f" \N{MULTIPLICATION SIGN}{factor:g}" if factor != 1 else "")

    def plain(self, value: float, name: str) -> str:
        """To the same precision as four decimals of the unscaled value."""
        decimals = max(4 - int(np.floor(np.log10(self._factor(name)))), 0)
        return "undefined" if np.isnan(value) else f"{value * self._factor(name):z.{decimals}f}"

    def with_interval(self, own: Estimate, name: str) -> str:
        value, low, high = (self.plain(each, name) for each in (own.value, *own.interval))
        return value if np.isnan(own.low) else f"{value} [{low}, {high}]"

    def cell(self, series: Series, name: str, with_spread: bool = True) -> str:
        if not (own := estimate(series, name)):
            return "n/a" if series.results else NOT_RUN
        text = self.plain(own.value, name)
        values = [metrics[name] for metrics in by_seed(series) if name in metrics]
        if len(values) > 1:
            self.notes[captions.MEANS] = None
        if with_spread and self.spread == "sd" and len(values) > 1:
            text += f" \N{PLUS-MINUS SIGN} {self.plain(float(np.std(values, ddof=1)), name)}"
            self.notes[captions.DEVIATION] = None
        elif with_spread and self.spread != "sd" and not np.isnan(own.low):
            text = self.with_interval(own, name)
            self.notes[captions.INTERVALS[own.over]] = None
        ends = [estimate(series, name + end) for end in ("_low", "_high")]
        if all(ends):
            text += f" ({' to '.join(self.plain(end.value, name) for end in ends if end)})"
            self.notes[captions.BRACKETS] = None
        return text

    def _factor(self, name: str) -> float:
        return self.scale if described(name, self.group).is_area else 1
