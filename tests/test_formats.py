"""What was stored once must always open. Never regenerate the files in formats/."""

from pathlib import Path

import numpy as np
import pytest
import torch

from selgap import Policy
from selgap.data.annotations import Annotations
from selgap.data.dataset import Dataset
from selgap.data.questions import Question, QuestionSet
from selgap.files import FORMATS, atomic, read_json
from selgap.pipeline.results import Result
from selgap.pipeline.store import configs, importing, receipts
from selgap.predictions import Predictions
from selgap.runtime.checkpoints import Checkpoints
from selgap.runtime.records import Network, Objective
from selgap.vision.classifier import Classifier

STORED = Path(__file__).parent / "formats"
TRAINED = ["training.json", "weights.safetensors"]


def test_every_version_of_every_format_has_a_sample():
    versions = {f"{kind}-{v}" for kind, last in FORMATS.items() for v in range(1, last + 1)}
    assert {path.name for path in STORED.iterdir()} == versions


def test_predictions_and_annotations():
    rows = Predictions.load(STORED / "predictions-1/test.npz")
    assert rows.logits.tolist() == [[2, 0], [1, -np.inf]]
    assert (rows.correct.tolist(), rows.provenance) == ([True, False], {"run": "x"})
    row = Annotations.load(STORED / "annotations-1").subsets["hard"].select(rows)
    parts = (
        row.ids,
        row.votes,
        row.posterior,
        row.features,
        row.groups["site"],
        row.scores["keep_odds"],
    )
    assert [part.tolist()[0] for part in parts] == ["b", [1, 2], [0.25, 0.75], [2], "=1", np.inf]


def test_stated_predictions_and_their_policy():
    rows = Predictions.load(STORED / "predictions-2/test.npz")
    assert (rows.logits.argmax(axis=1).tolist(), rows.answers.tolist()) == ([0, 0], [0, 1])
    policy = Policy.load(STORED / "policy-2/msp.json")
    accepted = policy.accept({"y_prob": [0.011, 0.011, 0.989], "y_pred": [0, 1, 1]})
    assert accepted.tolist() == [True, False, True]


def test_policies_by_class_and_group_and_with_witnesses():
    by_group, stacked = (
        Policy.load(STORED / f"policy-3/{name}.json") for name in ("by_group", "stacked")
    )
    rows = {"prob_fraud": [0.00102, 0.49123, 0.51234, 0.00323], "site": list("aaab")}
    assert by_group.accept(rows).tolist() == [True, False, True, True]
    own, other = np.array([[[9.12345678, 0]] * 2, [[9.12345678, 0], [0, 0.12345678]]])
    accepted = stacked.accept({"logits": own, "features": other * [[1], [50]]}, witness=other)
    assert accepted.tolist() == [True, False]
    assert read_json("monitor", STORED / "monitor-1/monitor.json")["verdict"] == "steady"


def test_a_cascade():
    policy = Policy.load(STORED / "policy-4/cascade.json")
    decided = policy.decide([0.9123, 0.1234, 0.1234], [0.1234, 0.9123, 0.1234])
    assert (list(decided.tier), list(decided.decision)) == ([0, 1, ""], ["accept"] * 2 + ["defer"])
    assert read_json("cascade", STORED / "cascade-1/cascade.json")["decision"]["cost"] == 2.8225


def test_results_and_data():
    result = Result.load(STORED / "result-1")
    assert (result.rows, result.metrics["eaurc"], list(result.draws["eaurc"])) == (
        2,
        0.125,
        [0.1, 0.2],
    )
    assert np.isnan(result.metrics["auroc"])
    split = Dataset.load(STORED / "dataset-1").splits["test"]
    assert (split.inputs.tolist(), list(split.groups["site"])) == ([[1, 2], [3, 4]], ["p", "q"])
    expected = Question("q", "Sky?", ["blue", "None"], 0, "colours")
    assert QuestionSet.load(STORED / "questions-1").splits == {"test": [expected]}


def test_records():
    first, second = (receipts.read(STORED / f"receipt-{version}") for version in (1, 2))
    assert (first.settings["seed"], first.files) == (0, None)
    assert (second.settings["seed"], sorted(second.files)) == (0, TRAINED)
    assert read_json("kept", STORED / "kept-1/kept.json")["aliases"]["mine:score"] == {"new": "old"}
    assert read_json("training", STORED / "training-1/training.json")["losses"] == [0.5]


def test_bundles_and_configs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundle = STORED / "bundle-1/bundle.zip"
    assert importing.merge(bundle, importing.verify(bundle)) == {"finished": 2, "recorded": 2}
    (predictions,) = tmp_path.glob("runs/predict/*/test.npz")
    assert Predictions.load(predictions).logits.shape == (20, 2)
    (tmp_path / "runs/configs.json").write_bytes((STORED / "configs-1/configs.json").read_bytes())
    assert configs.recorded() == [configs.Variant(["small.yaml"], {"seeds": 1})]


def test_policies_and_audits():
    logits = np.array([[9.0, 0, 0], [0, 9, 0], [0, 1, 0.5], [0, 0, 5]])
    decisions = {
        path.stem: Policy.load(path).accept(logits).tolist()
        for path in STORED.glob("policy-1/*.json")
    }
    sure = [True, True, False, True]
    assert decisions == {"msp": sure, "temp": sure, "learned": [False, *sure[1:]]}
    assert read_json("audit", STORED / "audit-1/audit.json")["scores"]["confidence"][
        "eaurc"
    ] == pytest.approx(0.125)


@pytest.mark.parametrize("file", ["weights.safetensors", "checkpoint.pt"])
def test_weights_and_checkpoints(file):
    parts = (
        Network("selgap.vision.models:linear", {}),
        Objective("selgap.vision.objectives:CrossEntropy", {}),
    )
    model, path = Classifier(*parts, torch.rand(3, 2), 2, 2, None), STORED / "training-1" / file
    if file == "checkpoint.pt":
        assert Checkpoints(path, 0, model=model).resume()["step"] == 3
    else:
        model.restore(path)
    assert model(torch.tensor([[1.0, 10]])).tolist() == [[21, 43]]


def test_a_newer_version_and_a_pickle_are_refused(tmp_path):
    np.savez(tmp_path / "newer.npz", header='{"format": "predictions", "version": 99}')
    with pytest.raises(ValueError, match="Upgrade selgap"):
        Predictions.load(tmp_path / "newer.npz")
    header = '{"format": "predictions", "version": 1}'
    np.savez(tmp_path / "pickled.npz", header=header, ids=np.array([{}], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        Predictions.load(tmp_path / "pickled.npz")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"ids": [7, 7]}, "ids: row 1 is 7"),
        ({"labels": [0, 2]}, "labels: row 1 is 2"),
        ({"logits": None}, "either logits"),
        ({"votes": [[1, 1, 1]] * 2}, "numbers of classes differ"),
        ({"groups": {"site": ["a"]}}, "site has 1 rows"),
    ],
)
def test_predictions_are_checked_when_built(fields, message):
    with pytest.raises(ValueError, match=message):
        Predictions(**{"ids": [1, 2], "labels": [0, 1], "logits": [[1, 0], [0, 1]]} | fields)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def write():
        with atomic(tmp_path / "file") as scratch:
            scratch.write_text("half")
            raise OSError

    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError):  # noqa: PT011
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_policy_on_entropy_opens_under_either_name_of_that_score():
    earlier, later = (Policy.load(STORED / f"policy-{n}/entropy.json") for n in (3, 4))
    assert earlier == later
    assert later.accept([[9, 0, 0], [0.1, 0, 0]]).tolist() == [True, False]
