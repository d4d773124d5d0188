"""The parts of an audit. Each returns what its key in the JSON holds."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from selgap.analysis import calibration as calibrated
from selgap.analysis.budget import decompose
from selgap.analysis.curves import AREAS, evaluate, operating_points, thinned_places
from selgap.analysis.fitted import sample, tempered
from selgap.analysis.losses import evaluate_loss
from selgap.analysis.scores import blocks, log_softmax, msp
from selgap.analysis.shift import mmd_test
from selgap.analysis.slack import tie_slack
from selgap.audit.scoring import MOST_ROWS
from selgap.audit.uncertainty import BINS, Bootstrap, estimate, interval, share
from selgap.checks import Array
from selgap.predictions import NO_CLASS, Predictions
from selgap.readers import classes
from selgap.readers.reading import Reading

Section = dict[str, Any]
_COMPARED = ("accuracy", "aurc", "eaurc")
_SIGNED = ("capacity", "residual")
_HIGHEST = dict.fromkeys(AREAS, 1.0) | {"naurc": np.inf}
_MOST_GROUPS, _MOST_ERRORS = 60, 20


def calibration(
    reading: Reading, before: Array, tempered_odds: Array | None, draws: Bootstrap
) -> Section:
    correct, found, strays = reading.rows.correct, {}, {}
    sides = {"before": before} | ({} if tempered_odds is None else {"after": expit(tempered_odds)})
    for side, sure in sides.items():
        strays[side] = draws.ece(sure, correct)
        found[side] = estimate(calibrated.ece(sure, correct, BINS), strays[side], 0)
        found[side] |= {
            "mean_confidence": sure.mean(),
            **calibrated.reliability(sure, correct, BINS),
        }
    section: Section = found
    if tempered_odds is not None:
        change = section["after"]["value"] - section["before"]["value"]
        section["change"] = estimate(change, strays["after"] - strays["before"])
        rows = reading.floored.take(sample(np.arange(len(correct)), MOST_ROWS))
        section["temperature"] = tempered(rows).temperature
    return section


def scores(
    values: dict[str, Array], correct: Array, eces: Section | None, draws: Bootstrap
) -> Section:
    """Only temperature changes the model's confidence, so the other scores share its ECE."""
    found: Section = {}
    base = None
    for name, ranking in values.items():
        evaluation, strays = evaluate(ranking, correct), draws.areas(ranking, correct)
        base = base or (evaluation.eaurc, strays["eaurc"])
        own = found[name] = {area: getattr(evaluation, area) for area in AREAS[1:]}
        intervals = {area: interval(own[area], strays[area], 0, _HIGHEST[area]) for area in own}
        ece = eces["after" if name == "temp" else "before"] if eces else {}
        own |= {"ece": ece.get("value"), "intervals": intervals | {"ece": ece.get("interval")}}
        change, moved = evaluation.eaurc - base[0], strays["eaurc"] - base[1]
        own["change"] = estimate(change, moved)
        # Advice names the best of several scores, so it shares the 2.5% among them.
        own["clearly_better"] = bool(change + np.quantile(moved, 1 - 0.025 / len(values)) < 0)
    return found


def budget(rows: Predictions, ranking: Array, draws: Bootstrap) -> Section | None:
    if rows.votes is None:
        return None
    if NO_CLASS in rows.labels:
        raise ValueError("Votes cannot be combined with --outside. Leave one of them out.")
    answers, shares = rows.answers, rows.votes / rows.votes.sum(axis=1, keepdims=True)
    whole = decompose(ranking, answers, rows.labels, votes=rows.votes)
    strays = draws.of(
        lambda at: decompose(ranking[at], answers[at], rows.labels[at], shares[at]).areas
    )
    section: Section = {"votes_per_row": rows.votes.sum(axis=1).mean()}
    for term, area in whole.areas.items():
        if term != "eps_stat":
            section[term] = estimate(area, strays[term], -np.inf if term in _SIGNED else 0)
            section[term]["bracket"] = whole.bounds.get(term)
    return section


def ties(ranking: Array, sure: Array | None, correct: Array) -> Section:
    sizes = np.unique(ranking, return_counts=True)[1]
    section = {
        "distinct": len(sizes),
        "largest": sizes.max(),
        "at_top": sizes[-1],
        "slack": tie_slack(ranking, correct) if sizes.max() > 1 else 0.0,
    }
    if sure is not None:
        saturated = sure.astype(np.float32) == 1
        section |= {"saturated": saturated.sum(), "saturated_errors": (saturated & ~correct).sum()}
    return section


def groups(columns: dict[str, Array], accepted: Array, correct: Array) -> Section:
    """The largest groups of each column."""
    section: Section = {}
    for column, members in columns.items():
        names, codes, sizes = np.unique(members, return_inverse=True, return_counts=True)
        right, kept, wrong = (
            np.bincount(codes[rows], minlength=len(names))
            for rows in (correct, accepted, accepted & ~correct)
        )
        largest = {
            str(names[at]): {
                "n": sizes[at],
                "accuracy": share(right[at], sizes[at]),
                "deferred": share(sizes[at] - kept[at], sizes[at]),
                "risk": share(wrong[at], kept[at]),
            }
            for at in np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])
        }
        section[column] = {"groups": largest, "left_out": len(names) - len(largest)}
    return section


def comparison(ours: Predictions, other: Reading, draws: Bootstrap) -> Section:
    """Another model on the same rows, each by its own confidence. Changes are paired."""
    sides = [(msp(rows), rows.correct) for rows in (ours, other.rows)]
    before, after = (evaluate(*side) for side in sides)
    first, second = (draws.areas(*side) for side in sides)
    section: Section = {"file": other.name, "notes": other.notes}
    for area in _COMPARED:
        value = getattr(after, area)
        change = estimate(value - getattr(before, area), second[area] - first[area])
        section[area] = estimate(value, second[area], 0, 1) | {"change": change}
    return section


def shift(reading: Reading, reference: Reading, draws: Bootstrap) -> Section:
    """The audited rows minus the reference's, taken as independent samples."""
    if (reading.kind, len(reading.classes)) != (reference.kind, len(reference.classes)) and (
        {reading.kind, reference.kind} != {"confidence"}
    ):
        raise ValueError(
            f"{reference.name}: a reference must hold what the audited file does: {reading.kind} "
            f"of {len(reading.classes)} classes."
        )
    ours, theirs = ((msp(r.rows), r.rows.correct) for r in (reading, reference))
    after, before = evaluate(*ours), evaluate(*theirs)
    second, first = draws.areas(*ours), Bootstrap(theirs[1]).areas(*theirs)
    section: Section = {"file": reference.name, "notes": reference.notes, "n": len(reference.rows)}
    count = min(len(first["aurc"]), len(second["aurc"]))
    for area in _COMPARED:
        value, moved = getattr(before, area), second[area][:count] - first[area][::-1][:count]
        change = estimate(getattr(after, area) - value, moved)
        section[area] = estimate(value, first[area], 0, 1) | {"change": change}
    source = reference.floored
    if reading.kind != "confidence":
        order = classes.order(reference.name, reference.classes, reading.classes)
        source = replace(source, logits=source.need_logits()[:, order])
    section["mmd"], section["mmd_p"] = mmd_test(source, reading.floored)
    return section


def outside(rows: Predictions, values: dict[str, Array], draws: Bootstrap) -> Section | None:
    """How well each score detects the rows from outside the classes."""
    inside = rows.labels != NO_CLASS
    if inside.all():
        return None
    detection = {}
    for name, ranking in values.items():
        found, strays = evaluate(ranking, inside), draws.areas(ranking, inside)
        detection[name] = {
            k: estimate(getattr(found, k), strays[k], 0, 1) for k in ("auroc", "aupr")
        }
    return {"n": (~inside).sum(), "scores": detection}


def recoverable(scores: Section) -> Section | None:
    """What `learned` removes of the gap: a lower bound on what a perfect score would."""
    if "learned" not in scores:
        return None
    change = scores["learned"]["change"]
    low, high = change["interval"]
    return {"value": 0 - change["value"], "interval": [0 - high, 0 - low]}  # never -0.0


def losses(
    reading: Reading, own: dict[str, Array], costs: Array | None, draws: Bootstrap
) -> Section | None:
    """Areas under a loss, by the model's `own` confidence and by the cost that it expects."""
    rows, paid, values = reading.rows, reading.losses, dict(own)
    if costs is not None:
        answers = rows.answers
        paid = np.vstack([costs, costs.max(axis=0)])[rows.labels, answers]  # outside: the worst
        if (logits := rows.logits) is not None:
            parts = (
                np.exp(log_softmax(logits[at])) * costs.T[answers[at]] for at in blocks(logits)
            )
            values["expected_cost"] = -np.concatenate([part.sum(axis=1) for part in parts])
    if paid is None:
        return None
    return {name: _loss_areas(ranking, paid, draws) for name, ranking in values.items()}


def _loss_areas(ranking: Array, paid: Array, draws: Bootstrap) -> Section:
    areas = ("risk", "aurc", "eaurc", "naurc")

    def measure(at: Array) -> dict[str, float]:
        found = evaluate_loss(ranking[at], paid[at])
        return {area: getattr(found, area) for area in areas}

    whole, strays = evaluate_loss(ranking, paid), draws.of(measure)
    at = thinned_places(len(paid))
    curve = {key: getattr(whole.curve, key)[at] for key in ("coverage", "risk", "oracle")}
    return {area: estimate(getattr(whole, area), strays[area]) for area in areas} | {"curve": curve}


def errors(reading: Reading, ranking: Array, sure: Array | None) -> list[Section]:
    """The most confident ones."""
    rows, names = reading.rows, [*reading.classes, "(outside)"]
    wrong, answers = np.flatnonzero(~rows.correct), rows.answers
    return [
        {"id" if reading.has_ids else "row": rows.ids[at]}
        | {"confidence": (ranking if sure is None else sure)[at]}
        | ({"predicted": names[answers[at]], "label": names[rows.labels[at]]} if names[1:] else {})
        | {title.lower(): str(texts[at])[:300] for title, texts in reading.shown.items()}
        for at in wrong[np.argsort(-ranking[wrong], kind="stable")[:_MOST_ERRORS]]
    ]


def curves(values: dict[str, Array], correct: Array) -> Section:
    at, accuracy = thinned_places(len(correct)), {}
    for name, ranking in values.items():
        curve = evaluate(ranking, correct).curve
        accuracy[name] = curve.accuracy[at]
    return {"coverage": curve.coverage[at], "oracle": curve.oracle[at], "accuracy": accuracy}


def thresholds(ranking: Array, correct: Array) -> list[Section]:
    """Up to 200 operating points of the model's own confidence."""
    levels, accepted, errors = operating_points(ranking, ranking[~correct])
    return [
        {
            "threshold": levels[at],
            "accepted": accepted[at],
            "accuracy": share(accepted[at] - errors[at], accepted[at]),
        }
        for at in np.unique(accepted.searchsorted(thinned_places(len(ranking)) + 1))
    ]
