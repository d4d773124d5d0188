"""A policy's score on rows, from its name and its stored parameters."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from selgap.analysis import stack
from selgap.analysis.neighbours import Neighbourhood, StoredNeighbours
from selgap.analysis.registry import restore
from selgap.analysis.score_table import FITTED, STACKED
from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.reading import Reading
from selgap.readers.witnesses import opinions


def scored(name: str, parameters: Mapping[str, Any], reading: Reading) -> Array:
    """NaN stands for a row that cannot be scored."""
    scores = _scored(name, parameters, reading)
    return scores if reading.faults is None else np.where(reading.faults == "", scores, np.nan)


def _scored(name: str, parameters: Mapping[str, Any], reading: Reading) -> Array:
    if name != STACKED:
        return restore(name, parameters)(reading.floored if name in FITTED else reading.rows)
    tables = opinions(reading)
    if stored := parameters["neighbours"]:
        if reading.features is None:
            raise InputError(f"{reading.name}: the policy's score also needs the rows' `features`.")
        tables.append(StoredNeighbours(**stored).opinion(reading.features, tables[0].shape[1]))
    return stack.verdict(tables, parameters["weights"], reading.rows.answers).own_odds


def fit_stack(reading: Reading) -> Json:
    """The parameters of the score `stacked`."""
    tables, labels, neighbours = opinions(reading), reading.rows.labels, None
    every, classes = np.arange(len(labels)), tables[0].shape[1]
    rows = stack.fitting_rows(every, labels, classes)
    tables = [table[rows] for table in tables]
    if reading.features is not None:
        tables.append(Neighbourhood.of(reading.features).opinion(rows, every, labels, classes))
        neighbours = asdict(StoredNeighbours.of(reading.features, labels))
    return {"weights": stack.fit_weights(tables, labels[rows]).tolist(), "neighbours": neighbours}
