"""A job, and its address: a hash of its settings, its code and the addresses of its inputs."""

import hashlib
import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

RECEIPT = "receipt.json"
SPARE_RECEIPT = ".receipt.json"  # Snakemake deletes the other before it runs a job again
LOCK = ".lock"
EARLIER_SECONDS = ".earlier-seconds"


@dataclass(frozen=True, eq=False)
class Job:
    stage: str
    name: str
    settings: dict[str, Any]
    code: dict[str, str]  # the fingerprint of each definition that the job runs
    inputs: dict[str, str]  # the folders of the jobs that it reads
    hints: dict[str, Any] = field(default_factory=dict)  # what cannot change the result

    @cached_property
    def key(self) -> str:
        meaning = [self.stage, self.settings, sorted(self.code.values()), self.inputs]
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:12]

    @cached_property
    def address(self) -> str:
        return f"runs/{self.stage}/{self.name}-{self.key}"

    @property
    def folder(self) -> Path:
        return Path(self.address)

    def input(self, name: str) -> Path:
        return Path(self.inputs[name])

    def optional_input(self, name: str) -> Path | None:
        return self.input(name) if name in self.inputs else None

    def numbered_inputs(self, name: str) -> list[Path]:
        return [Path(path) for key, path in self.inputs.items() if key.rstrip("0123456789") == name]

    def earlier_seconds(self) -> float:
        """The time spent by interrupted attempts that left something to resume from."""
        path = self.folder / EARLIER_SECONDS
        return float(path.read_text()) if path.exists() else 0.0

    def to_json(self) -> str:
        return json.dumps({part.name: getattr(self, part.name) for part in fields(self)})


def numbered(name: str, jobs: list[Job]) -> dict[str, Job]:
    return {f"{name}{number}": job for number, job in enumerate(jobs)}
