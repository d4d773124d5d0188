"""Features that a file holds beside its predictions: a column of lists, or numbered columns."""

import re

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import names
from selgap.readers.columns.layout import Roles

_NAME = re.compile(r"(?:features?|feats?|embeddings?|emb)_?(\d*)")


def find(roles: Roles) -> Array | None:
    """Unusable features are left out with a note, since an audit does not need them."""
    sheet = roles.sheet
    matches = {
        name: match for name in roles.free() if (match := _NAME.fullmatch(names.plain(name)))
    }
    lists = [name for name, match in matches.items() if not match[1] and sheet.holds_lists(name)]
    numbered = sorted((int(match[1]), name) for name, match in matches.items() if match[1])
    if not (columns := lists[:1] or [name for _, name in numbered]):
        return None
    try:
        table = sheet.table(columns)
    except InputError:
        table = np.array([np.nan])
    span = f"`{columns[0]}`" + (f" to `{columns[-1]}`" if len(columns) > 1 else "")
    if not np.isfinite(table).all():
        sheet.notes.append(f"{span}: not used as features, because some are no finite numbers.")
        return None
    roles.used.update(columns)
    sheet.notes.append(f"{span}: {table.shape[1]:,} features a row.")
    return table.astype(np.float32, copy=False)
