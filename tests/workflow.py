"""Running the workflow as a user does, in a copy of the project."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from snakemake.utils import update_config

from selgap.config.layers import own_keys, read_layer
from selgap.config.validation import validate
from selgap.execution.runner import run_once, stage_of
from selgap.planning.plan import Plan

ROOT = Path(__file__).parent.parent
PARTS = (
    *("Snakefile", "config.yaml", "presets.yaml", "config.example.yaml", "site.example.yaml"),
    *("rules", "workflow_scripts", "envs", "profiles", "src"),
)
SHIPPED = [read_layer(ROOT / name) for name in ("config.yaml", "presets.yaml")]
MOONS = {"datasets": ["moons"], "models": ["mlp"]}
TINY = {
    "preset": "tiny",
    "bootstrap_draws": 50,
    "datasets": {
        "moons": {"options": {"train_rows": 300, "test_rows": 200}, "training": {"epochs": 4}}
    },
    "presets": {
        "tiny": {
            "description": "A test.",
            "seeds": 2,
            "figures": {"figure1": {"caption": "A gap.", "rows": [[{"plot": "gap", **MOONS}]]}},
            "tables": {
                "table1": {
                    "caption": "Methods.",
                    "select": [
                        {**MOONS, "methods": ["msp", "temp", "sat", "de"]},
                        {**MOONS, "models": ["logistic"]},
                    ],
                }
            },
            "claims": {"ensembles": [MOONS]},
        }
    },
}


def photo_dataset(epochs):
    """The settings of a dataset `photos`, which reads a project's folder of that name."""
    return {
        "sources": {"photos": {"path": "photos"}},
        "datasets": {
            "photos": {
                "title": "Photos",
                "loader": "selgap.data.images:image_folder",
                "source": "photos",
                "options": {"side": 8},
                "training": {"epochs": epochs, "history": 0},
            }
        },
    }


def merged(*parts):
    result = {}
    for part in parts:
        update_config(result, json.loads(json.dumps(part)))
    return result


def config(*overrides):
    return validate(merged(*SHIPPED, *overrides), own_keys(overrides))


def computed(settings, preset):
    """Its plan, once every job but the figures and tables has run here, in this process."""
    plan = Plan(settings, preset)
    for job in plan.jobs.values():
        if (job.stage, job.name) not in plan.outputs:
            run_once(job, stage_of(job.stage)[0])
    return plan


def one_table(*select, **table):
    """The settings of a preset `own` that shows these selections, with one seed."""
    tables = {"own_table": {"caption": "", "select": list(select), **table}}
    presets = {"own": {"description": "", "seeds": 1, "tables": tables}}
    return {"preset": "own", "bootstrap_draws": 20, "offline": True, "presets": presets}


class Project:
    def __init__(self, folder, *overrides):
        self.folder, self.settings = folder, merged(*overrides)
        folder.mkdir(exist_ok=True)
        for name in PARTS:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True, symlinks=True)
            else:
                shutil.copy(ROOT / name, folder)
        if not (folder / "slurm").exists():
            (folder / "slurm").symlink_to((ROOT / "slurm").readlink())
        self.environment = os.environ | {
            "PYTHONPATH": str(folder / "src"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SELGAP_DATA": "",
        }

    def configure(self, **settings):
        overrides = yaml.safe_dump(
            merged({"exclude": []}, self.settings, settings), sort_keys=False
        )
        (self.folder / "overrides.yaml").write_text(overrides)

    def run(self, *arguments, fails=False, **settings):
        """Everything that Snakemake printed."""
        self.configure(**settings)
        command = ["snakemake", *arguments, "--cores", "2", "--configfile", "overrides.yaml"]
        return self.call(*command, fails=fails)

    def selgap(self, *arguments, fails=False):
        """A command that plans as the last `run` did."""
        return self.call("selgap", *arguments, "--configfile", "overrides.yaml", fails=fails)

    def call(self, *command, fails=False):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        output = done.stdout + done.stderr
        assert (done.returncode != 0) == fails, output[-6000:]
        return output

    def planned(self, *arguments, **settings):
        """How many jobs of each rule a run would start."""
        counts = re.findall(r"^(\w+) +(\d+)$", self.run("-n", *arguments, **settings), re.M)
        return {rule: int(n) for rule, n in counts if rule not in ("total", "all", "stamp")}

    def files(self, pattern):
        """Each with the time of its writing."""
        paths = (path for path in self.folder.glob(pattern) if path.is_file())
        return {path.relative_to(self.folder): path.stat().st_mtime_ns for path in paths}

    def one(self, pattern):
        (path,) = self.folder.glob(pattern)
        return path

    def table(self, preset, name):
        with (self.folder / f"results/{preset}/tables/{name}.csv").open() as file:
            return list(csv.DictReader(file))

    def edit(self, path, old, new):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new))
