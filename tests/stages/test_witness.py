"""The budget from witnesses in the pipeline."""

import numpy as np
import pytest
from pytest import approx

import selgap
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import Result

from workflow import Project, config

TERMS = ("witnessed_left", "witnessed_ranking", "witnessed_capacity")
BOTH = {"datasets": ["moons"], "models": ["logistic", "mlp"]}
TABLE = {"caption": "", "of": "witness", "metrics": ["eaurc", *TERMS, "risk_of_model", "risk_left"]}
ALONE = {"datasets": ["digits"], "models": ["logistic"]}
STUDY = {
    "preset": "heard",
    "bootstrap_draws": 50,
    "datasets": {"moons": {"training": {"epochs": 15}}, "digits": {"training": {"epochs": 1}}},
    "presets": {
        "heard": {
            "description": "",
            "seeds": 1,
            "tables": {"budget": TABLE | {"select": [BOTH, ALONE]}},
        }
    },
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("heard"), STUDY)
    project.build("budget")
    return project


def test_the_terms_are_the_audits_and_add_up(study):
    rows = {
        (row["dataset"], row["model"], row["metric"]): row for row in study.table("heard", "budget")
    }
    gap, *terms = (float(rows["moons", "logistic", name]["value"]) for name in ("eaurc", *TERMS))
    assert sum(terms) == approx(gap)
    own, other = (
        np.load(study.one(f"runs/predict/moons-{name}-*/test.npz")) for name in BOTH["models"]
    )
    audited = selgap.audit(
        {"logits": own["logits"], "labels": own["labels"]}, witness={"logits": other["logits"]}
    ).to_dict()["witnessed"]
    assert terms == approx([audited[name.partition("_")[2]]["value"] for name in TERMS], abs=1e-4)
    for name, term in (("risk_of_model", "model"), ("risk_left", "left")):
        value = float(rows["moons", "logistic", name]["value"])
        assert value == approx(audited["risk"][term]["value"], abs=1e-4)
    assert float(rows["moons", "logistic", "witnessed_ranking"]["low"]) > 0.01
    assert rows["digits", "logistic", "witnessed_left"]["status"] == "does not apply"


def test_better_witnesses_approach_the_true_terms(study):
    result = Result.load(study.one("runs/witness/moons-logistic-*"))
    for term, true_term in (("left", "noise"), ("ranking", "ranking"), ("capacity", "capacity")):
        worst, *_, best = abs(result.curves[f"approach_{term}"] - result.metrics[true_term])
        assert best < 0.001 < worst
        assert result.curves[f"witnessed_{term}"].mean() == approx(
            result.metrics[f"witnessed_{term}"], abs=0.001
        )


@pytest.mark.parametrize("preset", ["quick", "cpu", "paper"])
def test_witnesses_cost_no_training(preset, monkeypatch):
    def trainings():
        jobs = Plan(config(), preset).jobs.values()
        return {job.address for job in jobs if job.stage in ("train", "fine_tune", "extract")}

    with_witnesses = trainings()
    monkeypatch.setattr(
        "selgap.pipeline.planning.measurements.Measurements._witnesses", lambda *_: []
    )
    assert trainings() == with_witnesses
