"""Runs travel: export on one machine, import on another."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import selgap

import miniatures as mini
from command import refusal
from workflow import MOONS, TINY, Project, merged, photo_dataset

PHOTOS = {"datasets": ["photos"], "models": ["cnn"]}
SETTINGS = merged(
    TINY,
    {
        **photo_dataset(epochs=1),
        "presets": {
            "tiny": {
                "figures": {"regions": {"caption": "", "rows": [[{"plot": "boundary", **MOONS}]]}},
                "tables": {
                    "neighbours": {"caption": "", "select": [MOONS | {"methods": ["knn"]}]},
                    "pictures": {"caption": "", "select": [PHOTOS]},
                },
            }
        },
    },
)
MODEL_JOBS = {"download", "prepare", "train", "predict"}


@pytest.fixture(scope="module")
def cluster_study(tmp_path_factory):
    study = Project(tmp_path_factory.mktemp("there"), SETTINGS)
    for row, picture in enumerate(mini.images(np.arange(40) % 2)):
        mini.put(study.folder / f"photos/{'ab'[row % 2]}/{row}.png", mini.encoded(picture))
    study.build()
    for level in ("results", "predictions", "all"):
        study.selgap("export", "tiny", f"{level}.zip", "--level", level)
    return study


@pytest.fixture
def laptop(tmp_path):
    """It has the settings, but no photos."""
    study = Project(tmp_path / "laptop", SETTINGS)
    study.configure()
    return study


def shown(study):
    paths = [*study.files("results/*/tables/*"), *study.files("results/*/figures/*")]
    return {path: (study.folder / path).read_bytes() for path in paths}


def test_results_are_enough_for_every_table_and_figure(cluster_study, laptop):
    said = laptop.selgap("import", cluster_study.folder / "results.zip")
    assert "Every figure and table can now be built" in said
    assert set(laptop.planned()) == {"figure", "table", "report"}
    laptop.build()
    assert shown(laptop) == shown(cluster_study)
    assert "<td>photos</td>" in (laptop.folder / "results/tiny/report.html").read_text()
    assert not laptop.files("runs/train/*/weights*")


def test_predictions_can_be_measured_anew(cluster_study, laptop):
    laptop.configure(ece_bins=5)
    said = laptop.selgap("import", cluster_study.folder / "predictions.zip")
    assert "neighbours needs more: 2 train and 4 predict jobs" in said
    assert "selgap run figure1 regions claims table1 pictures comparison" in said
    assert not MODEL_JOBS & set(laptop.dry_run(ece_bins=5))
    assert "left as they are: neighbours, results, report" in laptop.run(ece_bins=5)
    for ours, theirs in zip(
        *(s.table("tiny", "table1") for s in (laptop, cluster_study)), strict=True
    ):
        assert ours == theirs or ours["metric"] == "ece"
    assert laptop.table("tiny", "table1") != cluster_study.table("tiny", "table1")
    assert "higher --level" in laptop.run("neighbours", fails=True, ece_bins=5)
    assert laptop.planned(ece_bins=5, remake_imported=True)["train"] == 2

    laptop.configure(ece_bins=5)
    laptop.selgap("import", cluster_study.folder / "all.zip")
    assert not MODEL_JOBS & set(laptop.planned(ece_bins=5))
    laptop.build(ece_bins=5)
    gaps = [s.table("tiny", "neighbours")[1] for s in (laptop, cluster_study)]
    assert gaps[0] == gaps[1]


@pytest.mark.slow
def test_machines_are_merged_and_no_finished_run_is_replaced(cluster_study, laptop, tmp_path):
    other = Project(tmp_path / "other", SETTINGS)
    shutil.copytree(cluster_study.folder / "photos", other.folder / "photos")
    other.build("figure1", seeds=3)
    assert "have yet to finish" in other.selgap("export", "tiny", "part.zip", "--level", "all")
    laptop.selgap("import", other.folder / "part.zip", "--config", "seeds=3", fails=True)
    first = laptop.files("runs/*/*/[!.]*")
    laptop.selgap("import", *(cluster_study.folder / f"{n}.zip" for n in ("results", "all")))
    assert first.items() < laptop.files("runs/*/*/[!.]*").items()
    assert "figure1 needs" not in laptop.selgap(
        "import", other.folder / "part.zip", "--config", "seeds=3"
    )
    assert set(laptop.planned("figure1", seeds=3)) == {"figure"}


def test_loading_by_name(cluster_study, laptop):
    laptop.selgap("import", cluster_study.folder / "predictions.zip")
    where = {"folder": laptop.folder, "configfile": laptop.folder / "overrides.yaml"}
    results = selgap.load_results("tiny", **where)
    table = pd.read_csv(
        cluster_study.folder / "results/tiny/tables/results.csv",
        dtype={"seeds": str},
        keep_default_na=False,
        na_values={"value": [""]},
    )
    pd.testing.assert_frame_equal(results, table, check_dtype=False)

    rows = selgap.load_predictions("tiny", dataset="moons", model="mlp", seed=1, **where)
    gap = results.query("dataset == 'moons' and model == 'mlp' and method == 'msp'")
    (stored,) = gap.query("seeds == '1' and metric == 'eaurc'").value
    assert selgap.evaluate(np.ptp(rows.logits, axis=1), rows.correct).eaurc == pytest.approx(stored)
    both = selgap.load_predictions("tiny", dataset="moons", model="mlp", method="de", **where)
    assert len(both.provenance["members"]) == 2
    with pytest.raises(selgap.InputError, match=r"no such model `cnn`\. It has: mlp, logistic"):
        selgap.load_predictions("tiny", dataset="moons", model="cnn", **where)
    with pytest.raises(selgap.InputError, match="No measurement of `tiny` has finished"):
        selgap.load_results("tiny", config={"ece_bins": 3}, **where)


def tampered(source, target, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["bundle.json"])
    address = [name for name, job in manifest["jobs"].items() if job["files"]][-1]
    change(members, manifest["jobs"], address)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in (members | {"bundle.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def flip(members, jobs, address):
    members[f"{address}/result.npz"] = members[f"{address}/result.npz"][::-1]


def rename(name):
    def change(members, jobs, address):
        jobs[address]["files"][name] = jobs[address]["files"]["result.npz"]
        members[f"{address}/{name}"] = members[f"{address}/result.npz"]

    return change


def move(members, jobs, address):
    jobs["runs/../../escaped-0123456789ab"] = {"receipt": None, "files": {}}


def reseed(members, jobs, address):
    jobs[address]["receipt"]["settings"]["bins"] = 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (flip, "fails its checksum"),
        (rename("../../../escaped"), "is no file of a job"),
        (rename("/escaped"), "is no file of a job"),
        (rename("receipt.json"), "is no file of a job"),
        (move, "is no job's folder"),
        (reseed, "another job's receipt"),
        (None, "is damaged"),
    ],
)
def test_a_bad_archive_writes_nothing(cluster_study, laptop, monkeypatch, change, cause):
    good, bad = cluster_study.folder / "results.zip", laptop.folder / "bad.zip"
    tampered(good, bad, change) if change else bad.write_bytes(good.read_bytes()[:-999])
    monkeypatch.chdir(laptop.folder)
    assert cause in refusal("import", good, bad)
    assert not (laptop.folder / "runs").exists()
    assert not list(laptop.folder.parent.rglob("escaped*"))


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_damage_is_named_however_the_archive_is_packed(cluster_study, laptop, monkeypatch, packing):
    bad = laptop.folder / "bad.zip"
    with (
        zipfile.ZipFile(cluster_study.folder / "results.zip") as good,
        zipfile.ZipFile(bad, "w", packing) as again,
    ):
        for name in good.namelist():
            again.writestr(name, good.read(name))
        first = again.infolist()[0]
    middle = len(first.FileHeader()) + first.compress_size // 2
    content = bad.read_bytes()
    bad.write_bytes(content[:middle] + bytes(64) + content[middle + 64 :])
    monkeypatch.chdir(laptop.folder)
    assert "bad.zip is damaged" in refusal("import", bad)


def test_export_overwrites_only_an_archive(cluster_study):
    assert "is no archive" in cluster_study.selgap("export", "tiny", "config.yaml", fails=True)
    assert "to export yet" in cluster_study.selgap("export", "column", "none.zip", fails=True)
    assert not cluster_study.files("*none.zip")
