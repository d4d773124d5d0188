"""The workflow as a user runs it: what runs again after each change, and how it fails."""

import json
import os
import re
import shutil
import sys
import time

import numpy as np
import pytest
import torch
import yaml

from selgap.predictions import Predictions

import miniatures as mini
from workflow import FEW_SEEDS, ROOT, TINY, Project, merged

VIEWS = {"figure": 1, "table": 4, "report": 1}
FASTER = {"models": {"logistic": {"training_on": {"moons": {"learning_rate": 0.3}}}}}
LOGISTIC_RUNS = {"train": 2, "predict": 2, "decompose": 2, "table": 2, "report": 1}


def weights(project):
    return project.files("runs/train/*/weights*")


def test_the_table_is_what_the_stored_predictions_give(finished):
    import selgap

    gaps = []
    for path in finished.folder.glob("runs/predict/moons-mlp-cross_entropy-*/test.npz"):
        rows = Predictions.load(path)
        gaps.append(selgap.evaluate(np.ptp(rows.logits, axis=1), rows.correct).eaurc)
    table = {(r["model"], r["method"], r["metric"]): r for r in finished.table("tiny", "table1")}
    assert float(table["mlp", "msp", "eaurc"]["value"]) == pytest.approx(np.mean(gaps), abs=1e-9)
    assert [table["mlp", m, "eaurc"]["interval_over"] for m in ("msp", "de")] == ["seeds", "rows"]


def test_nothing_runs_again_without_a_change_of_meaning(project):
    assert project.planned() == {}
    project.edit("src/selgap/vision/training.py", "    model.train()", "    model.train()  # note")
    project.edit("src/selgap/vision/training.py", "Train `model` in place", "Fit `model` in place")
    project.edit("src/selgap/vision/models.py", "def mlp(", "def unused(): ...\ndef mlp(")
    for later, path in enumerate(sorted(project.folder.rglob("*"), reverse=True)):
        os.utime(path, (time.time() - 9000 + later,) * 2, follow_symlinks=False)
    assert project.planned() == {}
    project.edit("src/selgap/vision/training.py", "Lower the learning", "Reduce the learning")
    project.edit("src/selgap/vision/training.py", "epoch %d of %d", "epoch %d/%d")
    project.edit("src/selgap/checks.py", "it must be a number", "it has to be a number")
    project.edit(
        "src/selgap/pipeline/config/schema.py", "    ece_bins:", "    new: int = 1\n    ece_bins:"
    )
    project.edit("src/selgap/files.py", "FORMATS = {", 'FORMATS = {"new": 1,')
    project.edit("src/selgap/files.py", "scratch", "temporary")
    project.edit("src/selgap/runtime/driver.py", "Ask for an upgrade", "Upgrade it")
    assert project.planned(data_folders=["elsewhere"], checkpoint_seconds=5) == {}
    shutil.rmtree(project.folder / ".snakemake")
    shutil.rmtree(project.folder / "runs/predict")  # nothing needs it now
    assert project.dry_run() == {}


def test_plotting_code(project):
    project.edit("src/selgap/report/style.py", "#0072B2", "#0072B3")
    assert project.planned() == {"figure": 1, "report": 1}


def test_the_number_of_ece_bins(project):
    assert project.planned(ece_bins=15) == {"decompose": 9} | VIEWS | {"table": 3}


@pytest.mark.parametrize("forget", [False, True], ids=["with .snakemake", "without"])
@pytest.mark.slow
def test_a_learning_rate_changed_and_put_back(project, forget):
    before, table = weights(project), project.table("tiny", "table1")
    if forget:
        shutil.rmtree(project.folder / ".snakemake")
    assert project.planned(**FASTER) == LOGISTIC_RUNS
    project.run(**FASTER)
    assert project.table("tiny", "table1") != table
    assert before.items() < weights(project).items()
    if forget:
        shutil.rmtree(project.folder / ".snakemake")
    assert project.dry_run() == {"table": 2, "report": 1}
    project.run()
    assert project.table("tiny", "table1") == table


def test_runs_of_a_setting_that_was_put_back_are_cleaned_away(project):
    before, table = weights(project), project.table("tiny", "table1")
    project.build(**FASTER)
    assert project.planned() == {"table": 2, "report": 1}
    project.build()
    assert project.table("tiny", "table1") == table

    project.configure(**FEW_SEEDS)
    listed = project.selgap("clean")
    assert len(re.findall(r"runs/\w+/moons-logistic", listed)) == listed.count("runs/") == 6
    assert len(weights(project)) == len(before) + 2
    project.selgap("clean", "--remove")
    assert weights(project) == before
    assert project.planned() == {}


def test_one_more_seed(project):
    new_runs = {"train": 3, "predict": 3, "calibrate": 2, "decompose": 5}
    assert project.planned(seeds=3) == new_runs | VIEWS | {"table": 3}
    shutil.rmtree(project.folder / "runs/prepare")
    assert project.planned(seeds=3) == {"prepare": 1} | new_runs | VIEWS | {"table": 3}


def test_a_file_asked_for_by_its_path_is_kept_current(project):
    assert project.dry_run("results/tiny/tables/table1.csv", **FASTER)["table"] == 1


@pytest.mark.slow
def test_a_model_refuses_data_that_it_was_not_trained_on(project):
    for stage in ("predict", "decompose"):
        shutil.rmtree(project.folder / "runs" / stage)
    (path,) = project.folder.glob("runs/prepare/*/data/train.npz")
    stored = dict(np.load(path))
    for name in ("receipt.json", ".receipt.json"):  # as if it had been made so
        receipt = path.parents[1] / name
        receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"files": {}}))
    np.savez(path, **stored | {"labels": stored["labels"][::-1]})
    assert "was trained on other rows" in project.run("figure1", "-f", fails=True, ece_bins=5)


def test_the_sat_loss_and_keeping_its_runs(project):
    project.edit("src/selgap/vision/objectives.py", "(1 - target) *", "(1.0 - target) *")
    assert project.planned() == LOGISTIC_RUNS
    assert "2 train and 2 predict jobs, such as moons-mlp-sat" in project.explained()
    listed = project.selgap("keep")
    assert listed.startswith("selgap.vision.objectives:SelfAdaptive: 2 finished jobs ran earlier")
    project.selgap("keep", "selgap.vision.objectives:SelfAdaptive")
    assert project.planned() == {}
    assert "has not changed" in project.selgap("keep", listed.split(": ")[0], fails=True)
    project.edit("src/selgap/vision/objectives.py", "(1.0 - target) *", "(2.0 - target) *")
    assert project.planned() == LOGISTIC_RUNS


def test_one_target_needs_only_its_own_jobs(tmp_path):
    planned = Project(tmp_path, TINY).planned("figure1")
    assert planned == {
        "prepare": 1,
        "train": 2,
        "predict": 2,
        "decompose": 2,
        "figure": 1,
    }


def test_a_failed_run_is_named_and_status_shows_it(project):
    wild = {"models": {"logistic": {"training_on": {"moons": {"learning_rate": 1e38}}}}}
    output = project.run("--keep-going", fails=True, **wild)
    assert "FAILED: train moons-logistic-cross_entropy-seed0: The loss turned nan" in output
    shown = project.selgap("status")
    assert re.search(r"train +4 +0 +0 +2 ", shown)
    assert re.search(r"predict +4 +0 +2 +0 ", shown)
    logs = re.findall(r"The loss turned nan.*\(log: (.*)\)", shown)
    assert [(project.folder / log).exists() for log in logs] == [True, True]


def test_status_estimates_from_finished_jobs(project):
    assert "about 0 s of job time and 0 bytes" in project.selgap("status")
    for receipt in project.folder.glob("runs/train/*/receipt.json"):
        receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"seconds": 30}))
    shown = project.selgap("status", "--config", "seeds=6", "offline=true")
    assert re.search(r"train +6 +0 +12 +0 +3.0 min +6.0 min", shown)
    assert "from nominal figures" in project.selgap("status", "cpu")


@pytest.mark.slow
def test_snakemakes_own_report_holds_the_captions(project):
    project.run("--report", "all.html")
    page = (project.folder / "all.html").read_text()
    assert all(text in page for text in ("A gap.", "Methods.", "figure1.png", "table1.csv"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "training={epoch: 5}"], "Unknown config key `training.epoch`"),
        (["--config", "preset=quik"], "Unknown preset `quik`"),
        (
            ["--config", "presets={quick: {claims: {sat: [{datasets: [digits], models: [mpl]}]}}}"],
            "Unknown model `mpl` in `presets.quick.claims.sat`",
        ),
        (["--config", "models={mlp: {backbone: 'nowhere:mlp'}}"], "Cannot find `nowhere:mlp`"),
        (
            ["--config", "presets={quick: {figures: {cpu: {caption: a, rows: [[]]}}}}"],
            "`presets.quick.figures.cpu` has the name of a preset",
        ),
        (
            ["--config", "presets={train: {description: a}}"],
            "`presets.train` has the name of a rule",
        ),
    ],
)
def test_a_config_mistake_is_named(tmp_path, arguments, message):
    (project := Project(tmp_path)).configure()
    assert message in project.selgap("status", *arguments, fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "ece_bin=5"], "Unknown config key `ece_bin`. Did you mean `ece_bins`?"),
        (["table3"], "The preset `quick` has no `table3`"),
    ],
)
def test_a_config_mistake_stops_with_one_line(tmp_path, arguments, message):
    output = Project(tmp_path).call("snakemake", "--cores", "1", *arguments, fails=True)
    assert message in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("fault", ["missing", "local checksum", "download checksum"])
def test_bad_data_stops_with_one_message_and_no_partial_file(tmp_path, server, fault):
    mini.cifar10(tmp_path / "data/cifar10")
    mini.archive(tmp_path / "data/cifar10", server.folder / "cifar.tar.gz")
    name = "gone.tar.gz" if fault == "missing" else "cifar.tar.gz"
    source = {"origins": [{"downloads": {f"{server.url}/{name}": "md5:00"}}]}
    project = Project(tmp_path / "study", {"sources": {"cifar10": source}, "download_retries": 0})
    if fault == "local checksum":
        project.environment["SELGAP_DATA"] = str(tmp_path / "data")
    output = project.run("table2", fails=True, preset="cpu")
    (message,) = re.findall("FAILED: .*", output)
    assert ("404" if fault == "missing" else "fails its checksum") in message
    assert ("Replace or remove" if fault == "local checksum" else "SELGAP_DATA=DIR") in message
    assert bool(server.requests) == (fault != "local checksum")
    written = [p for top in ("runs", "results") for p in (project.folder / top).glob("*/**/*")]
    assert not [path for path in written if path.is_file() and path.stat().st_size]


def test_planning_the_paper_needs_neither_torch_nor_a_network(tmp_path):
    guard = (
        "import sys\n"
        "def refuse(event, arguments):\n"
        "    assert event not in ('socket.connect', 'socket.getaddrinfo'), event\n"
        "    assert event != 'import' or arguments[0] not in ('torch', 'transformers'), arguments\n"
        "sys.addaudithook(refuse)\n"
        "from snakemake.cli import main\n"
        "main()\n"
    )
    output = Project(tmp_path).call(sys.executable, "-c", guard, "-n", "paper")
    # 5 seeds of: 3 datasets x 3 models x 4 objectives, 3 x 2 on 80%, Camelyon17 and 6 of moons.
    # Then three rewards and one more head on 3 x 3, and 2 seeds of 15 remedies.
    assert re.search(rf"^train +{5 * (36 + 6 + 1 + 6) + 9 * 4 + 2 * 15}$", output, re.M)
    assert re.search(r"^fine_tune +10$", output, re.M)


def test_the_examples_of_the_extending_page(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    page = (ROOT / "docs/extending.md").read_text()
    project = Project(tmp_path)
    (tmp_path / "mine.py").write_text("\n\n".join(re.findall(r"```python\n(.*?)```", page, re.S)))
    parts = re.findall(r"```yaml\n(.*?)```", page, re.S)
    project.settings = merged(*map(yaml.safe_load, parts))
    for row, picture in enumerate(mini.images(np.arange(40) % 2)):
        mini.put(tmp_path / f"photos/{['cats', 'dogs'][row % 2]}/{row}.png", mini.encoded(picture))
        mini.put(
            tmp_path / f"night/{['cats', 'dogs'][row % 2]}/{row}.png", mini.encoded(picture // 2)
        )
    (tmp_path / "tickets.csv").write_text("message,team")
    loans = [f"Row {row},{row % 3},{100 * row},{row > 20}" for row in range(40)]
    (tmp_path / "loans.csv").write_text("\n".join(["name,branch,pay,repaid", *loans]))
    for name in ("first.pt", "second.pt"):
        layers = torch.nn.Linear(13, 8), torch.nn.ReLU(), torch.nn.Linear(8, 3)
        torch.save(torch.nn.Sequential(*layers).state_dict(), tmp_path / name)
    project.build("mine")
    rows = [row for row in project.table("mine", "scores") if row["metric"] == "accuracy"]
    assert [(row["dataset"], row["method"]) for row in rows] == [
        ("wine", "msp"),
        ("wine", "spread"),
        ("wine", "typical"),
        ("wine", "noisy"),
        ("wine", "focal"),
        ("wine", "msp"),
        ("wine", "msp"),
        ("loans", "msp"),
        ("photos", "msp"),
        ("photos", "msp"),
    ]
    assert float(rows[0]["value"]) > 0.85

    project.edit("mine.py", "nn.GELU()", "nn.Tanh()")
    assert project.planned("mine")["train"] == 6
    project.edit("mine.py", "nn.Tanh()", "nn.GELU()")
    (tmp_path / "photos/cats/0.png").touch()
    assert project.planned("mine") == {}
    shutil.copytree(tmp_path / "photos", tmp_path / "copy")
    moved = {"sources": {"photos": {"path": "copy"}}}
    assert project.planned("mine", **moved) == {"report": 1}  # it records the path
    shutil.rmtree(project.one("runs/prepare/photos*/data"))
    assert project.planned("mine", seeds=3, **moved)["download"] == 1  # its link leads to the first
    (tmp_path / "photos/cats/0.png").write_bytes((tmp_path / "photos/cats/2.png").read_bytes())
    assert "the files of `photos` have changed" in project.explained("mine")


@pytest.mark.browser
def test_the_report_in_a_browser(finished, page):
    page.goto((finished.folder / "results/tiny/report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.evaluate("document.images[0].naturalWidth") > 500
    assert all(word in page.locator("dl").inner_text() for word in ("torch 2", "cores"))


@pytest.mark.slow
def test_deleting_all_output_says_that_the_weights_are_reused(project):
    weights = project.files("runs/train/*/weights.safetensors")
    project.run("--delete-all-output")
    assert "weights and other files are reused" in project.selgap("status")
    assert "weights and other files are reused" in project.run()
    assert project.files("runs/train/*/weights.safetensors") == weights
    assert "reused" not in project.selgap("status")
