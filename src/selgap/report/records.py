"""Typed findings as the nested dicts of their JSON."""

from dataclasses import fields, is_dataclass
from typing import Any

from selgap.analysis.intervals import Estimate
from selgap.files import Json

# The metadata of a field that is left out where it is None, and of one whose keys join its owner's.
IF_SET, INLINE = {"json": "if set"}, {"json": "inline"}


def laid_out(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {"value": value.value, "interval": value.interval}
    if isinstance(value, dict):
        return {key: laid_out(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(laid_out, value))
    if not is_dataclass(value):
        return value
    layout: Json = {}
    for part in fields(value):
        inner = laid_out(getattr(value, part.name))
        if part.metadata == INLINE:
            layout |= inner or {}
        elif inner is not None or part.metadata != IF_SET:
            layout[part.name] = inner
    return layout
