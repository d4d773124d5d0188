"""What backs "same results" in the ledger: tiny runs, beside the values that were stored."""

import os
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from selgap.pipeline.config.schema import PIECES
from selgap.pipeline.planning.plan import Plan

import miniatures as mini
import tiny_language as tiny
from workflow import computed, config

STORED = Path(__file__).parent / "released/results.npz"
LEADERBOARD = config().presets["quick"].tables["leaderboard"].select[0].methods
EVERY = [name for name in LEADERBOARD if name != "gamblers_tuned"]  # a sweep's jobs share names
CALIBRATORS = ["isotonic", "binning", "vector", "dirichlet"]
FURTHER = {
    "other_pieces": {
        "objective": "smoothed_labels",
        "training": {
            "optimiser": "adamw",
            "schedule": "constant",
            "warm_up": 0.5,
            "augmentations": ["rand_augment"],
            "average": "ema",
            "batch_size": 8,
        },
    },
    "adapted": {"prediction": ["tent", "tta2"]},
    "sampled": {"prediction": ["dropout"]},
}


def tiny_study(folder):
    mini.cifar10(folder / "cifar")
    tiny.arc(folder / "arc")
    select = [
        {"datasets": ["digits"], "models": ["mlp"], "methods": EVERY + CALIBRATORS},
        {"datasets": ["moons"], "models": ["logistic"], "splits": ["test", "shear"]},
        {"datasets": ["cifar10"], "models": ["cnn", "resnet18"]},
        {"datasets": ["cifar10"], "models": ["batch_norm_cnn"], "methods": ["combined"]},
        {"datasets": ["cifar10"], "models": ["batch_norm_cnn"], "methods": list(FURTHER)[:2]},
        {"datasets": ["cifar10"], "models": ["dropout_cnn"], "methods": list(FURTHER)[2:]},
        {"datasets": ["arc"], "models": ["gemma3_4b"], "methods": ["msp", "lora"]},
    ]
    short = {"epochs": 2, "learning_rate": 0.001, "history": 2}
    return {
        "preset": "same",
        "seeds": 2,
        "bootstrap_draws": 20,
        "sources": {
            "small_cifar": {"path": "cifar"},
            "small_arc": {"path": "arc"},
        },
        "datasets": {
            "digits": {"training": {"epochs": 4, "history": 3}},
            "moons": {"options": {"train_rows": 200, "test_rows": 100}, "training": {"epochs": 3}},
            "cifar10": {
                "source": "small_cifar",
                "train_rows": 20,
                "approximate_rows": 20,
                "training": short,
            },
        },
        "models": {"resnet18": {"training_on": {"cifar10": short}}},
        "methods": {
            **{name: {"title": name, **method} for name, method in FURTHER.items()},
            "knn": {"options": {"k": 10}},
            "confidnet": {"fit_on": "train", "options": {"epochs": 1, "learning_rate": 0.001}},
            "combined": {
                "title": "Combined",
                "objective": "bootstrapped_labels",
                "training": {
                    "augmentations": ["mixup", "cutmix"],
                    "step": "sam",
                    "schedule": "plateau",
                    "average": "swa",
                },
                "teacher": {"model": "cnn"},
                "prediction": ["checkpoints", "adabn", "tta10"],
            },
        },
        "questions": {
            "arc": {"source": "small_arc", "options": {"counts": tiny.ARC_COUNTS}, "shots": 2}
        },
        "language_models": {
            "gemma3_4b": {
                "weights": {"huggingface": None, "path": str(tiny.gemma(folder / "lm"))},
                "billion_parameters": 1e-5,
            }
        },
        "presets": {
            "same": {
                "description": "",
                "fewer_seeds": dict.fromkeys(
                    [
                        "sat",
                        "gamblers",
                        "selective_net",
                        "selective_net_bn",
                        "lora",
                        "combined",
                        "confidnet",
                        *FURTHER,
                    ],
                    1,
                ),
                "tables": {"all_methods": {"caption": "", "select": select}},
            }
        },
    }


def values_in(folder):
    """The first logits and every metric, under names that hold no address."""
    values = {}
    for stage in ("predict", "gather"):
        for path in folder.glob(f"runs/{stage}/*/test.npz"):
            values[f"{path.parent.name[:-13]} logits"] = np.load(path)["logits"][:12]
    for path in folder.glob("runs/decompose/*/result.npz"):
        stored = np.load(path)
        for key in (key for key in stored if key.startswith("metrics.")):
            values[f"{path.parent.name[:-13]} {key}"] = stored[key]
    return values


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("same")):
        computed(config(tiny_study(folder)), "same")
    if os.environ.get("SELGAP_STORE_RESULTS"):
        np.savez_compressed(STORED, **values_in(folder))
    return values_in(folder)


def test_it_runs_every_shipped_objective_and_piece(here):
    study = config(tiny_study(here))
    sections = "objectives", "predictors", *PIECES.values()
    shipped = {own.definition for section in sections for own in getattr(study, section).values()}
    run = {definition for job in Plan(study, "same").jobs.values() for definition in job.code}
    # The loop falls back on these three by itself.
    assert {name.partition(":")[2] for name in shipped - run} == {"sgd", "cosine", "plain"}


def tolerance(name):
    """Processors round differently, and batch norm magnifies that.

    It can also swap two rows in a ranking. An ECE then jumps if they lie in two bins.
    """
    if name.endswith("logits"):
        return 1e-3 if "resnet18" in name or "batch_norm" in name else 2e-4
    return 1e-2 if name.endswith("ece") else 2e-3


def test_tiny_runs_give_the_stored_values(values):
    stored = np.load(STORED)
    assert sorted(set(stored) - set(values)) == []
    assert [
        name
        for name in stored
        if not np.allclose(values[name], stored[name], *[tolerance(name)] * 2, equal_nan=True)
    ] == []
