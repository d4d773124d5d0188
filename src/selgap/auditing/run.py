"""An audit from its files to its findings, which are what `--json` prints."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.intervals import FEWEST_ERRORS
from selgap.analysis.measure import Measurement
from selgap.auditing import (
    certifying,
    consequences,
    guarantee,
    ordering,
    requirements,
    rivals,
    scoring,
    sections,
    unlabelled,
    witnessing,
)
from selgap.auditing.advice import advise
from selgap.auditing.findings import Findings, Input, Unlabelled
from selgap.auditing.policies.policy import Policy
from selgap.auditing.request import Request, readings
from selgap.readers.columns import costs
from selgap.readers.columns.groups import by_model, refuse_pooled_models
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import sheet_of
from selgap.readers.interpreting import read
from selgap.readers.reading import FLOOR, Reading


@threadpool_limits.wrap(1)  # on its short vectors, further threads only get in the way
def audit(
    request: Request, progress: Callable[[str], None]
) -> tuple[Findings | Unlabelled, list[Policy]]:
    """With promises, there is a policy for each model."""
    progress("Reading")
    layout, reference, sheets = request.layout, None, _sheets(request)
    if request.reference is not None and unlabelled.lacks_labels(sheets[0], request):
        return unlabelled.audit(sheets[0], request), []
    reading, others = readings(request, sheets)
    del sheets  # they may be as large as all that follows
    contenders = [rivals.like(reading, own) for own in others if not request.ensemble]
    if contenders:  # whichever is chosen must keep its promises
        shared = replace(request.promised, delta=request.promised.delta / (1 + len(contenders)))
        request = replace(request, promised=shared)
    certifying.task_of(request, reading)  # to refuse a wrong class before the long work
    matrix = None if request.costs is None else costs.read(request.costs, reading.classes)
    if request.reference is not None:
        reference = read(sheet_of(request.reference, "reference", layout.max_gb), layout)
        sections.check_reference(reading, reference)
        reference = ordering.with_clusters(reference.take(ordering.shuffled(reference)), layout)
    rows, correct = reading.rows, reading.rows.correct
    bootstrap = Bootstrap.bounded(correct, reading.clusters)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        rankings, tempered, stack = scoring.all_scores(reading, progress)
        # A fit that changed nothing returns the model's own ranking, which is measured once.
        each = {
            id(own): Measurement(rows, own, sections.BINS, bootstrap) for own in rankings.values()
        }
        measured = {name: each[id(ranking)] for name, ranking in rankings.items()}
        own_name, own = next(iter(measured.items()))
        calibration = sections.calibration(reading, own, tempered)
        stack = scoring.with_votes(reading, stack)
        chosen = [
            certifying.certified(model, request, sections.row_costs(model, matrix), progress)
            for model in ([reading, *contenders] if request.promised else [])
        ]
    certified, pairs = next(iter(chosen), None), list(zip(contenders, chosen[1:], strict=False))
    progress("Measuring")
    scores = sections.scores(measured, calibration)
    notes = reading.notes + _notes(reading, list(rankings), caught)
    promised = guarantee.summary(certified, reading.classes) if certified else None
    cases = certified.cases if certified else rows
    accepted = certified.accepted if certified else np.ones(len(rows), bool)
    findings = Findings(
        n=len(rows),
        accuracy=correct.mean(),
        accuracy_interval=bootstrap.share(correct.sum(), len(rows)).interval,
        scores=scores,
        input=Input(
            reading.name,
            reading.kind,
            reading.classes,
            notes,
            reading.column,
            "uncertainty" in reading.derived,
        ),
        calibration=calibration,
        budget=sections.budget(own),
        ties=sections.ties(own),
        policy=promised,
        groups=consequences.groups(reading, own.scores, certified),
        comparisons=[sections.comparison(own, other) for other in others],
        shift=sections.shift(reading, own, reference) if reference else None,
        outside=sections.outside(measured),
        loss=sections.losses(reading, own_name, own, matrix),
        confident_errors=sections.errors(reading, own),
        curves=sections.curves(measured),
        thresholds=sections.thresholds(own),
        recoverable=sections.recoverable(scores),
        by_class=sections.by_class(reading, bootstrap),
        distinct=len(np.unique(bootstrap.ids)),
        warnings=[
            *reading.warnings,
            *_warnings(reading, own),
        ],
        decision=guarantee.decision(cases.answers, cases.labels, accepted, reading.classes),
        witnessed=witnessing.budget(reading, own, stack) if stack else None,
        gap_sources=witnessing.sources(reading, own, stack),
        trade_off=consequences.trade_off(reading, own.scores, certified),
        forecast=consequences.forecast(
            reading,
            own.scores,
            certified,
            request.promised.delta,
            certifying.learns_for_risk(reading, request),
        ),
        rivals=[rivals.compared(reading, chosen[0], *pair) for pair in pairs],
    )
    checks = requirements.checked(
        request.require, findings, [reading, *contenders], certifying.place_of
    )
    findings = replace(findings, advice=advise(findings, request.images), requirements=checks)
    policies = [guarantee.policy(own, reading, others, request) for own in chosen[:1]]
    return findings, policies + [guarantee.policy(own, model, [], request) for model, own in pairs]


@threadpool_limits.wrap(1)
def certify(request: Request) -> Policy:
    """The policy that the audit would give, without the diagnosis."""
    reading, others = readings(request, _sheets(request))
    matrix = None if request.costs is None else costs.read(request.costs, reading.classes)
    certified = certifying.certified(reading, request, sections.row_costs(reading, matrix))
    return guarantee.policy(certified, reading, others, request)


def _sheets(request: Request) -> list[Sheet]:
    sheets = [
        sheet_of(source, f"data {number}" if number > 1 else "data", request.layout.max_gb)
        for number, source in enumerate(request.files, 1)
    ]
    if not (request.models or request.layout.trust_reading):
        refuse_pooled_models(sheets[0], request.layout)
    if request.models:
        return [own for sheet in sheets for own in by_model(sheet, request.models)]
    return sheets


def _notes(reading: Reading, scores: list[str], caught: list[warnings.WarningMessage]) -> list[str]:
    notes = list(dict.fromkeys(str(w.message) for w in caught if w.category is UserWarning))
    if len(reading.rows) < scoring.FEWEST_ROWS:
        notes.append("With so few rows nothing is fitted.")
    floored = "temp" in scores and reading.kind == "probabilities"
    if floored and (count := (reading.rows.need_logits() < np.log(FLOOR)).sum()):
        notes.append(f"For fitting, {count:,} probabilities were raised to {FLOOR:g}.")
    return notes


def _warnings(reading: Reading, own: Measurement) -> Iterator[str]:
    labels = np.unique(reading.rows.labels)
    if len(reading.classes) > 1 and len(labels) == 1 and labels[0] >= 0 and len(reading.rows) > 9:
        position = "the first option" if labels[0] == 0 else "one option"
        yield (
            f"Every label is `{reading.classes[labels[0]]}`. If the key is always {position}, its "
            "position gives the answer away, so `learned` is not told which class was predicted. "
            "Shuffle the options for a fair test of the model."
        )
    if (counts := own.areas["eaurc"]).rarer < FEWEST_ERRORS:
        outcome = "wrong" if counts.rarer == counts.errors else "right"
        rows = "row is" if round(counts.rarer) == 1 else "rows are"
        yield (
            f"Only {counts.rarer:.0f} distinct {rows} {outcome}. From fewer than "
            f"{FEWEST_ERRORS}, no interval for a difference is reliable, so none is given."
        )
