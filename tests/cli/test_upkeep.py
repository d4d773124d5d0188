"""`selgap clean` and `selgap keep`."""

import os
import pty
import re
import subprocess

import pytest
import yaml

from workflow import FEW_SEEDS, TINY, merged

FASTER = FEW_SEEDS | {"models": {"logistic": {"training_on": {"moons": {"learning_rate": 0.3}}}}}
SAT = "selgap.vision.objectives:SelfAdaptive"
OBJECTIVES = "src/selgap/vision/objectives.py"


def on_a_terminal(project, answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = ["selgap", *arguments, "--configfile", "overrides.yaml"]
    printed = subprocess.check_output(
        command, cwd=project.folder, env=project.environment, stdin=terminal, text=True
    )
    os.close(keyboard)
    os.close(terminal)
    return printed


def test_only_our_own_folders_are_removed(project, tmp_path):
    ours = project.one("runs/train/moons-logistic*seed0*")
    outside = tmp_path / "outside/old-0123456789ab"
    for folder in (outside, ours.with_name("notes"), ours.with_name("mine-0123456789ab")):
        folder.mkdir(parents=True)
        (folder / "thesis.txt").write_text("precious")
    (outside / ".lock").touch()
    (ours.parent / "link-0123456789ab").symlink_to(outside)
    (project.folder / "runs/linked").symlink_to(outside.parent)
    (ours / "inner").symlink_to(outside)
    project.configure(**FASTER)
    listed = project.selgap("clean", "--remove")
    assert re.search(r"6 unused runs hold 0\.00\d GB and 0\.00 hours", listed)
    assert not ours.exists()
    assert len(list(tmp_path.glob("**/thesis.txt"))) == 3


@pytest.mark.slow
@pytest.mark.parametrize("place", ["beside", "elsewhere"])
def test_the_runs_of_another_config_file_are_kept(project, tmp_path, place):
    other = (project.folder if place == "beside" else tmp_path) / "other.yaml"
    other.write_text(yaml.safe_dump(merged(TINY, FASTER)))
    project.configure(**FEW_SEEDS)
    project.call("snakemake", "table1", "--cores", "2", "--configfile", other)
    if place == "beside":  # as in a study from before such files were recorded
        (project.folder / "runs/configs.json").unlink()
    before = project.files("runs/*/*/*")
    assert re.search(r"Keeping 6 runs .*other\.yaml", project.selgap("clean", "--remove"))
    assert project.files("runs/*/*/*") == before
    other.unlink()
    assert "Removed 6 runs" in project.selgap("clean", "--remove")


@pytest.mark.slow
def test_on_a_terminal_clean_asks_first(project):
    project.configure(**FASTER)
    assert "Delete them?" in on_a_terminal(project, "n", "clean", "--remove")
    assert len(project.files("runs/train/*/weights*")) == 6
    on_a_terminal(project, "y", "clean", "--remove")
    assert len(project.files("runs/train/*/weights*")) == 4


@pytest.mark.slow
def test_keep_asks_which_of_several_runs(project):
    table = project.table("tiny", "table1")
    project.edit(OBJECTIVES, "(1 - target) *", "(9 - target) *")
    project.run()
    assert project.table("tiny", "table1") != table
    project.edit(OBJECTIVES, "(9 - target) *", "(1 - target) *")
    project.edit(OBJECTIVES, "belief", "trust")
    first, _ = re.findall(r"--as (\w+): 2 jobs", project.selgap("keep", SAT, fails=True))
    assert project.planned()["train"] == 2
    assert f"now kept as code {first}: 2 jobs" in on_a_terminal(project, 1, "keep", SAT)
    project.run()
    assert project.table("tiny", "table1") == table
    (project.folder / "runs/kept.json").unlink()
    project.selgap("keep", SAT, "--as", first[:6])
    assert project.planned() == {}


@pytest.mark.slow
def test_keep_works_after_one_job_has_run_the_edited_code(project):
    project.edit(OBJECTIVES, "belief", "trust")
    planned = project.run("-n", "--quiet", "host")
    project.run(re.search(r"output: (runs/train/\S+)", planned)[1])
    project.selgap("keep", SAT)
    assert project.planned() == {}


@pytest.mark.slow
def test_status_plans_what_snakemake_does(project):
    nested = "datasets={moons: {options: {test_rows: 200}}}"
    differs = "run again" in project.run("-n", "--config", nested)
    assert ("run again" in project.selgap("status", "--config", nested)) == differs
