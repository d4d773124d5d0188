"""The pilot, and which checkpoints a preset keeps."""

import pytest

from selgap.pipeline.cluster.prices import Prices
from selgap.pipeline.cluster.sizes import card_gb, nominal_bytes, nominal_seconds
from selgap.pipeline.config.traits import STAGES
from selgap.pipeline.outputs.document import trial_rows
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store import receipts

import tiny_language as tiny
from workflow import MOONS, computed, config, merged, one_table

COSTLY = [name for name, traits in STAGES.items() if traits.is_costly]
DATA = [name for name, traits in STAGES.items() if traits.is_data]
PILOT = {
    "description": "",
    "pilot": {"of": "own", "epochs": 3, "steps": 5, "rows": 40, "questions": 10},
}


def jobs_of(plan, *stages):
    return [job for job in plan.jobs.values() if job.stage in stages]


@pytest.fixture(scope="module")
def replication():
    return Plan(config(), "replication")


def test_the_pilot_shares_the_data_of_replication_and_none_of_its_runs(replication):
    pilot = Plan(config(), "pilot")
    data = {job.address for job in jobs_of(replication, *DATA) if "quartiles" not in job.name}
    assert pilot.jobs.keys() & replication.jobs.keys() == data

    def kinds(plan):
        return {(job.stage, job.hints.dataset, job.hints.model) for job in jobs_of(plan, *COSTLY)}

    assert kinds(pilot) == kinds(replication)
    assert {job.stage for job in pilot.jobs.values()} == {
        job.stage for job in replication.jobs.values()
    }
    assert sorted(stage for stage, _ in pilot.outputs) == ["figure", "report", "table"]
    assert all(series.titles["model"].endswith("(pilot)") for series in pilot.series)
    on_gpus = [job for job in pilot.jobs.values() if job.device == "cuda"]
    assert sum(nominal_seconds(pilot.config, job) for job in on_gpus) < 3600


def test_a_pilot_measures_its_jobs_and_prices_the_real_run(here):
    tiny.arc(here / "arc")
    weights = {"huggingface": None, "path": str(tiny.gemma(here / "lm"))}
    language = {"datasets": ["arc"], "models": ["gemma3_4b"], "methods": ["lora"]}
    exam = {"source": "small", "options": {"counts": tiny.ARC_COUNTS}, "shots": 2}
    settings = config(
        one_table(MOONS, language),
        {
            "presets": {"trial": PILOT},
            "sources": {"small": {"path": "arc"}},
            "questions": {"arc": exam},
            "language_models": {"gemma3_4b": {"weights": weights}},
        },
    )
    pilot, real = computed(settings, "trial"), Plan(settings, "own")
    rows = trial_rows(pilot.outputs["report", "report"].job.settings.trials)
    assert [row["Job"] for row in rows] == ["training", "LoRA", "prediction", "prediction"]
    assert [row["Resumed"] for row in rows] == ["at step 1", "at step 1", "", ""]
    assert rows[0]["Loss"].startswith("fell")
    assert "letters" in rows[3]["Look into"]  # a random model puts 1% on them
    assert all(row["Rows a second"] and row["Waiting for data"] for row in rows)

    prices = Prices(settings, pilot.jobs | real.jobs)
    assert {prices.of(job).basis for job in jobs_of(real, *COSTLY)} == {"the pilot"}
    ((trial,), (run,)) = (jobs_of(plan, "train") for plan in (pilot, real))
    receipt = receipts.read(trial.folder)
    expected = 1800 * 40 / receipt.facts["rows_per_second"]  # though the config guesses 10,000 rows
    assert expected <= prices.of(run).seconds * 1.001 <= (expected + receipt.seconds) * 1.002


def test_checkpoints_that_nothing_reads_are_not_kept(here):
    short = {"datasets": {"moons": {"training": {"epochs": 3, "history": 3, "snapshots": [1]}}}}
    both = MOONS | {"models": ["mlp", "logistic"]}
    losses = {"caption": "", "of": "predict_loss", "metrics": ["advantage"], "select": [MOONS]}
    saving = {"save_disk": {"keep_history": {"moons": ["logistic"]}}, "tables": {"losses": losses}}
    settings = merged(one_table(both), short, {"presets": {"own": saving}})
    plan = computed(config(settings), "own")
    kept = {
        run.hints.model: sorted(path.stem for path in run.folder.glob("*.safetensors"))
        for run in jobs_of(plan, "train")
    }
    assert kept == {
        "mlp": ["weights"],
        "logistic": ["epoch1", "epoch3", "history1", "history2", "weights"],
    }
    results = jobs_of(plan, "decompose", "predict_loss")
    assert not plan.work().needed(results)
    unsaving = Plan(config(settings, {"presets": {"own": {"save_disk": None}}}), "own")
    assert {job.address for job in results} <= unsaving.jobs.keys()

    later = Plan(config(settings, one_table(both | {"methods": ["dynamics"]})), "own")
    again = [
        job for job in later.work().needed(jobs_of(later, "decompose")) if job.stage == "train"
    ]
    assert [(job.hints.model, job.hints.discards) for job in again] == [("mlp", ())]


def test_paper_repeats_no_training_of_replication_for_its_checkpoints(replication):
    paper = Plan(config(), "paper")
    for run in jobs_of(replication, "train"):
        assert paper.jobs[run.address].hints.discards == run.hints.discards


def test_sizes_beside_independent_figures(replication):
    def job(stage, name):
        return next(job for job in jobs_of(replication, stage) if job.name.startswith(name))

    # Two convolutions, and a layer from 64 maps of 56 x 56 pixels to 128 units and 196 classes.
    weights = 896 + 18_496 + (64 * 56 * 56 + 1) * 128 + 129 * 196
    size = nominal_bytes(replication.config, job("train", "stanford_cars_all-cnn"))
    assert size == pytest.approx(4 * weights, rel=0.01)
    for model, peak in (("gemma3_4b", 11.8), ("gemma3_12b", 32.6)):  # on the meta device
        assert (
            peak
            <= card_gb(replication.config, job("extract", f"arc-{model}-test"), True)
            < 1.1 * peak
        )


@pytest.mark.parametrize(("preset", "minutes"), [("cpu", 150), ("column", 130), ("answers", 67)])
def test_nominal_times_are_within_twice_the_measured_ones(preset, minutes):
    plan = Plan(config(), preset)
    nominal = sum(nominal_seconds(plan.config, job) for job in plan.jobs.values()) / 60
    assert minutes / 2 < nominal < 2 * minutes
