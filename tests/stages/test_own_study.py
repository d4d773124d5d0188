"""A user's own study gives a right result or an error."""

import json
import re
import shutil

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from safetensors.torch import save_file

from selgap.data import images, tables
from selgap.data.copies import same_records
from selgap.data.dataset import Dataset
from selgap.pipeline.config.loading import read_config
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import Result
from selgap.pipeline.store.fingerprint import Code

import miniatures as mini
from workflow import MOONS, ROOT, computed, config, merged, one_table, photo_dataset

TABLE = {
    "sources": {"rows": {"path": "rows.csv"}},
    "datasets": {
        "rows": {
            "title": "",
            "loader": "selgap.data.tables:table",
            "source": "rows",
            "training": {"epochs": 60, "learning_rate": 0.1, "history": 0},
        }
    },
}
ON_TABLE, ON_PHOTOS = ({"datasets": [name], "models": ["mlp"]} for name in ("rows", "photos"))


def job_of(plan, stage):
    return next(job for job in plan.jobs.values() if job.stage == stage)


def recipe(*settings, select=MOONS):
    return job_of(Plan(config(one_table(select), *settings), "own"), "train").settings.recipe


def accuracy(plan):
    return Result.load(job_of(plan, "decompose").folder).metrics["accuracy"]


def test_the_example_of_a_new_study_takes_effect(here):
    example = (ROOT / "config.example.yaml").read_text()
    (here / "config.yaml").write_text(re.sub(r"(?m)^# (models:|  mlp:)", r"\1", example))
    rate = yaml.safe_load((here / "config.yaml").read_text())["models"]["mlp"]["training"]
    for settings, expected in ((read_config(), {rate["learning_rate"]}), (config(), {0.1, 0.05})):
        runs = [job for job in Plan(settings, "quick").jobs.values() if job.stage == "train"]
        assert {run.settings.recipe.learning_rate for run in runs if "mlp" in run.name} == expected


def test_what_the_user_sets_beats_what_is_shipped():
    assert recipe().epochs == 40
    assert recipe({"training": {"epochs": 200}}).epochs == 200  # though that is the default too
    on_cifar = {"datasets": ["cifar10"], "models": ["resnet18"]}
    own = {"models": {"resnet18": {"training": {"learning_rate": 0.5}}}}
    assert recipe(own, select=on_cifar).learning_rate == 0.5
    assert recipe(own, select=on_cifar | {"methods": ["recommended"]}).learning_rate == 0.04


def test_a_copy_of_the_shipped_config_counts_only_where_it_was_edited():
    copy = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert recipe(copy) == recipe()
    assert recipe(merged(copy, {"training": {"epochs": 7}})).epochs == 7


def test_one_key_on_both_a_model_and_its_dataset():
    both = {
        "models": {"mlp": {"training": {"optimiser": "adamw", "learning_rate": 1e-4}}},
        "datasets": {"moons": {"training": {"learning_rate": 0.05}}},
    }
    with pytest.raises(ValueError, match=r"`models\.mlp\.training_on\.moons\.learning_rate`"):
        recipe(both)
    settled = {"models": {"mlp": {"training_on": {"moons": {"learning_rate": 1e-3}}}}}
    assert recipe(both, settled).learning_rate == 1e-3


def write_table(path, copies, count=300):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(2, size=count), rng.normal(size=(count, 12)).round(3)])
    head = ",".join(["label", *(f"x{number}" for number in range(12))])
    rows = rng.permutation(np.repeat(rows, copies, axis=0))
    np.savetxt(path, rows, "%g", ",", header=head, comments="")


def write_photos(folder, copies, count=60, seed=0):
    rng = np.random.default_rng(seed)
    for number in range(count):
        picture = Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8))
        (folder / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        for copy in range(copies):  # in two formats, so that their bytes differ
            picture.save(folder / "ab"[number % 2] / f"{number}-{copy}.{('png', 'bmp')[copy % 2]}")


@pytest.mark.parametrize("kind", ["table", "photos"])
def test_copies_of_a_row_with_a_random_label_cannot_be_predicted(here, kind):
    write_table("rows.csv", 4)
    write_photos(here / "photos", 4, count=300 * (kind == "photos"))
    settings = (TABLE, one_table(ON_TABLE))
    if kind == "photos":
        settings = photo_dataset(epochs=60), one_table(ON_PHOTOS)
    plan = computed(config(*settings), "own")
    assert 0.3 < accuracy(plan) < 0.7
    splits = Dataset.load(job_of(plan, "prepare").folder).splits
    rows = {name: [row.tobytes() for row in own.inputs] for name, own in splits.items()}
    assert {name: len(own) for name, own in rows.items()} == {
        "train": 4 * 216,
        "test": 60,
        "validation": 24,
    }
    assert len({row for own in rows.values() for row in own}) == 300


def test_copies_of_test_images_in_the_users_own_training_folder(here):
    write_photos(here / "photos/train", 1)
    write_photos(here / "photos/test", 1, count=10)
    plan = computed(config(photo_dataset(1), one_table(ON_PHOTOS)), "own")
    splits = Dataset.load(job_of(plan, "prepare").folder).splits
    assert len(splits["train"].ids) + len(splits["validation"].ids) == 50
    assert len(splits["test"].ids) == 10


@pytest.mark.parametrize(
    ("values", "columns", "copies", "are_copies"),
    [(2, 2, 1, False), (10, 1, 1, False), (20, 2, 1, False), (10, 3, 4, True), (2, 30, 2, True)],
)
def test_separate_cases_that_coincide_are_no_copies(values, columns, copies, are_copies):
    table = np.repeat(np.random.default_rng(0).integers(values, size=(250, columns)), copies, 0)
    distinct = len(np.unique(same_records(list(table.T), table.astype(float))))
    assert distinct == (len(np.unique(table, axis=0)) if are_copies else len(table))


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        ("train val", {"train": "train", "test": "val"}),
        ("Training Testing", {"train": "Training", "test": "Testing"}),
        ("train valid test", {"train": "train", "validation": "valid", "test": "test"}),
        ("train", {"train": "train", "test": "train"}),
    ],
)
def test_folders_that_are_named_like_splits(tmp_path, folders, splits):
    for seed, name in enumerate(folders.split()):
        write_photos(tmp_path / name, 1, 10, seed)
    dataset = images.image_folder(tmp_path, 8)
    assert dataset.classes == ["a", "b"]
    assert {name: own.ids[0].split("/")[0] for name, own in dataset.splits.items()} == splits


def test_a_train_may_be_a_class_but_not_beside_val(tmp_path):
    write_photos(tmp_path, 1, 10)
    (tmp_path / "a").rename(tmp_path / "train")
    assert images.image_folder(tmp_path, 8).classes == ["b", "train"]
    (tmp_path / "b").rename(tmp_path / "val")
    with pytest.raises(ValueError, match="named like splits"):
        images.image_folder(tmp_path, 8)


def test_tables_named_train_and_val(tmp_path):
    write_table(tmp_path / "train.csv", 1, 40)
    write_table(tmp_path / "val.csv", 1, 10)
    assert len(tables.table(tmp_path).splits["test"].ids) == 10


@pytest.mark.parametrize("fault", [None, "copies", "folders"])
def test_only_a_study_that_an_earlier_release_split_wrongly_runs_again(here, fault):
    write_photos(here / ("photos/train" if fault == "folders" else "photos"), 1, 20)
    write_photos(here / "photos/val", 1, 10 * (fault == "folders"), seed=1)
    settings = config(photo_dataset(1), one_table(ON_PHOTOS))
    first = job_of(computed(settings, "own"), "prepare")
    for name in ("receipt.json", ".receipt.json"):  # as that release left it
        receipt = json.loads((first.folder / name).read_text())
        (first.folder / name).write_text(json.dumps(receipt | {"facts": {}}))
    if fault == "copies":
        train, test = (first.folder / f"data/{name}.inputs.npy" for name in ("train", "test"))
        np.save(test, np.load(train)[:4])
    again = job_of(computed(settings, "own"), "prepare")
    assert (again.address != first.address) == bool(fault)
    if fault:
        shutil.rmtree(first.folder)
    assert job_of(Plan(settings, "own"), "prepare").address == again.address


@pytest.mark.parametrize(
    "setting",
    [
        "import settings\nsettings.WIDTH = {}",
        "import settings as s\ns.WIDTH *= {}",
        "import settings\nsetattr(settings, 'WIDTH', {})",
        "from settings import configure\nconfigure({})",
        "from settings import configure\nDONE = configure({})",
        "import os\nos.environ['WIDTH'] = '{}'",
    ],
)
def test_a_module_that_sets_a_constant_of_another(here, setting):
    (here / "settings.py").write_text(
        "WIDTH = 8\nDEPTH = 1\ndef configure(width):\n    global WIDTH\n    WIDTH = width\n"
    )
    (here / "net.py").write_text("import settings, setup\ndef build(_):\n    return settings.WIDTH")

    def fingerprint(text):
        (here / "setup.py").write_text(text)
        return Code().fingerprint("net:build")

    assert fingerprint(setting.format(2)) != fingerprint(setting.format(256))
    harmless = "import settings\nsettings.DEPTH = 2\nprint(settings.WIDTH)\nX = len([1])"
    assert fingerprint(harmless) == fingerprint("")


def test_an_edited_copy_of_a_source_without_checksums(here):
    mini.cifar100(here / "data/cifar100")
    select = {"datasets": ["cifar100"], "models": ["logistic"]}
    short = {"data_folders": ["data"], "training": {"epochs": 1, "history": 0}}
    settings = config(one_table(select), short)
    first = job_of(computed(settings, "own"), "train").address
    file = here / "data/cifar100/cifar-100-binary/test.bin"
    original = file.read_bytes()
    (file.parent / "notes.txt").write_text("A further file changes nothing.")
    assert job_of(Plan(settings, "own"), "train").address == first
    file.write_bytes(original[:3074] * 5)
    edited = computed(settings, "own")
    assert job_of(edited, "train").address != first
    assert Result.load(job_of(edited, "decompose").folder).rows == 5
    file.write_bytes(original)
    assert job_of(Plan(settings, "own"), "train").address == first


def test_files_that_are_links_into_a_cache(here):
    """Hugging Face's cache keeps each file under its checksum, without an ending."""
    write_table("1f3a", 1)
    save_file({"weight": torch.ones(2, 12), "bias": torch.zeros(2)}, "9c0e")
    (here / "rows.csv").symlink_to("1f3a")
    (here / "model.safetensors").symlink_to("9c0e")
    (here / "cached.py").write_text(
        "from torch import nn\ndef net(_):\n    return nn.Linear(12, 2)"
    )
    checkpoints = {"files": {"rows": "model.safetensors"}, "mean": [0], "std": [1]}
    model = {"models": {"own": {"title": "", "backbone": "cached:net", "checkpoints": checkpoints}}}
    plan = computed(config(TABLE, model, one_table(ON_TABLE | {"models": ["own"]})), "own")
    assert 0.3 < accuracy(plan) < 0.7


@pytest.mark.parametrize(
    ("select", "table", "message"),
    [
        ({}, {"metrics": ["eauc"]}, "Unknown metric `eauc`.* Did you mean `eaurc`"),
        ({}, {"metrics": ["mmd"]}, "It needs `of: shift`"),
        ({"splits": ["sheer"]}, {}, "no split `sheer`. Did you mean `shear`"),
        ({"datasets": ["cifar10_all"], "splits": ["validation"]}, {}, "no split `validation`"),
        ({"datasets": ["cifar10"], "evaluate_on": "cifar10c", "splits": ["s9"]}, {}, "no split"),
        ({"datasets": ["arc"], "models": ["flan_t5_small"], "splits": ["dev"]}, {}, "no split"),
        ({"datasets": ["rows"], "splits": ["val"]}, {}, "no split `val`"),
    ],
)
def test_an_unknown_metric_or_split_stops_the_plan(here, select, table, message):
    write_table("rows.csv", 1)
    with pytest.raises(ValueError, match=message):
        Plan(config(TABLE, one_table(MOONS | select, **table)), "own")


def test_a_split_that_only_the_loader_can_deny_stops_the_run_before_any_training(here):
    settings = config(
        one_table({"datasets": ["moons_010"], "models": ["mlp"], "splits": ["shear"]})
    )
    with pytest.raises(ValueError, match="no split `shear`"):
        computed(settings, "own")
    assert not (here / "runs/train").exists()


@pytest.mark.parametrize(("header", "is_again"), [("correct", False), ("answer,references", True)])
def test_only_answers_that_an_earlier_release_judged_are_read_again(here, header, is_again):
    cells = ["a,a", "a,b"] if is_again else ["1", "0"]
    (here / "log.csv").write_text(f"confidence,{header}\n0.9,{cells[0]}\n0.8,{cells[1]}\n")
    model = {"title": "Theirs", "files": {"digits": {"test": "log.csv"}}}
    select = {"datasets": ["digits"], "models": ["theirs"], "methods": ["msp"]}
    settings = config({"imported_models": {"theirs": model}}, one_table(select))
    first = job_of(computed(settings, "own"), "read")
    assert job_of(computed(settings, "own"), "read").address == first.address
    for name in ("receipt.json", ".receipt.json"):  # as that release left it
        receipt = json.loads((first.folder / name).read_text())
        (first.folder / name).write_text(json.dumps(receipt | {"facts": {}}))
    assert (job_of(computed(settings, "own"), "read").address != first.address) == is_again
