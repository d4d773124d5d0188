"""What one job measured: metrics, their bootstrap draws, and curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from selgap.files import atomic, from_json, to_json

_PARTS = ("metrics", "draws", "curves")


@dataclass(frozen=True, eq=False)
class Result:
    rows: int
    metrics: Mapping[str, float]
    draws: Mapping[str, Any] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        arrays = {f"{part}.{k}": v for part in _PARTS for k, v in getattr(self, part).items()}
        with atomic(folder / "result.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, header=to_json("result", {"rows": self.rows}), **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / "result.npz"
        parts: dict[str, dict[str, Any]] = {part: {} for part in _PARTS}
        with np.load(path, allow_pickle=False) as stored:
            header = from_json("result", str(stored["header"]), path)
            for key in stored:
                part, _, name = key.partition(".")
                if part in parts:
                    parts[part][name] = stored[key][()]
        return cls(header["rows"], **parts)
