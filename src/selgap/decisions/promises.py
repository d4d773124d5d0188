"""What a policy can promise. Each promise limits the share of failures among certain rows."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError

Kind = Literal["risk", "miss", "precision", "coverage"]


class Cases(NamedTuple):
    """Scored predictions with their labels. `paid` is what accepting each one would cost."""

    scores: Array
    answers: Array
    labels: Array
    paid: Array | None = None

    def take(self, rows: Array) -> "Cases":
        paid = None if self.paid is None else self.paid[rows]
        return Cases(self.scores[rows], self.answers[rows], self.labels[rows], paid)


@dataclass(frozen=True)
class Promise:
    """`target` is the class that a promise on misses or on precision is about."""

    kind: Kind
    limit: float
    target: int = 0

    @property
    def allowed(self) -> float:
        """The largest share of failures that keeps the promise."""
        return self.limit if self.kind in ("risk", "miss") else 1 - self.limit

    def tally(self, cases: Cases, accepted: Array) -> tuple[int, int]:
        """The number of failures, and of the rows that they are a share of."""
        if self.kind == "coverage":
            return int((~accepted).sum()), len(accepted)
        if self.kind == "miss":
            counted = cases.labels == self.target
        else:
            counted = accepted & (self.kind == "risk" or cases.answers == self.target)
        return int((counted & accepted & (cases.answers != cases.labels)).sum()), int(counted.sum())

    def at_stake(self, slots: int) -> Array:
        """For each predicted class, whether accepting it can break the promise."""
        is_target = np.arange(slots) == self.target
        return {"miss": ~is_target, "precision": is_target}.get(self.kind, np.ones(slots, bool))

    def rows_needed(self, delta: float) -> int:
        """The fewest counted rows that can certify it. That few must hold no failure."""
        sets_threshold = self.kind in ("risk", "precision")
        return math.ceil(math.log(delta) / math.log1p(-self.allowed)) + sets_threshold


@dataclass(frozen=True)
class Wishes:
    """The promises as a user asks for them, with classes by name. Each field is a flag."""

    risk: float | None = None
    miss: Mapping[Any, float] | None = None
    precision: Mapping[Any, float] | None = None
    coverage: float | None = None
    review_cost: float | None = None
    delta: float = 0.1

    def __post_init__(self) -> None:
        shares = {"risk": self.risk, "coverage": self.coverage, "delta": self.delta}
        for kind, limits in (("miss", self.miss), ("precision", self.precision)):
            if not isinstance(limits, Mapping | None):
                raise InputError(
                    f"{kind} is {limits!r}. Give a limit for each class, as in {{'fraud': 0.05}}."
                )
            shares |= {f"{kind} of `{name}`": limit for name, limit in (limits or {}).items()}
        for name, share in shares.items():
            is_left_out = share is None and name in ("risk", "coverage")
            if not is_left_out and not (isinstance(share, Real) and 0 < float(share) < 1):
                raise InputError(
                    f"{name} is {share!r}, but it must lie between 0 and 1: 2% is 0.02."
                )
        cost = self.review_cost
        if cost is not None and not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise InputError(f"The review cost is {cost!r}, but it must be a number from 0.")

    def __bool__(self) -> bool:
        numbers = (self.risk, self.coverage, self.review_cost)
        return bool(self.miss or self.precision) or any(own is not None for own in numbers)

    def promises(self, place_of: Callable[[Any], int]) -> list[Promise]:
        """`place_of` turns a class's name into its number."""
        return [
            *([Promise("risk", self.risk)] if self.risk else []),
            *(Promise("miss", r, place_of(name)) for name, r in (self.miss or {}).items()),
            *(Promise("precision", p, place_of(n)) for n, p in (self.precision or {}).items()),
            *([Promise("coverage", self.coverage)] if self.coverage else []),
        ]


def accepts(thresholds: Array, scores: Array, answers: Array) -> Array:
    """Whether each row reaches the threshold of its predicted class.

    The last threshold also serves for all later classes. No score reaches a threshold of NaN.
    """
    return scores >= thresholds[np.minimum(answers, len(thresholds) - 1)]


def accepts_by_group(
    rules: Mapping[str, Array], scores: Array, answers: Array, groups: Array | None
) -> Array:
    """Without `groups`, the one rule has the empty name. A group without a rule is deferred."""
    if groups is None:
        return accepts(rules[""], scores, answers)
    accepted = np.zeros(len(scores), bool)
    for name in rules.keys() & set(groups.tolist()):
        rows = groups == name
        accepted[rows] = accepts(rules[name], scores[rows], answers[rows])
    return accepted
