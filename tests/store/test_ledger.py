"""Finished runs stay current. The files in released/ are from commit dea9cbf."""

import json
import os
import shutil
import sys
import time
import zipfile
from dataclasses import make_dataclass
from pathlib import Path

import pytest
import yaml

from selgap.planning.plan import Plan
from selgap.planning.settings import Recipe
from selgap.store.job import addressed

from workflow import ROOT, Project, config

RELEASED = Path(__file__).parent / "released"
SAT = "selgap.vision.objectives:SelfAdaptive"
REDRAWN = {"table", "report", "mine"}


def ledger(project, *arguments, fails=False):
    shutil.copytree(ROOT / "tools", project.folder / "tools", dirs_exist_ok=True)
    return project.call(sys.executable, "tools/ledger.py", *arguments, fails=fails)


def test_every_change_is_recorded(tmp_path):
    """If this fails, see "Changing code that runs depend on" in CONTRIBUTING.md."""
    assert ledger(Project(tmp_path)) == "The ledger is up to date.\n"


@pytest.mark.parametrize("preset", ["quick", "cpu", "column", "paper"])
def test_released_addresses_are_still_planned(preset):
    released = {f"runs/{line}" for line in (RELEASED / f"{preset}.txt").read_text().split()}
    presets = yaml.safe_load((RELEASED / "presets.yaml").read_text())
    assert sorted(released - set(Plan(config(presets), preset).jobs)) == []


@pytest.mark.parametrize("passes", [True, False])
def test_recording_the_same_results(project, passes):
    project.edit("src/selgap/vision/objectives.py", "(1 - target) *", "(1.0 - target) *")
    assert ledger(project, fails=True) == f"{SAT}\n"
    (check := project.folder / "tests/store/test_same_results.py").parent.mkdir(parents=True)
    check.write_text(f"def test_results():\n    assert {passes}\n")
    ledger(project, "--same", fails=not passes)
    assert project.planned().get("train") == (None if passes else 2)


def test_recording_a_new_version(project):
    project.edit("src/selgap/vision/objectives.py", "(1 - target) *", "(2 - target) *")
    assert "go together" in ledger(project, "--new", SAT, fails=True)
    assert ledger(project, "--new", SAT, "--reason", "It abstains more.") == f"{SAT}: version 2\n"
    ledger(project)
    assert f"`{SAT}` has a new version (It abstains more)" in project.run("-n")


def test_a_new_setting_at_its_default_is_in_no_address():
    values = (1, 8, 0.1, 0.9, 0, [], 0, False)
    later = make_dataclass("Later", [("nesterov", bool, True)], bases=(Recipe,), frozen=True)
    assert addressed(later(*values)) == addressed(Recipe(*values))
    assert addressed(later(*values, nesterov=False))["nesterov"] is False


def test_a_new_option_at_its_default_is_in_no_address(project):
    project.edit("src/selgap/vision/models.py", "list[int])", "list[int], bias: bool = True)")
    path = project.folder / "src/selgap/store/ledger.json"
    (check := project.folder / "tests/store/test_same_results.py").parent.mkdir(parents=True)
    check.write_text("def test_results():\n    assert True\n")
    ledger(project, "--same")
    assert "bias" not in json.loads(path.read_text())["selgap.vision.models:mlp"]["parameters"]
    for bias, trainings in ((True, None), (False, 4)):
        assert (
            project.planned(models={"mlp": {"options": {"bias": bias}}}).get("train") == trainings
        )


def test_a_changed_default_counts_as_code(project):
    project.edit("src/selgap/planning/settings.py", "history: int = 0", "history: int = 1")
    assert ledger(project, fails=True) == "selgap.stages.predict:run\n"


@pytest.fixture
def upgraded(tmp_path):
    """A study from the released `selgap init`, with definitions of its own, after its run."""
    code, study = Project(tmp_path / "code"), tmp_path / "study"
    with zipfile.ZipFile(RELEASED / "study.zip") as archive:
        archive.extractall(study)
    for path in study.rglob("*.py"):
        os.utime(path, (0, 0))
    code.folder = study
    return code


def planned(study):
    counts = study.call("selgap", "run", "mine", "-n").partition("Job stats")[2].split("total")[0]
    return {line.split()[0] for line in counts.splitlines()[3:] if line.strip()} - {"stamp"}


def test_a_released_study_repeats_nothing(upgraded):
    stored, table = upgraded.files("runs/*/*/*"), upgraded.table("mine", "scores")
    assert planned(upgraded) == REDRAWN
    upgraded.call("selgap", "run", "mine")
    assert upgraded.files("runs/*/*/*") == stored
    for row, released in zip(upgraded.table("mine", "scores"), table, strict=True):
        assert float(row["value"]) == pytest.approx(float(released["value"]))
    upgraded.edit("mine.py", "It must be positive", "Give a positive width")
    assert planned(upgraded) == set()
    upgraded.edit("lab/layers.py", "GELU", "Tanh")
    assert "train" in planned(upgraded)


@pytest.mark.parametrize(("path", "old"), [("mine.py", "[0], width"), ("lab/layers.py", "GELU(")])
def test_an_edit_before_the_upgrade_still_counts(upgraded, path, old):
    upgraded.edit(path, old, f"{old}1")
    os.utime(upgraded.folder / path, (time.time() + 1e8,) * 2)  # whatever this clock says
    assert "train" in planned(upgraded)


def test_a_released_run_is_checked_for_damage(upgraded):
    weights = upgraded.one("runs/train/*/weights.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4])
    upgraded.one("runs/decompose/*msp*/result.npz").write_bytes(b"PK")
    said = upgraded.call("selgap", "run", "mine")
    assert "weights.safetensors is damaged" in said
    assert upgraded.one("runs/decompose/*msp*/result.npz").stat().st_size > 1000
