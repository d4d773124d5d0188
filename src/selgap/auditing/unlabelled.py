"""An audit of rows without labels: all that it can say is whether they are like a reference's."""

from dataclasses import replace

import numpy as np

from selgap.analysis.scores import msp
from selgap.analysis.shift import ks_test, sketch
from selgap.auditing import ordering, sections
from selgap.auditing.findings import Advice, Drift, Input, Unlabelled
from selgap.auditing.request import Request
from selgap.errors import InputError
from selgap.readers.columns import groups, names
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import sheet_of
from selgap.readers.interpreting import read
from selgap.readers.unlabelled import read_unlabelled


def lacks_labels(sheet: Sheet, request: Request) -> bool:
    flagged = {names.plain(name) for name in (request.layout.label, request.layout.correct) if name}
    columns = [name for name in sheet.columns if names.plain(name) in flagged]
    if not flagged:
        roles = ("label", "correct", "references")
        columns = [name for role in roles for name in names.candidates(role, sheet.columns, 2)]
    columns = [
        name
        for name in columns
        if sheet.holds_lists(name) or not np.isin(sheet.texts(name), ["", "nan"]).any()
    ]
    return request.labels is None and not columns


def audit(sheet: Sheet, request: Request) -> Unlabelled:
    further = (request.votes, request.costs, *request.files[1:], *request.witness)
    if request.promised or request.require or any(source is not None for source in further):
        sheet.fail(
            "it lacks labels, so it can only be compared with --reference. To certify, audit the "
            "labelled file, and then give this one to `selgap monitor`."
        )
    layout = request.layout
    earlier = sheet_of(request.reference, "reference", layout.max_gb)
    try:
        reference = read(earlier, layout)
    except InputError as error:
        raise InputError(
            f"{error} {sheet.name} has no labels, so the reference needs them."
        ) from None
    layout = replace(
        layout, **reference.derived, label=None, correct=None, label_base=reference.base
    )
    reading = read_unlabelled(sheet, layout, reference.kind, reference.classes, strict=True)
    reading = replace(reading, clusters=(groups.clusters(sheet, layout) or ("", None))[1])
    reading, reference = (
        ordering.with_clusters(own.take(ordering.shuffled(own)), layout)
        for own in (reading, reference)
    )
    before, now = (msp(own.independent().rows) for own in (reference, reading))
    drift = Drift(
        reference.name,
        len(reference.rows),
        *sections.mmd(reading, reference),
        *ks_test(sketch(before), len(before), now),
        reference_scores=sketch(before, 200),
        scores=sketch(now, 200),
    )
    advice = Advice(
        "No sign of shift",
        "The outputs are like the reference's. Only labels can show that the error rate is too.",
    )
    if min(drift.mmd_p, drift.ks_p) < 0.025:
        advice = Advice(
            "Shift",
            "The outputs differ from the reference's, so a threshold that was certified there has "
            "no guarantee here. Label a random sample of these rows to learn what it costs.",
        )
    described = Input(reading.name, reading.kind, reading.classes, reading.notes)
    return Unlabelled(len(reading.rows), None, described, drift, reading.warnings, [advice])
