"""The full-size runs under results/reference/ stay current, and give the tables beside them."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from selgap.pipeline.config.loading import read_layer
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store.importing import verify

from workflow import ROOT, Project, config

REFERENCE = ROOT / "results/reference"
REPLAYED = ["column", "columns"]


@pytest.mark.parametrize("preset", REPLAYED)
def test_every_training_is_stored_and_none_is_outdated(preset):
    settings = read_layer(REFERENCE / "bfloat16.yaml")
    planned = Plan(config(settings, {"preset": preset}), preset).jobs
    stored = {job for path in (REFERENCE / preset).glob("runs/*.zip") for job in verify(path).jobs}
    assert not stored - planned.keys(), (
        "See 'Changing code that runs depend on' in CONTRIBUTING.md."
    )
    assert not [
        planned[job].name for job in planned.keys() - stored if planned[job].stage == "train"
    ]


def test_the_archives_hold_no_images_weights_or_votes():
    archives = list(REFERENCE.glob("*/runs/*.zip"))
    jobs = [job for path in archives for job in verify(path).jobs.values()]
    files = {name for job in jobs for name in job.files or ()}
    assert files == {"test.npz", "result.npz"}
    assert sum(path.stat().st_size for path in REFERENCE.rglob("*") if path.is_file()) <= 35e6


@pytest.mark.slow
def test_make_reference_gives_the_committed_tables_without_data(tmp_path):
    project = Project(tmp_path)
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(REFERENCE, tmp_path / "results/reference")
    installed = "--old-file=.venv/installed", f"BIN={Path(sys.executable).parent}"
    project.call("make", "reference", "CORES=2", *installed)

    assert not project.files("runs/train/**/*.pt")
    for preset in REPLAYED:
        tables = list((REFERENCE / preset).glob("tables/*.csv"))
        assert tables
        for table in tables:
            again = pd.read_csv(tmp_path / "results" / preset / "tables" / table.name)
            pd.testing.assert_frame_equal(again, pd.read_csv(table), atol=1e-5, obj=table.name)
