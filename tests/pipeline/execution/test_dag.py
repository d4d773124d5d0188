"""Snakemake's own flags on a finished study, damage, and interruptions."""

import base64
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from selgap.pipeline.config.validation import _RULES

from workflow import MOONS, ROOT, TINY, Project, merged

STAGES = {"prepare", "train", "predict", "calibrate", "decompose", "table", "figure", "report"}
SAT = "runs/train/moons-mlp-sat-seed0*"


def rewritten(project, before):
    now = project.files("runs/*/*/[!.]*")
    return {
        path.parent for path in now if path.name != "receipt.json" and now[path] != before.get(path)
    }


@pytest.mark.parametrize("flag", ["--rulegraph", "--dag", "--summary"])
@pytest.mark.slow
def test_the_graph_keeps_its_finished_stages(project, flag):
    shown = project.run(flag)
    pattern = r"\t(\w+)\tlogs/" if flag == "--summary" else r'label = "(\w+)'
    assert set(re.findall(pattern, shown)) >= STAGES


def test_forcing_a_rule_runs_it_and_all_that_follows(project):
    shutil.rmtree(project.folder / "runs/prepare")
    before, table = project.files("runs/*/*/[!.]*"), project.table("tiny", "table1")
    assert set(project.dry_run("-R", "train")) == STAGES
    assert "6 train and 6 predict jobs" in project.run("-R", "train")
    assert rewritten(project, before) == {path.parent for path in before}
    assert project.table("tiny", "table1") == table
    assert project.planned() == {}


@pytest.mark.slow
def test_forcing_one_job_runs_only_that(project):
    before, folder = project.files("runs/*/*/[!.]*"), project.one(SAT).relative_to(project.folder)
    project.run(f"{folder}/receipt.json", "--force")
    assert rewritten(project, before) == {folder}


@pytest.mark.slow
def test_an_interrupted_forced_run_is_finished_where_it_had_begun(project):
    for folder in set(project.folder.glob("runs/*/*")) - {project.one("runs/prepare/*")}:
        (folder / ".again").touch()  # as the start of `-R train` leaves them
    assert project.planned() == {}
    for path in project.one(SAT).glob("*"):
        path.unlink() if path.name != ".lock" else None
    expected = {"train": 1, "predict": 1, "decompose": 1, "table": 2, "report": 1}
    assert project.planned() == expected
    project.run()
    assert not project.files("runs/*/*/.again")


@pytest.mark.slow
def test_time_stamps_repeat_no_run_even_where_snakemake_heeds_them(project):
    before = project.files("runs/*/*/[!.]*")
    os.utime(project.folder / "workflow_scripts/run_job.py", (time.time() + 99,) * 2)
    project.run("--rerun-triggers", "code", "mtime")
    assert not rewritten(project, before)


@pytest.mark.slow
def test_deleted_weights_are_reported_and_made_again_when_needed(project):
    (weights := project.one(f"{SAT}/weights.safetensors")).unlink()
    assert re.search(r"weights.safetensors is missing\.\n.*--forcerun runs/train", project.run())
    assert "weights.safetensors is missing" in project.selgap("status")
    assert set(project.dry_run("-R", "table")) == {"table"}
    for stage in ("predict", "decompose"):
        shutil.rmtree(project.one(SAT.replace("train", stage)))
    shutil.rmtree(project.folder / "results")
    assert "run again, because weights.safetensors is missing" in project.run()
    assert weights.exists()


@pytest.mark.slow
def test_dropped_checkpoints_matter_only_to_what_reads_them(project):
    for path in project.folder.glob("runs/train/*/history*"):
        path.unlink()
    shutil.rmtree(project.folder / "runs/predict")
    assert "train" not in project.planned(ece_bins=5)
    table = {"caption": "", "select": [MOONS | {"methods": ["dynamics"]}]}
    project.run("history", presets={"tiny": {"tables": {"history": table}}})
    assert len(project.files("runs/train/*/history*")) == 2 * 24


def test_a_damaged_result_is_made_again(project):
    table, path = (
        project.table("tiny", "table1"),
        project.one("runs/decompose/*sat-seed0*/result.npz"),
    )
    whole = path.read_bytes()
    path.write_bytes(whole[:999] + b"??" + whole[1001:])
    shutil.rmtree(project.folder / "results")
    assert project.planned()["decompose"] == 1
    project.run()
    assert project.table("tiny", "table1") == table


@pytest.mark.slow
def test_damage_that_only_reading_shows_is_named(project):
    path = project.one("runs/predict/*sat-seed0*/grid.npz").with_name("test.npz")
    receipt = json.loads((listed := path.with_name("receipt.json")).read_text())
    path.write_bytes(b"?" * 300_000)
    receipt["files"]["test.npz"][0] = 300_000
    listed.write_text(json.dumps(receipt))
    assert "test.npz is damaged. Delete that folder" in project.run(fails=True, ece_bins=5)


@pytest.mark.parametrize("emptied", ["receipt.json", "*receipt.json"])
@pytest.mark.slow
def test_an_empty_receipt_costs_no_training(project, emptied):
    before = project.files("runs/train/*/weights*")
    for path in project.one(SAT).glob(emptied):
        path.write_text("")
    project.selgap("status")
    shutil.rmtree(project.folder / "runs/predict")
    project.run(ece_bins=5)
    assert json.loads(project.one(f"{SAT}/receipt.json").read_text())["settings"]["seed"] == 0
    assert project.files("runs/train/*/weights*") == before


@pytest.mark.slow
def test_a_job_that_finished_after_snakemake_was_killed_holds_nothing_up(project):
    receipt = project.one(f"{SAT}/receipt.json").relative_to(project.folder)
    name = base64.urlsafe_b64encode(str(receipt).encode()).decode()
    (project.folder / ".snakemake/incomplete" / name).write_text("{}")
    for stage in ("predict", "decompose"):
        shutil.rmtree(project.one(SAT.replace("train", stage)))
    shutil.rmtree(project.folder / "results")
    before = project.files("runs/train/*/weights*")
    assert project.dry_run()["train"] == 1
    project.run()
    assert project.dry_run() == {}
    assert project.files("runs/train/*/weights*") == before


@pytest.mark.slow
def test_a_dry_run_changes_nothing(project):
    (project.folder / "own").mkdir()
    (project.folder / "own/file").touch()
    project.one(f"{SAT}/receipt.json").write_text("")
    project.one("runs/decompose/*sat-seed0*/result.npz").write_text("")
    project.settings = merged(TINY, {"sources": {"own": {"path": "own"}}})
    project.settings["datasets"]["moons_033"] = {"source": "own"}
    project.settings["presets"]["tiny"]["claims"]["noise"] = [
        MOONS | {"datasets": ["moons", "moons_033"], "along": "datasets"}
    ]

    def state():
        return {
            p: t
            for top in ("runs", "results", "logs")
            for p, t in project.files(f"{top}/**/*").items()
        }

    before = state()
    for flags in (["-n"], ["-n", "-R", "train"], ["--dag"], ["--summary"]):
        project.run(*flags)
    project.selgap("status")
    assert state() == before
    assert not project.files(".snakemake/selgap*")


def test_a_costly_job_says_why_it_runs_again(project):
    for path in project.folder.glob("runs/train/*/receipt.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"seconds": 5400}))
    said = project.explained(models={"logistic": {"training_on": {"moons": {"momentum": 0.5}}}})
    assert "because `recipe.momentum` was 0.9 and is now 0.5. That discards 3.00 hours" in said
    said = project.explained(datasets={"moons": {"options": {"sigma": 0.3}}})
    assert "because `options.sigma` was 0.2 and is now 0.3. That discards 9.00 hours" in said
    assert "run again" not in project.explained(seeds=3)
    project.edit(
        "src/selgap/vision/models.py",
        "nn.Linear(before, after), nn.ReLU",
        "nn.Linear(before, after), nn.ELU",
    )
    assert re.search(
        "the code of `selgap.vision.models:mlp` has changed.*selgap keep", project.explained()
    )


@pytest.mark.parametrize(
    "rows",
    [1, pytest.param(10**6, marks=pytest.mark.slow)],
    ids=["in the worker", "in its own process"],
)
def test_ctrl_c_saves_a_checkpoint_from_which_another_machine_goes_on(tmp_path, rows):
    moons = {"training": {"epochs": 700, "history": 0}, "approximate_rows": rows}
    settings = {"seeds": 1, "checkpoint_seconds": 999, "datasets": {"moons": moons}}
    here, there = (Project(tmp_path / name, TINY, settings) for name in ("here", "there"))
    here.configure()
    process = subprocess.Popen(
        ["snakemake", "figure1", "--cores", "1", "--configfile", "overrides.yaml"],
        cwd=here.folder,
        env=here.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not any("epoch 5 " in log.read_text() for log in here.folder.glob("logs/train/*.log")):
        assert process.poll() is None
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=120)[0]
    assert not re.search("Traceback|Exception|CalledProcess", said), said
    assert "Stopped at step" in here.selgap("status")
    assert "1 checkpoints" in here.selgap("export", "tiny", "part.zip", "--level", "all")

    there.configure()
    there.selgap("import", here.folder / "part.zip")
    assert "Resuming at step" in there.run("figure1")
    shutil.rmtree(here.folder / "runs/train")
    here.build("figure1")
    weights = [study.one("runs/train/*/weights*").read_bytes() for study in (here, there)]
    assert weights[0] == weights[1]


def test_every_rule_has_a_reserved_name():
    text = "".join(path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")])
    assert set(re.findall(r"^rule (\w+):", text, re.M)) == _RULES


def test_a_new_folder_runs_and_so_do_its_commented_examples(tmp_path):
    study = Project(tmp_path / "code")
    study.call("selgap", "init", tmp_path / "study")
    study.folder = tmp_path / "study"
    text = (study.folder / "config.yaml").read_text()
    (study.folder / "config.yaml").write_text(re.sub(r"^preset:.*", "", text, flags=re.M))
    assert re.search(r"^train +55$", study.call("selgap", "run", "-n"), re.M)
    (study.folder / "config.yaml").write_text(re.sub(r"^# (\w+:| )", r"\1", text, flags=re.M))
    assert re.search(r"^train +3$", study.call("selgap", "run", "mine", "-n"), re.M)
