"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """One that is `unknown` could not be decided. Like a failed one, it has a `remedy`."""

    subject: str
    status: Literal["ok", "unknown", "failed"]
    finding: str
    remedy: str | None = None
