import subprocess
import sys

import pytest

from selgap.study.plan import Plan
from selgap.study.resources import request
from selgap.study.site import Site

from workflow import config

MODULE = '''
"""About."""
import math
from helpers import scale
import helpers as module

LIMIT = 3

def score(x: int) -> float:
    """Doc."""
    return min(scale(x), LIMIT) + module.offset() + math.pi

def other():
    return 1
'''
HELPERS = (
    "def scale(x):\n    return 2 * x\ndef offset():\n    return 5\ndef spare():\n    return 7\n"
)


def fingerprint(folder, old="", new=""):
    for name, text in (("mine", MODULE), ("helpers", HELPERS)):
        (folder / f"{name}.py").write_text(text.replace(old, new))
    code = "from selgap.study.fingerprint import fingerprint; print(fingerprint('mine:score'))"
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder)


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("Doc.", "Other words.", False),
        ("x: int", "x: float", False),
        ("LIMIT = 3", "LIMIT = (3)  # why", False),
        ("return 1", "return 2", False),
        ("return 7", "return 8", False),
        ("LIMIT = 3", "LIMIT = 4", True),
        ("2 * x", "3 * x", True),
        ("return 5", "return 6", True),
        ("math.pi", "math.e", True),
        ("import math", "import cmath as math", True),
        ("LIMIT = 3", "LIMIT = 3\nmath.pi = 3", True),
    ],
)
def test_a_fingerprint_follows_what_a_definition_uses(tmp_path, old, new, matters):
    assert old in MODULE + HELPERS
    assert (fingerprint(tmp_path) != fingerprint(tmp_path, old, new)) == matters


def jobs(plan, stage):
    return [job for job in plan.jobs.values() if job.stage == stage]


@pytest.fixture(scope="module")
def paper():
    return Plan(config(), "paper")


def test_presets_share_their_runs(paper):
    moons = {job.address for job in jobs(Plan(config(), "quick"), "train") if "moons" in job.name}
    assert len(moons) == 30
    assert moons <= set(paper.jobs)


def test_the_paper_preset_covers_every_published_number(paper):
    assert all(row["ours"] for row in paper.views["table", "comparison"].settings["rows"])
    changed = {"models": {"cnn": {"training": {"epochs": 3}}}, "questions": {"arc": {"shots": 1}}}
    for row in Plan(config(changed), "paper").views["table", "comparison"].settings["rows"]:
        assert bool(row["ours"]) == (row["model"] != "cnn" and row["dataset"] != "arc")


def test_only_gpu_jobs_ask_for_a_gpu_and_requests_grow(paper):
    site = Site(partition="small", gpu_partition="cards", gres="gpu:a100:1", max_minutes=10**6)
    first, second = (
        {job.name: request(paper.config, site, job, attempt) for job in jobs(paper, "train")}
        for attempt in (1, 2)
    )
    for name, asked in first.items():
        expected = ("small", None) if "moons" in name else ("cards", "gpu:a100:1")
        assert (asked["slurm_partition"], asked["gres"], asked["gpu"]) == (*expected, None)
        assert all(second[name][key] > asked[key] for key in ("mem_mb", "runtime"))
    minutes = [
        first[f"cifar10-{model}-sat-seed0"]["runtime"] for model in ("cnn", "resnet18", "wrn50")
    ]
    assert minutes == sorted(set(minutes))


def test_a_frozen_backbone_is_run_once():
    plan = Plan(config(), "cpu")
    (embed,) = jobs(plan, "embed")
    assert [job.inputs["data"] for job in jobs(plan, "train")].count(embed.address) == 5


def test_further_ensembles_are_compared_with_all_their_members():
    plan = Plan(config({"ensembles": 3}), "quick")
    ((members, ensembles),) = plan.views["table", "claims"].settings["claims"][5]["tests"]
    assert ensembles["seeds"] == [list(range(start, start + 5)) for start in (0, 5, 10)]
    assert members["seeds"] == [[seed] for seed in range(15)]


def test_no_model_ranks_its_own_questions(paper):
    (quartiles,) = (job for job in jobs(paper, "select_questions") if "quartiles" in job.name)
    assert ["gemma3_12b" in v for k, v in quartiles.inputs.items() if "judge" in k] == [True]
    alone = Plan(config({"exclude": ["gemma3_12b"]}), "paper")
    rows = alone.views["table", "table6"].settings["series"]
    assert [bool(row["results"]) for row in rows] == [True, False, False, True, True]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"methods": ["temp"], "splits": ["validation"]}, "is fitted on `validation`"),
        ({"models": ["gemma3_4b"]}, "cannot read the dataset"),
        ({"methods": ["lora"]}, "does not apply"),
    ],
)
def test_selections_that_make_no_sense(selection, message):
    select = [{"datasets": ["digits"], "models": ["mlp"]} | selection]
    with pytest.raises(ValueError, match=message):
        Plan(config({"presets": {"quick": {"tables": {"table1": {"select": select}}}}}), "quick")
