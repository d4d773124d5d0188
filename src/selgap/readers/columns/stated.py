"""The prediction that a file states beside its probabilities, and labels that may really be one."""

from contextlib import suppress

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import Predictions
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Roles
from selgap.readers.formats.sheet import Sheet

_FEWEST_ROWS = 10  # fewer are easily all right
_MOST_COLUMNS = 50


def predictions(
    roles: Roles, logits: Array, known: list[str], base: int | None
) -> tuple[Array | None, int | None]:
    """The stated classes, if a column holds them, and from which number that column counts.

    `base` is the number from which the labels count, if they do.
    """
    sheet, flagged = roles.sheet, roles.layout.predicted
    columns = [roles.named(flagged)] if flagged else names.candidates("predicted", roles.free(), 2)
    likeliest = logits.argmax(axis=1)
    readings = {column: as_classes(sheet, column, known, base, likeliest) for column in columns}
    # A column of that name may also hold free text, or one more probability.
    columns = [c for c, (places, _) in readings.items() if flagged or (places >= 0).mean() > 0.5]
    if len(columns) > 1:
        options = [{"predicted": column} for column in columns]
        sheet.ask(f"`{columns[0]}` or `{columns[1]}` could be the prediction.", *options)
    if not columns:
        return None, base
    places, base = readings[column := roles.named(columns[0])]
    sheet.refuse(places < 0, column, f"a prediction is one of the classes: {classes.listed(known)}")
    sheet.notes.append(f"`{column}`: the prediction.")
    if differing := (places != likeliest).sum():
        sheet.notes[-1] += f" In {differing:,} rows it is not the likeliest class."
    return places, base


def as_classes(
    sheet: Sheet, column: str, known: list[str], base: int | None, likeliest: Array
) -> tuple[Array, int | None]:
    """Each cell's class, or a negative number. Cells name the classes, or count from 0 or 1."""
    readings: dict[int | None, Array] = {None: np.full(len(sheet), classes.UNKNOWN)}
    with suppress(InputError):  # it holds lists, or long texts
        codes, texts = sheet.categories(column, "")
        if len(texts) <= 10 * len(known):
            readings = {way: classes.counted(texts, known, way)[codes] for way in (None, 0, 1)}

    def merit(way: int | None) -> tuple[float, ...]:
        places = readings[way]
        return (places >= 0).mean(), way == base, way is None, (places == likeliest).mean()

    best = max(readings, key=merit)
    return readings[best], best


def true_label(roles: Roles, rows: Predictions, known: list[str], label: str) -> str | None:
    """Where the `label` follows from the outputs on every row, the column that is the real one."""
    if len(rows) < _FEWEST_ROWS or not known or not _follows_from_outputs(rows):
        return None
    others = _other_classes(roles, known, rows.labels)
    rivals = {name: own for name, own in others.items() if (own != rows.labels).any()}
    likely = [name for name in rivals if names.candidates("label", [name])]
    likely = likely or [name for name, own in rivals.items() if _kappa(own, rows.labels) > 0.3]
    if len(likely) == 1 and rows.logits is not None:
        return likely[0]
    if rivals:
        roles.sheet.ask(
            f"`{label}` agrees with the model on every row, so it may be the prediction, and "
            f"`{'` or `'.join(rivals)}` the true class. Name the true class with --label.",
            *({"label": name, "predicted": roles.layout.predicted or label} for name in rivals),
        )
    return None


def unnamed_prediction(roles: Roles, rows: Predictions, known: list[str]) -> str | None:
    """A column that we did not use, but that looks like the model's own decision."""
    if rows.logits is None or rows.predicted is not None or len(rows) < 3 * _FEWEST_ROWS:
        return None
    for name, own in _other_classes(roles, known, rows.answers).items():
        is_rule = _is_threshold(rows.logits, own) or _kappa(own, rows.answers) > 0.9
        if is_rule and (own != rows.answers).any() and (own != rows.labels).any():
            return name
    return None


def is_confidence_in(roles: Roles, label: str, values: Array) -> str | None:
    """A lone probability that is never below a half is the confidence in another column."""
    if len(values) < 2 * _FEWEST_ROWS or values.min() < 0.5:
        return None
    codes, texts = roles.sheet.categories(label)
    others = _other_classes(roles, texts, codes).items()
    return next((name for name, own in others if len(set(own)) > 1 and (own != codes).any()), None)


def _other_classes(roles: Roles, known: list[str], likeliest: Array) -> dict[str, Array]:
    """The unused columns whose every cell is one of the classes."""
    sheet, columns = roles.sheet, roles.free()[:_MOST_COLUMNS]
    readings = {name: as_classes(sheet, name, known, None, likeliest)[0] for name in columns}
    return {name: own for name, own in readings.items() if own.min() >= 0 and own.max() > own.min()}


def _follows_from_outputs(rows: Predictions) -> bool:
    if rows.logits is None:
        return bool(rows.correct.all())
    is_likeliest = (rows.logits.argmax(axis=1) == rows.labels).all()
    return bool(is_likeliest) or _is_threshold(rows.logits, rows.labels)


def _is_threshold(logits: Array, chosen: Array) -> bool:
    if logits.shape[1] != 2 or min((chosen == 0).sum(), (chosen == 1).sum()) < _FEWEST_ROWS:
        return False
    odds = logits[:, 1] - logits[:, 0]
    return bool(odds[chosen == 0].max() < odds[chosen == 1].min())


def _kappa(first: Array, second: Array) -> float:
    """Cohen's: 1 where they always agree, and 0 where they agree only by chance."""
    count = max(first.max(), second.max()) + 2
    shares = [np.bincount(side + 1, minlength=count) / len(side) for side in (first, second)]
    chance = shares[0] @ shares[1]
    return float(((first == second).mean() - chance) / max(1 - chance, 1e-9))
