"""Public models on real data, beside figures that were measured without selgap."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx
from safetensors.numpy import save_file

from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import Result

from workflow import ROOT, computed, config, one_table

pytestmark = pytest.mark.real_data
# He et al. (2016) for CIFAR, with the names that the checkpoint's maker uses.
RESNET = """
from torch import nn
from torch.nn.functional import pad, relu

class Block(nn.Module):
    def __init__(self, before, after):
        super().__init__()
        self.conv1 = nn.Conv2d(before, after, 3, after // before, 1, bias=False)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(after), nn.BatchNorm2d(after)
        self.more = (after - before) // 2

    def forward(self, x):
        skip = pad(x[:, :, ::2, ::2], (0, 0, 0, 0, self.more, self.more)) if self.more else x
        return relu(skip + self.bn2(self.conv2(relu(self.bn1(self.conv1(x))))))

class ResNet20(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(Block(a, b), Block(b, b), Block(b, b))
            for a, b in ((16, 16), (16, 32), (32, 64))
        )
        self.linear = nn.Linear(64, 10)

    def forward(self, x):
        x = self.layer3(self.layer2(self.layer1(relu(self.bn1(self.conv1(x))))))
        return self.linear(x.mean((2, 3)))
"""


def measured(real_data, *settings):
    plan = computed(config({"data_folders": [str(real_data)]}, *settings), "own")
    return [Result.load(plan.jobs[own.results[0]].folder).metrics for own in plan.series]


def test_the_zoos_models_have_their_published_figures(here, real_data):
    expected = {
        ("cifar10", "abe_resnet18", "de"): (0.943, 0.0045),
        ("cifar10", "mukhoti_resnet50", "msp"): (0.950, 0.0057),
        ("cifar100", "chen_repvgg", "msp"): (0.775, 0.0336),
        ("imagenet", "timm_senet", "msp"): (0.812, 0.0452),
        ("mmlu_stem", "gemma3_4b_logged", "msp"): (0.5075, 0.1496),
    }
    keys = "datasets", "models", "methods"
    select = [{key: [name] for key, name in zip(keys, cell, strict=True)} for cell in expected]
    for found, (accuracy, gap) in zip(
        measured(real_data, one_table(*select)), expected.values(), strict=True
    ):
        assert found["accuracy"] == approx(accuracy, abs=5e-4)
        assert found["eaurc"] == approx(gap, abs=5e-5)


def resnet20(folder, real_data):
    (folder / "resnet20.py").write_text(RESNET)
    save_file(
        dict(np.load(real_data / "checkpoints/cifar10_resnet20.npz")), folder / "r.safetensors"
    )
    scaling = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
    checkpoints = {"files": {"cifar10_all": "r.safetensors"}, **scaling}
    return {
        "models": {
            "resnet20": {
                "title": "ResNet-20",
                "backbone": "resnet20:ResNet20",
                "checkpoints": checkpoints,
            }
        }
    }


def test_cifar100_as_the_outside_rows_of_a_trained_resnet(here, real_data):
    select = {"datasets": ["cifar10_all"], "models": ["resnet20"], "methods": ["msp", "energy"]}
    metrics = ["inside_accuracy", "inside_eaurc", "outside_auroc", "outside_fpr95"]
    study = one_table(select | {"outside": "cifar100_copy"}, metrics=metrics)
    msp, energy = measured(real_data, study, resnet20(here, real_data))
    assert [msp[name] for name in metrics[:2]] == approx([0.9173, 0.0070], abs=1e-4)
    assert [own[name] for own in (msp, energy) for name in metrics[2:]] == approx(
        [0.860, 0.727, 0.881, 0.584], abs=1e-3
    )


@pytest.mark.real_models
def test_fine_tuning_a_real_encoder_on_a_few_intents(here, real_data):
    parts = pd.read_json(real_data / "clinc150/data_full.json", typ="series")
    rows = pd.DataFrame(parts["val"][:200], columns=["text", "label"])
    rows.to_csv(here / "rows.csv", index=False)
    loader = {"title": "", "loader": "selgap.data.texts:text_table", "source": "rows"}
    settings = {"sources": {"rows": {"path": "rows.csv"}}, "datasets": {"rows": loader}}
    study = one_table({"datasets": ["rows"], "models": ["minilm", "minilm_frozen"]})
    study |= {"offline": False, "training": {"batch_size": 8}}
    assert [own["accuracy"] > 0.9 for own in measured(real_data, study, settings)] == [True] * 2


@pytest.mark.real_models
def test_a_published_classifier_finds_its_classes_by_name(here, real_data):
    classes = {"airplane": ["airliner", "warplane"], "frog": ["bullfrog", "tree frog"]}
    classes |= {"ship": ["container ship", "liner"]}
    others = ["automobile", "bird", "cat", "deer", "dog", "horse", "truck"]
    weights = config().models["timm_resnet18"].weights.model_dump(exclude_none=True)
    model = {"title": "", "weights": weights, "as_is": True, "options": {"class_names": classes}}
    study = one_table(
        {"datasets": ["cifar10_all"], "models": ["theirs"]}, metrics=["inside_accuracy"]
    )
    study["presets"]["own"]["pilot"] = {"of": "none", "rows": 300}
    study["presets"]["none"] = {"description": ""}
    settings = {
        "offline": False,
        "models": {"theirs": model},
        "datasets": {"cifar10_all": {"leave_out": others}},
    }
    (found,) = measured(real_data, study, settings)
    assert found["inside_accuracy"] > 0.75


def test_the_tutorials_score_joins_the_zoos_leaderboards(here, real_data, monkeypatch):
    page = (ROOT / "docs/zoo.md").read_text()
    code, settings = (
        re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "yaml")
    )
    (here / "mine.py").write_text(code)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    plain, joined = (Plan(config(*own), "zoo").jobs for own in ([], [yaml.safe_load(settings)]))
    added = [
        job for address, job in joined.items() if address not in plain and job.stage == "decompose"
    ]
    assert (len(added), all("-third-" in job.name for job in added)) == (10, True)
    select = {"datasets": ["cifar10"], "models": ["chen_repvgg"]}
    found = measured(real_data, one_table(select, against="msp"), yaml.safe_load(settings))
    assert [own["auroc"] > 0.8 for own in found] == [True, True]
