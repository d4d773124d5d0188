"""Every score that a file allows, each out of sample."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from selgap.analysis import stack
from selgap.analysis.fitted import by_power, cross_fit, folds, pooled
from selgap.analysis.learned import summaries
from selgap.analysis.neighbours import Neighbourhood
from selgap.analysis.registry import build
from selgap.analysis.score_table import FITTED, SCORES, STACKED
from selgap.analysis.scores import by_row, msp, top_odds
from selgap.auditing.decisions.promises import Cases
from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.reading import Reading
from selgap.readers.witnesses import opinions

FEWEST_ROWS = 50  # to fit anything on
MOST_ROWS = 50_000


class Stack(NamedTuple):
    """The cross-fitted `verdict`, with each witness's weight in it and own likeliest class."""

    verdict: stack.Verdict
    weights: dict[str, float]
    answers: dict[str, Array]


class Scores(NamedTuple):
    """The `rankings` by name, and the log-odds after temperature where that can be fitted."""

    rankings: dict[str, Array]
    tempered: Array | None
    stack: Stack | None


def names(reading: Reading) -> list[str]:
    """The model's own confidence comes first, and is what the others are compared with."""
    allowed, rows = [name for name in SCORES if reading.kind in SCORES[name].kinds], reading.rows
    fits = _has_enough(reading) and bool(reading.classes or rows.scores)
    own = [name for name in allowed if fits or name not in FITTED] + list(stored_names(reading))
    return own + [STACKED] * (_has_witnesses(reading) and _has_enough(reading))


def all_scores(reading: Reading, progress: Callable[[str], None]) -> Scores:
    rankings: dict[str, Array] = {}
    stacked = None
    wanted, stored, tempered = names(reading), stored_names(reading), None
    if set(wanted) & set(FITTED):
        base = msp(reading.floored)
        for compute in (by_power, summaries) if reading.kind != "confidence" else ():
            reading.floored.derived(compute)  # once, for every fold
        parts = list(folds(base, 5, reading.clusters))
    for name in wanted:
        progress(f"Scoring by {name}")
        if name in stored:
            rankings[name] = reading.rows.scores[stored[name]]
        elif name == STACKED:
            stacked = stack_of(reading, None)
            rankings[name] = stacked.verdict.own_odds
        elif name not in FITTED:
            rankings[name] = build(SCORES[name].definition)(reading.rows)
        else:
            fit = partial(build, SCORES[name].definition)
            crossed = cross_fit(fit, reading.floored, parts, MOST_ROWS)
            tempered = crossed if name == "temp" else tempered
            ranking = pooled(crossed, base, parts)
            rankings[name] = rankings[wanted[0]] if ranking is base else ranking
    return Scores(rankings, tempered, stacked)


def with_votes(reading: Reading, stacked: Stack | None) -> Stack | None:
    """Votes are a witness for the budget, but no part of a score, since new rows have none."""
    votes = reading.rows.votes
    return stack_of(reading, votes) if votes is not None and _has_enough(reading) else stacked


def stack_of(reading: Reading, votes: Array | None) -> Stack:
    rows, tables = reading.rows, opinions(reading)
    titles = _titles(reading)
    if votes is not None:
        tables, titles = [*tables, stack.of_votes(votes)], [*titles, "votes"]
    near = (
        None if reading.features is None else Neighbourhood.of(reading.features, reading.clusters)
    )
    parts = list(folds(msp(rows), 5, reading.clusters))
    verdict, weights = stack.cross_fitted(tables, rows.answers, rows.labels, parts, near)
    answers = {
        title: table.argmax(axis=1) for title, table in zip(titles, tables[1:], strict=False)
    }
    by_name = dict(zip(titles, weights[1:].tolist(), strict=False))
    if near:
        every = np.arange(len(rows))
        answers["features"] = near.opinion(every, every, rows.labels, tables[0].shape[1]).argmax(1)
        by_name["features"] = float(weights[-1])
    return Stack(verdict, by_name, answers)


def witnesses_alone(reading: Reading) -> dict[str, Cases]:
    """Each witness as the model, by its own confidence, where it is known when it is right."""
    found = {}
    for title, own in zip(_titles(reading), reading.witnesses, strict=True):
        if reading.classes:
            found[title] = Cases(
                by_row(top_odds, own.table), own.table.argmax(1), reading.rows.labels
            )
        elif own.correct is not None:
            scores = own.table[:, 0] - own.table[:, 1]
            found[title] = Cases(scores, np.zeros(len(scores), int), 1 * ~own.correct)
    return found


def _titles(reading: Reading) -> list[str]:
    titles = [witness.name for witness in reading.witnesses]
    return [f"{own} ({at})" if titles.count(own) > 1 else own for at, own in enumerate(titles, 1)]


def _has_witnesses(reading: Reading) -> bool:
    return bool(reading.witnesses) or reading.features is not None


def _has_enough(reading: Reading) -> bool:
    labels = reading.rows.labels[
        slice(None) if reading.clusters is None else np.unique(reading.clusters)
    ]
    return bool((labels != NO_CLASS).sum() >= FEWEST_ROWS)


def stored_names(reading: Reading) -> dict[str, str]:
    """The file's own scores, under names that are none of ours."""
    ours = [*SCORES, *[STACKED] * _has_witnesses(reading)]
    return {f"column {name}" if name in ours else name: name for name in reading.rows.scores}
