"""What the rest of a plan will cost, by the best evidence that there is for each job."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from selgap.cluster.sizes import gigaflops, input_side, nominal_bytes, nominal_seconds
from selgap.config.schema import Config
from selgap.files import read_json
from selgap.store import receipts
from selgap.store.cleaning import disk_bytes
from selgap.store.job import COSTLY, AnyJob

Basis = Literal["finished runs", "probes", "nominal figures"]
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
        for address, receipt in receipts.everywhere().items():
            if job := known.get(address):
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
            size *= stored / expected if expected else 1
            return Price(seconds * gigaflops(config, job) / work, size, "finished runs")
        speed = self._speeds.get((job.hints.model, input_side(config, job), job.device))
        if speed and job.stage in (*COSTLY, "trace"):
            return Price(gigaflops(config, job) / speed, size, "probes")
        return Price(nominal_seconds(config, job), size, "nominal figures")


def _likenesses(job: AnyJob) -> list[Hashable]:
    """From the closest: only a job of the same model on the same device says anything."""
    if job.stage in ("download", "fetch_weights", "prepare", "derive"):
        return [(job.stage, job.name)]
    kind = job.stage, job.device, job.hints.model, job.hints.reads
    return [(*kind, job.hints.dataset), *[kind] * (job.stage in (*COSTLY, "trace"))]
