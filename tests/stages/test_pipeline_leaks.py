"""From the loader to the scores: nothing that judges a method may reach it."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from selgap.data.dataset import Dataset
from selgap.pipeline.planning.plan import Plan
from selgap.stages import decompose

from workflow import computed, config, one_table

LOADER = """
import numpy as np
from torch import nn
from selgap.data.dataset import Dataset, Split

def rows(relabelled=(), moved=()):
    rng, splits = np.random.default_rng(0), {}
    for name in ("train", "test", "later"):
        inputs, ids = rng.normal(size=(400, 3)), np.array([f"{name}{n}" for n in range(400)])
        labels = (inputs + rng.normal(size=(400, 3))).argmax(axis=1)
        labels = np.where((inputs[:, 0] > 0.5) & (rng.random(400) < 0.7), 1, labels)
        inputs[np.isin(ids, moved)] += 3
        splits[name] = Split(inputs, (labels + np.isin(ids, relabelled)) % 3, ids)
    return Dataset(list("abc"), splits)

def network(shape):
    return nn.Linear(3, 3)
"""
FITTED = ["temp", "isotonic", "binning", "vector", "dirichlet", "p_norm", "head", "learned"]


def study(methods, validation, model="mlp", splits=("test",), **options):
    dataset = {"title": "", "loader": "leaky:rows", "validation": validation, "options": options}
    select = {"datasets": ["own"], "models": [model], "methods": methods, "splits": list(splits)}
    checkpoints = {"files": {"own": "own.safetensors"}, "mean": [0], "std": [1]}
    return config(
        one_table(select),
        {
            "datasets": {"own": dataset | {"training": {"epochs": 2, "history": 2}}},
            "models": {
                "mine": {"title": "", "backbone": "leaky:network", "checkpoints": checkpoints}
            },
            "imported_models": {"file": {"title": "", "files": {"own": {"test": "test.csv"}}}},
            "methods": {
                "head": {"options": {"epochs": 1}},
                "swept": {"title": "", "sweep": {"training.learning_rate": [0.01, 0.1]}},
            },
        },
    )


@pytest.fixture
def scores(here, monkeypatch):
    """Runs a study, and gives the score of each row by id, for each measurement in turn."""
    (here / "leaky.py").write_text(LOADER)
    save_file({"weight": 2 * torch.eye(3), "bias": torch.zeros(3)}, here / "own.safetensors")
    real, seen = decompose.Measurement, []

    def measurement(rows, ranking, *rest):
        seen.append(dict(zip(rows.ids.tolist(), ranking.tolist(), strict=True)))
        return real(rows, ranking, *rest)

    def run(*arguments, relabelled=(), **named):
        test = __import__("leaky").rows(relabelled).splits["test"]
        lines = [
            f"{id_},{label},{a},{b},{c}"
            for id_, label, (a, b, c) in zip(test.ids, test.labels, 2 * test.inputs, strict=True)
        ]
        (here / "test.csv").write_text("\n".join(["id,label,logit_0,logit_1,logit_2", *lines]))
        seen.clear()
        computed(study(*arguments, relabelled=list(relabelled), **named), "own")
        return list(seen)

    monkeypatch.setattr(decompose, "Measurement", measurement)
    return run


@pytest.mark.parametrize(
    ("model", "validation"), [("mlp", 0), ("mlp", 0.3), ("mine", 0.3), ("file", 0)]
)
def test_a_test_rows_label_never_changes_its_score(scores, model, validation):
    methods = [name for name in FITTED if name != "head" or model != "file"]
    before = scores(methods, validation, model)
    after = scores(methods, validation, model, relabelled=["test7"])
    assert len(before) == len(after) == len(methods)
    assert [own["test7"] for own in before] == [own["test7"] for own in after]
    is_cross_fitted = (model, validation) != ("mlp", 0.3)
    assert (before[0] != after[0]) == is_cross_fitted  # the other folds do learn from it


def test_a_shifted_split_is_scored_by_fits_to_other_rows(scores):
    shifted = [f"later{number}" for number in range(200)]
    before = scores(FITTED, 0, splits=["later"])
    assert scores(FITTED, 0, splits=["later"], relabelled=shifted) == before
    assert scores(FITTED, 0, splits=["later"], relabelled=["test7"])[0] != before[0]


@pytest.mark.parametrize(("method", "validation"), [("msp", 0.3), ("msp", 0), ("swept", 0)])
def test_rows_that_are_held_out_never_reach_training(scores, method, validation):
    def trained(moved):
        jobs = computed(study([method], validation, moved=moved), "own").jobs.values()
        runs = [job for job in jobs if job.stage == "train"]
        splits = Dataset.load(runs[0].input("data")).splits
        ids = {name: split.ids.tolist() for name, split in splits.items()}
        return [(run.folder / "weights.safetensors").read_bytes() for run in runs], ids

    weights, ids = trained([])
    held_out = ids.get("validation", [])
    assert len(held_out) == (40 if method == "swept" else 400 * validation)
    assert sorted(ids["train"] + held_out) == sorted(f"train{number}" for number in range(400))
    assert trained([*held_out, *ids["test"], *ids["later"]])[0] == weights
    assert trained(ids["train"][:1])[0] != weights


def test_the_papers_presets_hold_rows_out_only_for_figure_6_and_sweeps():
    for preset in ("replication", "paper", "column", "columns"):
        plan = Plan(config(), preset)
        for series in plan.series:
            dataset = plan.config.datasets.get(series.cell.dataset)
            if dataset and "80%" not in dataset.title and "Moons" not in dataset.title:
                data = plan.jobs[plan.jobs[series.runs[0][0]].inputs["data"]]
                held_out = plan.jobs[data.inputs.get("base", data.address)].settings.validation
                assert held_out == (0.1 if series.cell.method == "gamblers_tuned" else 0)


def test_camelyon17_is_fitted_on_its_seen_hospitals():
    select = {"datasets": ["camelyon17_all"], "models": ["cnn"], "methods": ["temp", "p_norm"]}
    jobs = Plan(config(one_table(select)), "own").jobs.values()
    crossed = [job.settings.crossed for job in jobs if job.stage in ("calibrate", "decompose")]
    assert sorted(filter(None, crossed)) == ["id_val"] * 2
    assert np.all([job.settings.validation == 0 for job in jobs if job.stage == "prepare"])
