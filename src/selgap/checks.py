"""Checks at the door: each turns an array-like into an array, or names the argument and row."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from selgap.errors import InputError

Array = NDArray[Any]


def refuse(bad: Array, values: Array, name: str, rule: str) -> None:
    """Raise on the first entry of `values` that `bad` marks."""
    if bad.any():
        at = np.unravel_index(bad.argmax(), bad.shape)
        place = f"row {at[0]}" + (f", column {at[1]}" if len(at) > 1 else "")
        raise InputError(f"{name}: {place} is {values[at]}, but {rule}.")


def array(values: ArrayLike, name: str, ndim: int | None = 1) -> Array:
    source: Any = values
    if hasattr(source, "detach"):  # a torch tensor; numpy has no bfloat16
        source = source.detach().cpu()
        source = source.float() if "bfloat16" in str(source.dtype) else source
    try:
        result = np.asarray(source)
    except ValueError:
        raise InputError(f"{name}: its rows differ in length.") from None
    if result.ndim and not len(result):
        raise InputError(f"{name}: there are no rows.")
    if ndim and result.ndim != ndim:
        wanted = "one value a row" if ndim == 1 else "one row an example and one column a class"
        raise InputError(f"{name}: expected {wanted}, but its shape is {result.shape}.")
    return result


def numbers(values: ArrayLike, name: str, ndim: int = 1) -> Array:
    """Floats, in the precision they came in. They may be infinite, never NaN."""
    result = array(values, name, ndim)
    if result.dtype.kind != "f":
        try:
            result = result.astype(np.float64)
        except (TypeError, ValueError):
            unreadable = ~np.vectorize(_is_number, otypes=[bool])(result)
            refuse(unreadable, result, name, "it must be a number")
            raise
    if np.isnan(result.min()):
        refuse(np.isnan(result), result, name, "it must be a number")
    return result


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def flags(values: ArrayLike, name: str) -> Array:
    result = array(values, name)
    if result.dtype == bool:
        return result
    result = numbers(result, name)
    refuse((result != 0) & (result != 1), result, name, "it must be 0 or 1, or a boolean")
    return result == 1


def probabilities(values: ArrayLike, name: str, ndim: int = 1) -> Array:
    """Values in [0, 1]. Those that rounding has put just above 1 are brought back."""
    result = numbers(values, name, ndim).astype(np.float64)
    refuse((result < 0) | (result > 1.001), result, name, "it must lie between 0 and 1")
    return np.minimum(result, 1)


def classes(values: ArrayLike, name: str, count: int | None = None, lowest: int = 0) -> Array:
    result = numbers(values, name)
    bad = (result < lowest) | (result != np.floor(result)) | (result >= (count or np.inf))
    limit = f" to {count - 1}" if count else ""
    refuse(bad, array(values, name), name, f"it must be a class index from 0{limit}")
    return result.astype(np.int64)


def logits(values: ArrayLike, name: str = "logits") -> Array:
    result = numbers(values, name, 2)
    if result.shape[1] < 2:
        raise InputError(f"{name}: expected a column for each of two or more classes.")
    top = result.max(axis=1)
    refuse(~np.isfinite(top), top, name, "the largest logit of a row must be finite")
    return result


def posterior(values: ArrayLike, name: str = "posterior") -> Array:
    result = probabilities(values, name, 2)
    total = result.sum(axis=1)
    refuse(abs(total - 1) > 0.01, total, f"the sum of {name}", "each row must sum to 1")
    return result / total[:, None]


def votes(values: ArrayLike, name: str = "votes") -> Array:
    result = numbers(values, name, 2)
    bad = (result < 0) | (result != np.floor(result)) | np.isinf(result)
    refuse(bad, result, name, "votes are whole counts (give shares as `posterior`)")
    total = result.sum(axis=1)
    refuse(total == 0, total, f"the sum of {name}", "each row needs a vote")
    return result.astype(np.int64)


def same_rows(**arrays: Array | None) -> None:
    (first, rows), *others = ((k, len(v)) for k, v in arrays.items() if v is not None)
    for name, length in others:
        if length != rows:
            raise InputError(f"{name} has {length} rows, but {first} has {rows}.")
