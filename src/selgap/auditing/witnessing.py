"""The budget from witnesses, and where the gap lies: by class, by group and by row."""

import numpy as np
from scipy.special import expit

from selgap.analysis import witnessed
from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import folds
from selgap.analysis.intervals import over_rows
from selgap.analysis.measure import Measurement
from selgap.analysis.stack import Verdict, cross_fitted
from selgap.auditing.findings import GapPart, GapRow, GapSources, Witnessed
from selgap.auditing.scoring import Stack, witnesses_alone
from selgap.checks import Array
from selgap.readers.reading import Reading
from selgap.readers.witnesses import opinions

_MOST_ROWS, _MOST_GROUPS, _MOST_CANDIDATES = 20, 60, 1000
_SURE = 0.9  # the stack's probability for another class, from which a label is in doubt


def budget(reading: Reading, own: Measurement, stack: Stack) -> Witnessed:
    verdict, alone = stack.verdict, witnesses_alone(reading)
    is_right = verdict.best == reading.rows.labels
    if not reading.classes:
        verdict, is_right = _best_source(reading, verdict, [c.labels for c in alone.values()])
    of_gap, of_risk = (
        witnessed.budget(own.scores, own.correct, verdict, is_right, own.bootstrap, area)
        for area in ("eaurc", "aurc")
    )
    has_answers, ranking = bool(reading.classes or alone), over_rows(of_gap["ranking"])
    risk = {
        "ranking": ranking,
        "model": over_rows(of_risk["capacity"]) if has_answers else None,
        "left": over_rows(of_risk["left"], "aurc"),
        "aurc": over_rows(of_risk["gap"], "aurc"),
    }
    return Witnessed(
        over_rows(of_gap["gap"], "eaurc"),
        over_rows(of_gap["left"], "eaurc"),
        ranking,
        over_rows(of_gap["capacity"]) if has_answers else None,
        stack.weights,
        float(is_right.mean()),
        risk,
        {name: evaluate(c.scores, c.answers == c.labels).aurc for name, c in alone.items()},
    )


def _best_source(reading: Reading, verdict: Verdict, wrong: list[Array]) -> tuple[Verdict, Array]:
    """Without classes, each row takes the answer of the source that is likeliest to be right."""
    rows, tables = reading.rows, opinions(reading)
    parts = list(folds(reading.outputs[:, 0], 5, reading.clusters))
    others = [cross_fitted(tables, rows.answers, own, parts, None)[0].own_odds for own in wrong]
    odds, are_wrong = np.array([verdict.own_odds, *others]), np.array([rows.labels, *wrong])
    is_right = np.take_along_axis(are_wrong, odds.argmax(axis=0)[None], 0)[0] == 0
    return Verdict(verdict.own_odds, rows.answers, odds.max(axis=0)), is_right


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


def _in_doubt(reading: Reading, stack: Stack | None) -> Array:
    """Where every witness prefers one class to the label, and the stack is sure of it."""
    labels = reading.rows.labels
    if not stack or not stack.answers or not reading.classes:
        return np.zeros(len(labels), bool)
    best = stack.verdict.best
    are_agreed = np.all([answers == best for answers in stack.answers.values()], axis=0)
    return are_agreed & (best != labels) & (labels >= 0) & (expit(stack.verdict.best_odds) >= _SURE)
