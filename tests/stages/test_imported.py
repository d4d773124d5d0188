"""Imported files in any order of classes, and scores that misbehave."""

from types import SimpleNamespace

import pytest
from pytest import approx

import selgap
from selgap.pipeline.store.contents import Contents, digest_of, edited, remember

from command import frame
from workflow import Project

CODE = """
import numpy as np


def in_place(rows):
    rows.logits.sort(axis=1)
    return rows.logits[:, -1]


def peeking(rows):
    return 1.0 * rows.correct
"""
METHODS = ["msp", "vector", "learned_final", "de", "in_place", "peeking"]


def files(*suffixes):
    splits = ("test", "validation")
    return {"x": {s: [f"{s}{n}{suffixes[n + (s != 'test')]}.csv" for n in (0, 1)] for s in splits}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    select = {"datasets": ["x"], "models": ["clean", "mixed"], "methods": METHODS}
    tables = {"scores": {"caption": "", "select": [select]}}
    project = Project(
        tmp_path_factory.mktemp("imported"),
        {
            "preset": "own",
            "bootstrap_draws": 20,
            "imported_models": {
                "clean": {"title": "Clean", "files": files("", "", "")},
                "mixed": {"title": "Mixed", "files": files("", "turned", "")},
            },
            "methods": {name: {"title": name, "score": f"unruly:{name}"} for name in METHODS[4:]},
            "presets": {"own": {"description": "A test.", "seeds": 2, "tables": tables}},
        },
    )
    (project.folder / "unruly.py").write_text(CODE)
    for seed, split in enumerate(("test", "validation")):
        table = frame(400, seed, kind="logit")
        for member in (0, 1):
            table.iloc[:, member] += 1  # a bias for vector scaling to remove
            table.to_csv(project.folder / f"{split}{member}.csv", index=False)
            turned = table.iloc[:, [2, 0, 1, 3, 4]]
            turned.to_csv(project.folder / f"{split}{member}turned.csv", index=False)
    project.build()
    return project


def values(project, model, method, metric):
    key = model, method, metric
    rows = project.table("own", "results")
    found = [float(r["value"]) for r in rows if (r["model"], r["method"], r["metric"]) == key]
    assert found
    return found


@pytest.mark.parametrize("method", METHODS[:4])
def test_the_order_of_a_files_classes_changes_nothing(project, method):
    for metric in ("accuracy", "eaurc", "ece"):
        clean = values(project, "clean", method, metric)
        assert values(project, "mixed", method, metric) == approx(clean, abs=1e-4)


def test_a_score_can_neither_change_the_rows_nor_read_their_labels(project):
    accuracy = values(project, "clean", "msp", "accuracy")
    assert values(project, "clean", "in_place", "accuracy") == accuracy
    assert values(project, "clean", "peeking", "auroc") == approx([0.5, 0.5])


def test_a_split_that_the_preset_does_not_measure_is_named(project):
    cell = {"dataset": "x", "model": "clean", "split": "validation"}
    with pytest.raises(selgap.InputError, match="does not measure `validation`"):
        selgap.load_predictions(
            "own", **cell, folder=project.folder, configfile=project.folder / "overrides.yaml"
        )


def test_the_files_that_windows_adds_are_no_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.png").write_text("a")
    before = Contents().digest(photos, "download", "photos")
    (photos / "Thumbs.db").write_text("b")
    assert Contents().digest(photos, "download", "photos") == before
    # An earlier release counted them, and its runs stay current.
    earlier = digest_of(
        [(path.name, Contents().checksum(path)) for path in sorted(photos.iterdir())]
    )
    (tmp_path / "runs/download/photos-0").mkdir(parents=True)
    receipt = SimpleNamespace(settings={"contents": earlier})
    monkeypatch.setattr("selgap.pipeline.store.receipts.read", lambda _: receipt)
    assert Contents().digest(photos, "download", "photos") == earlier != before


def test_nor_are_they_an_edit_to_a_local_copy_of_public_data(tmp_path):
    (patches := tmp_path / "copy/patches").mkdir(parents=True)
    (job := tmp_path / "job").mkdir()
    (job / "files").symlink_to(patches.parent)
    for name in ("a.png", "Thumbs.db"):
        (patches / name).write_text("first")
    remember(job, ["patches"], Contents())
    (patches / "Thumbs.db").write_text("second")
    assert edited(job, ["patches"], Contents()) is None
    (patches / "a.png").write_text("second")
    assert edited(job, ["patches"], Contents())
