"""What differs between clusters, read from the untracked `site.yaml` if there is one."""

import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Literal

import yaml
from pydantic import PositiveInt, ValidationError

from selgap.study.config import Section


class Site(Section):
    account: str | None = None
    partition: str | None = None
    gpu_partition: str | None = None
    gres: str | None = None
    status_command: Literal["sacct", "squeue"] | None = None
    status_seconds: PositiveInt = 10
    max_jobs: PositiveInt = 50
    max_minutes: PositiveInt = 1440

    def working_status_command(self) -> str:
        """Where there is no accounting, asking `sacct` after jobs would wait for ever."""
        if self.status_command:
            return self.status_command
        sacct = shutil.which("sacct")
        accounts = sacct and subprocess.run([sacct, "-nX"], capture_output=True).returncode == 0
        return "sacct" if accounts else "squeue"


@cache
def site() -> Site:
    path = Path("site.yaml")
    try:
        return Site.model_validate((path.exists() and yaml.safe_load(path.read_text())) or {})
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise ValueError(f"site.yaml, `{key}`: {first['msg']}. See site.example.yaml.") from None
