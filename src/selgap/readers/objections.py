"""What the values can say against a reading. They never choose another one.

Each objection needs enough rows to rule out chance, and `--trust-reading` overrides them all.
"""

import shlex
from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from selgap.analysis.agreement import CLEAR, agreement, swapped
from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import sample
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import Predictions
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Roles
from selgap.readers.formats.sheet import BLANKS, Flags
from selgap.readers.reading import Reading

_OVERRIDE = "If the file is as it should be, give --trust-reading."
_FEWEST_ROWS, _FEWEST_OF_A_CLASS, _FEWEST_JOINED = 20, 5, 100
_MOST_COLUMNS, _MOST_JOINED, _MOST_CELLS = 50, 2000, 200_000
Objection = tuple[str, *tuple[Flags, ...]]  # and the other readings that the names allow


def check(roles: Roles, reading: Reading, label: str | None, is_label_flagged: bool) -> None:
    if roles.layout.trust_reading or not reading.classes or roles.sheet.zero_based:
        return
    if reading.faults is not None:
        roles, reading = _answered(roles, reading)
    found = [_against_correct(roles, reading)]
    if len(reading.rows) >= _FEWEST_ROWS:
        is_bare = reading.kind == "confidence"
        found += [(_against_confidence if is_bare else _against_outputs)(roles, reading)]
        found += [] if is_bare else [_against_columns(roles, reading)]
        found += [_against_label(roles, reading, str(label), is_label_flagged), _mixed_up(reading)]
    for message, *offers in (objection for own in found for objection in own):
        roles.sheet.ask(f"{message} {_OVERRIDE}", *filter(None, offers))


def check_answers(roles: Roles, correct: Array, answer: str, references: str) -> None:
    if len(correct) >= _FEWEST_ROWS and not (correct.any() or roles.layout.trust_reading):
        given, known = (roles.sheet.cells(name)[0] for name in (answer, references))
        roles.sheet.fail(
            f"no answer is right: the first is {given!r:.80}, and its references are "
            f"{known!r:.80}. Give each row its own references as plain texts, or choose another "
            f"--judge. {_OVERRIDE}"
        )


def check_labels(reading: Reading) -> None:
    """Those of a second file."""
    rows, count = reading.rows, len(reading.classes)
    name = f"{reading.name}, with its --labels"
    if count:
        check_joined(name, opinion(rows, count), opinion(rows, count, rows.labels), [])
    elif len(rows) >= _FEWEST_JOINED and rows.correct.mean() < 0.02:
        raise InputError(
            f"{name}: hardly any answer is right, so the rows seem not to match. Give both files a "
            f"column `id`, or the same order. {_OVERRIDE}"
        )


def check_votes(reading: Reading, votes: Array) -> None:
    labels = opinion(reading.rows, len(reading.classes), reading.rows.labels)
    name = f"{reading.name}, with its votes"
    check_joined(name, labels, shares(np.log(votes + 1e-9)), reading.classes)


def check_witnesses(reading: Reading) -> None:
    labels = reading.rows.labels
    for witness in reading.witnesses if reading.classes else ():
        wrong = (witness.table.argmax(axis=1) != labels).sum()
        if wrong < 0.001 * len(labels) and (~reading.rows.correct).sum() >= 20 * (wrong + 1):
            raise InputError(
                f"{witness.name}: it agrees with the labels on {1 - wrong / len(labels):.2%} of "
                "the rows, so it seems to be built from them. It would explain the gap away, and "
                f"do nothing on new rows. Use a witness that has not seen these labels. {_OVERRIDE}"
            )


def check_joined(
    name: str, ours: Array, theirs: Array, known: list[str], audited: float | None = None
) -> float:
    """The correlation of two `opinion`s on the same rows. In new rows, `audited` is its old value.

    A batch that is too small to show such a correlation passes.
    """
    correlation, errors = agreement(ours, theirs)
    least = _FEWEST_JOINED if audited is None else max((8 / max(audited, 1e-6)) ** 2, 50)
    if known and (pairs := swapped(ours.argmax(axis=1), theirs.argmax(axis=1), len(known))):
        raise InputError(
            f"{name}: some of its classes seem swapped: {_listed(pairs, known, 'it has')}. Give "
            f"its columns the names of their classes. {_OVERRIDE if audited is None else ''}"
        )
    if len(ours) >= least and errors < CLEAR:
        raise InputError(
            f"{name}: it agrees with the audited rows no better than chance (a correlation of "
            f"{correlation:.2f}), so the rows seem not to be aligned. Give both files a "
            f"column `id`, or the same order. {_OVERRIDE if audited is None else ''}"
        )
    return correlation


def opinion(rows: Predictions, count: int, chosen: Array | None = None) -> Array:
    """The probability of each class, on a sample of the rows. A `chosen` class has all of it."""
    if chosen is None and rows.logits is not None:
        return shares(rows.logits)
    chosen = rows.answers if chosen is None else chosen
    return 1.0 * (chosen[_sampled(len(rows), count), None] == np.arange(count))


def shares(logits: Array) -> Array:
    return softmax(logits[_sampled(*logits.shape)], axis=1)


def _sampled(rows: int, count: int) -> Array:
    return sample(np.arange(rows), max(_MOST_JOINED, _MOST_CELLS // count))


def _answered(roles: Roles, reading: Reading) -> tuple[Roles, Reading]:
    rows = np.flatnonzero(reading.faults == "")
    part = Roles(roles.sheet.take(rows), roles.layout)
    part.used = roles.used
    return part, reading.take(rows)


def _against_correct(roles: Roles, reading: Reading) -> Iterator[Objection]:
    sheet, used = roles.sheet, roles.layout.predicted
    for column in [] if used else names.candidates("correct", sheet.columns, 1):
        if not sheet.holds_lists(column) and _covers(texts := sheet.texts(column, False), "01"):
            differs = (classes.places(texts.tolist(), "01") == 1) != reading.rows.correct
            if differs.any():
                yield (
                    f"in {sheet.place(int(differs.argmax()))}, `{column}` disagrees with the label "
                    f"and the prediction. To go by it, give --correct {column} and --confidence.",
                    {"correct": column} if reading.kind == "confidence" else {},
                )


def _covers(texts: Array, known: str | list[str]) -> bool:
    return bool(classes.places(np.unique(texts).tolist(), known).min() >= 0)


def _against_outputs(roles: Roles, reading: Reading) -> Iterator[Objection]:
    rows, column = reading.rows, reading.column
    logits = rows.need_logits()
    if reading.kind == "probabilities" and (np.isfinite(logits).sum(axis=1) == 1).all():
        subject = f"`{column}` holds" if column else "the probabilities are"
        yield (
            f"{subject} only 0 and 1, as predictions are, and that cannot rank the rows. Name the "
            "column of a real score with --columns, or give --predicted and --confidence.",
        )
    if column and reading.kind == "probabilities":
        prob, stated = np.exp(logits[:, 1]), rows.predicted
        is_mixed = np.ptp(rows.labels if stated is None else stated) > 0
        is_unnamed = classes.places([column], reading.classes)[0] < 0 and not _class_of(column)
        offer = {} if stated is None else {"confidence": column, "columns": None}
        doubt = f"It seems to be the confidence in the prediction: give --confidence {column}"
        if prob.min() >= 0.5 and is_mixed and (is_unnamed or stated is not None):
            where = "is the label" if stated is None else "is predicted"
            first = f"`{column}` is never below 0.5, also where `{reading.classes[0]}` {where}."
            yield f"{first} {doubt}{'' if offer else ' and --predicted'}.", offer
        elif stated is not None and is_mixed and evaluate(prob, stated == 1).auroc < 0.9:
            first = f"the predictions do not follow from `{column}` by any threshold."
            yield f"{first} Say what it is with --confidence or --classes.", {}
    for name, own in _other_classes(roles, reading).items() if rows.predicted is None else ():
        same = own == rows.answers
        is_copy = (
            same.mean() > 0.9 and (~rows.correct).sum() >= 10 and same[~rows.correct].mean() > 0.9
        )
        if (
            (_is_threshold(logits, own) or is_copy)
            and not same.all()
            and (own != rows.labels).any()
        ):
            yield (
                f"`{name}` follows from the model's outputs, but is not always the likeliest "
                "class. If it is the model's own prediction, give --predicted "
                f"{shlex.quote(name)}.",
            )


def _against_columns(roles: Roles, reading: Reading) -> Iterator[Objection]:
    rows, logits = reading.rows, reading.rows.need_logits()
    if reading.column and reading.kind == "logits" and rows.predicted is None:
        if (logits[:, 1] >= logits[:, 0]).all() and (rows.labels == 0).sum() >= _FEWEST_OF_A_CLASS:
            yield (
                f"`{reading.column}` is never negative, as a logit would be for the class "
                f"`{reading.classes[0]}`. Divide a score from 0 to 100, say, by its highest value.",
            )
    elif reading.kind == "logits" and len(present := np.unique(rows.labels)) == 2:
        is_later = rows.labels == present[1]
        if logits.shape[1] <= _MOST_COLUMNS and all(_rises(own, is_later) for own in logits.T):
            columns = [name for name in roles.sheet.columns if name in roles.used]
            yield (
                f"every column of outputs is higher for the class `{reading.classes[present[1]]}`, "
                "so they seem to be several models' scores. Audit one at a time, with --columns.",
                *({"columns": name} for name in columns if names.by_class(name)),
            )
    if (
        logits.shape[1] > 2
        and (logits[:, :-1] >= logits[:, 1:]).all()
        and rows.correct.mean() < 0.8
    ):
        yield (
            "every row's outputs are sorted from high to low, so a column is no class. Give each "
            "class a column of its own, or give --predicted and --confidence.",
        )
    if rows.predicted is not None and reading.unlikely().mean() > 0.9 and np.ptp(rows.predicted):
        yield (
            "the prediction is hardly ever the likeliest class, so the columns seem to be in "
            "another order. List the class of each with --classes, or correct their names.",
        )


def _rises(values: Array, among: Array) -> bool:
    """Whether the values are clearly higher `among` these rows than in the others."""
    fewer = min(among.sum(), (~among).sum())
    return bool(fewer >= 10 and evaluate(values, among).auroc > 0.55 + 1.2 / np.sqrt(fewer))


def _class_of(column: str) -> str:
    return (names.by_class(column) or names.role_of(column) or ("", ""))[1]


def _against_confidence(roles: Roles, reading: Reading) -> Iterator[Objection]:
    rows, column = reading.rows, reading.column
    values = reading.outputs[:, 0]
    if len(reading.classes) == 2 and reading.unit_scale:
        sides = [values[rows.answers == place] for place in (0, 1)]
        low, *high = sorted(filter(len, sides), key=np.median)
        is_split = all(low.max() <= own.min() for own in high)
        if is_split and len(low) >= _FEWEST_OF_A_CLASS and np.median(low) < 0.5:
            name = reading.classes[int(low is sides[0])]
            yield (
                f"`{column}` is low exactly where the prediction is not `{name}`, so it is the "
                f"probability of the class `{name}`, and no confidence. Give --columns {column}.",
                {"columns": column, "confidence": None},
            )
    if not (reading.unit_scale or roles.layout.uncertainty) and _rises(values, ~rows.correct):
        yield (
            f"`{column}` is higher where the model is wrong. If lower is surer, give "
            f"--uncertainty {column}.",
            {"uncertainty": column, "confidence": None},
        )
    labelled, predicted = (
        np.bincount(own[own >= 0], minlength=len(reading.classes))
        for own in (rows.labels, rows.answers)
    )
    for place in np.flatnonzero((labelled > 0) & (predicted == 0)):
        label, is_common = reading.classes[place], labelled[place] >= _FEWEST_OF_A_CLASS
        is_negative = (classes.whole(label) or 0) < 0 and len(predicted) > 2
        if label.lower() in BLANKS or (is_common and is_negative):
            yield (
                f"the label `{label}` is never predicted, and seems to mark rows without a label. "
                f"Remove those rows, or if they belong to no class, give --outside "
                f"{shlex.quote(label)}.",
            )
        usual = (counts := np.bincount(rows.answers[rows.labels == place])).argmax()
        is_mutual = counts[usual] > max(labelled[place], predicted[usual]) / 2
        if is_common and is_mutual and not labelled[usual]:
            guess = reading.classes[usual]
            yield (
                f"the label `{label}` is never predicted, and its rows get `{guess}`, which is "
                "never a label. If they are one class, spell it the same in both columns.",
            )


def _against_label(
    roles: Roles, reading: Reading, label: str, is_flagged: bool
) -> Iterator[Objection]:
    """A `label` that follows from the outputs on every row may be the model's own prediction."""
    rows, logits = reading.rows, reading.rows.logits
    if is_flagged or not (rows.correct.all() or _is_threshold(logits, rows.labels)):
        return
    rivals = [n for n, own in _other_classes(roles, reading).items() if (own != rows.labels).any()]
    has_close_calls = logits is not None and (np.diff(np.sort(logits)[:, -2:]) < 0.5).sum() >= 15
    is_plain = names.plain(label) != "labels" and not names.role_of(label)
    if is_plain and (rivals or has_close_calls or _class_of(reading.column or "") == label.lower()):
        others = f" (`{'` or `'.join(rivals[:5])}` could be)" if rivals else ""
        yield (
            f"`{label}` follows from the model's outputs on every row, so it seems to be the "
            f"prediction. Name the true labels with --label{others}, or give them with --labels.",
        )


def _mixed_up(reading: Reading) -> Iterator[Objection]:
    rows, known = reading.rows, reading.classes
    if pairs := swapped(rows.labels, rows.answers, len(known)):
        yield (
            "the model's classes seem to be in another order than the labels: "
            f"{_listed(pairs, known, 'the model says')}. List the class of each column with "
            "--classes, or correct the names.",
        )


def _listed(pairs: list[tuple[int, int]], known: list[str], verb: str) -> str:
    parts = [f"for `{known[true]}` {verb} `{known[given]}`" for true, given in pairs[:3]]
    return ", ".join(parts) + (f", and so on for {len(pairs)} classes" if len(pairs) > 3 else "")


def _other_classes(roles: Roles, reading: Reading) -> dict[str, Array]:
    """The unused columns whose every cell is one of the classes."""
    sheet, known, found = roles.sheet, reading.classes, {}
    first = sheet.take(np.arange(min(len(sheet), 50)))
    for name in roles.free()[:_MOST_COLUMNS]:
        if not sheet.holds_lists(name) and _covers(first.texts(name, False), known):
            texts, codes = np.unique(sheet.texts(name, False), return_inverse=True)
            if len(texts) > 1 and (places := classes.places(texts.tolist(), known)).min() >= 0:
                found[name] = places[codes]
    return found


def _is_threshold(logits: Array | None, chosen: Array) -> bool:
    if logits is None or logits.shape[1] != 2 or min((chosen == 0).sum(), (chosen == 1).sum()) < 10:
        return False
    odds = logits[:, 1] - logits[:, 0]
    return bool(odds[chosen == 0].max() < odds[chosen == 1].min())
