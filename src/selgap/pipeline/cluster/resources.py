"""What a job asks a cluster for. None of this changes a result."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from selgap.errors import FaultError
from selgap.pipeline.cluster.site import GpuClass, Place, Site
from selgap.pipeline.cluster.sizes import card_gb, is_tiny, nominal_seconds, training_bytes
from selgap.pipeline.cluster.slurm import Limits
from selgap.pipeline.config.schema import Config
from selgap.pipeline.store.job import AnyJob

_MARGIN = {"cpu": 3.5, "cuda": 1.5}  # the nominal GPU is slow already


@dataclass(frozen=True)
class Resources:
    """Under Snakemake's names. `slurm_gres` is ours: the plugin's `gres` may have no hyphen."""

    threads: int
    mem_mb: int
    runtime: int
    gpu: int | None
    slurm_gres: str | None
    slurm_partition: str | None
    slurm_account: str | None
    qos: str | None
    constraint: str | None
    slurm_extra: str | None


def gpu_class(config: Config, site: Site, job: AnyJob, strict: bool = True) -> tuple[str, GpuClass]:
    """The smallest kind of card that has room for the job. Unless `strict`, the largest will do."""
    for name, card in site.gpu_classes().items():
        needed = card_gb(config, job, card.bfloat16)
        if needed <= (card.memory_gb or needed):
            return name, card
    if not strict:
        return name, card
    raise FaultError(
        f"{job.name} needs about {needed:.0f} GB on its GPU, and the largest in site.yaml, "
        f"`{name}`, has {card.memory_gb:g} GB.",
        f"Add a larger one, or leave the model out with `--config exclude=[{job.hints.model}]`.",
    )


def request(
    config: Config,
    site: Site,
    job: AnyJob,
    attempt: int,
    limits: Callable[[str | None], Limits] | None = None,
) -> Resources:
    """Each retry asks for half as much again of memory, and more time, within the `limits`."""
    on_gpu, tiny = job.device == "cuda", is_tiny(config, job)
    memory = 12_000.0 if on_gpu else 2000.0 if tiny else 4000.0
    if "features" in job.hints.reads:
        memory += 4000
    if model := config.language_models.get(job.hints.model or ""):
        # Weights pass through the host, and on the CPU training keeps its activations there.
        memory += model.billion_parameters * (4000 if on_gpu else 12_000)
    elif job.stage == "train" and not tiny:
        memory = max(memory, 2 * training_bytes(config, job) / 2**20)  # so that its split fits
        memory += 0 if on_gpu else 2000 * (card_gb(config, job, False) - 1.5)  # its activations
    memory *= 1.5 ** (attempt - 1)
    minutes = attempt * (
        (5 if tiny else 15) + _MARGIN[job.device] * nominal_seconds(config, job) / 60
    )
    minutes, threads = (
        min(minutes, site.max_minutes),
        2 if on_gpu else 1 if tiny else config.cpu_threads,
    )
    card = gpu_class(config, site, job, strict=bool(limits))[1] if on_gpu else None
    place: Place = card or site
    if limits:
        most = limits(place.partition)
        memory, threads = min(memory, most.mem_mb), min(threads, most.cpus)
        minutes = min(minutes, most.minutes or minutes)
    return Resources(
        threads=threads,
        mem_mb=int(memory),
        runtime=int(minutes),
        gpu=1 if card and not card.gres else None,
        slurm_gres=card.gres if card else None,
        slurm_partition=place.partition,
        slurm_account=site.account,
        qos=place.qos,
        constraint=place.constraint,
        slurm_extra=shlex.join(place.sbatch_arguments) or None,
    )
