"""95% intervals: over rows, over seeds, and for a difference over both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, stdtrit

from selgap.analysis.metrics import metric
from selgap.checks import Array

Interval = tuple[float, float]
FEWEST_ERRORS = 30
# Whether an area is a mean over the errors or over all rows, and what an error adds to it at a
# place from 0, the surest row, to 1.
_ONE_MORE_ERROR: dict[str, tuple[bool, Callable[[Array], Array]]] = {
    **dict.fromkeys(("aurc", "eaurc", "gap"), (False, lambda place: -np.log(place))),
    "augrc": (False, lambda place: 1 - place),
    "naurc": (True, lambda place: -np.log(place)),
    **dict.fromkeys(
        ("auroc", "aupr", "outside_auroc", "outside_aupr"), (True, lambda place: place)
    ),
}
# Noise keeps these above 0 in every sample, so they can be bounded only from above.
_NEVER_ZERO = ("equal_mass_ece", "classwise_ece", "multicalibration")


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, which is `over` rows, seeds or both. NaN is undefined."""

    value: float = np.nan
    interval: Interval = (np.nan, np.nan)
    over: str = ""

    @property
    def low(self) -> float:
        return self.interval[0]

    @property
    def high(self) -> float:
        return self.interval[1]


@dataclass(frozen=True, eq=False)
class Drawn:
    """A value with its bootstrap draws, from so many independent `rows` and `errors`.

    `bias` is the most by which the value can be expected to be too high and too low.
    Subtracting pairs the draws.
    """

    value: float
    draws: Array
    rows: float = np.inf
    errors: float = np.inf
    bias: tuple[float, float] = (0, 0)

    def __sub__(self, other: "Drawn") -> "Drawn":
        count = min(len(self.draws), len(other.draws))
        scarcer = min(self, other, key=lambda side: side.rarer)
        bias = self.bias[0] + other.bias[1], self.bias[1] + other.bias[0]
        draws = self.draws[:count] - other.draws[:count]
        return Drawn(self.value - other.value, draws, scarcer.rows, scarcer.errors, bias)

    @property
    def rarer(self) -> float:
        """How many rows have the rarer outcome, right or wrong."""
        return min(self.errors, self.rows - self.errors) if np.isfinite(self.rows) else np.inf


def over_rows(drawn: Drawn, name: str | None = None, tail: float = 0.025) -> Estimate:
    """The interval of the metric of that name, or without one of a difference or a loss.

    With few errors, plain percentiles are too narrow. The areas allow for that. Any other figure
    that depends on the errors gets no interval from fewer than `FEWEST_ERRORS`.
    """
    value, draws = float(drawn.value), drawn.draws[np.isfinite(drawn.draws)]
    if name == "accuracy" and np.isfinite(drawn.rows):
        return share(value * drawn.rows, drawn.rows)
    if not len(draws) or np.isnan(value):
        return Estimate(value)
    if name and name in _ONE_MORE_ERROR and np.isfinite(drawn.rows):
        low, high = _of_area(name, replace(drawn, draws=draws), tail)
    elif drawn.rarer < FEWEST_ERRORS and (value or draws.any() or not drawn.rarer):
        return Estimate(value)
    else:
        # A few confident errors make most of such a figure, so it has fewer degrees of freedom.
        draws = draws + (value - draws.mean() if any(drawn.bias) else 0)
        low, high = np.quantile(_widened(value, draws, drawn.rarer / 4), [tail, 1 - tail])
        low, high = 0 if name in _NEVER_ZERO else low - drawn.bias[0], high + drawn.bias[1]
    return Estimate(value, _within((min(low, value), max(high, value)), name), "rows")


def _of_area(name: str, drawn: Drawn, tail: float) -> Interval:
    """Each end allows for one more error, anywhere in the ranking.

    Clopper and Pearson's interval does the same for a share. A bootstrap alone cannot imagine a
    confident error where it has seen none.
    """
    rng = np.random.default_rng(0)
    draws = np.tile(drawn.draws, -(-4000 // len(drawn.draws)))
    weight, place = rng.exponential(size=len(draws)), rng.random(len(draws))
    is_mean, worth = _ONE_MORE_ERROR[name]
    count = drawn.rarer if is_mean else drawn.rows
    draws = _widened(drawn.value, draws, count)
    moved = draws + weight * (worth(place) - draws) / (count + weight)
    return np.quantile(np.minimum(draws, moved), tail), np.quantile(
        np.maximum(draws, moved), 1 - tail
    )


def _widened(value: float, draws: Array, count: float) -> Array:
    """From the spread of a sample to Student's."""
    if not np.isfinite(count):
        return draws
    count = max(count, 2)
    return value + (draws - value) * np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / 1.96


def of_ece(bins: Mapping[str, Array], copies: float = 1) -> Estimate:
    """From the `bins` of a reliability diagram.

    Noise can only add to the error of a bin that is calibrated, so such bins lower the low end.
    """
    surplus, spread, unclear = _bins(bins, copies)
    noise = np.random.default_rng(0).normal(0, spread, (4000, len(spread)))
    excess = np.quantile(np.where(unclear, abs(noise), noise).sum(axis=1), 0.975)
    value = float(abs(surplus).sum())
    high = value + 1.96 * np.sqrt((spread**2).sum())
    return Estimate(value, _within((value - excess, high), "ece"), "rows")


def ece_bias(bins: Mapping[str, Array], copies: float = 1) -> float:
    """By how much the ECE is too high on average, if every bin that may be calibrated is."""
    _, spread, unclear = _bins(bins, copies)
    return float(np.sqrt(2 / np.pi) * spread[unclear].sum())


def _bins(bins: Mapping[str, Array], copies: float) -> tuple[Array, ...]:
    """Each filled bin's part of the ECE, its standard error, and whether it may be 0."""
    total, filled = bins["bin_rows"].sum(), bins["bin_rows"] > 0
    rows, confidence, correct = (
        bins[f"bin_{key}"][filled] for key in ("rows", "confidence", "correct")
    )
    surplus = (correct - confidence) / total
    rates = (correct + 2 * copies) / (rows + 4 * copies), confidence / rows
    variance = np.maximum(*(rate * (1 - rate) for rate in rates)) * rows / total
    variance += (surplus * total / rows - surplus.sum()) ** 2 * rows / total
    spread = np.sqrt(variance * copies / total)
    return surplus, spread, abs(surplus) < 3 * spread


def share(count: float, total: float) -> Estimate:
    """With Clopper and Pearson's exact interval."""
    if not total:
        return Estimate()
    low = betaincinv(count, total - count + 1, 0.025) if count else 0.0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1.0
    return Estimate(count / total, (low, high), "rows")


def over_seeds(values: Sequence[float] | Array, name: str | None = None) -> Estimate:
    """Student's t interval for the mean."""
    mean, count = np.mean(values), len(values)
    half = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count)
    return Estimate(float(mean), _within((mean - half, mean + half), name), "seeds")


def resample_seeds(
    before: Array,
    after: Array,
    paired: bool,
    is_ensemble: tuple[bool, bool] = (False, False),
    lent: Array | None = None,
) -> tuple[Array, Array]:
    """From two (seeds, row draws) tables, draws of each side's mean over both seeds and rows.

    Both sides draw the same seeds if `paired`. A lone ensemble cannot show how it would vary with
    its seeds, so it is taken to vary as much as the mean of the other side's seeds. Given the
    values of other seeds as `lent`, a lone ensemble varies as their mean, and a lone run as one.
    """
    rng, sides = np.random.default_rng(0), []
    for own, other, borrows in zip((before, after), (after, before), is_ensemble, strict=True):
        by_seed = (other if borrows and len(own) == 1 else own).mean(axis=1)
        if lent is not None and len(own) == 1:
            by_seed = lent if borrows else lent * np.sqrt(len(lent))
        source = np.random.default_rng(0) if paired else rng
        seeds = source.integers(len(by_seed), size=(len(by_seed), own.shape[1]))
        # A plain resample of five seeds finds an effect in 14% of null cases.
        strays = _widened(0, by_seed[seeds].mean(axis=0) - by_seed.mean(), len(by_seed))
        sides.append(own.mean(axis=0) + strays)
    return sides[0], sides[1]


def _within(interval: Interval, name: str | None) -> Interval:
    limits = (metric(name).lowest, metric(name).highest) if name else (-np.inf, np.inf)
    low, high = np.clip(interval, *limits)
    return float(low), float(high)
