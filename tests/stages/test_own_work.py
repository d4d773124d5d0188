"""Remedies, sweeps and a researcher's own models and data, through the workflow."""

import json

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.special import softmax
from sklearn.neighbors import NearestNeighbors

import selgap
from selgap.errors import InputError
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import Result
from selgap.predictions import Predictions

from command import model
from workflow import Project, config

CODE = """
import torch


def whole(shape):
    return torch.nn.Sequential(torch.nn.Linear(2, 2))


def stand_still(step, steps):
    return 0.0
"""
MLP = {"datasets": ["rows"], "models": ["mlp"]}
OWN = ["with_tent", "with_cutmix", "with_distillation", "knn", "swept", "still"]
SETTINGS = {
    "preset": "own",
    "bootstrap_draws": 20,
    "sources": {"rows": {"path": "rows.csv"}},
    "datasets": {
        "rows": {
            "title": "Rows",
            "loader": "selgap.data.tables:table",
            "source": "rows",
            "validation": 0.3,
            "training": {"epochs": 6, "batch_size": 32, "history": 3},
        }
    },
    "models": {
        "theirs": {
            "title": "Theirs",
            "backbone": "lab:whole",
            "checkpoints": {"files": {"rows": ["0.pt", "1.pt"]}, "mean": [0], "std": [1]},
        }
    },
    "imported_models": {"files": {"title": "Files", "files": {"x": {"test": ["0.npz", "1.npz"]}}}},
    "schedules": {"still": {"definition": "lab:stand_still"}},
    "methods": {
        "swept": {"title": "Swept", "sweep": {"training.learning_rate": [1e-7, 0.01]}},
        "still": {"title": "Still", "training": {"schedule": "still"}},
    },
    "presets": {
        "own": {
            "description": "A test.",
            "seeds": 2,
            "fewer_seeds": dict.fromkeys(
                ["with_tent", "with_cutmix", "still", "with_distillation"], 1
            ),
            "figures": {
                "own": {"caption": "", "changes_of": "own"},
                "curves": {
                    "caption": "",
                    "rows": [[{"plot": p, **MLP} for p in ("loss", "learning")]],
                },
            },
            "tables": {
                "own": {
                    "caption": "",
                    "against": ["msp", "de"],
                    "changes": ["eaurc", "accuracy"],
                    "select": [
                        MLP | {"methods": OWN},
                        MLP | {"models": ["theirs"], "methods": ["temp", "with_sam"]},
                        {"datasets": ["x"], "models": ["files"]},
                    ],
                }
            },
        }
    },
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("own"), SETTINGS)
    points, noise = np.hsplit(np.random.default_rng(0).normal(size=(600, 3)), [2])
    labels = points.sum(axis=1) + noise[:, 0] / 2 > 0
    lines = [f"{a / 1000},{b * 1000},{y}" for (a, b), y in zip(points, labels, strict=True)]
    (project.folder / "rows.csv").write_text("\n".join(["a,b,label", *lines]))
    (project.folder / "lab.py").write_text(CODE)
    for seed in (0, 1):
        weights = {"0.weight": torch.tensor([[0.0, 0], [1, seed]]), "0.bias": torch.zeros(2)}
        torch.save(weights, project.folder / f"{seed}.pt")
        logits, labels = model(200, 0)
        np.savez(project.folder / f"{seed}.npz", logits=np.roll(logits, seed, 0), labels=labels)
    project.build("own")
    return project


@pytest.fixture(scope="module")
def table(project):
    return {(r["model"], r["method"], r["metric"]): r for r in project.table("own", "own")}


def value(table, *key):
    return float(table[key]["value"])


def predictions(project, **cell):
    cell = {"dataset": "rows", "model": "mlp"} | cell
    files = project.folder / "overrides.yaml"
    return selgap.load_predictions("own", folder=project.folder, configfile=files, **cell)


def test_baselines_that_were_not_selected_appear_and_each_change_is_from_its_own(table):
    assert [key[1] for key in table if key[::2] == ("mlp", "eaurc")] == ["msp", "de", *OWN]
    for method, suffix in (("msp", ""), ("de", "_from_de")):
        for name in ("eaurc", "accuracy"):
            change = value(table, "mlp", "still", name) - value(table, "mlp", method, name)
            assert value(table, "mlp", "still", f"{name}_change{suffix}") == approx(change)


def test_columns_of_any_scale_are_learned_from_and_an_own_schedule_is_obeyed(project, table):
    assert value(table, "mlp", "msp", "accuracy") > 0.8
    losses = json.loads(project.one("runs/train/*_still-*/training.json").read_text())["losses"]
    assert losses == approx([losses[0]] * 6)


def test_what_does_not_apply_reads_not_run_with_the_reason(project, table):
    caption = (project.folder / "results/own/tables/own.md").read_text()
    for key, reason in {
        ("mlp", "with_tent"): "Tent was not run on MLP. It adapts batch norm",
        ("mlp", "with_cutmix"): "CutMix was not run on MLP. It changes images",
        ("theirs", "with_sam"): "SAM was not run on Theirs. It changes how",
    }.items():
        assert table[*key, "eaurc"]["status"] == "not run"
        assert reason in caption
    with pytest.raises(InputError, match="batch norm"):
        predictions(project, method="with_tent")


def test_a_sweep_is_chosen_on_validation_rows_and_shares_its_runs(project, table):
    assert value(table, "mlp", "swept", "eaurc") == value(table, "mlp", "msp", "eaurc")
    assert table["mlp", "swept", "eaurc"]["trainings"] == "2"
    rows = [predictions(project, seed=seed, split="validation") for seed in (0, 1)]
    areas = [selgap.evaluate(softmax(r.logits, axis=1).max(axis=1), r.correct).aurc for r in rows]
    caption = (project.folder / "results/own/tables/own.md").read_text()
    assert "is 0.01, by the validation AURC" in caption
    assert f"0.01 gave {np.mean(areas):.4f}" in caption
    chosen = predictions(project, method="swept")
    np.testing.assert_array_equal(chosen.logits, predictions(project).logits)


def test_a_student_costs_its_teachers_too(table):
    assert table["mlp", "with_distillation", "eaurc"]["trainings"] == "3"
    assert value(table, "mlp", "with_distillation", "accuracy") > 0.8


def test_neighbours_are_training_rows(project, table):
    gaps = []
    for seed in (0, 1):
        known = Predictions.load(project.one(f"runs/predict/*entropy-seed{seed}-train-*/train.npz"))
        rows = predictions(project, seed=seed)
        a, b = (r.features / np.linalg.norm(r.features, axis=1)[:, None] for r in (known, rows))
        distances = NearestNeighbors(n_neighbors=50).fit(a.astype(float)).kneighbors(b)[0][:, -1]
        gaps.append(selgap.evaluate(-distances, rows.correct).eaurc)
    assert value(table, "mlp", "knn", "eaurc") == approx(np.mean(gaps), abs=1e-3)


def test_own_checkpoints_and_files_are_seeds(project, table):
    assert not list(project.folder.glob("runs/train/*theirs*"))
    for seed in (0, 1):
        rows = predictions(project, model="theirs", seed=seed)
        np.testing.assert_allclose(rows.logits[:, 1], rows.features @ [1, seed], atol=1e-5)
    logits, labels = model(200, 0)
    members = [softmax(np.roll(logits, seed, 0), axis=1) for seed in (0, 1)]
    expected = [np.mean(own.argmax(axis=1) == labels) for own in (*members, sum(members))]
    assert value(table, "files", "msp", "accuracy") == approx(np.mean(expected[:2]))
    assert value(table, "files", "de", "accuracy") == approx(expected[2])


def test_learning_curves_end_at_the_final_model(project):
    curves = Result.load(project.one("runs/trace/*seed0*")).curves
    assert list(curves["epoch"]) == [2, 4, 6]
    assert curves["accuracy"][-1] == predictions(project, split="validation").correct.mean()
    assert curves["nll"][0] > curves["nll"][-1]


def test_editing_an_own_piece_repeats_its_training_alone_on_the_threads_given(project):
    project.edit("lab.py", "0.0", "1.0")
    assert project.planned("own")["train"] == 1
    before = set(project.folder.glob("runs/train/*/training.json"))
    project.run("own", "--set-threads", "train=2")
    (record,) = set(project.folder.glob("runs/train/*/training.json")) - before
    assert [json.loads(path.read_text())["threads"] for path in (record, min(before))] == [2, 1]


def plan_with(method):
    table = {
        "caption": "",
        "select": [{"datasets": ["digits"], "models": ["mlp"], "methods": ["x"]}],
    }
    presets = {"p": {"description": "", "tables": {"t": table}}}
    return Plan(config({"methods": {"x": {"title": "X", **method}}, "presets": presets}), "p")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"training": {"step": "sma"}}, "Unknown step `sma`"),
        ({"prediction": ["tta1"]}, "Did you mean `tta10`"),
        ({"score": "selgap.analysis.scores:margin", "options": {"k": 2}}, "only a `fit`"),
        ({"teacher": {"method": "x"}}, "own student"),
        ({"sweep": {"training.epoch": [1, 2]}}, "Did you mean `epochs`"),
        ({"sweep": {"steps.sam.options.radios": [1, 2]}, "training": {"step": "sam"}}, "`radius`"),
        ({"sweep": {"steps.sam.options.radius": [1, 2]}}, "changes nothing"),
        (
            {
                "sweep": {"options.bins": [2, 3]},
                "calibrator": "selgap.analysis.calibrators:binning",
            },
            "cannot also choose",
        ),
    ],
)
def test_a_mistake_in_a_method_is_named(method, message):
    with pytest.raises(InputError, match=message):
        plan_with(method)


def test_a_sweep_is_judged_by_no_test_row():
    fitted = {"calibrator": "selgap.analysis.calibrators:temperature"}
    plan = plan_with({"sweep": {"training.epochs": [1, 2]}, **fitted})
    choice = next(job for job in plan.jobs.values() if job.stage == "choose")
    judges = [plan.jobs[str(folder)].settings for folder in choice.numbered_inputs("validation")]
    assert [(own.split, own.fitted) for own in judges] == [("validation", False)] * 10
