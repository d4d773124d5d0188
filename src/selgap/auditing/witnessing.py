"""The budget from witnesses, and where the gap lies: by class, by group and by row."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from selgap.analysis import witnessed
from selgap.analysis.intervals import over_rows
from selgap.analysis.measure import Measurement
from selgap.analysis.stack import Verdict
from selgap.auditing.findings import GapPart, GapRow, GapSources, Witnessed
from selgap.auditing.scoring import Stack
from selgap.checks import Array
from selgap.readers.reading import Reading

_MOST_ROWS, _MOST_GROUPS, _MOST_CANDIDATES = 20, 60, 1000
_SURE = 0.9  # the stack's probability for another class, from which a label is in doubt
_TOO_GOOD = 0.999


def budget(reading: Reading, own: Measurement, stack: Stack) -> Witnessed:
    verdict = stack.verdict
    if not reading.classes:  # the witnesses can then rank the answers, but offer no other
        verdict = Verdict(verdict.own_odds, own.answers, verdict.own_odds)
    is_right = verdict.best == reading.rows.labels
    terms = witnessed.budget(own.scores, own.correct, verdict, is_right, own.bootstrap)
    estimates = {
        term: over_rows(drawn, "eaurc" if term in ("gap", "left") else None)
        for term, drawn in terms.items()
    }
    return Witnessed(**estimates, witnesses=stack.weights, accuracy=float(is_right.mean()))


def sources(reading: Reading, own: Measurement, stack: Stack | None) -> GapSources:
    rows, parts = reading.rows, witnessed.contributions(own.scores, own.correct)
    shares, names = parts / (parts.sum() or 1), np.array([*reading.classes, "(outside)"])
    key, row_names = reading.row_names
    in_doubt = _in_doubt(reading, stack)

    def split(members: Array) -> dict[str, GapPart]:
        titles, codes = np.unique(members, return_inverse=True)
        sizes, errors, totals = (np.bincount(codes, w) for w in (None, ~own.correct, parts))
        return {
            str(titles[at]): GapPart(
                int(sizes[at]), int(errors[at]), totals[at], totals[at] / (parts.sum() or 1)
            )
            for at in np.argsort(-totals, kind="stable")
        }

    def listed(places: Array) -> list[GapRow]:
        return [
            GapRow(
                {key: row_names[at]},
                parts[at],
                shares[at],
                names[own.answers[at]] if reading.classes else None,
                names[rows.labels[at]] if reading.classes else None,
                names[stack.verdict.best[at]] if stack and in_doubt[at] else None,
            )
            for at in places
        ]

    errors = np.flatnonzero(~own.correct)
    errors = errors[np.argsort(-own.scores[errors], kind="stable")]  # the surest cost the most
    return GapSources(
        split(names[rows.labels]) if reading.classes else {},
        {
            column: dict(list(split(members).items())[:_MOST_GROUPS])
            for column, members in rows.groups.items()
        },
        listed(errors[:_MOST_ROWS]),
        listed(errors[in_doubt[errors]][:_MOST_CANDIDATES]),
    )


def warnings(reading: Reading, stack: Stack | None) -> Iterator[str]:
    labels = reading.rows.labels
    for name, answers in stack.answers.items() if stack and reading.classes else ():
        if (agreement := (answers == labels).mean()) > _TOO_GOOD and len(labels) >= 100:
            yield (
                f"The witness `{name}` agrees with the labels on {agreement:.2%} of the rows, so "
                "it may have been built from them. It would then explain the gap away, and do "
                "nothing on new rows. Use a witness that has not seen these labels."
            )


def _in_doubt(reading: Reading, stack: Stack | None) -> Array:
    """Where every witness prefers one class to the label, and the stack is sure of it."""
    labels = reading.rows.labels
    if not stack or not stack.answers or not reading.classes:
        return np.zeros(len(labels), bool)
    best = stack.verdict.best
    are_agreed = np.all([answers == best for answers in stack.answers.values()], axis=0)
    return are_agreed & (best != labels) & (labels >= 0) & (expit(stack.verdict.best_odds) >= _SURE)
