"""SLURM's commands: submitting a job, and what they say of the partitions and of the queue."""

import re
import shlex
import subprocess
import sys
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from selgap.errors import InputError

Outlook = Literal["waits", "succeeded", "ended", "held", "impossible"]
# All other states of `man squeue` are those of a job that runs, or will.
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "LAUNCH_FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "RECONFIG_FAIL", "REVOKED", "TIMEOUT"),
}
_HELD = r"SPECIAL_EXIT|REQUEUE_HOLD|RESV_DEL_HOLD|JobHoldMaxRequeue|.*requeued[ _](in[ _])?held.*"
# Limits on one job never lift. Those on a user or a group do, when other jobs end.
_IMPOSSIBLE = (
    r"Partition(TimeLimit|Config)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|DependencyNeverSatisfied|MaxMemPerLimit|QOSMin\w+|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?"
)


@dataclass(frozen=True)
class Limits:
    """The most that one job can get in a partition."""

    partition: str
    minutes: int | None
    cpus: int
    mem_mb: int
    has_gpus: bool


class Queued(NamedTuple):
    state: str
    reason: str

    @property
    def outlook(self) -> Outlook:
        if self.state == "COMPLETED":
            return "succeeded"
        if self.state in _ENDED:
            return "ended"
        reason = self.reason if self.state == "PENDING" else ""
        if re.fullmatch(_HELD, self.state) or re.fullmatch(_HELD, reason):
            return "held"
        return "impossible" if re.fullmatch(_IMPOSSIBLE, reason) else "waits"


def ask(*command: str) -> str:
    return _run(*command).stdout


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    except FileNotFoundError:
        raise InputError(
            f"There is no `{command[0]}` here. Use `--profile slurm` on a cluster's login node."
        ) from None
    except subprocess.TimeoutExpired:
        raise InputError(f"`{command[0]}` gave no answer in 30 s. Try again later.") from None
    if done.returncode:
        raise InputError(f"SLURM says: {' '.join(done.stderr.split())}")
    return done


def submit(
    command: list[str], comment: str, module: Sequence[str], python: str = sys.executable
) -> str:
    """Start a Python module, with its arguments, through this `sbatch`. Return the job's id.

    The executor's jobs and the doctor's probes all travel this way. The node runs no `srun`,
    and no Snakemake, so it needs none of SLURM's settings.
    """
    comment = f"{comment}_{uuid.uuid4().hex[:8]}"
    script = shlex.join(["exec", python, "-P", "-m", *module])
    try:
        said = _run(*command, f"--comment={comment}", f"--wrap={script}")
        numbers = re.findall(r"(?m)^(?:Submitted batch job )?(\d+)(?:;\S+)?\s*$", said.stdout)
        if len(numbers) == 1:
            return numbers[0]
        fault = InputError(
            f"`sbatch` gave no job id: {' '.join((said.stdout + said.stderr).split())}"
        )
    except InputError as error:
        fault = error
    # A site's wrapper may print anything, and a busy controller may take a job without answering.
    for line in ask("squeue", "--me", "--noheader", "--states=all", "--format=%i|%k").split():
        if line.endswith(f"|{comment}"):
            return line.partition("|")[0]
    raise fault


def queue(*selection: str) -> dict[str, Queued]:
    """By id, the jobs that SLURM still remembers. It forgets one some minutes after its end."""
    lines = ask("squeue", "--noheader", "--states=all", "--array", "--format=%i|%T|%r", *selection)
    rows = (line.split("|", 2) for line in lines.splitlines() if line.count("|") > 1)
    return {number: Queued(state, reason) for number, state, reason in rows}


@cache
def limits(partition: str | None) -> Limits:
    """Of the default partition, or of the roomiest in a list such as `gpu,a100`."""
    shown = ask("sinfo", "--noheader", "--all", "--exact", "--format=%P|%l|%c|%m|%G")
    # On a federation, a line such as `CLUSTER: name` comes first.
    every = [line.split("|") for line in shown.splitlines() if line.count("|") == 4]
    wanted = (partition or "").split(",")
    nodes = [
        Limits(name.rstrip("*"), _minutes(time), _count(cpus), _count(memory), "gpu" in gres)
        for name, time, cpus, memory, gres in every
        if (name.rstrip("*") in wanted if partition else name.endswith("*"))
    ]
    if not nodes:
        known = ", ".join(dict.fromkeys(row[0].rstrip("*") for row in every))
        lack = f"partition `{partition}`" if partition else "default partition"
        raise InputError(f"The cluster has no {lack}. In site.yaml, choose from: {known}.")
    # One real kind of node, since the most CPUs and the most memory may be on different ones.
    return max(nodes, key=lambda node: (node.has_gpus, node.minutes or 10**9, node.mem_mb))


def _minutes(time: str) -> int | None:
    if not (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", time)):
        return None
    days, hours, minutes = (int(part or 0) for part in parts.groups())
    return (days * 24 + hours) * 60 + minutes


def _count(text: str) -> int:
    return int(text.rstrip("+"))
