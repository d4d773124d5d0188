"""What was found of a cascade. `to_dict` gives the layout of `cascade.json`."""

from dataclasses import dataclass

from selgap.checks import Array


@dataclass(frozen=True)
class Way:
    """A certified rule on the rows that tested it: the share that each tier answers, and so on.

    `failures` is the share that the promise limits, and `error_rate` that among the answered rows.
    """

    shares: list[float]
    reviewed: float
    cost: float
    error_rate: float | None
    failures: float | None


@dataclass(frozen=True)
class Tier:
    """`price` is a mean, `rule` its threshold in words, and `alone` its own policy, if any."""

    file: str
    price: float
    accuracy: float
    rule: str | None
    alone: Way | None
    notes: list[str]


@dataclass(frozen=True)
class Frontier:
    """The lowest cost for each rate of failures, as the fitting rows suggest."""

    cost: Array
    failures: Array


@dataclass(frozen=True)
class CascadeFindings:
    """If `against_last`, the last tier's answers stood in for the labels."""

    n: int
    rows: int
    flag: str
    promise: str
    rate: str
    limit: float
    delta: float
    review_cost: float | None
    against_last: bool
    decision: Way
    tiers: list[Tier]
    frontiers: dict[str, Frontier]
    warnings: list[str]
