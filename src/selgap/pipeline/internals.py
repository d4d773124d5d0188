"""Every use of what Snakemake and its SLURM plugin do not promise to keep.

`pyproject.toml` pins their minor versions, and a test checks that each name here still exists.
Our executor reaches the private parts of the plugin's through here.
"""

import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.benchmark import benchmarked, write_benchmark_records
from snakemake_executor_plugin_slurm import Executor as Plugin
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import delete_slurm_environment, set_gres_string
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_executor_plugins.settings import DeploymentMethod

from selgap.files import Json


class Workflow:
    """What we ask of Snakemake's `workflow`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    @property
    def is_main_process(self) -> bool:
        return self._workflow.is_main_process

    @property
    def may_write(self) -> bool:
        """Without an executor, Snakemake only draws or lists the graph."""
        workflow = self._workflow
        return workflow.is_main_process and bool(workflow.executor_plugin) and not workflow.dryrun

    @property
    def only_touches(self) -> bool:
        return self._workflow.touch

    @property
    def skips_hooks(self) -> bool:
        return self._workflow.execution_settings.no_hooks

    @property
    def is_for_slurm(self) -> bool:
        """A dry run has an executor of its own, so there the profile's `slots` tell."""
        plugin, resources = self._workflow.executor_plugin, self._workflow.resource_settings
        return bool(plugin and plugin.name == "slurm") or "slots" in resources.resources

    @property
    def deploys_software(self) -> bool:
        return bool(self._workflow.deployment_settings.deployment_method)

    @property
    def uses_conda(self) -> bool:
        return DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method

    @property
    def latency_wait(self) -> float:
        return self._workflow.execution_settings.latency_wait

    @property
    def slurm_settings(self) -> Any:
        return self._workflow.executor_settings

    def config_options(self) -> tuple[list[Path], Json]:
        """What `--configfile` and `--config` gave."""
        settings = self._workflow.config_settings
        return settings.configfiles, dict(settings.config or {})

    def overrides(self) -> Json:
        """Those two, merged."""
        return self._workflow.config_settings.overwrite_config

    def scheduled_outputs(self) -> list[str]:
        """The first output of each job that will run."""
        return [str(job.output[0]) for job in self._workflow.dag.needrun_jobs() if job.output]

    def forced(self) -> tuple[set[str], set[str]]:
        """The rules, and the files."""
        dag = self._workflow.dag
        return {rule.name for rule in dag.forcerules}, set(map(str, dag.forcefiles))

    def force(self, path: str) -> None:
        self._workflow.dag.forcefiles.add(path)

    def drop_default_rate_limit(self) -> None:
        """Snakemake 9.27 starts an endless timer for it after each job, until they fill a core."""
        limit = getattr(self._workflow.scheduler, "job_rate_limiter", None)
        if limit and (limit.max_jobs, limit.timespan) == (100, 1):
            self._workflow.scheduler.job_rate_limiter = None


class SlurmPlugin(Plugin):
    """The plugin's executor, with public names for the private parts that ours needs."""

    def __init__(self, workflow: Any, logger: Any) -> None:
        # Within a job, the plugin drops all of SLURM's variables. Its commands may need these.
        needed = {name: own for name, own in os.environ.items() if name.startswith("SLURM_CONF")}
        if os.environ.get("SLURM_JOB_ID"):
            delete_slurm_environment()
            os.environ.update(needed)
        self.asked = Workflow(workflow)
        super().__init__(workflow, logger)

    @property
    def failed_nodes(self) -> set[str]:
        return self._failed_nodes

    @property
    def other_clusters(self) -> set[str]:
        return self._submitted_job_clusters

    def report_submission(self, job: Any, number: str, log: Path) -> None:
        info = SubmittedJobInfo(job, external_jobid=number, aux={"slurm_logfile": log})
        self._report_job_submission_threadsafe(info)

    def report_refusal(self, job: Any, message: str) -> None:
        self._report_job_error_threadsafe(SubmittedJobInfo(job), message)


def use_for_slurm(executor: type[SlurmPlugin]) -> None:
    ExecutorPluginRegistry().get_plugin("slurm").executor = executor


def cap(group: Any, **most: int | None) -> None:
    """The requests of a group's members add up, and Snakemake cannot limit the sums."""
    for name, limit in most.items():
        group._resources[name] = min(group.resources[name], limit or group.resources[name])


def use_up_retries(job: Any) -> None:
    job.attempt = job.restart_times + 1


class _Resources(dict[str, Any]):
    """As Snakemake's, which the plugin reads both by key and by attribute."""

    def __getattr__(self, name: str) -> Any:
        return self[name]


def job_with(threads: int, **resources: Any) -> Any:
    """What `sbatch_command` reads of a Snakemake job."""
    given = _Resources({name: value for name, value in resources.items() if value})
    return SimpleNamespace(resources=given, threads=threads)


def sbatch_command(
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


@contextmanager
def benchmark(path: str) -> Iterator[None]:
    """Write what a rule's `benchmark` would."""
    with benchmarked() as record:
        yield
    write_benchmark_records([record], path, False)


def parsed_config(settings: list[str]) -> Json:
    """`--config`, as Snakemake reads it."""
    from snakemake.cli import parse_config  # which takes a third of a second to import

    return parse_config(settings)
