"""An audit from its files to its findings, which are what `--json` prints."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from selgap.analysis.certificates import check_guarantee
from selgap.analysis.scores import confidence, msp
from selgap.audit import certifying, scoring, sections
from selgap.audit.advice import advise
from selgap.audit.uncertainty import Bootstrap, share
from selgap.checks import Array
from selgap.policy import Policy
from selgap.readers import costs, votes
from selgap.readers.layout import Layout
from selgap.readers.reading import FLOOR, Reading, read
from selgap.readers.several import aligned, ensembled

_GROUP_COVERAGE = 0.8  # where no policy gives a threshold


@dataclass(frozen=True)
class Request:
    """Each field is the flag of that name."""

    files: Sequence[Path]
    layout: Layout = field(default_factory=Layout)
    labels: Path | None = None
    votes: Path | None = None
    reference: Path | None = None
    costs: Path | None = None
    ensemble: bool = False
    risk: float | None = None
    delta: float = 0.1
    policy_score: str | None = None


def audit(
    request: Request, progress: Callable[[str], None] = lambda _: None
) -> tuple[dict[str, Any], Policy | None]:
    _check(request)
    progress("Reading")
    reading, others = _read(request)
    matrix = costs.read(request.costs, reading.classes) if request.costs else None
    reference = request.reference and read(request.reference, request.layout)
    rows, correct = reading.rows, reading.rows.correct
    draws, sure = Bootstrap(correct), confidence(rows) if rows.has_probabilities else None
    shift = reference and sections.shift(reading, reference, draws)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        values, tempered = scoring.all_scores(reading, progress)
        eces = None if sure is None else sections.calibration(reading, sure, tempered, draws)
        base, ranking = next(iter(values.items()))
        certified = None
        if request.risk is not None:
            wanted = request.risk, request.delta, request.policy_score
            certified = certifying.certified(reading, *wanted, progress)
    progress("Measuring")
    found: dict[str, Any] = {
        "n": len(rows),
        "accuracy": correct.mean(),
        "accuracy_interval": share(correct.sum(), len(rows))["interval"],
        "scores": sections.scores(values, correct, eces, draws),
        "input": {
            "file": reading.name,
            "kind": reading.kind,
            "classes": reading.classes,
            "notes": reading.notes + _notes(reading, list(values), caught),
        },
        "calibration": eces,
        "budget": sections.budget(rows, ranking, draws),
        "ties": sections.ties(ranking, sure, correct),
        "policy": certified and certifying.summary(certified, correct),
        "groups": _groups(reading, ranking, certified),
        "comparisons": [sections.comparison(rows, other, draws) for other in others],
        "shift": shift,
        "outside": sections.outside(rows, values, draws),
        "loss": sections.losses(reading, {base: ranking}, matrix, draws),
        "confident_errors": sections.errors(reading, ranking, sure),
        "curves": sections.curves(values, correct),
        "thresholds": sections.thresholds(ranking, correct),
    }
    found["recoverable"] = sections.recoverable(found["scores"])
    members = others if request.ensemble else [reading]
    policy = certifying.policy(certified, members, request.layout) if certified else None
    return found | {"advice": advise(found)}, policy


def _check(request: Request) -> None:
    if request.risk is not None:
        check_guarantee(request.risk, request.delta)
    elif request.policy_score:
        raise ValueError("--policy-score needs --risk.")
    if request.ensemble and len(request.files) < 2:
        raise ValueError("--ensemble needs two files or more.")
    if request.ensemble and (request.reference or request.layout.score):
        raise ValueError(
            "--reference and --score speak of one model. Give them without --ensemble."
        )
    if request.costs and request.layout.loss:
        raise ValueError("Give --costs or --loss, not both.")


def _read(request: Request) -> tuple[Reading, list[Reading]]:
    """The audited rows, and the models to compare them with, in an order that is not the file's."""
    reading, *others = (read(path, request.layout, request.labels) for path in request.files)
    others = [aligned(reading, other) for other in others]
    if request.ensemble:
        others = [reading, *others]
        reading = ensembled(others)
    rows = reading.rows
    if request.votes:
        counts, note = votes.read(
            request.votes, request.layout, reading.ids, len(rows), reading.classes
        )
        reading = replace(reading, rows=replace(rows, votes=counts), notes=[*reading.notes, note])
    order = np.lexsort((rows.ids, rows.labels, rows.answers, msp(rows)))
    return reading.take(order), [other.take(order) for other in others]


def _groups(
    reading: Reading, ranking: Array, certified: certifying.Certified | None
) -> dict[str, Any] | None:
    """Who is deferred: by the policy, or without one at a set coverage."""
    if not reading.rows.groups:
        return None
    if certified and certified.certificate.threshold is not None:
        rows, accepted = certified.rows, certified.values >= certified.certificate.threshold
        rule = "the policy decides on the rows that certified it"
    else:
        rows = np.arange(len(ranking))
        accepted = ranking >= np.quantile(ranking, 1 - _GROUP_COVERAGE, method="lower")
        rule = f"the model's own confidence accepts {accepted.mean():.0%} of all rows"
    columns = {name: members[rows] for name, members in reading.rows.groups.items()}
    return {"rule": rule, "columns": sections.groups(columns, accepted, reading.rows.correct[rows])}


def _notes(reading: Reading, scores: list[str], caught: list[warnings.WarningMessage]) -> list[str]:
    notes = list(dict.fromkeys(str(w.message) for w in caught if w.category is UserWarning))
    if len(reading.rows) < scoring.FEWEST_ROWS:
        notes.append("With so few rows nothing is fitted, and intervals are rough.")
    floored = "temp" in scores and reading.kind == "probabilities"
    if floored and (count := (reading.rows.need_logits() < np.log(FLOOR)).sum()):
        notes.append(f"For fitting, {count:,} probabilities were raised to {FLOOR:g}.")
    return notes
