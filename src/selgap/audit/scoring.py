"""Every score that a file allows, each out of sample."""

from collections.abc import Callable

from threadpoolctl import threadpool_limits

from selgap.analysis.fitted import cross_fit, pooled
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.policy import FITTED, FIXED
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
    return [name for name in allowed if fits or name in FIXED] + list(stored_names(reading))


@threadpool_limits.wrap(1)  # on the fits' short vectors, further threads only get in the way
def all_scores(
    reading: Reading, progress: Callable[[str], None]
) -> tuple[dict[str, Array], Array | None]:
    """The scores by name; and the log-odds after temperature, where it can be fitted."""
    found: dict[str, Array] = {}
    tempered, base, stored = None, None, stored_names(reading)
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


def stored_names(reading: Reading) -> dict[str, str]:
    """The file's own scores, under names that are none of ours."""
    ours = {*FIXED, *FITTED}
    return {f"column {name}" if name in ours else name: name for name in reading.rows.scores}
