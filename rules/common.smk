import gc
import os
import re
import sys
import time

from selgap.study.job import RECEIPT
from selgap.study.logs import failures
from selgap.study.plan import Plan
from selgap.study.resources import is_tiny, request
from selgap.study.site import site
from selgap.study.store import drop_moved_links
from selgap.study.validation import BUILT_IN_TABLES, validate

STARTED = time.time()
gc.set_threshold(50_000, 10, 1000)  # the plan only grows, so collecting finds little
sys.path.append(os.getcwd())  # for users' own definitions


def or_stop(function, *arguments):
    """End with the message alone: Snakemake would bury it in a traceback."""
    try:
        return function(*arguments)
    except ValueError as error:
        print(f"selgap: {error}", file=sys.stderr, flush=True)
        os._exit(2)


study = or_stop(validate, config)
plans = {}


wildcard_constraints:
    job="[^/]+",
    preset=r"\w+",
    name=r"\w+",
    stage=r"\w+",


def plan(preset):
    if preset not in plans:
        plans[preset] = or_stop(Plan, study, preset)
        if workflow.is_main_process:
            drop_moved_links(plans[preset])
    return plans[preset]


def drop_default_rate_limit():
    """Snakemake 9.27 starts an endless timer for it after each job, until they fill a core."""
    limit = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def target(preset, view=None):
    return lambda _: or_stop(plan(preset).target, view)


def view_names():
    presets = study.presets.values()
    names = {name for each in presets for name in (*each.figures, *each.tables)}
    return sorted(names | set(BUILT_IN_TABLES))


def find_job(address):
    for preset in dict.fromkeys([*plans, *study.presets]):
        if address in plan(preset).jobs:
            return plan(preset).jobs[address]
    raise ValueError(f"The config or code no longer means {address}. Run again.")


def job_of(stage, wildcards):
    if hasattr(wildcards, "job"):
        return or_stop(find_job, f"runs/{stage}/{wildcards.job}")
    return plan(wildcards.preset).views[stage, wildcards.get("name", stage)]


def receipt(stage):
    return f"runs/{stage}/{{job}}/{RECEIPT}"


def needs(stage):
    """A job's named inputs. Their paths hold their keys, so time stamps say nothing."""

    def inputs(wildcards):
        job = job_of(stage, wildcards)
        if (job.folder / RECEIPT).exists():
            return {}  # else making a deleted input again would run this finished job too
        return {name: ancient(f"{folder}/{RECEIPT}") for name, folder in job.inputs.items()}

    return unpack(inputs)


def description(stage):
    # Snakemake does not watch a param that takes `output`. This one also holds hints, such as
    # data folders, whose change must run nothing.
    return lambda wildcards, output: job_of(stage, wildcards).to_json()


def key_of(stage):
    return lambda wildcards: job_of(stage, wildcards).key


def asked(stage, resource):
    def amount(wildcards, attempt):
        return request(study, or_stop(site), job_of(stage, wildcards), attempt)[resource]

    return amount


def resources_of(stage):
    names = ("mem_mb", "runtime", "gpu", "gres", "slurm_partition", "slurm_account")
    return {name: asked(stage, name) for name in names}


def group_if_tiny(stage, group):
    return lambda wildcards: group if is_tiny(study, job_of(stage, wildcards)) else None


def caption_of(stage):
    """The caption as reStructuredText, in which it stays plain text."""
    return lambda w: re.sub(r"([^\w\s]|_)", r"\\\1", job_of(stage, w).settings["caption"])


def stamp_of(stage):
    return lambda w: ancient(plan(w.preset).stamp(job_of(stage, w)))


def stamped_files(wildcards):
    return plan(wildcards.preset).outputs(job_of(wildcards.stage, wildcards))


def figures_of(wildcards):
    return [
        ancient(f"results/{wildcards.preset}/figures/{name}.png")
        for name in study.presets[wildcards.preset].figures
    ]
