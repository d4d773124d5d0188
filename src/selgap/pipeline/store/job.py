"""A job, and its address: a hash of its settings, its code and the addresses of its inputs."""

import hashlib
import json
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from selgap.pipeline.config.schema import OriginConfig
from selgap.pipeline.config.traits import STAGES, Stage

# What a finished job may be without, and still serve the jobs that do not read it.
Part = Literal["features", "history", "snapshots"]


class Settings(Protocol):
    stage: ClassVar[str]


SettingsType = TypeVar("SettingsType", bound=Settings)


@dataclass(frozen=True)
class Hints:
    """What a job needs to know that cannot change its result, and so is not in its address."""

    dataset: str | None = None
    model: str | None = None
    reads: tuple[Part, ...] = ()
    discards: tuple[Part, ...] = ()  # a training's history, or the snapshots that a job has read
    is_trial: bool = False  # of a pilot
    splits: tuple[str, ...] = ()  # that a loader must give
    checkpoint_seconds: float = 0
    passes: int = 1  # how many times the work of a plain step or prediction
    path: str | None = None  # of the user's own file or folder
    labels: str | None = None  # the file of an imported model's labels
    folders: tuple[str, ...] = ()
    subfolder: str = ""
    lookalikes: dict[str, dict[str, str | None]] = field(default_factory=dict)  # by source
    origins: tuple[OriginConfig, ...] = ()
    commit: str | None = None  # what `main` of a model on Hugging Face stands for
    offline: bool = False
    retries: int = 0


@dataclass(frozen=True, eq=False)
class Job(Generic[SettingsType]):
    name: str
    settings: SettingsType
    code: dict[str, str] = field(default_factory=dict)  # the identity of each definition it runs
    inputs: dict[str, str] = field(default_factory=dict)  # the folders of the jobs that it reads
    hints: Hints = Hints()

    @property
    def stage(self) -> str:
        return self.settings.stage

    @property
    def traits(self) -> Stage:
        return STAGES[self.stage]

    @property
    def device(self) -> str:
        return getattr(self.settings, "device", "cpu")

    @cached_property
    def key(self) -> str:
        return key_of(self.stage, addressed(self.settings), self.code, self.inputs)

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

    def to_json(self) -> str:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        return json.dumps(parts, default=vars)


AnyJob = Job[Any]


@dataclass(frozen=True)
class Output:
    """A figure, table or report. Its `files` have fixed paths, and `stamp`'s name holds its key."""

    job: AnyJob
    files: list[str]
    stamp: str
    log: Path


def key_of(stage: str, settings: Any, code: dict[str, str], inputs: dict[str, str]) -> str:
    meaning = [stage, settings, sorted(code.values()), inputs]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:12]


def addressed(value: Any) -> Any:
    """Settings as JSON, less every field at its default. So adding such a field outdates no run."""
    if isinstance(value, list | tuple):
        return [addressed(inner) for inner in value]
    if isinstance(value, dict):
        return {key: addressed(inner) for key, inner in value.items()}
    if not is_dataclass(value):
        return value
    settings = {}
    for part in fields(value):
        own = getattr(value, part.name)
        default = part.default if part.default_factory is MISSING else part.default_factory()
        if own != default:
            settings[part.name] = part.metadata.get("none") if own is None else addressed(own)
    return settings


def numbered(name: str, jobs: list[AnyJob]) -> dict[str, AnyJob]:
    return {f"{name}{number}": job for number, job in enumerate(jobs)}
