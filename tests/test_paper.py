"""Every rule of the paper preset, run on miniatures that a loopback server hands out."""

import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from selgap.study.published import published

import miniatures as mini
import tiny_language as tiny
from conftest import Server
from workflow import ROOT, Project, config, merged

pytestmark = pytest.mark.slow
# Every method and calibrator, but on only one vision model and one set of questions.
TABLES, ONE = config().presets["paper"].tables, {"datasets": ["cifar10"], "models": ["cnn"]}
VISION, LANGUAGE = (selection.model_dump() for selection in TABLES["leaderboard"].select)
LEADERBOARD = [VISION | ONE, LANGUAGE | {"datasets": ["arc"]}]
CALIBRATORS = [TABLES["calibrators"].select[0].model_dump() | ONE]
MOONS = ("moons", "moons_010", "moons_033", "moons_066", "moons_150")
CARS = {"options": {"side": 40}, "view": {"crop": 36}, "validation": 0.3}
SMALL = {
    "preset": "paper",
    "device": "cpu",
    "seeds": 2,
    "bootstrap_draws": 20,
    "download_retries": 0,
    "training": {"epochs": 1},
    "loss_predictor": {"epochs": 2},
    "objectives": {"cross_entropy": {"training": {"history": 2}}},
    "presets": {
        "paper": {
            "fewer_seeds": {"sat": 1, "gamblers": 1, "selective_net": 1},
            "tables": {
                "leaderboard": {"select": LEADERBOARD},
                "calibrators": {"select": CALIBRATORS},
            },
            "claims": {"calibrators": [ONE]},
            "figures": {"leaderboard": {"rows": [[LEADERBOARD[0] | {"plot": "cost"}]]}},
        }
    },
    "datasets": merged(
        {
            m: {"options": {"train_rows": 300, "test_rows": 200}, "training": {"epochs": 9}}
            for m in MOONS
        },
        {
            f"{name}_80": {"training": {"epochs": 2}}
            for name in ("cifar10", "cifar100", "stanford_cars")
        },
        {"cifar10": {"train_rows": 20}, "cifar100": {"train_rows": 20}},
        {"stanford_cars": CARS, "stanford_cars_80": CARS},
        {"camelyon17": {"view": {"size": 40}, "training": {"epochs": 1}}},
    ),
}
PAPER = config(SMALL).presets["paper"]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("sources")
    with Server(tmp_path_factory.mktemp("served")) as server:
        vision = {"sources": mini.serve_all(server, scratch, config().sources)}
        project = Project(
            tmp_path_factory.mktemp("paper"), SMALL, vision, tiny.serve_all(server, scratch)
        )
        sources = config(project.settings).sources.values()
        assert all(
            url.startswith(server.url) for s in sources for o in s.origins for url in o.downloads
        )
        assert not any(origin.repository for source in sources for origin in source.origins)
        project.run("paper")
        assert server.requests.count("/dead.tar.gz") == 1
    return project


def test_every_rule_has_run_and_nothing_twice(paper):
    rules = re.findall(
        r"^rule (\w+):", "".join(p.read_text() for p in (ROOT / "rules").iterdir()), re.M
    )
    assert set(rules) - {path.name for path in (paper.folder / "logs").iterdir()} == {
        "embed",
        "read",
    }
    runs = Counter(path.name.rpartition("-")[0] for path in (paper.folder / "runs/train").iterdir())
    assert (len(runs), set(runs.values())) == (2 * 19 + 14, {1})
    assert paper.planned("paper") == {}


@pytest.mark.parametrize("name", PAPER.figures)
def test_figures(paper, name):
    stem = paper.folder / "results/paper/figures" / name
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    pixels = np.asarray(Image.open(stem.with_suffix(".png")).convert("RGB"))
    rows = np.array_split(pixels, len(PAPER.figures[name].rows))
    assert all((np.ptp(row, axis=2) > 60).any() for row in rows)  # something coloured is drawn
    assert (pixels[[0, -1]] == 255).all()  # and nothing is cut off
    assert (pixels[:, [0, -1]] == 255).all()


@pytest.mark.parametrize("name", PAPER.tables)
def test_tables(paper, name):
    table, rows = PAPER.tables[name], paper.table("paper", name)
    cells = sum(
        len(s.datasets) * len(s.models) * len(s.methods) * len(s.splits) for s in table.select
    )
    assert len(rows) == cells * (len(table.metrics) + bool(table.against))
    for row in rows:
        bare = row["method"] in ("isotonic", "binning") and row["metric"] in (
            "classwise_ece",
            "nll",
            "brier",
        )
        assert row["status"] == ("does not apply" if bare else "measured"), row
        if not bare and row["metric"] not in ("naurc", "auroc"):
            assert np.isfinite([float(row[key]) for key in ("value", "low", "high")]).all(), row
    stem = paper.folder / "results/paper/tables" / name
    assert stem.with_suffix(".md").read_text().count("\n| ") == cells + 2
    assert stem.with_suffix(".tex").read_text().count(" \\\\\n") >= cells + 1


def test_every_claim_gets_a_verdict(paper):
    rows = paper.table("paper", "claims")
    assert {row["claim"] for row in rows} == set("123456789")
    assert {row["verdict"] for row in rows} <= {"holds", "fails", "undecided"}


def test_miniatures_never_pose_as_the_paper(paper):
    rows = paper.table("paper", "comparison")
    assert len(rows) == len(published())
    assert {row["dataset"] for row in rows if row["status"] == "measured"} == {"moons"}


def test_lora_members_differ_and_shards_cover_the_test_split(paper):
    rows = [
        r for r in paper.table("paper", "results") if (r["dataset"], r["metric"]) == ("mmlu", "nll")
    ]
    assert len({row["value"] for row in rows if row["method"] == "lora"}) == 2
    assert {row["rows"] for row in rows if row["split"] == "test"} == {"24"}


def test_what_is_left_out_reads_not_run(paper):
    left_out = ["stanford_cars", "camelyon17", "gemma3_12b"]
    assert set(paper.planned("paper", exclude=left_out)) == {"figure", "table", "report", "paper"}
    paper.run("paper", exclude=left_out)
    assert {row["status"] for row in paper.table("paper", "table3")} == {"not run"}
    assert {row["status"] for row in paper.table("paper", "table1")} == {"measured"}
    assert "not run" in {row["verdict"] for row in paper.table("paper", "claims")}
    assert "not run" in (paper.folder / "results/paper/report.html").read_text()
