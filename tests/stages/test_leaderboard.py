"""Fitted scores, imported models and unseen classes, through the workflow."""

import json
from os.path import getmtime

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import selgap
from selgap.data.dataset import Dataset
from selgap.predictions import Predictions

from command import model
from workflow import Project

DIGITS = {"datasets": ["digits"], "models": ["mlp"]}
METHODS = ["msp", "temp", "learned", "dynamics", "de_variation"]
PARTLY = ["msp", "temp", "knn", "margin"]
FILES = {"test": "test.npz", "validation": "validation.npz"}
SETTINGS = {
    "preset": "board",
    "bootstrap_draws": 50,
    "datasets": {"digits": {"leave_out": ["0", "7"], "training": {"epochs": 5, "history": 4}}},
    "imported_models": {
        "whole": {"title": "Whole", "files": {"theirs": FILES}},
        "sure": {
            "title": "Sure",
            "files": {"theirs": FILES},
            "read": {"confidence": "sure", "predicted": "guess"},
        },
        "bare": {"title": "Bare", "files": {"theirs": {"test": "test.npz"}}},
    },
    "presets": {
        "board": {
            "description": "A test.",
            "seeds": 2,
            "tables": {
                "leaderboard": {
                    "caption": "",
                    "against": "msp",
                    "metrics": ["eaurc", "ece", "outside_auroc"],
                    "select": [
                        DIGITS | {"methods": METHODS},
                        {"datasets": ["theirs"], "models": ["whole", "bare"], "methods": METHODS},
                    ],
                },
                "partly": {
                    "caption": "",
                    "select": [
                        {"datasets": ["theirs"], "models": ["whole", "sure"], "methods": PARTLY}
                    ],
                },
            },
        }
    },
}


def store(path, seed, shift=0):
    logits, labels = model(300, seed)
    probs = softmax(3 * logits, axis=1).round(4)
    bare = {"sure": probs.max(axis=1), "guess": logits.argmax(axis=1)}
    np.savez(path, probs=probs, labels=(labels + shift * (np.arange(300) % 5 == 0)) % 3, **bare)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("board"), SETTINGS)
    for seed, name in enumerate(FILES.values()):
        store(project.folder / name, seed)
    project.build("leaderboard")
    return project


@pytest.fixture(scope="module")
def table(project):
    return {
        (r["model"], r["method"], r["metric"]): r for r in project.table("board", "leaderboard")
    }


def test_changes_are_from_msp_and_costs_are_counted(table):
    rows = [table["mlp", method, "eaurc_change"] for method in METHODS]
    gaps = np.array([float(table["mlp", method, "eaurc"]["value"]) for method in METHODS])
    assert [float(row["value"]) for row in rows] == approx(gaps - gaps[0])
    assert [row["trainings"] + row["passes"] for row in rows] == ["11", "11", "14", "14", "22"]
    assert (float(rows[0]["low"]), float(rows[0]["high"])) == (0, 0)  # paired with itself


def test_classes_left_out_are_never_seen_and_are_detected(project, table):
    data = Dataset.load(next(project.folder.glob("runs/prepare/*")))
    assert data.classes == list("12345689")
    assert [data.splits[name].labels.min() for name in ("train", "validation", "test")] == [
        0,
        0,
        -1,
    ]
    observed = []
    for path in project.folder.glob("runs/predict/*-history-*/test.npz"):
        rows = Predictions.load(path)
        observed.append(roc_auc_score(rows.labels >= 0, softmax(rows.logits, axis=1).max(axis=1)))
    assert float(table["mlp", "msp", "outside_auroc"]["value"]) == approx(
        np.mean(observed), abs=1e-4
    )


def test_an_imported_model_joins_where_its_files_allow(table):
    status = {
        m: [table[m, method, "ece"]["status"] for method in METHODS] for m in ("whole", "bare")
    }
    # Without validation rows, TEMP and the learned score are cross-fitted.
    assert status["whole"] == status["bare"] == ["measured"] * 3 + ["not run"] * 2
    logits, labels = model(300, 0)
    ece = selgap.ece(softmax(3 * logits, axis=1).max(axis=1), logits.argmax(axis=1) == labels)
    assert float(table["bare", "msp", "ece"]["value"]) == approx(ece, abs=1e-3)
    assert float(table["whole", "temp", "ece"]["value"]) < ece / 2


def test_without_validation_rows_each_temperature_is_fitted_to_the_other_folds(project, table):
    first = min(project.folder.glob("runs/calibrate/theirs-bare-*"), key=getmtime)  # others edit it
    source = json.loads((first / "receipt.json").read_text())["inputs"]["member0"]
    before, after = (Predictions.load(own / "test.npz") for own in (project.folder / source, first))
    used = np.ptp(before.logits, axis=1) / np.ptp(after.logits, axis=1)
    folds = {tuple(np.isclose(used, own, rtol=1e-6)) for own in used}
    assert len(folds) == 5
    for fold in map(np.array, folds):
        others = selgap.fit_temperature(before.logits[~fold], before.labels[~fold])
        assert used[fold] == approx(others, rel=1e-3)


def test_one_file_cannot_be_both_fitted_and_judged_on(project):
    same = {"whole": {"files": {"theirs": {"validation": "test.npz"}}}}
    with pytest.raises(ValueError, match="one file for both"):
        project.planned(imported_models=same)


def test_nor_can_the_same_rows_in_another_order(project):
    np.savez(
        project.folder / "mixed.npz",
        **{k: v[::-1] for k, v in np.load(project.folder / "test.npz").items()},
    )
    same = {"whole": {"files": {"theirs": {"validation": "mixed.npz"}}}}
    with pytest.raises(ValueError, match="hold the same rows"):
        project.build("partly", imported_models=same)


def test_an_impossible_cell_reads_not_run_with_its_reason(project):
    project.build("partly")
    rows = [row for row in project.table("board", "partly") if row["metric"] == "eaurc"]
    assert [row["status"] == "measured" for row in rows] == [1, 1, 0, 1, 1, 0, 0, 0]
    caption = (project.folder / "results/board/tables/partly.md").read_text()
    assert "k-NN distance was not run on Whole. It needs features" in caption


def test_other_test_labels_run_again_but_change_no_fitted_parameter(project, table):
    store(project.folder / "test.npz", 0, shift=1)
    assert "train" not in project.planned("leaderboard")
    project.build("leaderboard")
    first, second = map(
        Predictions.load, project.folder.glob("runs/calibrate/theirs-whole-*/test.npz")
    )
    assert list(first.labels) != list(second.labels)
    assert first.provenance["temperature"] == second.provenance["temperature"]
