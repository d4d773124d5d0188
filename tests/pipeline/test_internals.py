"""Each of Snakemake's internals that we use still exists."""

import ast
import inspect
import re
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.dag import DAG
from snakemake.jobs import GroupJob, Job
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.workflow import Workflow

from selgap.pipeline import internals

from workflow import ROOT

SOURCE = Path(internals.__file__).read_text()


def has(owner, name):
    """As a member of the class, or as something that its methods assign."""
    source = "".join(map(inspect.getsource, owner.__mro__[:-1])) if not hasattr(owner, name) else ""
    return not source or bool(re.search(rf"self\.{name}\b[^=\n]*=|^    {name}:", source, re.M))


def test_what_we_read_of_the_workflow_the_graph_and_a_job():
    used = {
        Workflow: re.findall(r"(?<![.\w])(?:self\._)?workflow\.(\w+)", SOURCE),
        DAG: re.findall(r"\bdag\.(\w+)", SOURCE),
        JobScheduler: re.findall(r"scheduler\.(\w+)", SOURCE),
        GroupJob: re.findall(r"\bgroup\.(\w+)", SOURCE),
        Job: re.findall(r"\bjob\.(\w+)", SOURCE),
        internals.Plugin: re.findall(r"self\.(_(?!workflow)\w+)", SOURCE),
    }
    assert all(used.values())
    assert [(owner, name) for owner in used for name in used[owner] if not has(owner, name)] == []
    assert not has(Workflow, "no_such_name")


def test_the_settings_that_we_read(tmp_path):
    from snakemake.settings import types

    (snakefile := tmp_path / "Snakefile").write_text("")
    with SnakemakeApi() as api:
        given = types.ConfigSettings(config={"seeds": 2})
        workflow = api.workflow(
            types.ResourceSettings(), given, snakefile=snakefile, workdir=tmp_path
        )
        asked = internals.Workflow(workflow._workflow)
        assert asked.config_options() == ([], {"seeds": 2})
        assert asked.overrides() == {"seeds": 2}
        assert not any([asked.deploys_software, asked.uses_conda, asked.is_for_slurm])
    assert {"no_hooks", "latency_wait"} <= types.ExecutionSettings.__dataclass_fields__.keys()


def test_the_plugins_command_holds_a_request():
    job = internals.job_with(3, mem_mb=500, runtime=7, gpu=1, slurm_partition="a b", qos=None)
    command = " ".join(internals.sbatch_command(job, "name", Path("log")))
    for part in ("--partition=a b", "--mem 500", "-t 7", "--gpus=1", "--cpus-per-task=3"):
        assert part in command


def test_no_other_file_imports_them():
    public = {"snakemake.utils", "snakemake.iocontainers"}
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "workflow_scripts").glob("*.py")]
    importers = {
        path.name
        for path in files
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("snakemake")
        if node.module not in public
    }
    assert importers == {"internals.py"}
