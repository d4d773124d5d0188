"""Every score that a file allows, each out of sample, and the policy that the best one gives."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from selgap.analysis.certificates import Certificate, certify
from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import cross_fit, pooled, sample
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.policy import FITTED, FIXED, STORED, scored
from selgap.predictions import NO_CLASS
from selgap.readers.reading import Reading

FEWEST_ROWS = 50  # to fit anything on
MOST_ROWS = 50_000
_OF_PROBABILITIES = ["msp", "margin", "negative_entropy", "temp", "p_norm", "learned"]
_ALLOWED = {
    "logits": [*_OF_PROBABILITIES[:3], "max_logit", "energy", *_OF_PROBABILITIES[3:]],
    "probabilities": _OF_PROBABILITIES,
    "confidence": ["confidence", "learned"],
}


def names(reading: Reading) -> list[str]:
    """The model's own confidence comes first, and is what the others are compared with."""
    allowed, rows = _ALLOWED[reading.kind], reading.rows
    fits = (rows.labels != NO_CLASS).sum() >= FEWEST_ROWS and bool(reading.classes or rows.scores)
    return [name for name in allowed if fits or name in FIXED] + list(_stored(reading))


@threadpool_limits.wrap(1)  # on the fits' short vectors, further threads only get in the way
def all_scores(
    reading: Reading, progress: Callable[[str], None]
) -> tuple[dict[str, Array], Array | None]:
    """The scores by name; and the log-odds after temperature, where it can be fitted."""
    found: dict[str, Array] = {}
    tempered, base, stored = None, None, _stored(reading)
    for name in names(reading):
        progress(f"Scoring by {name}")
        if name not in FITTED:
            found[name] = (
                reading.rows.scores[stored[name]] if name in stored else FIXED[name](reading.rows)
            )
            continue
        crossed = cross_fit(FITTED[name][0], reading.floored, most=MOST_ROWS)
        tempered = crossed if name == "temp" else tempered
        base = msp(reading.floored) if base is None else base
        ranking = pooled(crossed, base)
        found[name] = next(iter(found.values())) if ranking is base else ranking
    return found, tempered


def certified(
    reading: Reading, risk: float, delta: float, wanted: str | None, progress: Callable[[str], None]
) -> tuple[str, dict[str, Any], Certificate, Array, Array]:
    """The score's name and parameters, its certificate, and the rows and scores behind that.

    Whatever is fitted or chosen sees a seeded half of the rows, and the other half certifies.
    """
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
    if name in (stored := _stored(reading)):
        name, parameters = STORED, {"name": stored[name]}
    values = scored(name, parameters, reading)[rows]
    return name, parameters, certify(values, reading.rows.correct[rows], risk, delta), rows, values


def _stored(reading: Reading) -> dict[str, str]:
    """The file's own scores, under names that are none of ours."""
    ours = {*FIXED, *FITTED}
    return {f"column {name}" if name in ours else name: name for name in reading.rows.scores}
