"""The parts of an audit. Each returns its record of the findings."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.calibration import reliability
from selgap.analysis.curves import AREAS, evaluate_loss, operating_points, thinned_places
from selgap.analysis.fitted import sample
from selgap.analysis.intervals import Estimate, of_ece, over_rows
from selgap.analysis.measure import Measurement
from selgap.analysis.scores import blocks, log_softmax, msp
from selgap.analysis.shift import mmd_test
from selgap.analysis.slack import tie_slack
from selgap.analysis.temperature import temperature_of
from selgap.auditing.findings import (
    Calibration,
    Changed,
    ClassQuality,
    Curves,
    LossAreas,
    OperatingPoint,
    OtherFile,
    Outside,
    Reference,
    Reliability,
    ScoreQuality,
    Tempering,
    Term,
    Ties,
    VoteBudget,
)
from selgap.auditing.scoring import MOST_ROWS
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import NO_CLASS, Predictions
from selgap.readers.columns import classes
from selgap.readers.reading import Reading

BINS = 10
_COMPARED = ("accuracy", "aurc", "eaurc")
_MOST_ERRORS = 20


def calibration(
    reading: Reading, own: Measurement, tempered_odds: Array | None
) -> Calibration | None:
    if own.confidence is None:
        return None
    if tempered_odds is None:
        return Calibration(_reliability(own, own.confidence), None)
    change = own.ece(tempered := expit(tempered_odds)) - own.ece(own.confidence)
    temperature = temperature_of(reading.floored.take(sample(np.arange(len(tempered)), MOST_ROWS)))
    return Calibration(
        _reliability(own, own.confidence),
        Tempering(_reliability(own, tempered), over_rows(change), temperature),
    )


def _reliability(own: Measurement, confidence: Array) -> Reliability:
    bins = reliability(confidence, own.correct, BINS)
    return Reliability(of_ece(bins, own.bootstrap.copies), confidence.mean(), **bins)


def scores(measured: dict[str, Measurement], eces: Calibration | None) -> dict[str, ScoreQuality]:
    """Only temperature changes the model's confidence, so the other scores share its ECE."""
    qualities, base = {}, next(iter(measured.values())).areas["eaurc"]
    for name, measurement in measured.items():
        estimates = {area: over_rows(measurement.areas[area], area) for area in AREAS[1:]}
        ece = eces and (eces.tempering.after if name == "temp" and eces.tempering else eces.before)
        change = measurement.areas["eaurc"] - base
        qualities[name] = ScoreQuality(
            {area: own.value for area, own in estimates.items()}
            | {"ece": ece.ece.value if ece else np.nan},
            {area: own.interval for area, own in estimates.items()}
            | {"ece": ece.ece.interval if ece else None},
            over_rows(change),
            # Advice names the best of several scores, so it shares the 2.5% among them.
            over_rows(change, tail=0.025 / len(measured)).high < 0,
        )
    return qualities


def budget(own: Measurement) -> VoteBudget | None:
    if own.rows.votes is None:
        return None
    if NO_CLASS in own.rows.labels:
        raise InputError("Votes cannot be combined with --outside. Leave one of them out.")
    areas, brackets = own.budget()
    terms = {
        term: Term(over_rows(area, term), brackets.get(term))
        for term, area in areas.items()
        if term != "eps_stat"
    }
    return VoteBudget(own.rows.votes.sum(axis=1).mean(), terms)


def ties(own: Measurement) -> Ties:
    sizes = np.unique(own.scores, return_counts=True)[1]
    slack = tie_slack(own.scores, own.correct) if sizes.max() > 1 else 0.0
    counted = Ties(len(sizes), sizes.max(), sizes[-1], slack)
    if own.confidence is None:
        return counted
    saturated = own.confidence.astype(np.float32) == 1
    wrong = saturated & ~own.correct
    return replace(counted, saturated=saturated.sum(), saturated_errors=wrong.sum())


def by_class(reading: Reading, bootstrap: Bootstrap) -> dict[str, ClassQuality]:
    rows, count = reading.rows, len(reading.classes)
    labelled, predicted, right = (
        np.bincount(own, minlength=count)
        for own in (rows.labels[rows.labels != NO_CLASS], rows.answers, rows.labels[rows.correct])
    )
    return {
        name: ClassQuality(n, chosen, bootstrap.share(hits, n), bootstrap.share(hits, chosen))
        for name, n, chosen, hits in zip(reading.classes, labelled, predicted, right, strict=False)
    }


def comparison(own: Measurement, other: Reading) -> OtherFile:
    """Another model on the same rows, each by its own confidence. Changes are paired."""
    theirs = Measurement(other.rows, msp(other.rows), BINS, own.bootstrap).areas
    metrics = {
        area: Changed(over_rows(theirs[area], area), over_rows(theirs[area] - own.areas[area]))
        for area in _COMPARED
    }
    return OtherFile(other.name, other.notes, metrics)


def check_reference(reading: Reading, reference: Reading) -> None:
    if (reading.kind, len(reading.classes)) != (reference.kind, len(reference.classes)) and (
        {reading.kind, reference.kind} != {"confidence"}
    ):
        raise InputError(
            f"{reference.name}: a reference must hold what the audited file does: {reading.kind} "
            f"of {len(reading.classes)} classes."
        )


def shift(reading: Reading, own: Measurement, reference: Reading) -> Reference:
    """The audited rows minus the reference's, taken as independent samples."""
    rows = reference.rows
    theirs = Measurement(
        rows, msp(rows), BINS, Bootstrap.bounded(rows.correct, reference.clusters)
    ).areas
    metrics = {
        area: Changed(
            over_rows(theirs[area], area),
            over_rows(own.areas[area] - replace(theirs[area], draws=theirs[area].draws[::-1])),
        )
        for area in _COMPARED
    }
    return Reference(reference.name, reference.notes, metrics, len(rows), *mmd(reading, reference))


def mmd(reading: Reading, reference: Reading) -> tuple[float, float]:
    source, shifted = _independent(reference, reading, 0), _independent(reading, reference, 1)
    if reading.kind != "confidence":
        order = classes.order(reference.name, reference.classes, reading.classes)
        source = replace(source, logits=source.need_logits()[:, order])
    return mmd_test(source, shifted)


def _independent(reading: Reading, other: Reading, side: int) -> Predictions:
    """One row of each cluster. Unless both files have ids, no row of one is a row of the other."""
    rows, places = reading.floored, np.arange(len(reading.rows))
    if any(own.ids is None or own.clusters is not None for own in (reading, other)):
        rows = replace(rows, ids=2 * places + side)
    return rows if reading.clusters is None else rows.take(np.unique(reading.clusters))


def outside(measured: dict[str, Measurement]) -> Outside | None:
    """How well each score detects the rows from outside the classes."""
    if not (count := (next(iter(measured.values())).rows.labels == NO_CLASS).sum()):
        return None
    detection = {
        name: {area: over_rows(drawn, area) for area, drawn in measurement.detection().items()}
        for name, measurement in measured.items()
    }
    return Outside(count, detection)


def recoverable(qualities: dict[str, ScoreQuality]) -> Estimate | None:
    """What `learned` removes of the gap: a lower bound on what a perfect score would."""
    if "learned" not in qualities:
        return None
    change = qualities["learned"].change
    return Estimate(0 - change.value, (0 - change.high, 0 - change.low))  # never -0.0


def row_costs(reading: Reading, costs: Array | None) -> Array | None:
    """What accepting each row costs. A row from outside the classes costs the most that it can."""
    if costs is None:
        return reading.losses
    return np.vstack([costs, costs.max(axis=0)])[reading.rows.labels, reading.rows.answers]


def losses(
    reading: Reading, name: str, own: Measurement, costs: Array | None
) -> dict[str, LossAreas] | None:
    """Areas under a loss, by the model's `own` confidence and by the cost that it expects."""
    if (charged := row_costs(reading, costs)) is None:
        return None
    rankings, answers = {name: own.scores}, reading.rows.answers
    if costs is not None and (logits := reading.rows.logits) is not None:
        parts = (np.exp(log_softmax(logits[at])) * costs.T[answers[at]] for at in blocks(logits))
        rankings["expected_cost"] = -np.concatenate([part.sum(axis=1) for part in parts])
    return {
        name: _loss_areas(own_ranking, charged, own.bootstrap)
        for name, own_ranking in rankings.items()
    }


def _loss_areas(ranking: Array, paid: Array, bootstrap: Bootstrap) -> LossAreas:
    def measure(at: Array) -> dict[str, float]:
        evaluation = evaluate_loss(ranking[at], paid[at])
        return {area: getattr(evaluation, area) for area in ("risk", "aurc", "eaurc", "naurc")}

    whole, at = evaluate_loss(ranking, paid).curve, thinned_places(len(paid))
    curve = {key: getattr(whole, key)[at] for key in ("coverage", "risk", "oracle")}
    is_costly = paid > paid.min()  # where few rows are, they are like few errors
    areas = bootstrap.of(measure, is_costly if is_costly.mean() < 0.5 else None)
    return LossAreas({area: over_rows(own) for area, own in areas.items()}, curve)


def errors(reading: Reading, own: Measurement) -> list[dict[str, str | int | float]]:
    """The most confident ones."""
    rows, names = reading.rows, [*reading.classes, "(outside)"]
    wrong, answers = np.flatnonzero(~rows.correct), rows.answers
    key, row_names = reading.row_names
    return [
        {key: row_names[at]}
        | {"confidence": (own.scores if own.confidence is None else own.confidence)[at]}
        | ({"predicted": names[answers[at]], "label": names[rows.labels[at]]} if names[1:] else {})
        | {title.lower(): str(texts[at])[:300] for title, texts in reading.shown.items()}
        for at in wrong[np.argsort(-own.scores[wrong], kind="stable")[:_MOST_ERRORS]]
    ]


def curves(measured: dict[str, Measurement]) -> Curves:
    drawn = {name: measurement.accuracy_curve() for name, measurement in measured.items()}
    first = next(iter(drawn.values()))
    accuracy = {name: curve["accuracy"] for name, curve in drawn.items()}
    return Curves(first["coverage"], first["oracle"], accuracy)


def thresholds(own: Measurement) -> list[OperatingPoint]:
    """Up to 200 operating points of the model's own confidence."""
    levels, accepted, errors = operating_points(own.scores, own.scores[~own.correct])
    return [
        OperatingPoint(
            levels[at], accepted[at], own.bootstrap.share(accepted[at] - errors[at], accepted[at])
        )
        for at in np.unique(accepted.searchsorted(thinned_places(len(own.scores)) + 1))
    ]
