"""What the monitor found, as typed records. `to_dict` gives the layout of `monitor.json`."""

import json
from dataclasses import dataclass
from typing import Literal

from selgap.files import Json, to_json
from selgap.report.rendering import laid_out

Verdict = Literal["steady", "unchecked", "shifted", "violated"]


@dataclass(frozen=True)
class ShiftTest:
    """The latest so many `batches` beside the certifying rows. Without stored scores, no `ks`.

    `saturated_share` is the share of their rows that tie at a top score, where those did not.
    """

    batches: int
    group: str | None
    n: int
    accepted_share: float
    certified_share: float
    ks: float | None
    ks_p: float | None
    saturated_share: float
    shifted: bool


@dataclass(frozen=True)
class Watched:
    """One promise, for all rows or one `group`. `evidence` is its value after each batch.

    The promise counts as `broken` once that has reached the `alarm`. `unnoticed` is the highest
    rate of failures that its `recent` checks leave possible, with 95% confidence.
    """

    flag: str
    text: str
    group: str | None
    allowed: float
    failures: list[int]
    counted: list[int]
    evidence: list[float]
    alarm: float
    broken: bool
    recent: int
    unnoticed: float


@dataclass(frozen=True)
class Part:
    """A batch or a group. `errors` are the wrong ones among its `accepted_checks`.

    `evidence` is the highest of any promise: for a batch up to its end, and for a group its own.
    """

    name: str
    n: int
    accepted_share: float
    checks: int
    accepted_checks: int
    errors: int
    ks: float | None
    evidence: float | None


@dataclass(frozen=True, repr=False)
class Status:
    """What `selgap.monitor` returns. Printing it gives the summary.

    Attributes
    ----------
    verdict : {"steady", "unchecked", "shifted", "violated"}
        The last two are alarms.
    explanation : str
        Why, in a few sentences.
    """

    verdict: Verdict
    explanation: str
    n: int
    accepted_share: float
    certified_share: float
    checks: int
    alpha: float
    shift: ShiftTest
    promises: list[Watched]
    batches: list[Part]
    groups: list[Part]
    notes: list[str]
    warnings: list[str]

    @property
    def is_alarm(self) -> bool:
        return self.verdict in ("shifted", "violated")

    def to_dict(self) -> Json:
        """All of it, as ``selgap monitor --json`` prints it."""
        return json.loads(to_json("monitor", laid_out(self)))

    def __repr__(self) -> str:
        from selgap.auditing.monitoring.presentation import summary

        return summary(self)
