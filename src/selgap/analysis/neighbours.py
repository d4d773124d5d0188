"""Features as a witness: the labels of a row's nearest labelled rows count as votes."""

import base64
from dataclasses import dataclass
from typing import Self

import numpy as np

from selgap.analysis.fitted import sample
from selgap.checks import Array
from selgap.errors import InputError

_VOTERS = 20
_MOST_KNOWN, _FEWEST_KNOWN, _MOST_PAIRS = 10_000, 2000, 500_000_000
_MOST_STORED = 5000


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Each row's `nearest` rows of other clusters, found once and without labels."""

    nearest: Array

    @classmethod
    def of(cls, features: Array, clusters: Array | None = None) -> Self:
        clusters = np.arange(len(features)) if clusters is None else clusters
        most = int(np.clip(_MOST_PAIRS // len(features), _FEWEST_KNOWN, _MOST_KNOWN))
        known = sample(np.unique(clusters), most)
        nearest = known[_nearest(features, features[known], 2 * _VOTERS)]
        return cls(np.where(nearest == clusters[:, None], -1, nearest))

    def opinion(self, rows: Array, known: Array, labels: Array, classes: int) -> Array:
        """Of these `rows`, by the labels of the `known` rows alone."""
        nearest = self.nearest[rows]
        may_vote = np.isin(nearest, known)
        may_vote &= may_vote.cumsum(axis=1) <= _VOTERS
        return _tallied(np.where(may_vote, labels[nearest], -1), classes)


@dataclass(frozen=True)
class StoredNeighbours:
    """The labelled rows that a policy keeps. `features` is their float32 table, in base 64."""

    features: str
    labels: list[int]

    @classmethod
    def of(cls, features: Array, labels: Array) -> Self:
        rows = sample(np.arange(len(labels)), _MOST_STORED)
        packed = base64.b64encode(features[rows].astype("<f4").tobytes()).decode()
        return cls(packed, labels[rows].tolist())

    def opinion(self, features: Array, classes: int) -> Array:
        known = np.frombuffer(base64.b64decode(self.features), "<f4").reshape(len(self.labels), -1)
        if known.shape[1] != features.shape[1]:
            raise InputError(
                f"The policy needs {known.shape[1]} features a row, not {features.shape[1]}."
            )
        return _tallied(np.array(self.labels)[_nearest(features, known, _VOTERS)], classes)


def _nearest(features: Array, known: Array, count: int) -> Array:
    """The places of the nearest `known` rows, in order. Each feature is scaled by its spread."""
    centre, spread = known.mean(axis=0, dtype=float), known.std(axis=0, dtype=float)
    # A unit that hardly ever fires must not outweigh all the others when it does.
    spread = np.maximum(spread, 0.1 * np.median(spread)) + 1e-30
    points = ((known - centre) / spread).astype(np.float32)
    half_squares, count = (points**2).sum(axis=1) / 2, min(count, len(known))
    nearest = []
    for start in range(0, len(features), 256):
        block = ((features[start : start + 256] - centre) / spread).clip(-1e6, 1e6)
        distances = half_squares - block.astype(np.float32) @ points.T
        places = np.argpartition(distances, count - 1)[:, :count]
        order = np.take_along_axis(distances, places, axis=1).argsort(axis=1, kind="stable")
        nearest.append(np.take_along_axis(places, order, axis=1))
    return np.concatenate(nearest)


def _tallied(votes: Array, classes: int) -> Array:
    """A negative vote is none."""
    counts = np.zeros((len(votes), classes + 1), np.float32)
    np.add.at(counts, (np.arange(len(votes))[:, None], np.maximum(votes, -1)), 1)
    return np.log(counts[:, :-1] + 0.1)
