"""Every rule of the paper preset, run on miniatures that a loopback server hands out."""

import re

import numpy as np
import pytest
from PIL import Image

from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.planning.published import published

import miniatures as mini
import tiny_language as tiny
from device import DEVICE
from server import Server
from workflow import ROOT, Project, config, merged

pytestmark = pytest.mark.slow
# Every method and calibrator, but on only one vision model and one set of questions.
TABLES, ONE = config().presets["paper"].tables, {"datasets": ["cifar10_all"], "models": ["cnn"]}
VISION, HISTORY, _, LANGUAGE = (
    selection.model_dump(exclude_unset=True) for selection in TABLES["leaderboard"].select
)
LEADERBOARD = [VISION | ONE, HISTORY | ONE, LANGUAGE | {"datasets": ["arc"]}]
CALIBRATORS = [TABLES["calibrators"].select[0].model_dump(exclude_unset=True) | ONE]
FEWER = config().presets["paper"].fewer_seeds
MOONS = ("moons", "moons_010", "moons_033", "moons_066", "moons_150")
IMAGES = (
    *("cifar10_all", "cifar100_all", "stanford_cars_all", "camelyon17_all", "cifar10n_all"),
    *("cifar10_80", "cifar100_80", "stanford_cars_80_scaled"),
)
FEW_ROWS = {"approximate_rows": 50}  # so that the jobs share one import of torch
CARS = {"options": {"side": 40}, "view": {"crop": 36}}
SMALL = {
    "preset": "paper",
    "device": DEVICE.type,
    "seeds": 2,
    "bootstrap_draws": 20,
    "download_retries": 0,
    "training": {"epochs": 1},
    "loss_predictor": {"epochs": 2},
    "objectives": {"cross_entropy": {"training": {"history": 2}}},
    "presets": {
        "pilot": {"pilot": {"epochs": 2, "steps": 1, "rows": 8, "questions": 10}},
        "paper": {
            "fewer_seeds": dict.fromkeys(["sat", "gamblers", "selective_net", *FEWER], 1),
            "tables": {
                "leaderboard": {"select": LEADERBOARD},
                "calibrators": {"select": CALIBRATORS},
            },
            "claims": {"calibrators": [ONE]},
            "figures": {"leaderboard": {"rows": [[LEADERBOARD[0] | {"plot": "cost"}]]}},
        },
    },
    "questions": dict.fromkeys(["arc", "mmlu", "nq_open"], FEW_ROWS),
    "language_models": {name: {"billion_parameters": 0.001} for name in tiny.GEMMAS},
    "datasets": merged(
        dict.fromkeys(IMAGES, FEW_ROWS),
        {
            m: {"options": {"train_rows": 300, "test_rows": 200}, "training": {"epochs": 9}}
            for m in MOONS
        },
        {name: {"training": {"epochs": 2}} for name in IMAGES if "_80" in name},
        {name: {"train_rows": 20} for name in ("cifar10_all", "cifar100_all", "cifar10n_all")},
        {"stanford_cars_all": CARS, "stanford_cars_80_scaled": CARS | {"validation": 0.3}},
        {
            "camelyon17_all": {
                "options": {"sizes": None},
                "view": {"size": 40},
                "training": {"epochs": 1},
            }
        },
    ),
}
PAPER = config(SMALL).presets["paper"]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("sources")
    with Server(tmp_path_factory.mktemp("served")) as server:
        nowhere = {"sources": {name: {"origins": []} for name in config().sources}}
        vision = {"sources": mini.serve_all(server, scratch, config().sources)}
        language = tiny.serve_all(server, scratch)
        project = Project(tmp_path_factory.mktemp("paper"), SMALL, nowhere, vision, language)
        sources = config(project.settings).sources.values()
        assert all(
            url.startswith(server.url) for s in sources for o in s.origins for url in o.downloads
        )
        assert not any(origin.repository for source in sources for origin in source.origins)
        project.run("pilot")
        asked, prepared = len(server.requests), project.files("runs/prepare/*/data/*")
        project.run("paper")
        assert prepared.items() <= project.files("runs/prepare/*/data/*").items()
        assert server.requests.count("/dead.tar.gz") == 1
        assert sorted(server.requests[asked:]) == ["/NQ-open.dev.jsonl", "/cifar10h-counts.npy"]
    return project


def test_every_rule_has_run_and_nothing_twice(paper):
    rules = re.findall(
        r"^rule (\w+):", "".join(p.read_text() for p in (ROOT / "rules").iterdir()), re.M
    )
    assert set(rules) - {path.name for path in (paper.folder / "logs").iterdir()} == {
        "embed",
        "read",
        "trace",
    }
    planned = Plan(config(paper.settings), "paper").jobs.values()
    trainings = {job.folder.name for job in planned if job.stage == "train"}
    stored = {path.name for path in (paper.folder / "runs/train").iterdir()}
    assert {name for name in stored if "_pilot-" not in name} == trainings
    assert len(trainings) == 2 * 19 + 15 + 18  # the paper's, then the rivals' and the remedies'
    assert paper.planned("paper") == {}


def test_the_pilot_has_tried_every_dataset_and_model(paper):
    page = (paper.folder / "results/pilot/report.html").read_text()
    for name in (*set(IMAGES) - {"cifar10n_all"}, "cifar10c", "wrn50", "gemma3_12b", "lora"):
        assert re.search(rf"<td[^>]*>[\w-]*{name}", page), name
    assert "Nothing on this page is a result" in page
    assert not (paper.folder / "results/pilot/tables/comparison.csv").exists()


@pytest.mark.parametrize("name", PAPER.figures)
def test_figures(paper, name):
    stem = paper.folder / "results/paper/figures" / name
    assert stem.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    pixels = np.asarray(Image.open(stem.with_suffix(".png")).convert("RGB"))
    rows = np.array_split(pixels, len(PAPER.figures[name].rows) or 1)
    rows = rows[2:] if name == "budget" else rows  # the miniatures are too small for witnesses
    assert all((np.ptp(row, axis=2) > 60).any() for row in rows)  # something coloured is drawn
    assert (pixels[[0, -1]] == 255).all()  # and nothing is cut off
    assert (pixels[:, [0, -1]] == 255).all()


@pytest.mark.parametrize("name", PAPER.tables)
def test_tables(paper, name):
    table, rows = PAPER.tables[name], paper.table("paper", name)
    cells = sum(
        len(s.datasets) * len(s.models) * len(s.methods) * len(s.splits) for s in table.select
    )
    cells += 3 * (name == "remedies")  # baselines that were not selected
    assert len(rows) == cells * (len(table.metrics) + len(table.baselines) * len(table.changes))
    for row in rows:
        bare = row["method"] in ("isotonic", "binning") and row["metric"] in (
            "classwise_ece",
            "nll",
            "brier",
        )
        if name == "budget" and row["metric"] not in ("aurc", "eaurc"):
            bare = row["dataset"] not in MOONS  # only those have 50 rows
        assert row["status"] == ("does not apply" if bare else "measured"), row
        if not bare and row["metric"] not in ("naurc", "auroc"):
            assert np.isfinite([float(row[key]) for key in ("value", "low", "high")]).all(), row
    stem = paper.folder / "results/paper/tables" / name
    markdown = stem.with_suffix(".md").read_text()
    if table.arrangement == "paper":
        assert markdown.splitlines()[3].count("---") == cells + 1
        assert stem.with_suffix(".tex").read_text().count("cmidrule") == 3
        return
    assert markdown.count("\n| ") == cells + 2
    assert stem.with_suffix(".tex").read_text().count(" \\\\\n") >= cells + 1


def test_every_claim_gets_a_verdict(paper):
    rows = paper.table("paper", "claims")
    assert {row["claim"] for row in rows} == {str(number) for number in range(1, 11)}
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
    again = {"figure", "table", "report", "witness"}  # Gemma 4B has lost its witness
    assert set(paper.planned("paper", exclude=left_out)) == again
    paper.run("paper", exclude=left_out)
    assert {row["status"] for row in paper.table("paper", "table3")} == {"not run"}
    assert {row["status"] for row in paper.table("paper", "table1")} == {"measured"}
    assert "not run" in {row["verdict"] for row in paper.table("paper", "claims")}
    assert "not run" in (paper.folder / "results/paper/report.html").read_text()
