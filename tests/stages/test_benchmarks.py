"""What a researcher adds without code: public predictions, shifts, text, models and metrics."""

import csv
import shutil
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import timm
import torch
import transformers
from PIL import Image
from pytest import approx

from selgap.data.dataset import Dataset
from selgap.data.others import as_shift
from selgap.data.texts import Texts, decoded, text_table
from selgap.errors import InputError
from selgap.pipeline.outputs import tables
from selgap.pipeline.outputs.series import without_impossible
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import LAST_LAYER, read_split
from selgap.pipeline.store.exporting import Manifest, export
from selgap.vision.hub import matched

import miniatures as mini
import tiny_models
from command import refusal, selgap
from workflow import MOONS, SHIPPED, computed, config, one_table, photo_dataset

PHOTOS = {"datasets": ["photos"], "models": ["mlp"]}


def table_of(*settings):
    plan = computed(config(*settings), "own")
    return plan, tables.build(
        "", without_impossible(plan.outputs["table", "own_table"].job.settings)
    )


def values(table, key="method"):
    return {(own[key], own["metric"]): own["value"] for own in table.records}


def folders(plan, stage):
    return [job.folder for job in plan.jobs.values() if job.stage == stage]


def photos(folder, classes, count=12, side=8, seed=0):
    """Each class has its own level of red."""
    rng = np.random.default_rng(seed)
    for name, red in classes.items():
        for row in range(count):
            pixels = rng.integers(40, size=(side, side, 3)) + np.array([red, 0, 0])
            mini.put(folder / name / f"{row}.png", mini.encoded(pixels.astype(np.uint8)))


@pytest.fixture
def pets(here):
    for seed, split in enumerate(["train", "test"]):
        photos(here / "photos" / split, {"cat": 0, "dog": 200}, seed=seed)
    return photo_dataset(30)


def test_a_further_folder_is_a_split_and_may_lack_classes(here, pets):
    photos(here / "photos/Test.v2", {"dog": 0}, seed=5)
    shutil.copytree(here / "photos/train", here / "photos/train.old")
    table = table_of(one_table(PHOTOS | {"splits": ["test", "test_v2"]}), pets)[1]
    found = values(table, "split")
    assert (found["test", "accuracy"], found["test_v2", "accuracy"]) == (1, 0)


def test_an_image_folder_is_a_shift_whose_classes_go_by_name(here, pets):
    photos(here / "night", {"Dog": 200, "cat": 0}, side=20, seed=5)  # these sort the other way
    mini.put(here / "night/cat/copy.png", (here / "photos/train/cat/0.png").read_bytes())
    night = {
        "title": "",
        "loader": "selgap.data.images:image_folder",
        "source": "night",
        "options": {"side": 8},
    }
    shift = {"sources": {"night": {"path": "night"}}, "shifts": {"night": night}}
    pets["datasets"]["photos"]["validation"] = 0
    (record, *_) = table_of(one_table(PHOTOS | {"evaluate_on": "night"}), pets, shift)[1].records
    assert (record["value"], record["rows"]) == (1, 24)
    photos(here / "night", {"eel": 100}, seed=11)
    with pytest.raises(InputError, match="has the class `eel`"):
        table_of(one_table(PHOTOS | {"evaluate_on": "night"}), pets, shift)
    photos(here / "photos/train", {"eel": 100}, seed=9)
    pets["datasets"]["photos"]["leave_out"] = ["eel"]
    (record, *_) = table_of(one_table(PHOTOS | {"evaluate_on": "night"}), pets, shift)[1].records
    assert (record["value"], record["rows"]) == (24 / 36, 36)


def test_one_line_makes_another_dataset_the_outside_rows(here, pets):
    photos(here / "wild", {"cat": 0, "eel": 100, "fox": 110}, count=20, side=20, seed=7)
    wild = pets["datasets"]["photos"] | {"source": "wild", "title": "Wild", "options": {"side": 12}}
    other = {"sources": {"wild": {"path": "wild"}}, "datasets": {"wild": wild}}
    metrics = ["accuracy", "inside_accuracy", "outside_auroc", "outside_fpr95"]
    plan, table = table_of(one_table(PHOTOS | {"outside": "wild"}, metrics=metrics), pets, other)
    assert [own["value"] for own in table.records] == [24 / 32, 1, 1, 0]
    assert "Photos with Wild outside" in table.notes[0]
    assert folders(plan, "train") == folders(Plan(config(one_table(PHOTOS), pets), "own"), "train")


def test_a_plain_folder_of_images_as_the_outside_rows(here, pets):
    photos(here, {"junk": 100}, side=5, seed=3)
    junk = {"sources": {"junk": {"path": "junk"}}}
    (record, *_) = table_of(one_table(PHOTOS | {"outside": "junk"}), pets, junk)[1].records
    assert (record["value"], record["rows"]) == (24 / 36, 36)


@pytest.mark.parametrize(
    ("select", "table", "cause"),
    [
        ({"outside": "digitz"}, {}, "Did you mean `digits`"),
        ({"outside": "digits", "evaluate_on": "generated"}, {}, "not both"),
        ({"outside": "digits"}, {}, "vectors of one length"),
        ({}, {"drop": ["cots"]}, "has only"),
        ({}, {"against": "msp", "changes": ["nll"]}, "Unknown metric `nll` in the `changes`"),
        ({}, {"metrics": ["risk_at_80", "copy"]}, "two columns are called"),
    ],
)
def test_mistakes_are_named(here, select, table, cause):
    with pytest.raises(InputError, match=cause):
        table_of(
            one_table(MOONS | select, **table),
            {"metrics": {"copy": SHIPPED[1]["metrics"]["risk_at_80"]}},
        )


def test_an_own_metric_has_a_paired_change_and_moves_no_other_job(here):
    (here / "signed.py").write_text(
        "def lead(scores, rows, by):\n    return by * scores[rows.correct].mean()\n"
    )
    lead = {"title": "Lead", "definition": "signed:lead", "options": {"by": -1}, "better": "lower"}
    metrics = {"lead": lead, "flat": lead | {"title": "Flat", "options": {"by": 0}}}
    shown = {"against": "msp", "metrics": list(metrics), "changes": ["lead", "risk_at_80"]}
    settings = {"metrics": metrics, "compare": ["temp"], "training": {"epochs": 2}}
    plan, table = table_of(one_table(MOONS, **shown), settings)
    rows = read_split(folders(plan, "predict")[0], "test")
    found = {(own["method"], own["metric"]): own for own in table.records}
    own = found["msp", "lead"]
    assert (
        own["low"] < own["value"] == approx(-abs(np.diff(rows.logits))[rows.correct].mean(), 1e-5)
    )
    assert own["high"] < 0
    assert found["msp", "flat"]["value"] == 0
    assert np.isnan(found["msp", "flat"]["low"])
    change = found["temp", "lead_change"]
    assert change["value"] == approx(found["temp", "lead"]["value"] - own["value"])
    assert change["high"] - change["low"] < own["high"] - own["low"]
    assert found["temp", "risk_at_80_change"]["high"] == 0  # with two classes, it ranks alike
    assert "Lead minus MSP's" in table.rows[0]
    assert folders(plan, "predict") == folders(
        Plan(config(one_table(MOONS), settings), "own"), "predict"
    )


def test_scores_get_the_last_layer_that_made_the_logits(here):
    methods = {
        "sat_vim": {"title": "", "objective": "sat"},
        "de_vim": {"title": "", "ensemble": True},
    }
    vim = {"fit": "selgap.analysis.last_layer:vim", "last_layer": True}
    settings = {
        "methods": {name: own | vim for name, own in methods.items()},
        "training": {"epochs": 2},
    }
    plan, table = table_of(one_table(MOONS | {"methods": ["react", *methods]}), settings)
    assert [row["E-AURC"] == "not run" for row in table.rows] == [False, False, True]
    for job in (job for job in plan.jobs.values() if "last_layer" in job.inputs):
        layer, rows = (
            np.load(job.input("last_layer") / LAST_LAYER),
            read_split(job.input("predictions"), "test"),
        )
        assert rows.features @ layer[:, :-1].T + layer[:, -1] == approx(rows.logits, abs=1e-4)
    export(plan.work(), Manifest("own", "predictions", "", {}, {}), here / "own.zip")
    assert any(name.endswith(LAST_LAYER) for name in ZipFile(here / "own.zip").namelist())


def test_public_predictions_are_downloaded_and_checked(here, server):
    logits = np.random.default_rng(0).normal(size=(60, 3))
    arrays = {
        "one/scores.npy": logits,
        "two/scores.npy": np.where(np.arange(60) < 45, logits.argmax(1), logits.argmin(1)),
    }
    for name, array in arrays.items():
        (server.folder / name).parent.mkdir()
        np.save(server.folder / name, array)
    files = {
        f"model/{new}": mini.checksum(server.folder / old)
        for new, old in zip(("logits.npy", "labels.npy"), arrays, strict=True)
    }
    origin = {"unpack": None, "downloads": dict.fromkeys(f"{server.url}/{name}" for name in arrays)}
    model = {"title": "", "source": "theirs", "titles": {"pets": "Pets"}}
    model |= {
        key: {"pets": {"test": name}} for key, name in zip(("files", "labels"), files, strict=True)
    }
    settings = {
        "sources": {"theirs": {"files": files, "origins": [origin]}},
        "imported_models": {"theirs": model},
    }
    select = one_table({"datasets": ["pets"], "models": ["theirs"]}) | {"offline": False}
    assert table_of(select, settings)[1].records[0]["value"] == 0.75
    assert table_of(select, settings, {"exclude": ["theirs"]})[1].records[0]["status"] == "not run"


def test_each_download_of_the_zoo_is_pinned_and_has_a_checked_file():
    sources = [own for name, own in config().sources.items() if name.startswith("zoo_")]
    assert len(sources) == 5
    for source in sources:
        assert all(source.files.values())
        commits = [url.split("/")[5] for url in source.origins[0].downloads]
        assert [len(commit) for commit in commits] == [40] * len(source.files)


def reviews(path, count=120):
    words = {"bad": ["awful", "Übel", "dull"], "good": ["great", "très bon", "fine"]}
    rng = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [
            (f"{rng.choice(words[own])},\n{row}", own)
            for row, own in enumerate(["bad", "good"] * (count // 2))
        ]
        csv.writer(file).writerows([("Text", "label"), *rows])
    loader = {"title": "", "loader": "selgap.data.texts:text_table", "source": "reviews"}
    return {"sources": {"reviews": {"path": path.name}}, "datasets": {"reviews": loader}}


def test_texts_come_back_as_they_were_and_copies_stay_together(here):
    assert decoded(Texts(["añb", "", "ab€"], 4)[np.arange(3)]) == ["añb", "", "ab"]
    texts = [form.format(row) for row in range(40) for form in ("Case {}", "case  {} ")]
    pd.DataFrame({"text": texts, "label": np.arange(80) // 40}).to_csv(here / "rows.csv")
    train, test = (
        {int(text.split()[1]) for text in decoded(own.inputs[np.arange(len(own.labels))])}
        for own in text_table(here / "rows.csv").splits.values()
    )
    assert (len(train), len(test), train & test) == (32, 8, set())


def test_a_shift_of_texts_loses_the_copies_of_training_rows(here):
    reviews(here / "reviews.csv")
    pd.read_csv(here / "reviews.csv").map(str.upper).to_csv(here / "loud.csv", index=False)
    base = text_table(here / "reviews.csv")
    shifted = as_shift(base, text_table(here / "loud.csv", test_share=1), []).splits["test"]
    assert shifted.ids.tolist() == base.splits["test"].ids.tolist()


def test_texts_that_were_misread_or_have_no_true_labels_are_refused(here):
    rows = [f"text {row}\t{'ab'[row % 2]}" for row in range(40)]
    quoted = [*rows[:5], '"so\ta', *rows[5:9], 'he said"\tb', *rows[9:]]
    (here / "rows.tsv").write_text("\n".join(["text\tlabel", *quoted]))
    with pytest.raises(InputError, match="stray quote"):
        text_table(here / "rows.tsv")
    (here / "parts").mkdir()
    settings = reviews(here / "parts/train.csv") | {"sources": {"reviews": {"path": "parts"}}}
    (here / "parts/test.csv").write_text("text,label\none,-1\ntwo,-1")
    with pytest.raises(InputError, match="no training row has, such as `-1`"):
        table_of(one_table({"datasets": ["reviews"], "models": ["mlp"]}), settings)


def bert(folder, kind=transformers.BertModel, **more):
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    torch.manual_seed(0)
    kind(
        transformers.BertConfig(vocab_size=410, initializer_range=0.2, **sizes, **more)
    ).save_pretrained(folder)
    tiny_models.tokenizer().save_pretrained(folder)
    return {"huggingface": None, "path": folder.name}


def test_a_text_encoder_learns_frozen_or_fine_tuned(here):
    own = {
        "weights": bert(here / "bert"),
        "training": {"epochs": 15, "learning_rate": 0.003, "batch_size": 8},
    }
    settings = reviews(here / "reviews.csv") | {"models": {"minilm": own, "minilm_frozen": own}}
    select = {"datasets": ["reviews"], "models": ["minilm", "minilm_frozen"]}
    table = table_of(
        one_table(select, select | {"models": ["minilm"], "methods": ["with_mixup", "with_tta2"]}),
        settings,
    )[1]
    assert [float(row["Accuracy"].split()[0]) > 0.9 for row in table.rows[:2]] == [True] * 2
    assert [row["Accuracy"] for row in table.rows[2:]] == ["not run"] * 2
    with pytest.raises(InputError, match="reads no text"):
        table_of(one_table(select | {"models": ["cnn"]}), settings)


def as_is(weights, dataset, *settings, **options):
    model = {"title": "", "weights": weights, "as_is": True, "options": options}
    select = one_table({"datasets": [dataset], "models": ["theirs"], "methods": ["msp", "react"]})
    plan, table = table_of(select, {"models": {"theirs": model}}, *settings)
    assert not folders(plan, "train")
    split = Dataset.load(folders(plan, "prepare")[0]).splits["test"]
    return split.inputs[:], read_split(folders(plan, "predict")[0], "test").logits, table


def test_a_text_classifier_as_it_is(here):
    names = {0: "GOOD", 1: "NEUTRAL", 2: "BAD"}
    weights = bert(here / "bert", transformers.BertForSequenceClassification, id2label=names)
    inputs, logits, table = as_is(weights, "reviews", reviews(here / "reviews.csv"))
    network = transformers.AutoModelForSequenceClassification.from_pretrained("bert")
    alone = [
        network(**tiny_models.tokenizer()(text, return_tensors="pt")).logits[0].tolist()
        for text in decoded(inputs)
    ]
    assert logits == approx(np.array(alone)[:, [2, 0]], abs=1e-4)
    assert table.rows[1]["E-AURC"] != "not run"


def test_an_image_classifier_of_transformers_as_it_is(here, pets):
    names = dict(enumerate(["beagle", "tabby, tabby cat, cat", "collie", "eel"]))
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    settings = transformers.ViTConfig(
        image_size=16, patch_size=8, id2label=names, initializer_range=0.2, **sizes
    )
    network = transformers.ViTForImageClassification(settings).eval()
    processor = transformers.ViTImageProcessor(
        size={"height": 16, "width": 16}, image_mean=[0.2] * 3
    )
    for part in (network, processor):
        part.save_pretrained(here / "vit")
    with pytest.raises(InputError, match="no output is called `dog`"):
        as_is({"path": "vit"}, "photos", pets)
    inputs, logits, table = as_is(
        {"path": "vit"}, "photos", pets, class_names={"dog": ["beagle", 2]}
    )
    whole = (
        network(**processor(list(map(Image.fromarray, inputs)), return_tensors="pt"))
        .logits.detach()
        .numpy()
    )
    assert logits == approx(
        np.column_stack([whole[:, 1], np.logaddexp(whole[:, 0], whole[:, 2])]), abs=1e-4
    )
    assert table.rows[1]["E-AURC"] == "not run"  # pooled outputs are not linear in the features


def test_a_timm_classifier_as_it_is(here, pets):
    network = timm.create_model("test_resnet", num_classes=2).eval()
    timm.models._hub.save_for_hf(
        network, here / "net", {"label_names": ["dog", "cat"]}, safe_serialization=True
    )
    inputs, logits, _ = as_is({"path": "net"}, "photos", pets)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    whole = (
        network(torch.stack([transform(Image.fromarray(own)) for own in inputs])).detach().numpy()
    )
    assert logits == approx(whole[:, ::-1], abs=2e-3)


def test_a_name_that_two_outputs_share_is_refused():
    names = [["n1", "crane"], ["n2", "crane"], ["n3", "crane fly, daddy longlegs"]]
    assert matched(["N2", "daddy_longlegs"], names, {}) == [[1], [2]]
    with pytest.raises(InputError, match=r"outputs \[0, 1\] are all called `crane`"):
        matched(["crane", "n3"], names, {})
    with pytest.raises(InputError, match="`class_names` has `Bird`"):
        matched(["n1", "n3"], names, {"Bird": 1})


def test_list_shows_names_and_the_recipe_that_would_be_used(here):
    (here / "config.yaml").write_text("models: {resnet18: {training: {epochs: 7}}}")
    assert "zoo, intents" in selgap("list")[1]
    assert ["vim", "ViM"] in [line.split() for line in selgap("list", "methods")[1].splitlines()]
    lines = [
        line.split()
        for line in selgap("list", "recipe", "cifar10", "resnet18", "with_sam")[1].splitlines()
    ]
    assert ["epochs", "models.resnet18.training", "7"] in lines
    assert ["learning_rate", "models.resnet18.training_on.cifar10", "0.1"] in lines
    assert ["step", "methods.with_sam.training", "sam"] in lines
    assert "Did you mean `models`" in refusal("list", "model")
    assert "does not train" in refusal("list", "recipe", "cifar10", "abe_resnet18")
