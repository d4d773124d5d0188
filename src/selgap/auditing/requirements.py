"""`--require`: limits on the headline metrics, which can stop a build."""

import math
import operator
import re
from dataclasses import dataclass

from selgap.auditing.findings import Checked, Findings
from selgap.errors import InputError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_NAMES = ("accuracy", "aurc", "eaurc", "naurc", "augrc", "auroc", "aupr", "ece", "coverage", "n")
_FORM = re.compile(r"([\w-]+)([<>]=?)([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(%?)")


@dataclass(frozen=True)
class Requirement:
    name: str
    comparison: str
    limit: float

    def check(self, findings: Findings) -> Checked:
        """The areas are those of the model's own confidence. What is undefined fails."""
        values = findings.own.metrics | {"accuracy": findings.accuracy, "n": findings.n}
        value = findings.policy.coverage if self.name == "coverage" and findings.policy else None
        value = values.get(self.name, math.nan) if value is None else value
        is_met = bool(_COMPARISONS[self.comparison](value, self.limit))
        return Checked(f"{self.name}{self.comparison}{self.limit:g}", value, is_met)


def parse(text: str) -> Requirement:
    if not (match := _FORM.fullmatch("".join(str(text).lower().split()))):
        raise InputError(
            f"The requirement {text!r} is not of the form 'accuracy>=0.9'. In a shell, put it in "
            "quotes, or the > starts a redirection."
        )
    if (name := re.sub("[_-]", "", match[1])) not in _NAMES:
        raise InputError(f"A requirement cannot name `{match[1]}`. Use: {', '.join(_NAMES)}.")
    limit = float(match[3]) / (100 if match[4] else 1)
    if limit > 1 and name not in ("n", "naurc"):
        raise InputError(f"`{name}` lies between 0 and 1, so write {limit / 100:g} or {limit:g}%.")
    return Requirement(name, match[2], limit)
