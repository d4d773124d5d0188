"""Several models' predictions for the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.analysis.ensembles import ensemble
from selgap.errors import InputError
from selgap.readers import objections
from selgap.readers.columns import classes, joins
from selgap.readers.reading import Reading


def aligned(first: Reading, other: Reading) -> Reading:
    """`other`, with the rows of `first` in its order."""
    rows, note = joins.join(first.ids, len(first.rows), other.ids, len(other.rows), other.name)
    joins.join(other.ids, len(other.rows), first.ids, len(first.rows), first.name)
    other = other.take(rows)
    if first.classes and other.classes:
        # The files may name the classes differently, but the labels must translate.
        ours, theirs = first.rows.labels + 1, other.rows.labels + 1
        translation = np.zeros(ours.max() + 1, int)
        translation[ours[::-1]] = theirs[::-1]
        if (differs := translation[ours] != theirs).any():
            raise InputError(
                f"{other.name}: its labels differ from those of {first.name}, as in that file's "
                f"row {differs.argmax() + 1}. Give both the same rows, and a column `id`."
            )
    return replace(
        other,
        rows=replace(other.rows, ids=first.rows.ids),
        ids=first.ids,
        notes=[*other.notes, note],
    )


def check_members(members: Sequence[Reading], audited: float | None = None) -> float:
    """Their least correlation with the first. In new rows, `audited` is its old value."""
    first, *others = members
    ours, seen = objections.shares(first.rows.need_logits()), []
    for own in others:
        order = classes.order(own.name, own.classes, first.classes)
        theirs = objections.shares(own.rows.need_logits())[:, order]
        seen.append(objections.check_joined(own.name, ours, theirs, first.classes, audited))
    return min(seen)


def ensembled(members: Sequence[Reading]) -> Reading:
    """The mean of the probabilities of members that are `aligned` with the first."""
    first, parts = members[0], []
    for member in members:
        if member.kind != first.kind or member.kind == "confidence":
            raise InputError(
                f"{member.name}: it holds {member.kind}, but an ensemble needs logits in every "
                "file, or probabilities in every file."
            )
        order = classes.order(member.name, member.classes, first.classes)
        labels = np.append(np.argsort(order), -1)[member.rows.labels]
        logits = member.rows.need_logits()[:, order]
        parts.append(replace(member.rows, logits=logits, labels=labels, predicted=None))
    name = f"Ensemble of {len(members)}"
    notes = [*first.notes, *(member.notes[-1] for member in members[1:])]
    faults = [member.faults for member in members if member.faults is not None]
    whole = replace(first, name=name, rows=ensemble(parts), kind="probabilities", notes=notes)
    return replace(whole, column=None, faults=np.max(faults, axis=0) if faults else None)
