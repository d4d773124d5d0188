"""The one way in which anything reaches a node: the executor's jobs and the doctor's probes."""

import re
import shlex
import sys
import uuid
from collections.abc import Collection, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import set_gres_string

from selgap.cluster import slurm
from selgap.cluster.resources import Request
from selgap.errors import InputError


class _Resources(dict[str, Any]):
    """As Snakemake's, which the plugin reads both by key and by attribute."""

    def __getattr__(self, name: str) -> Any:
        return self[name]


def as_job(asked: Request) -> Any:
    """What the plugin reads of a Snakemake job."""
    resources = _Resources({key: value for key, value in vars(asked).items() if value})
    return SimpleNamespace(resources=resources, threads=asked.threads)


def sbatch(
    job: Any, name: str, log: Path, settings: Any = None, failed_nodes: Collection[str] = ()
) -> list[str]:
    """Without an account or a partition, SLURM uses its default. The plugin would guess them."""
    blank = {"comment_str": "selgap", "account": "", "partition": "", "workdir": Path.cwd()}
    command = get_submit_command(
        job, {"run_uuid": name, "slurm_logfile": log, **blank}, settings, set(failed_nodes)
    )
    ours = {flag: job.resources.get(f"slurm_{flag}") for flag in ("account", "partition", "gres")}
    program, *rest = shlex.split(command + set_gres_string(job))
    return [program, *(f"--{flag}={value}" for flag, value in ours.items() if value), *rest]


def submit(
    command: list[str], comment: str, module: Sequence[str], python: str = sys.executable
) -> str:
    """Start a Python module, with its arguments, through this `sbatch`. Return the job's id.

    The node runs no `srun`, and no Snakemake. So it needs none of SLURM's settings.
    """
    comment = f"{comment}_{uuid.uuid4().hex[:8]}"
    script = shlex.join(["exec", python, "-P", "-m", *module])
    try:
        said = slurm.run(*command, f"--comment={comment}", f"--wrap={script}")
        numbers = re.findall(r"(?m)^(?:Submitted batch job )?(\d+)(?:;\S+)?\s*$", said.stdout)
        if len(numbers) == 1:
            return numbers[0]
        fault = InputError(
            f"`sbatch` gave no job id: {' '.join((said.stdout + said.stderr).split())}"
        )
    except InputError as error:
        fault = error
    # A site's wrapper may print anything, and a busy controller may take a job without answering.
    for line in slurm.ask("squeue", "--me", "--noheader", "--states=all", "--format=%i|%k").split():
        if line.endswith(f"|{comment}"):
            return line.partition("|")[0]
    raise fault
