import atexit
import gc
import os
import re
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import fields
from functools import cache

# Modules, where a name of theirs would hide one of Snakemake's own.
from selgap.pipeline import internals
from selgap.pipeline.cluster import resources as cluster_resources
from selgap.pipeline.cluster import slurm
from selgap.pipeline.cluster.resources import request
from selgap.pipeline.cluster.site import site
from selgap.pipeline.cluster.sizes import is_tiny
from selgap.pipeline.config.loading import own_keys, study_layers
from selgap.pipeline.config.validation import BUILT_IN_TABLES, validate
from selgap.errors import InputError
from selgap.pipeline.execution.dag import Dag
from selgap.pipeline.execution.executor import Executor
from selgap.pipeline.store import configs
from selgap.pipeline.store.status import failures
from selgap.pipeline.store.receipts import RECEIPT

STARTED = time.time()
gc.set_threshold(50_000, 10, 1000)  # the plan only grows, so collecting finds little
# A job hears Ctrl-C only once it can stop in good order, and not while Python is starting.
shell.prefix("set -euo pipefail; trap '' INT; ")


def or_stop(function, *arguments):
    """End with the message alone: Snakemake would bury it in a traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        print(f"selgap: {error}", file=sys.stderr, flush=True)
        os._exit(2)


snakemake_run = internals.Workflow(workflow)
own_layers = [*or_stop(study_layers), snakemake_run.overrides()]
study = or_stop(validate, config, own_keys(own_layers))
graph = or_stop(Dag, study, snakemake_run)
workers = []
internals.use_for_slurm(Executor)


wildcard_constraints:
    job="[^/]+",
    preset=r"\w+",
    name=r"\w+",
    stage=r"\w+",


def start():
    snakemake_run.drop_default_rate_limit()
    if snakemake_run.only_touches:
        return
    graph.start()
    or_stop(configs.record, *snakemake_run.config_options())
    # Forking after these libraries are loaded is safe only on Linux.
    if sys.platform == "linux" and not snakemake_run.deploys_software:
        from selgap.pipeline.execution import worker

        atexit.register((stack := ExitStack()).close)
        with suppress(OSError):  # a socket's path has a limit, and jobs run without it too
            workers.append(stack.enter_context(worker.started()))


def target(preset, name=None):
    return lambda _: or_stop(graph.target, preset, name)


def preset_names():
    """A name that is also a figure's or table's means that, if the selected preset has it."""
    selected = study.presets[study.preset]
    own = {*selected.figures, *selected.tables} - {study.preset}
    return [name for name in study.presets if name not in own]


def output_names():
    presets = study.presets.values()
    names = {name for each in presets for name in (*each.figures, *each.tables)}
    return sorted((names | set(BUILT_IN_TABLES)) - set(preset_names()))


def output_of(stage, wildcards):
    return or_stop(graph.plan, wildcards.preset).outputs[stage, wildcards.get("name", stage)]


def job_of(stage, wildcards):
    if hasattr(wildcards, "job"):
        return or_stop(graph.job, f"runs/{stage}/{wildcards.job}")
    return output_of(stage, wildcards).job


def receipt(stage):
    return f"runs/{stage}/{{job}}/{RECEIPT}"


def timeless(job, path):
    """Paths hold their keys, so time stamps say nothing. But a job that will run must follow its
    inputs, or Snakemake would stop after repeating one of them."""
    return path if graph.will_run(job) else ancient(path)


def needs(stage):
    def inputs(wildcards):
        job = job_of(stage, wildcards)
        return {name: timeless(job, path) for name, path in or_stop(graph.inputs, job).items()}

    return unpack(inputs)


def invocation_of(stage):
    """The job, and the worker if it is a small one that runs here."""

    # Snakemake does not watch a param that takes `output`. This one also holds hints, such as
    # data folders, whose change must run nothing.
    def invocation(wildcards, output):
        job = job_of(stage, wildcards)
        return graph.as_invoked(job).to_json(), workers if is_tiny(study, job) else []

    return invocation


def key_of(stage):
    return lambda wildcards: job_of(stage, wildcards).key


@cache
def request_of(job, attempt):
    if snakemake_run.is_for_slurm:
        return or_stop(request, study, or_stop(site), job, attempt, slurm.limits)
    return request(study, or_stop(site), job, attempt)


def asked(stage, resource):
    def amount(wildcards, attempt):
        return getattr(request_of(job_of(stage, wildcards), attempt), resource)

    return amount


def resources_of(stage):
    """The SLURM profile limits the `slots` of a group, so that its jobs take turns."""
    names = [part.name for part in fields(cluster_resources.Resources) if part.name != "threads"]
    return {"slots": 1, **{name: asked(stage, name) for name in names}}


def group_if_tiny(stage, group):
    def own_group(wildcards):
        job = job_of(stage, wildcards)
        # A student may wait for its teacher's group, so its predictions cannot be part of that.
        is_taught = "run" in job.inputs and "teacher0" in graph.job(job.inputs["run"]).inputs
        return group if is_tiny(study, job) and not is_taught else None

    return own_group


def caption_of(stage):
    """The caption as reStructuredText, in which it stays plain text."""
    return lambda w: re.sub(r"([^\w\s]|_)", r"\\\1", job_of(stage, w).settings.caption)


def stamp_of(stage):
    return lambda w: ancient(output_of(stage, w).stamp)


def stamped_files(wildcards):
    return output_of(wildcards.stage, wildcards).files


def figures_of(wildcards):
    outputs = or_stop(graph.plan, wildcards.preset).outputs.values()
    figures = [output.files[-1] for output in outputs if output.job.stage == "figure"]
    return [timeless(job_of("report", wildcards), path) for path in figures]
