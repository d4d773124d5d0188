from collections import Counter

import pytest

from selgap.pipeline.planning.plan import Plan

from workflow import config, one_table


def jobs(plan, stage):
    return [job for job in plan.jobs.values() if job.stage == stage]


def rows_of(plan, table):
    return plan.outputs["table", table].job.settings.rows


@pytest.fixture(scope="module")
def paper():
    return Plan(config(), "paper")


def test_presets_share_their_runs(paper):
    moons = {job.address for job in jobs(Plan(config(), "quick"), "train") if "moons" in job.name}
    assert len(moons) == 30
    assert moons <= set(paper.jobs)


def test_the_paper_preset_covers_every_published_number(paper):
    assert all(row.ours for row in rows_of(paper, "comparison").published)
    changed = {"models": {"cnn": {"training": {"epochs": 3}}}, "questions": {"arc": {"shots": 1}}}
    for row in rows_of(Plan(config(changed), "paper"), "comparison").published:
        assert bool(row.ours) == (row.model != "cnn" and row.dataset != "arc")


def test_the_columns_take_eighteen_runs_and_name_the_copy_of_cifar100():
    plan = Plan(config(), "columns")
    trainings = Counter(job.name.rpartition("-")[0] for job in jobs(plan, "train"))
    assert sorted(trainings.values()) == [1, 2, 2, 3, 5, 5]
    assert trainings["cifar100_copy_all-cnn-sat"] == 2
    assert jobs(Plan(config(), "column"), "train")[0].address in plan.jobs
    rows = [row for row in rows_of(plan, "comparison").published if row.ours]
    assert len(rows) == 16 + 2
    assert all(("123 images" in row.note) == (row.dataset == "cifar100") for row in rows)
    assert not any("held out" in row.note for row in rows)


def test_the_comparison_names_a_hold_out():
    plan = Plan(config(one_table({"datasets": ["cifar10"], "models": ["cnn"]})), "own")
    notes = {row.note for row in rows_of(plan, "comparison").published if row.ours}
    assert notes
    assert all("we held out 10% of the training images" in note for note in notes)


@pytest.mark.parametrize("seeds", [2, 5])
def test_the_comparison_names_an_ensemble_of_another_size(seeds):
    rows = rows_of(Plan(config({"seeds": seeds}), "columns"), "comparison").published
    noted = [(row.method, row.note) for row in rows if "members" in row.note]
    assert [method for method, _ in noted] == (["de"] * 4 if seeds == 2 else [])
    assert all("has 2 members, and the paper's has 5" in note for _, note in noted)


def test_a_frozen_backbone_is_run_once():
    plan = Plan(config(), "cpu")
    (embed,) = jobs(plan, "embed")
    assert [job.inputs["data"] for job in jobs(plan, "train")].count(embed.address) == 5


def test_further_ensembles_are_compared_with_all_their_members():
    plan = Plan(config({"ensembles": 3}), "quick")
    ((members, ensembles),) = rows_of(plan, "claims").claims[5].tests
    assert ensembles.seeds == [list(range(start, start + 5)) for start in (0, 5, 10)]
    assert members.seeds == [[seed] for seed in range(15)]


def test_no_model_ranks_its_own_questions(paper):
    (quartiles,) = (job for job in jobs(paper, "select_questions") if "quartiles" in job.name)
    assert ["gemma3_12b" in v for k, v in quartiles.inputs.items() if "judge" in k] == [True]
    alone = Plan(config({"exclude": ["gemma3_12b"]}), "paper")
    rows = rows_of(alone, "table6").series
    assert [bool(row.results) for row in rows] == [True, False, False, True, True]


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


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"models": {"mlp": {"options": {"hiden": [4]}}}}, "hidden"),
        ({"datasets": {"moons": {"options": {"sigm": 1}}}}, "sigma"),
        ({"objectives": {"sat": {"options": {"warmup": 1}}}}, "warm_up"),
        ({"methods": {"head": {"options": {"epoch": 1}}}}, "epochs"),
    ],
)
def test_a_misspelt_option_stops_the_plan(settings, hint):
    with pytest.raises(ValueError, match=f"Unknown key .* Did you mean `{hint}`"):
        Plan(config(settings), "quick")


def test_replication_is_the_paper_s_own_part_of_paper():
    replication, paper = (Plan(config(), name) for name in ("replication", "paper"))
    names = [name for stage, name in replication.outputs if stage != "report"]
    numbered = [f"figure{n}" for n in range(1, 7)] + [f"table{n}" for n in range(1, 8)]
    assert sorted(names) == sorted([*numbered, "claims", "comparison", "results"])
    costly = [job for job in replication.jobs.values() if job.traits.is_costly]
    assert {job.address for job in costly} < paper.jobs.keys()
    # Nine cells of tables 1 to 3 and three of figure 6, under two objectives; and Camelyon17.
    assert sum(job.stage == "train" and job.device == "cuda" for job in costly) == 5 * (24 + 1)
