"""The one way in which the audit, a policy and the pipeline build a score."""

from collections.abc import Mapping
from typing import Any

from selgap.analysis.score_table import SCORES, STORED
from selgap.analysis.scores import Score, Stored
from selgap.definitions import load
from selgap.predictions import Predictions


def build(definition: str, validation: Predictions | None = None, /, **options: Any) -> Score:
    """A score from its import path, or a stored one from its name. A fit needs `validation`."""
    if ":" not in definition:
        return Stored(definition)
    return load(definition) if validation is None else load(definition)(validation, **options)


def restore(name: str, parameters: Mapping[str, Any]) -> Score:
    """A score as a policy stores it."""
    if name == STORED:
        return Stored(**parameters)
    entry = SCORES[name]
    return load(entry.record)(**parameters) if entry.record else build(entry.definition)
