"""Human votes on, and named subsets of, rows that a model has already predicted."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from selgap.checks import Array
from selgap.files import atomic, from_json, to_json
from selgap.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Subset:
    of_split: str
    ids: Array
    votes: Array | None = None

    def select(self, rows: Predictions) -> Predictions:
        return replace(rows.with_ids(self.ids), votes=self.votes)


@dataclass(frozen=True, eq=False)
class Annotations:
    subsets: dict[str, Subset]

    def save(self, folder: Path) -> None:
        subsets = self.subsets.items()
        arrays: dict[str, Any] = {f"{name}.ids": subset.ids for name, subset in subsets}
        arrays |= {f"{name}.votes": s.votes for name, s in subsets if s.votes is not None}
        header = to_json("annotations", {"subsets": {name: s.of_split for name, s in subsets}})
        with atomic(folder / "annotations.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, header=header, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "annotations.npz"
        with np.load(path, allow_pickle=False) as stored:
            names = from_json("annotations", str(stored["header"]), path)["subsets"]
            return cls(
                {
                    name: Subset(split, stored[f"{name}.ids"], stored.get(f"{name}.votes"))
                    for name, split in names.items()
                }
            )
