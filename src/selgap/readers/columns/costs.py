"""A cost matrix: one row a true class, one column a predicted class."""

from collections.abc import Sequence

import numpy as np

from selgap.checks import Array
from selgap.readers.columns import classes, outputs
from selgap.readers.formats.sources import Source, sheet_of


def read(source: Source, names: Sequence[str]) -> Array:
    """From an `.npy`, or a table with a header of classes and perhaps a first column of them."""
    sheet = sheet_of(source, "costs", bare="costs")
    columns = list(sheet.columns)
    if not names:
        sheet.fail("costs need predictions that name a class, not only whether they were right.")
    if len(sheet) != len(names):
        sheet.fail(
            f"it has {len(sheet)} rows of costs, but there are {len(names)} classes. Give a header "
            "that names the predicted classes, then a row for each true class."
        )
    true = None
    if len(columns) == len(names) + 1:
        codes, texts = sheet.categories(columns.pop(0))
        true = [texts[code] for code in codes]
    table = sheet.table(columns)
    outputs.refuse(sheet, columns, np.isinf(table), "a cost must be finite")
    own = columns if len(columns) > 1 else classes.numbered(table.shape[1])
    rows, predicted = (classes.order(sheet.name, side, names, True) for side in (true or own, own))
    return table[np.ix_(rows, predicted)].astype(np.float64)
