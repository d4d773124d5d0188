"""The reference runs are stored with rounded logits, which must give the same tables."""

import shutil
import sys

import numpy as np
import pytest
import yaml
from rounding import fewest_exact, rounded

from selgap.predictions import Predictions

import miniatures as mini
from workflow import ROOT, Project, merged, photo_dataset

SETTINGS = "results/reference/bfloat16.yaml"
CLASSES = 30
PHOTOS = {"datasets": ["photos"], "models": ["cnn"], "methods": ["msp", "temp", "de"]}
STUDY = {"bootstrap_draws": 50, **photo_dataset(epochs=8)}
PRESET = {"description": "", "seeds": 2, "tables": {"gaps": {"caption": "", "select": [PHOTOS]}}}


def test_only_the_smaller_logits_are_rounded():
    rows = Predictions([0, 1], [0, 0], np.array([[2049.0, 4101, 2051], [-4101, -2049, -2051]]))
    # Half precision has every second whole number from 2,048, and every fourth from 4,096.
    assert rounded(rows, 2).logits.tolist() == [[2048, 4101, 2051], [-4100, -2049, -2051]]
    assert rounded(rows, 3).logits.tolist() == rows.logits.tolist()


@pytest.mark.parametrize("plausible", [10, 20, CLASSES])
def test_the_logits_that_matter_stay_exact(plausible):
    random = np.random.default_rng(0)
    logits = random.normal(size=(400, CLASSES))
    logits[:, plausible:] -= 50
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    # Near 1,000, half precision moves a logit by up to a quarter.
    rows = Predictions(np.arange(400), labels, (logits + 1000).astype(np.float32).astype(float))
    assert fewest_exact(rows, rows) == plausible


@pytest.mark.slow
def test_stored_runs_give_the_tables_of_the_unrounded_ones(tmp_path):
    here, there = Project(tmp_path / "here"), Project(tmp_path / "there")
    for study in (here, there):
        for name, more in {"config": STUDY, "presets": {"presets": {"photos": PRESET}}}.items():
            path = study.folder / f"{name}.yaml"
            settings = merged(yaml.safe_load(path.read_text()), more)
            path.write_text(yaml.safe_dump(settings, sort_keys=False))
    labels = np.arange(20 * CLASSES) % CLASSES
    for row, picture in enumerate(mini.images(labels)):
        mini.put(here.folder / f"photos/class{labels[row]}/{row}.png", mini.encoded(picture))
    shutil.copytree(ROOT / "tools", here.folder / "tools")
    mini.put(here.folder / SETTINGS, (ROOT / SETTINGS).read_bytes())
    tool = sys.executable, "tools/reference.py", "photos"
    here.call(*tool, *here.call(*tool).split())
    assert "Every run is stored" in here.call(*tool)

    there.call("selgap", "import", *here.folder.glob("results/reference/photos/runs/*.zip"))
    for study in (here, there):
        study.run("photos")
    original, stored = (
        Predictions.load(study.one("runs/predict/*seed0*/test.npz")) for study in (here, there)
    )
    assert stored.features is None
    assert stored.provenance["exact_logits"] < CLASSES
    assert 0 < abs(stored.logits - original.logits).max() < 0.01
    tables = here.table("photos", "gaps"), there.table("photos", "gaps")
    assert {row["method"] for row in tables[0]} == set(PHOTOS["methods"])
    for first, second in zip(*tables, strict=True):
        assert float(second["value"]) == pytest.approx(float(first["value"]), abs=1e-4)
