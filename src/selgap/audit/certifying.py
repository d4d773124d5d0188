"""From a file's scores to a policy: choose one, fit it, and certify it on other rows."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from selgap.analysis.certificates import Certificate, certify
from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import sample
from selgap.audit.scoring import FEWEST_ROWS, MOST_ROWS, all_scores, names, stored_names
from selgap.checks import Array
from selgap.policy import FITTED, STORED, Policy, scored
from selgap.readers.layout import Layout
from selgap.readers.reading import Reading

_FLAGS_OF_NEW_ROWS = ("predicted", "confidence", "id", "columns", "kind", "score")


class Certified(NamedTuple):
    """A score by name and parameters, with its `values` on the `rows` that certified it."""

    score: str
    parameters: dict[str, Any]
    certificate: Certificate
    rows: Array
    values: Array


def certified(
    reading: Reading, risk: float, delta: float, wanted: str | None, progress: Callable[[str], None]
) -> Certified:
    """Whatever is fitted or chosen sees a seeded half of the rows, and the other half certifies."""
    known, rows = names(reading), np.arange(len(reading.rows))
    if wanted not in (None, *known):
        raise ValueError(f"--policy-score is `{wanted}`, but this file has: {', '.join(known)}.")
    name, parameters = wanted or known[0], {}
    if wanted in FITTED or (not wanted and len(known) > 1 and len(rows) >= 2 * FEWEST_ROWS):
        seen = sample(rows, len(rows) // 2)
        rows, half = np.setdiff1d(rows, seen), reading.take(sample(seen, MOST_ROWS))
        if not wanted:
            scores, correct = all_scores(half, lambda _: progress("Choosing"))[0], half.rows.correct
            name = min(scores, key=lambda name: evaluate(scores[name], correct).aurc)
        if name in FITTED:
            fitted: Any = FITTED[name][0](half.floored)
            parameters = asdict(fitted)
            if not any(parameters.values()):  # `learned` found no gain
                name, parameters = known[0], {}
    if name in (stored := stored_names(reading)):
        name, parameters = STORED, {"name": stored[name]}
    values = scored(name, parameters, reading)[rows]
    certificate = certify(values, reading.rows.correct[rows], risk, delta)
    return Certified(name, parameters, certificate, rows, values)


def summary(found: Certified, correct: Array) -> dict[str, Any]:
    uncertified = evaluate(found.values, correct[found.rows])
    return asdict(found.certificate) | {
        "rows": len(found.rows),
        "score": found.parameters.get("name", found.score),
        "uncertified_coverage": uncertified.coverage_at_risk(found.certificate.risk),
    }


def policy(found: Certified, members: Sequence[Reading], layout: Layout) -> Policy:
    """It expects new files to be like the `members`: the audited file, or those of its ensemble."""
    certificate = found.certificate
    guarantee = {key: getattr(certificate, key) for key in ("risk", "delta", "coverage")}
    guarantee["rows"] = len(found.rows)
    flags = {flag: getattr(layout, flag) for flag in _FLAGS_OF_NEW_ROWS}
    if found.score != "learned":  # which reads them all
        is_flagged = found.score == STORED and layout.score
        flags["score"] = [found.parameters["name"]] if is_flagged else None
    expected = {
        "kind": members[0].kind,
        "unit_scale": members[0].unit_scale,
        "classes": members[0].classes,
        "members": len(members),
        "layout": {flag: value for flag, value in flags.items() if value},
    }
    return Policy(found.score, found.parameters, certificate.threshold, guarantee, expected)
