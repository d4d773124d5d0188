"""`--require`: limits on the headline metrics, which can stop a build."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from selgap.auditing.findings import Checked, Findings
from selgap.errors import InputError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_MEANINGS = {
    "n": "the number of rows",
    "accuracy": "the share of all predictions that are right",
    "coverage": "the share of rows that the policy accepts",
    "aurc": "the error rate among the accepted rows, averaged over all thresholds,",
    "eaurc": "the gap to a perfect ranking",
    "naurc": "the gap to a perfect ranking, as a share of a random ranking's,",
    "augrc": "the share of rows that are accepted and wrong, averaged over all thresholds,",
    "auroc": "the chance that a right prediction is surer than a wrong one",
    "aupr": "the average precision with which low confidence finds the errors",
    "ece": "the mean distance between confidence and accuracy",
    "recall": "the share of the true `{}` rows that the model finds",
    "precision": "the share of the model's predictions of `{}` that are right",
}
_BY_CLASS = re.compile(r"(recall|precision)\s*(?:[\[(](.+)[\])]|[:_. ](.+))", re.I)
_FORM = re.compile(r"(.+?)\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(%?)", re.I)


@dataclass(frozen=True)
class Requirement:
    name: str
    comparison: str
    limit: float
    target: str | None = None

    def check(self, findings: Findings, place_of: Callable[[str], int]) -> Checked:
        """The areas are those of the model's own confidence. What is undefined fails."""
        values = findings.own.metrics | {"accuracy": findings.accuracy, "n": findings.n}
        values |= {"coverage": findings.policy.coverage} if findings.policy else {}
        if self.target is not None:
            own = findings.by_class[findings.input.classes[place_of(self.target)]]
            values = {"recall": own.recall.value, "precision": own.precision.value}
        value = values.get(self.name, math.nan)
        is_met = bool(_COMPARISONS[self.comparison](value, self.limit))
        name = self.name if self.target is None else f"{self.name}:{self.target}"
        meaning = _MEANINGS[self.name].format(self.target)
        return Checked(f"{name}{self.comparison}{self.limit:g}", value, is_met, meaning)


def parse(text: str) -> Requirement:
    if not (match := _FORM.fullmatch(str(text).strip())):
        raise InputError(
            f"The requirement {text!r} is not of the form 'accuracy>=0.9'. In a shell, put it in "
            "quotes, or the > starts a redirection."
        )
    name, target = re.sub(r"[\s_-]", "", match[1].lower()), None
    if by_class := _BY_CLASS.fullmatch(match[1]):
        name, target = by_class[1].lower(), (by_class[2] or by_class[3]).strip()
    elif name not in _MEANINGS or "{}" in _MEANINGS[name]:
        known = (f"{own}:CLASS" if "{}" in text else own for own, text in _MEANINGS.items())
        raise InputError(f"A requirement cannot name `{match[1]}`. Use: {', '.join(known)}.")
    limit = float(match[3]) / (100 if match[4] else 1)
    if limit > 1 and name not in ("n", "naurc"):
        raise InputError(f"`{name}` lies between 0 and 1, so write {limit / 100:g} or {limit:g}%.")
    return Requirement(name, match[2], limit, target)
