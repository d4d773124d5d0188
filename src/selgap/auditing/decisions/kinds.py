"""The kinds of promise. Each limits the share of failures among certain rows.

The flags, the certificate, the policy, the monitor and the page all read these values. The command
line imports this file to build its help, so it does not import numpy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Mask = Any  # an array of booleans


@dataclass(frozen=True)
class PromiseKind:
    """`counted` picks rows by their `labels` and `answers`, for the class `target`.

    | `fails`       | A failure is a counted row that is | among             |
    |---------------|------------------------------------|-------------------|
    | `of accepted` | accepted and wrong                 | the accepted ones |
    | `of all`      | accepted and wrong                 | all counted rows  |
    | `if deferred` | deferred                           | all counted rows  |

    `at_stake` says which predicted classes can break it, given which of them is the target.
    """

    flag: str
    sentence: str
    rate: str  # the name of the share of failures
    fails: Literal["of accepted", "of all", "if deferred"]
    limits_failures: bool  # or else it is a least share of successes
    is_by_class: bool = False
    counted: Callable[[Any, int], Mask] = lambda cases, _: cases.answers == cases.answers
    at_stake: Callable[[Mask], Mask] = lambda is_target: is_target | True
    key: str | None = None  # in a policy's guarantee, if not the flag

    @property
    def stored_as(self) -> str:
        return self.key or self.flag

    @property
    def is_about_errors(self) -> bool:
        """Then it needs labels, and a higher threshold helps it."""
        return self.fails != "if deferred"

    @property
    def help(self) -> str:
        return self.sentence.format(share="SHARE", name="CLASS").replace("`", "")


RISK = PromiseKind(
    flag="risk",
    sentence="At most {share} of the accepted predictions are wrong.",
    rate="Errors among the accepted",
    fails="of accepted",
    limits_failures=True,
)
MISS = PromiseKind(
    flag="miss",
    sentence="At most {share} of the true `{name}` cases are accepted as something else.",
    rate="Missed {name}",
    fails="of all",
    limits_failures=True,
    is_by_class=True,
    counted=lambda cases, target: cases.labels == target,
    at_stake=lambda is_target: ~is_target,
)
PRECISION = PromiseKind(
    flag="precision",
    sentence="At least {share} of the accepted predictions of `{name}` are right.",
    rate="Errors among the accepted {name}",
    fails="of accepted",
    limits_failures=False,
    is_by_class=True,
    counted=lambda cases, target: cases.answers == target,
    at_stake=lambda is_target: is_target,
)
COVERAGE = PromiseKind(
    flag="coverage",
    sentence="At least {share} of all cases are handled without review.",
    rate="Deferred",
    fails="if deferred",
    limits_failures=False,
    key="least_coverage",  # `coverage` is the share that was accepted
)
REGRET = PromiseKind(  # only a cascade makes it, and its rows are wrong where they are regretted
    flag="regret",
    sentence="On at most {share} of all cases, an earlier model errs where the last would not.",
    rate="Errors that the last model avoids",
    fails="of all",
    limits_failures=True,
)
# From the one that concerns the most predictions. A new kind also needs its keyword in
# `selgap.audit`, `SelectiveClassifier` and the command.
KINDS = (RISK, MISS, PRECISION, COVERAGE)
STORED_KINDS = (*KINDS, REGRET)
