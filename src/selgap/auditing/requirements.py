"""`--require`: limits on the headline metrics, which can stop a build."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from selgap.analysis.calibration import ece
from selgap.analysis.curves import evaluate
from selgap.analysis.scores import confidence, msp
from selgap.auditing.findings import Checked, Findings
from selgap.errors import InputError
from selgap.readers.reading import Reading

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
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_FORM = re.compile(rf"(.+?)\s*([<>]=?)\s*(first)?\s*(?:([+-]?)\s*({_NUMBER})\s*(%?))?", re.I)


@dataclass(frozen=True)
class Requirement:
    """One that `is_relative` is for each further file. Its `limit` adds to the first's value."""

    name: str
    comparison: str
    limit: float
    target: str | None
    is_relative: bool


def checked(
    requirements: Sequence[Requirement],
    findings: Findings,
    models: Sequence[Reading],
    place_of: Callable[[Reading, str], int],
) -> list[Checked]:
    """The areas are those of each model's own confidence. What is undefined fails."""
    policies, checks = [findings.policy, *(own.policy for own in findings.rivals)], []

    def value(own: Requirement, at: int) -> float:
        rows = models[at].rows
        if own.target is not None:
            among = rows.labels if own.name == "recall" else rows.answers
            right = rows.correct[among == place_of(models[at], own.target)]
            return float(right.mean()) if len(right) else math.nan
        if own.name == "coverage":
            return policy.coverage if (policy := policies[at]) else math.nan
        if own.name == "ece":
            return ece(confidence(rows), rows.correct) if rows.has_probabilities else math.nan
        return (
            len(rows) if own.name == "n" else getattr(evaluate(msp(rows), rows.correct), own.name)
        )

    for own in requirements:
        name = own.name if own.target is None else f"{own.name}:{own.target}"
        meaning, limit, shown = _MEANINGS[own.name].format(own.target), own.limit, f"{own.limit:g}"
        if own.is_relative:
            limit += (first := value(own, 0))
            shown = "first" + (f"{own.limit:+g}" if own.limit else "")
        for at in range(1, len(models)) if own.is_relative else [0]:
            found, text = value(own, at), meaning
            if own.is_relative:
                text = f"against {first:.6g} for the first file, {meaning} in {models[at].name}"
            is_met = bool(_COMPARISONS[own.comparison](found, limit))
            checks.append(Checked(f"{name}{own.comparison}{shown}", found, is_met, text))
    return checks


def parse(text: str) -> Requirement:
    if not (match := _FORM.fullmatch(str(text).strip())) or not (match[3] or match[5]):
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
    limit = float(f"{match[4]}{match[5]}") / (100 if match[6] else 1) if match[5] else 0
    if limit > 1 and name not in ("n", "naurc"):
        raise InputError(f"`{name}` lies between 0 and 1, so write {limit / 100:g} or {limit:g}%.")
    return Requirement(name, match[2], limit, target, bool(match[3]))
