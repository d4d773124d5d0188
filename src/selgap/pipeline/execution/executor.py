"""Snakemake's SLURM executor, which here starts jobs without a further Snakemake on the node,
and waits for no job that will never finish."""

import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from selgap.errors import InputError
from selgap.pipeline import internals
from selgap.pipeline.cluster import slurm
from selgap.pipeline.cluster.slurm import Queued
from selgap.pipeline.execution import batch
from selgap.pipeline.execution.batch import Member, Submission
from selgap.pipeline.execution.client import Invocation
from selgap.pipeline.internals import SlurmPlugin, SubmittedJobInfo

_LONGEST_PAUSE = 60


class Executor(SlurmPlugin):
    """The queue alone tells whether a job still lives: `sacct` shows a requeued one as ended."""

    def __post_init__(self, test_mode: bool = False) -> None:
        self._checkpoints: dict[Any, list[int]] = {}
        self._doubted: set[str] = set()
        self._pause = 0
        super().__post_init__(test_mode)

    def run_job(self, job: Any) -> None:
        members = _members(job)
        if not all(hasattr(member.params, "invocation") for member in members):
            super().run_job(job)  # a rule of the user's own, which only Snakemake can run
            return
        try:
            self._checkpoints[job] = _checkpoint_times(job)
            self._submit(job, members)
        except Exception as error:  # the plugin's threads would drop it, and the job with it
            self.report_refusal(job, f"Cannot submit. {error}")

    def _submit(self, job: Any, members: list[Any]) -> None:
        title = f"group_{job.name}" if job.is_group() else f"rule_{job.name}_{job.wildcards.job}"
        if job.is_group():
            most = slurm.limits(job.resources.get("slurm_partition"))
            internals.cap(job, mem_mb=most.mem_mb, runtime=most.minutes)
        threads, latency = members[0].threads, self.asked.latency_wait
        file = self.slurm_logdir / f"{title}-{uuid.uuid4().hex[:8]}.json"
        side_by_side = max(job.threads // threads, 1)
        Submission(list(map(_member, members)), side_by_side, threads, latency).save(file)
        settings, log = self.asked.slurm_settings, file.with_suffix(".log")
        command = internals.sbatch_command(job, self.run_uuid, log, settings, self.failed_nodes)
        number = slurm.submit(command, title, [batch.__name__, str(file)], self._python(members[0]))
        self.other_clusters.update(filter(None, [job.resources.get("clusters")]))
        self.logger.info(f"Job {job.jobid} is the SLURM job {number} (log: {log}).")
        self.report_submission(job, number, log)

    def _python(self, job: Any) -> str:
        if self.asked.uses_conda:
            return str(Path(job.conda_env.address, "bin/python").absolute())
        return sys.executable

    async def check_active_jobs(
        self, active_jobs: list[SubmittedJobInfo]
    ) -> AsyncIterator[SubmittedJobInfo]:
        if not active_jobs:  # as on the first call, which may come before `__post_init__`
            return
        elsewhere = ["--clusters=all"] if self.other_clusters else []
        try:
            queue = slurm.queue(f"--name={self.run_uuid}", *elsewhere)
        except InputError as error:  # a busy controller has lost no job
            self.logger.warning(f"Cannot see the queue just now. {error}")
            queue = {str(job.external_jobid): Queued("PENDING", "") for job in active_jobs}
        doubted, self._doubted, waiting, over = self._doubted, set(), [], []
        for job in active_jobs:
            seen = queue.get(number := str(job.external_jobid))
            outlook = seen.outlook if seen else "ended"
            if outlook not in ("waits", "succeeded") and number not in doubted:
                self._doubted.add(number)  # SLURM may be about to requeue it
            if outlook == "waits" or number in self._doubted:
                waiting.append(job)
            elif seen and outlook in ("held", "impossible"):
                self._withdraw(job, seen)
            else:
                over.append(job)
        # The plugin reports the ends that it knows. It would wait for ever on the others.
        async for job in super().check_active_jobs(over):
            seen = queue.get(str(job.external_jobid))
            if seen.outlook == "succeeded" if seen else all(map(_exists, job.job.output)):
                self.report_job_success(job)
            else:
                state = seen.state if seen else "unknown"
                self.report_job_error(job, f"SLURM job {job.external_jobid} ended as {state}.")
        first = self.asked.slurm_settings.init_seconds_before_status_checks
        is_calm = waiting and len(waiting) == len(active_jobs) and not self._doubted
        self._pause = min(self._pause + 2, _LONGEST_PAUSE) if is_calm else 0
        self.next_seconds_between_status_checks = max(self._pause, first)
        for job in waiting:
            yield job

    def report_job_error(self, job_info: Any, msg: str | None = None, **kwargs: Any) -> None:
        """A training that has saved a newer checkpoint goes on, and uses up no retry."""
        job = job_info.job
        if job_info.external_jobid and _checkpoint_times(job) not in (
            [],
            self._checkpoints.get(job),
        ):
            self.logger.info(
                f"SLURM job {job_info.external_jobid} stopped after making progress. Job "
                f"{job.jobid} goes on from its checkpoint."
            )
            self.run_job(job)
            return
        # The default profile is quiet about rules, which would hide SLURM's reason too.
        self.logger.error(f"selgap: {(msg or 'A SLURM job failed.').splitlines()[0]}")
        super().report_job_error(job_info, msg, **kwargs)

    def _withdraw(self, job: SubmittedJobInfo, seen: Queued) -> None:
        with suppress(InputError):  # it may have gone already
            slurm.ask("scancel", str(job.external_jobid))
        if seen.outlook == "held":
            self.report_job_error(job, f"SLURM job {job.external_jobid} was held: {seen.reason}.")
            return
        internals.use_up_retries(job.job)  # a retry would only ask for more
        message = (
            f"SLURM job {job.external_jobid} can never start, for the reason {seen.reason}. "
            "`selgap doctor --profile slurm` checks site.yaml against the cluster."
        )
        self.report_job_error(job, message)


def _members(job: Any) -> list[Any]:
    return list(job.jobs) if job.is_group() else [job]


def _member(job: Any) -> Member:
    invocation = Invocation(
        job.rule.name, job.params.invocation[0], list(map(str, job.output)), str(job.log[0])
    )
    return Member(
        invocation, list(map(str, job.input)), str(job.benchmark) if job.benchmark else None
    )


def _exists(path: str) -> bool:
    return Path(path).exists()


def _checkpoint_times(job: Any) -> list[int]:
    outputs = (path for member in _members(job) for path in member.output)
    paths = (Path(path).with_name("checkpoint.pt") for path in outputs)
    return sorted(path.stat().st_mtime_ns for path in paths if path.exists())
