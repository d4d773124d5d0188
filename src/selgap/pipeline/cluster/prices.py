"""What the rest of a plan will cost, by the best evidence that there is for each job."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from selgap.files import read_json
from selgap.pipeline.cluster.sizes import (
    gigaflops,
    input_side,
    nominal_bytes,
    nominal_seconds,
    row_gigaflops,
    rows_of,
)
from selgap.pipeline.config.schema import Config
from selgap.pipeline.store import receipts
from selgap.pipeline.store.cleaning import disk_bytes
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.receipts import Receipt

Basis = Literal["finished runs", "the pilot", "probes", "nominal figures"]
PROBES = Path("runs/probes")


class Price(NamedTuple):
    seconds: float
    size: float  # on disk, in bytes
    basis: Basis


class Prices:
    """Finished jobs among the `known` are scaled by the nominal size of their work."""

    def __init__(self, config: Config, known: Mapping[str, AnyJob]) -> None:
        self._config = config
        self._examples: dict[Hashable, list[tuple[float, ...]]] = defaultdict(list)
        self._trials: dict[Hashable, tuple[float, float]] = {}
        for address, receipt in receipts.everywhere().items():
            if (job := known.get(address)) and job.hints.is_trial:
                if receipt.facts.get("rows_per_second"):
                    self._trials[_trial_kind(job)] = self._pace(job, receipt)
            elif job:
                # An import may have left the files behind, and then they show nothing.
                size = disk_bytes(job.folder) if receipts.read(job.folder, receipts.RECEIPT) else 0
                example = receipt.seconds, gigaflops(config, job), size
                for likeness in _likenesses(job):
                    self._examples[likeness].append((*example, size and nominal_bytes(config, job)))
        self._speeds = {
            (speed["model"], speed["side"], probe["device"]): speed["gigaflops_a_second"]
            for path in sorted(PROBES.glob("*.json"), key=lambda path: path.stat().st_mtime)
            if (probe := read_json("probe", path))
            for speed in probe["models"]
            if not speed["failure"]
        }

    def of(self, job: AnyJob) -> Price:
        config, size = self._config, nominal_bytes(self._config, job)
        if alike := next(filter(None, map(self._examples.get, _likenesses(job))), None):
            seconds, work, stored, expected = map(sum, zip(*alike, strict=True))
            size *= stored / expected if min(size, expected) > 0 else 1
            return Price(seconds * gigaflops(config, job) / work, size, "finished runs")
        if pace := self._trials.get(_trial_kind(job)):
            return Price(pace[0] + gigaflops(config, job) / pace[1], size, "the pilot")
        speed = self._speeds.get((job.hints.model, input_side(config, job), job.device))
        if speed and (job.traits.is_costly or job.stage == "trace"):
            return Price(gigaflops(config, job) / speed, size, "probes")
        return Price(nominal_seconds(config, job), size, "nominal figures")

    def _pace(self, job: AnyJob, receipt: Receipt) -> tuple[float, float]:
        """A trial's seconds beside its rows, such as loading, and its nominal GFLOP a second."""
        config, facts = self._config, receipt.facts
        speed = facts["rows_per_second"] * row_gigaflops(config, job) / job.hints.passes
        start = max(receipt.seconds - gigaflops(config, job) / speed, 0)
        # The config only guesses how many rows there are, and the trial has counted them.
        guessed = rows_of(config, job)
        return start, speed * guessed / facts.get("rows", guessed)


def _trial_kind(job: AnyJob) -> Hashable:
    """Shifted data, and a language model's validation split, may have other numbers of rows."""
    rows = job.inputs.get("data"), getattr(job.settings, "split", None)
    is_train = getattr(job.settings, "training_rows", False)
    return job.stage, job.device, job.hints.model, job.hints.dataset, *rows, is_train


def _likenesses(job: AnyJob) -> list[Hashable]:
    """From the closest: only a job of the same model on the same device says anything."""
    if job.traits.is_data:
        return [(job.stage, job.name)]
    kind = job.stage, job.device, job.hints.model, job.hints.reads
    return [(*kind, job.hints.dataset), *[kind] * (job.traits.is_costly or job.stage == "trace")]
