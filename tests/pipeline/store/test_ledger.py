"""Finished runs stay current. The files in released/ are from commit dea9cbf."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import make_dataclass
from pathlib import Path

import pytest
import yaml
from statements import Statements, executed_lines, unchecked

from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.job import addressed
from selgap.runtime.records import Recipe

from workflow import ROOT, Project, config

RELEASED = Path(__file__).parent / "released"
SAT = "selgap.vision.objectives:SelfAdaptive"
MLP, ADAMW = "selgap.vision.models:mlp", "selgap.vision.optimisers:adamw"
REDRAWN = {"table", "report"}


def ledger(project, *arguments, fails=False):
    if not (project.folder / "tools").exists():
        shutil.copytree(ROOT / "tools", project.folder / "tools")
    return project.call(sys.executable, "tools/ledger.py", *arguments, fails=fails)


def test_every_change_is_recorded():
    """If this fails, see "Changing code that runs depend on" in CONTRIBUTING.md."""
    done = subprocess.run(
        [sys.executable, ROOT / "tools/ledger.py"], capture_output=True, text=True
    )
    assert done.stdout == "The ledger is up to date.\n"


@pytest.mark.parametrize("preset", ["quick", "cpu", "column", "paper"])
def test_released_addresses_are_still_planned(preset):
    released = {f"runs/{line}" for line in (RELEASED / f"{preset}.txt").read_text().split()}
    presets = yaml.safe_load((RELEASED / "presets.yaml").read_text())
    assert sorted(released - set(Plan(config(presets), preset).jobs)) == []


def with_check(project, passes=True):
    """In place of the test of stored values, one that builds an MLP and takes a step of SGD."""
    check = project.folder / "tests/pipeline/store/test_same_results.py"
    check.parent.mkdir(parents=True)
    check.write_text(
        "from selgap.vision.models import mlp\n"
        "from selgap.vision.optimisers import cosine\n"
        f"def test_results():\n    assert mlp((2,), [3]) and cosine(0, 1) and {passes}\n"
    )


@pytest.mark.parametrize("passes", [True, False])
def test_recording_the_same_results(project, passes):
    project.edit("src/selgap/vision/models.py", "[nn.Flatten()]", "[nn.Flatten(1)]")
    assert ledger(project, fails=True) == f"{MLP}\n"
    with_check(project, passes)
    ledger(project, "--same", fails=not passes)
    assert project.planned().get("train") == (None if passes else 4)


def test_an_edit_that_the_check_never_runs_needs_someone_to_vouch_for_it(project):
    project.edit("src/selgap/vision/optimisers.py", "(recipe.momentum, beta2),", "(0.9, beta2), 1,")
    with_check(project)
    assert f"{ADAMW}: it never runs line" in ledger(project, "--same", fails=True)
    ledger(project, "--same", "--vouch", ADAMW, "--reason", "I ran it by hand.")
    assert json.loads((project.folder / "tools/vouched.json").read_text())[ADAMW].startswith(
        "I ran"
    )


SOURCE = """
RATE, SPARE = 1, 2
def step(x, warm=False):
    y = x * RATE
    if warm:
        y += 1
        y *= 2
    return y
def other():
    return SPARE
def both():
    return step, other
"""


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("x * RATE", "RATE * x", None),
        ("warm=False", "warm=0", None),
        ("    return y", "    if x < 0:\n        raise ValueError\n    return y", None),
        ("y += 1", "y += 2", "never runs line 6"),
        ("        y *= 2\n", "", "has been removed"),
        ("y += 1\n        y *= 2", "y *= 2\n        y += 1", "never runs"),
        ("return SPARE", "return 3", "never runs"),
    ],
)
def test_only_statements_that_ran_count_as_checked(here, old, new, doubt):
    def after_a_run(source):
        (path := here / "selgap_mini.py").write_text(source)
        with executed_lines(here) as lines:
            runpy.run_path(str(path))["step"](1)
        return Statements(Code(), ["selgap_mini:both"], lines)

    after_a_run(SOURCE).save(here / "before.json")
    before = json.loads((here / "before.json").read_text())
    doubts = list(unchecked(before, after_a_run(SOURCE.replace(old, new))).values())
    assert [doubt in own for own in doubts] == ([True] if doubt else [])


def test_recording_a_new_version(project):
    project.edit("src/selgap/vision/objectives.py", "(1 - target) *", "(2 - target) *")
    assert "go together" in ledger(project, "--new", SAT, fails=True)
    assert ledger(project, "--new", SAT, "--reason", "It abstains more.") == f"{SAT}: version 2\n"
    ledger(project)
    assert f"`{SAT}` has a new version (It abstains more)" in project.explained()


def test_a_new_setting_at_its_default_is_in_no_address():
    values = (1, 8, 0.1, 0.9, 0, [], 0, False)
    later = make_dataclass("Later", [("nesterov", bool, True)], bases=(Recipe,), frozen=True)
    assert addressed(later(*values)) == addressed(Recipe(*values))
    assert addressed(later(*values, nesterov=False))["nesterov"] is False


def test_a_new_option_at_its_default_is_in_no_address(project):
    project.edit("src/selgap/vision/models.py", "list[int])", "list[int], bias: bool = True)")
    path = project.folder / "src/selgap/pipeline/store/ledger.json"
    with_check(project)
    ledger(project, "--same")
    assert "bias" not in json.loads(path.read_text())["selgap.vision.models:mlp"]["parameters"]
    for bias, trainings in ((True, None), (False, 4)):
        assert (
            project.planned(models={"mlp": {"options": {"bias": bias}}}).get("train") == trainings
        )


def test_a_changed_default_counts_as_code(project):
    project.edit("src/selgap/pipeline/planning/settings.py", "history: int = 0", "history: int = 1")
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
    return set(study.planned("mine"))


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
