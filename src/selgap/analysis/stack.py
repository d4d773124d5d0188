"""A stack of opinions on the same rows: `q = softmax(sum of weight x log-probabilities)`.

This is logarithmic pooling (Genest and Zidek, 1986), with weights fitted as in stacked
generalisation (Wolpert, 1992). Each opinion is a table of logits, and the model's own comes first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from selgap.analysis.fitted import Folds, sample
from selgap.analysis.neighbours import Neighbourhood
from selgap.analysis.scores import blocks
from selgap.checks import Array
from selgap.predictions import NO_CLASS

_ABSENT = -100.0  # how far a logit of -inf counts as behind the row's largest
_MOST_ENTRIES, _FEWEST_ROWS = 500_000, 1000  # a few weights need no more rows than this


class Verdict(NamedTuple):
    """The stack's log-odds of the model's prediction; and its own `best` class, with its odds."""

    own_odds: Array
    best: Array
    best_odds: Array


def of_votes(votes: Array) -> Array:
    return np.log(votes + 0.1, dtype=np.float32)


def of_confidence(confidence: Array, answers: Array, classes: int, is_probability: bool) -> Array:
    """The other classes share what is left. An answer that is none of the classes says nothing."""
    odds = logit(confidence.clip(1e-12, 1 - 1e-12)) if is_probability else confidence
    lead = np.clip(odds, -1e6, 1e6) + np.log(classes - 1) * is_probability
    return np.where(answers[:, None] == np.arange(classes), lead[:, None], 0).astype(np.float32)


def fitting_rows(rows: Array, labels: Array, classes: int) -> Array:
    inside = rows[labels[rows] != NO_CLASS]
    return sample(inside, max(_FEWEST_ROWS, _MOST_ENTRIES // classes))


def fit_weights(tables: Sequence[Array], labels: Array) -> Array:
    """By Newton's method on the NLL. A weak pull to the model alone settles copies of one table."""
    logits = np.stack([_centred(table) for table in tables])
    of_label = logits[:, np.arange(len(labels)), labels].sum(axis=1)
    alone = np.eye(len(tables))[0]

    def judged(weights: Array) -> tuple[float, Array]:
        mixed = np.tensordot(weights, logits, 1)
        top = mixed.max(axis=1, keepdims=True)
        total = (shares := np.exp(mixed - top)).sum(axis=1, keepdims=True)
        loss = (top + np.log(total)).sum() - weights @ of_label + ((weights - alone) ** 2).sum() / 2
        return loss, shares / total

    weights = np.full(len(tables), 1 / len(tables))
    loss, shares = judged(weights)
    for _ in range(50):
        means = (weighted := logits * shares).sum(axis=2)
        gradient = means.sum(axis=1) - of_label + weights - alone
        curvature = np.tensordot(weighted, logits, ((1, 2), (1, 2))) - means @ means.T
        step = np.linalg.solve(curvature + np.eye(len(tables)), gradient)
        if gradient @ step < 1e-3:
            break
        while (trial := judged(weights - step))[0] > loss:
            step /= 2
        weights, (loss, shares) = weights - step, trial
    return weights


def verdict(tables: Sequence[Array], weights: Sequence[float] | Array, answers: Array) -> Verdict:
    parts = []
    for part in blocks(tables[0]):
        mixed = sum(w * _centred(table[part]) for w, table in zip(weights, tables, strict=True))
        parts.append(_verdict(np.asarray(mixed), answers[part]))
    return Verdict(*map(np.concatenate, zip(*parts, strict=True)))


def cross_fitted(
    tables: Sequence[Array], answers: Array, labels: Array, parts: Folds, near: Neighbourhood | None
) -> tuple[Verdict, Array]:
    """Each row's verdict from a stack that knows no label of its fold, and the mean weights."""
    whole, weights = Verdict(*(np.empty(len(labels), kind) for kind in (float, int, float))), []
    classes = tables[0].shape[1]

    def opinions(rows: Array, known: Array) -> list[Array]:
        own = [table[rows] for table in tables]
        return [*own, near.opinion(rows, known, labels, classes)] if near else own

    for others, held_out in parts:
        rows = fitting_rows(others, labels, classes)
        weights.append(fit_weights(opinions(rows, others), labels[rows]))
        judged = verdict(opinions(held_out, others), weights[-1], answers[held_out])
        for column, values in zip(whole, judged, strict=True):
            column[held_out] = values
    return whole, np.mean(weights, axis=0)


def _centred(table: Array) -> Array:
    centred = np.subtract(table, table.max(axis=1, keepdims=True), dtype=np.float64)
    centred[np.isneginf(centred)] = _ABSENT
    return centred


def _verdict(mixed: Array, answers: Array) -> Verdict:
    rows = np.arange(len(mixed))
    answers = np.minimum(answers, mixed.shape[1] - 1)
    own, best = mixed[rows, answers], mixed.argmax(axis=1)
    best = np.where(own >= (top := mixed[rows, best]), answers, best)  # a tie keeps the prediction
    mixed[rows, best] = -np.inf
    second = mixed.max(axis=1)
    best_odds = top - second - np.log(np.exp(mixed - second[:, None]).sum(axis=1))
    own_log = own - top - np.logaddexp(0, -best_odds)
    rival_odds = own_log - np.log1p(-np.exp(np.minimum(own_log, np.log(0.5))))
    return Verdict(
        np.where(best == answers, best_odds, rival_odds).round(12), best, best_odds.round(12)
    )
