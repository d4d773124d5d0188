"""A promise with its limit, the rows that test it, and the rules that may keep it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from selgap.analysis.certificates import fewest
from selgap.auditing.decisions.kinds import KINDS, STORED_KINDS, PromiseKind
from selgap.checks import Array
from selgap.errors import InputError


class Cases(NamedTuple):
    """Scored predictions with their labels. `costs` is what accepting each one would cost.

    A row that cannot be scored has the score NaN, and is always deferred.
    """

    scores: Array
    answers: Array
    labels: Array
    costs: Array | None = None
    clusters: Array | None = None

    @property
    def ranking(self) -> Array:
        return np.where(np.isnan(self.scores), -np.inf, self.scores)

    def take(self, rows: Array) -> "Cases":
        further = (None if own is None else own[rows] for own in (self.costs, self.clusters))
        return Cases(self.scores[rows], self.answers[rows], self.labels[rows], *further)


@dataclass(frozen=True)
class Promise:
    """`target` is the class that a promise by class is about."""

    kind: PromiseKind
    limit: float
    target: int = 0

    @property
    def allowed(self) -> float:
        """The largest share of failures that keeps the promise."""
        return self.limit if self.kind.limits_failures else 1 - self.limit

    def counted(self, cases: Cases) -> Array:
        """The rows that it would be about, if all were accepted."""
        return self.kind.counted(cases, self.target)

    def tally(self, cases: Cases, accepted: Array) -> tuple[int, int]:
        """The number of failures, and of the rows that they are a share of."""
        failed, counted = self.failures(cases, accepted)
        return int(failed.sum()), int(counted.sum())

    def failures(self, cases: Cases, accepted: Array) -> tuple[Array, Array]:
        """The rows that fail it, and those that it is about."""
        counted = self.counted(cases)
        if self.kind.fails == "of accepted":
            counted = counted & accepted
        wrong = cases.answers != cases.labels
        failed = accepted & wrong if self.kind.is_about_errors else ~accepted
        return counted & failed, counted

    def at_stake(self, slots: int) -> Array:
        """For each predicted class, whether accepting it can break the promise."""
        return self.kind.at_stake(np.arange(slots) == self.target)

    def rows_needed(self, delta: float) -> int:
        """The fewest counted rows that can certify it. That few must hold no failure."""
        return fewest(self.allowed, delta)

    def flag(self, classes: Sequence[str]) -> str:
        """As it is asked for on the command line."""
        target = f"{classes[self.target]}=" if self.kind.is_by_class else ""
        return f"--{self.kind.flag} {target}{self.limit:g}"

    def rate_name(self, classes: Sequence[str]) -> str:
        """What its failures are called, at the head of a column or on an axis."""
        return self.kind.rate.format(name=classes[self.target] if self.kind.is_by_class else "")

    def sentence(self, classes: Sequence[str]) -> str:
        name = classes[self.target] if self.kind.is_by_class else ""
        return self.kind.sentence.format(share=percent(self.limit), name=name)


@dataclass(frozen=True)
class PromiseFlags:
    """The promises as a user asks for them. A kind's limit may be a mapping by class name."""

    limits: Mapping[PromiseKind, Any] = field(default_factory=dict)
    review_cost: float | None = None
    delta: float = 0.1

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        limits = {kind: keywords[kind.flag] for kind in KINDS if keywords[kind.flag] is not None}
        return cls(limits, keywords["review_cost"], keywords["delta"])

    @classmethod
    def from_guarantee(cls, stored: Mapping[str, Any]) -> Self:
        limits = {kind: stored.get(kind.stored_as) for kind in STORED_KINDS}
        return cls({kind: limit for kind, limit in limits.items() if limit is not None})

    def __post_init__(self) -> None:
        shares = {"delta": self.delta}
        for kind, limit in self.limits.items():
            if not kind.is_by_class:
                shares[kind.flag] = limit
            elif isinstance(limit, Mapping):
                shares |= {f"{kind.flag} of `{name}`": share for name, share in limit.items()}
            else:
                raise InputError(
                    f"{kind.flag} is {limit!r}. Give a limit for each class, as in "
                    "{'fraud': 0.05}."
                )
        for name, share in shares.items():
            if not (isinstance(share, Real) and 0 < float(share) < 1):
                raise InputError(
                    f"{name} is {share!r}, but it must lie between 0 and 1: 2% is 0.02."
                )
        cost = self.review_cost
        if cost is not None and not (isinstance(cost, Real) and 0 <= cost < math.inf):
            raise InputError(f"The review cost is {cost!r}, but it must be a number from 0.")

    def __bool__(self) -> bool:
        return any(self.limits.values()) or self.review_cost is not None

    def promises(self, place_of: Callable[[Any], int]) -> list[Promise]:
        """`place_of` turns a class's name into its number."""
        promises = []
        for kind, limit in self.limits.items():
            if kind.is_by_class:
                promises += [Promise(kind, share, place_of(name)) for name, share in limit.items()]
            else:
                promises.append(Promise(kind, limit))
        return promises


def stored_limits(promises: Sequence[Promise], classes: Sequence[str]) -> dict[str, Any]:
    """As a policy's guarantee has them."""
    limits: dict[str, Any] = {}
    for promise in promises:
        if promise.kind.is_by_class:
            limits.setdefault(promise.kind.stored_as, {})[classes[promise.target]] = promise.limit
        else:
            limits[promise.kind.stored_as] = promise.limit
    return limits


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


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
