"""Running the workflow as a user does, in a copy of the project."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import yaml
from snakemake.utils import update_config

from selgap.files import write_text
from selgap.pipeline.config.loading import own_keys, read_config, read_layer
from selgap.pipeline.config.validation import validate
from selgap.pipeline.execution.runner import run_once, stage_of
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store import ledger
from selgap.pipeline.store.explanations import explain

import command

ROOT = Path(__file__).parents[2]
PARTS = (
    *("Snakefile", "config.yaml", "presets.yaml", "config.example.yaml", "site.example.yaml"),
    *("sources.yaml", "rules", "workflow_scripts", "envs", "profiles", "src"),
)
SHIPPED = [read_layer(ROOT / name) for name in ("sources.yaml", "config.yaml", "presets.yaml")]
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

# `selgap clean` plans every preset, which is quicker with few seeds.
FEW_SEEDS = {"presets": {name: {"seeds": 2} for name in SHIPPED[-1]["presets"]}}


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
        self.code = folder  # a test may move `folder` to a study of its own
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
        words = ["snakemake", *arguments, "--cores", "2", "--configfile", "overrides.yaml"]
        return self.call(*words, fails=fails)

    def selgap(self, *arguments, fails=False):
        """A command that plans as the last `run` did."""
        with self._as_here():
            status, out, err = command.selgap(*arguments, "--configfile", "overrides.yaml")
        assert (status != 0) == fails, out + err
        return out + err

    def call(self, *words, fails=False):
        done = subprocess.run(
            words,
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
        """How many jobs of each stage the planner would run, by the code in this project."""
        with self._entered(*arguments, **settings) as (work, targets):
            return dict(Counter(job.stage for job in work.needed(targets)))

    def explained(self, *arguments, **settings):
        """What a dry run says of the jobs that would run again."""
        with self._entered(*arguments, **settings) as (work, targets):
            return " ".join(explain(work, work.needed(targets)))

    def build(self, *arguments, **settings):
        """As `run`, but in this process: quick, and only for a project whose code is unedited."""
        with self._entered(*arguments, **settings) as (work, targets):
            needed = set(work.needed(targets))
            for job in (job for job in work.jobs.values() if job in needed):
                run = stage_of(job.stage)[0]
                if output := work.outputs.get(job.address):
                    stamp = Path(output.stamp)
                    for outdated in stamp.parent.glob(f"{stamp.stem}.*"):
                        outdated.unlink()
                    run(job, *map(Path, output.files))
                    write_text(stamp, "")
                else:
                    run_once(job, run)

    def dry_run(self, *arguments, **settings):
        """How many jobs of each rule Snakemake itself would start."""
        counts = re.findall(r"^(\w+) +(\d+)$", self.run("-n", *arguments, **settings), re.M)
        return {rule: int(n) for rule, n in counts if rule not in ("total", "all", "stamp")}

    @contextmanager
    def _entered(self, target=None, /, **settings):
        self.configure(**settings)
        with self._as_here():
            study = read_config([Path("overrides.yaml")])
            plan = Plan(study, target if target in study.presets else study.preset)
            outputs = plan.target(None if target in study.presets else target)
            yield plan.work(), [output.job for output in outputs]

    @contextmanager
    def _as_here(self):
        """Fingerprints read this project's copy of the code, and its ledger."""
        search = [str(self.code / "src"), *sys.path, str(self.folder)]
        recorded = json.loads((self.code / "src/selgap/pipeline/store/ledger.json").read_text())
        entries = {name: ledger.Entry(**entry) for name, entry in recorded.items()}
        with (
            chdir(self.folder),
            patch.object(sys, "path", search),
            patch.object(ledger, "entries", lambda: entries),
            patch.dict(os.environ, SELGAP_DATA=self.environment["SELGAP_DATA"]),
        ):
            yield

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
