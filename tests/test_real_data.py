import json

import numpy as np
import pytest
from pytest import approx
from scipy.io import loadmat

import selgap
from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.measure import Measurement
from selgap.analysis.scores import msp
from selgap.data import cifar, human_labels
from selgap.data.dataset import Dataset, numbered_split, stratified
from selgap.pipeline.downloads import sources
from selgap.predictions import Predictions

from command import audit
from workflow import Project, config

pytestmark = pytest.mark.real_data


def published(real_data, name):
    stored = np.load(real_data / f"predictions/{name}.npz")
    with np.errstate(divide="ignore"):
        logits = np.log(stored["probs"].astype(np.float64))
    return Predictions(np.arange(len(logits)), stored["labels"], logits), stored["probs"]


def held_out(dataset):
    train = dataset.splits["train"]
    validation, rest = stratified(train.labels, 0.2)
    splits = {"train": train.take(rest), "validation": train.take(validation)}
    return Dataset(dataset.classes, dataset.splits | splits)


@pytest.fixture(scope="module")
def cifar10(real_data):
    return cifar.cifar10(real_data / "cifar10")


def test_saturated_probabilities(real_data):
    rows, probabilities = published(real_data, "cifar10_test_resnet110")
    assert selgap.evaluate(msp(rows), rows.correct).eaurc == approx(0.00499, abs=5e-6)
    assert selgap.evaluate(probabilities.max(1), rows.correct).eaurc == approx(0.00506, abs=5e-6)


def test_the_budget_from_cifar10h(real_data):
    rows, _ = published(real_data, "cifar10_test_resnet110")
    votes = np.load(real_data / "cifar10h/cifar10h-counts.npy")
    budget = selgap.decompose(msp(rows), rows.answers, rows.labels, votes=votes)
    expected = {"noise": 0.0056, "capacity": 0.0004, "ranking": 0.0167, "residual": -0.0178}
    expected |= {"eps_bayes": 0.0222, "eps_approx": 0.0051, "eps_rank": 0.0179}
    assert {term: budget.areas[term] for term in expected} == approx(expected, abs=5e-5)
    assert budget.bounds["eps_rank"] == approx((0.0110, 0.0179), abs=5e-5)


def test_the_audit_gives_that_budget(real_data):
    votes = real_data / "cifar10h/cifar10h-counts.npy"
    budget = audit(real_data / "predictions/cifar10_test_resnet110.npz", "--votes", votes)["budget"]
    expected = {"noise": 0.0056, "capacity": 0.0004, "ranking": 0.0167, "residual": -0.0178}
    assert {term: budget[term]["value"] for term in expected} == approx(expected, abs=5e-5)


def test_learned_gains_or_does_no_harm_on_every_file(real_data):
    ratios = {}
    for path in (real_data / "predictions").glob("*.npz"):
        scores = audit(path)["scores"]
        ratios[path.stem] = scores["learned"]["eaurc"] / scores["msp"]["eaurc"]
    assert max(ratios.values()) <= 1.02
    assert max(ratios["cifar100_test_cleanlab"], ratios["20news_test_cleanlab"]) <= 0.95


@pytest.mark.parametrize("task", ["arc_challenge", "mmlu_global_facts"])
def test_samples_of_lm_evaluation_harness(real_data, task):
    (path,) = real_data.glob(f"lm_eval/samples_{task}_*.jsonl")
    logged = [json.loads(line)["acc"] for line in path.read_text().splitlines()]
    assert audit(path)["accuracy"] == approx(np.mean(logged))


def test_float16_with_exact_zeros(real_data):
    rows, _ = published(real_data, "cifar100_test_cleanlab")
    metrics = Measurement(rows, msp(rows), 10, Bootstrap(rows.ids, 20)).metrics()
    assert (metrics["accuracy"], metrics["eaurc"]) == approx((0.693, 0.0490), abs=5e-5)
    assert not np.isnan(list(metrics.values())).any()


@pytest.mark.parametrize("name", ["cifar10", "cifar100_copy", "cifar10h", "cifar10n", "cifar100n"])
def test_the_shipped_checksums_are_those_of_the_real_files(real_data, name):
    source = config().sources[name]
    assert sources.local_copy(source.folder or name, source.files, [real_data])


def test_cifar10(cifar10):
    train, test = cifar10.splits["train"], cifar10.splits["test"]
    assert train.inputs.shape == (50_000, 32, 32, 3)
    assert [list(train.labels[start : start + 3]) for start in (0, 40_000)] == [
        [6, 9, 9],
        [1, 8, 5],
    ]
    assert list(test.labels[:5]) == [3, 8, 8, 0, 6]
    assert train.inputs.mean(axis=(0, 1, 2)) / 255 == approx([0.4914, 0.4822, 0.4465], abs=1e-4)
    assert list(np.bincount(held_out(cifar10).splits["validation"].labels)) == [1000] * 10


def test_cifar10h(real_data, cifar10):
    votes = human_labels.cifar10h(cifar10, real_data / "cifar10h").subsets["test"].votes
    assert (votes.sum(), (votes.max(1) == votes.sum(1)).sum()) == (511_000, 4393)
    reordered = Dataset([], {"test": cifar10.splits["test"].take(np.arange(10_000)[::-1])})
    with pytest.raises(ValueError, match="official order"):
        human_labels.cifar10h(reordered, real_data / "cifar10h")


def test_cifar10n(real_data, cifar10):
    base = held_out(cifar10)
    subsets = human_labels.cifar10n(base, real_data / "cifar_n").subsets
    assert [len(subset.ids) for subset in subsets.values()] == [10_000, 5000, 2500, 1000]
    label_of = dict(zip(cifar10.splits["train"].ids, cifar10.splits["train"].labels, strict=True))
    wrong = {
        name: 3 - s.votes[np.arange(len(s.ids)), [label_of[id_] for id_ in s.ids]]
        for name, s in subsets.items()
    }
    assert wrong["all"].mean() / 3 == approx(0.1766, abs=0.006)
    assert sorted(wrong["noisiest10"]) == sorted(wrong["all"])[-1000:]
    assert not set(subsets["all"].ids) & set(base.splits["train"].ids)


def test_cifar10n_refuses_the_mirrors_order(real_data, cifar10):
    labels = cifar10.splits["train"].labels.reshape(5, -1)[[3, 2, 1, 4, 0]].ravel()
    shuffled = Dataset(cifar10.classes, {"train": numbered_split("train", labels, labels)})
    with pytest.raises(ValueError, match="clean_label"):
        human_labels.cifar10n(held_out(shuffled), real_data / "cifar_n")


def test_cifar100n(real_data):
    labels = human_labels.read_labels(real_data / "cifar_n/CIFAR-100_human.pt")
    clean = labels["clean_label"]
    assert list(clean[:5]) == [19, 29, 0, 11, 1]
    assert np.mean(labels["noisy_label"] != clean) == approx(0.4020, abs=1e-4)
    base = held_out(Dataset([], {"train": numbered_split("train", clean, clean)}))
    noisiest = human_labels.cifar100n(base, real_data / "cifar_n").subsets["noisiest25"]
    rows = [int(id_.split("/")[1]) for id_ in noisiest.ids]
    assert noisiest.votes is None
    assert (labels["noisy_coarse_label"] != labels["clean_coarse_label"])[rows].all()


def test_the_real_cars_devkit(real_data, tmp_path):
    from selgap.data.cars import stanford_cars

    devkit = real_data / "stanford_cars/devkit"
    (tmp_path / "devkit").symlink_to(devkit)
    labelled = tmp_path / "cars_test_annos_withlabels.mat"
    labelled.symlink_to(devkit / "cars_test_annos.mat")
    with pytest.raises(ValueError, match="has no classes"):
        stanford_cars(tmp_path)
    labelled.unlink()
    labelled.symlink_to(devkit / "cars_train_annos.mat")
    cars = stanford_cars(tmp_path)
    stored = loadmat(labelled, squeeze_me=True)["annotations"]["class"]
    assert list(cars.splits["train"].labels + 1) == list(stored)
    assert (len(cars.classes), len(stored)) == (196, 8144)


def test_the_pipeline_on_cifar10_without_a_network(real_data, tmp_path):
    short = {"train_rows": 4000, "training": {"epochs": 3}}
    project = Project(tmp_path, {"preset": "cpu", "seeds": 2, "datasets": {"cifar10_short": short}})
    project.environment["SELGAP_DATA"] = str(real_data)
    left_out = ["moons_033", "sat", "logistic", "dinov2", "arc_sample", "mmlu_sample"]
    project.run("budget", "bound", offline=True, bootstrap_draws=50, exclude=left_out)
    both = [*project.table("cpu", "budget"), *project.table("cpu", "bound")]
    rows = [row for row in both if row["evaluate_on"] == "cifar10h"]
    by_metric = {row["metric"]: row for row in rows if row["method"] == "msp"}
    terms = sum(
        float(by_metric[term]["value"]) for term in ("noise", "capacity", "ranking", "residual")
    )
    assert terms == approx(float(by_metric["eaurc"]["value"]))
    # The noise term is a property of the votes, and so the same as for any other model.
    assert float(by_metric["noise"]["value"]) == approx(0.0056, abs=5e-5)
    assert {row["status"] for row in rows if row["method"] == "sat"} == {"not run"}
