"""What differs between clusters, read from the untracked `site.yaml` if there is one."""

import sys
from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from selgap.errors import InputError
from selgap.pipeline.cluster import slurm
from selgap.pipeline.config.schema import Name, Section

_MOST_SIDE_BY_SIDE = 4


class Place(BaseModel):
    """Where a job is sent."""

    model_config = Section.model_config
    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    sbatch_arguments: list[str] = []


class GpuClass(Place):
    """One kind of card. What it leaves out is as for the site's other GPU jobs."""

    gres: str | None = None
    memory_gb: PositiveFloat | None = None
    bfloat16: bool = True


class Site(Place):
    account: str | None = None
    gpu_partition: str | None = None
    gres: str | None = None
    gpus: dict[Name, GpuClass] = {}
    status_command: Literal["sacct", "squeue"] | None = None
    status_seconds: PositiveInt = 10
    max_jobs: PositiveInt = 50
    max_minutes: PositiveInt = 1440

    def gpu_classes(self) -> dict[str, GpuClass]:
        """From the smallest card to the largest. One of unknown size is taken to fit any job."""
        shared = self.model_dump(include={*Place.model_fields, "gres"})
        shared["partition"] = self.gpu_partition or self.partition
        classes = {
            name: GpuClass(**shared | own.model_dump(exclude_unset=True))
            for name, own in (self.gpus or {"gpu": GpuClass()}).items()
        }
        return dict(sorted(classes.items(), key=lambda pair: pair[1].memory_gb or float("inf")))

    def most_cpus(self) -> int:
        places = (self, *self.gpu_classes().values())
        return min(slurm.limits(place.partition).cpus for place in places)

    def side_by_side(self) -> int:
        """How many of a group's small jobs run at once."""
        return min(_MOST_SIDE_BY_SIDE, self.most_cpus())

    def working_status_command(self) -> str:
        """Where there is no accounting, asking `sacct` after jobs would wait for ever."""
        if self.status_command:
            return self.status_command
        try:
            slurm.ask("sacct", "-nX")
        except InputError:
            return "squeue"
        return "sacct"


@cache
def site() -> Site:
    path = Path("site.yaml")
    try:
        return Site.model_validate((path.exists() and yaml.safe_load(path.read_bytes())) or {})
    except yaml.YAMLError as error:
        raise InputError(f"site.yaml is not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"site.yaml, `{key}`: {first['msg']}. See site.example.yaml.") from None


def checked_site() -> Site:
    """For the profile, in which Snakemake would bury a message in a traceback."""
    try:
        site().most_cpus()
    except InputError as error:
        print(f"selgap: {error}", file=sys.stderr)
        sys.exit(2)
    return site()
