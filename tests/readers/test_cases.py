"""Files in the shapes that users have. Those in cases/ are invented, after real ones."""

import bz2
import csv
import json
import lzma
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from pytest import approx

from selgap import InputError
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

from command import NAMES, audit, frame, model, refusal, saved, selgap

CASES = Path(__file__).parent / "cases"
with (CASES / "expected.csv").open() as listing:
    EXPECTED = list(csv.DictReader(listing))
ANSWERS = {
    "label_is_the_prediction.csv": ("--label", "groundtruth"),
    "label_and_score.jsonl": ("--label", "gold", "--predicted", "label", "--confidence", "score"),
}
TABLE = frame(40)
LOGITS, LABELS = model(40)
ACCURACY = np.mean(LOGITS.argmax(axis=1) == LABELS)
GUESSES = NAMES[LOGITS.argmax(axis=1)]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def accuracy(path, **flags):
    return read(Path(path), Layout(**flags)).rows.correct.mean()


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_cases(case):
    arguments = (CASES / case["file"], *shlex.split(case["flags"]), "--json")
    status, out, err = selgap("audit", *arguments)
    if status and case["may_ask"] == "True":
        assert "Name it with --label" in err
        arguments += ANSWERS[case["file"]]
    findings = audit(*arguments) if status else json.loads(out)
    assert findings["accuracy"] == approx(float(case["accuracy"]), abs=1e-6)
    if case["file"] == "empty_answers.csv":
        assert "11 rows have no answer" in " ".join(findings["input"]["notes"])


@pytest.mark.parametrize("first", [0, 1])
def test_a_lone_probability_is_of_the_class_that_its_predictions_show(first):
    table = pd.read_csv(CASES / "own_threshold.csv")
    table[["y_true", "y_pred"]] = np.array(["stay", "go"])[abs(first - table[["y_true", "y_pred"]])]
    reading = read(saved(table, Path("a.csv")), Layout())
    assert reading.classes[1] == ["go", "stay"][first]
    assert reading.rows.correct.mean() == approx(0.741667, abs=1e-6)


def test_spellings_of_one_name_are_one():
    sites = ["São Paulo", "Sa\u0303o Paulo", "são-paulo", "SÃO  PAULO.", "A-", "A", "1-2", "12"]
    labels = np.where(np.arange(40) % 2, TABLE.label.str.upper(), TABLE.label)
    table = pd.DataFrame({"label": labels, "pred": GUESSES, "conf": 0.5, "site": sites * 5})
    reading = read(saved(table, Path("a.csv")), Layout())
    assert (len(reading.classes), reading.rows.correct.mean()) == (3, ACCURACY)
    assert sorted(np.unique(reading.rows.groups["site"], return_counts=True)[1]) == [5] * 4 + [20]
    letters = pd.DataFrame({"label": list("aAaA"), "pred": list("aAAa"), "conf": 0.5})
    assert accuracy(saved(letters, "a.csv")) == 0.5


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("rows", [1, 40])
def test_encodings(encoding, rows):
    site = "Zürich œ €" if encoding == "cp1252" else "São 莲扳旧仓"
    table = TABLE[:rows].assign(site=site)
    for text in (
        table.to_csv(index=False),
        table.to_json(orient="records", force_ascii=False, indent=1),
    ):
        Path("a").write_bytes(text.encode(encoding))
        assert set(read(Path("a"), Layout()).rows.groups["site"]) == {site}


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(orient):
    TABLE.to_json("a.json", orient=orient)
    assert accuracy("a.json") == ACCURACY


def test_packed_files_and_json_columns():
    text = TABLE.to_csv(index=False).encode()
    Path("a.csv.xz").write_bytes(lzma.compress(text))
    Path("a.bz2").write_bytes(bz2.compress(text))
    TABLE.to_json("a.jsonl.gz", orient="records", lines=True)
    TABLE.to_csv("a.csv.zip")
    Path("a.json").write_text(json.dumps({"logits": LOGITS.tolist(), "labels": LABELS.tolist()}))
    assert {accuracy(path) for path in Path().iterdir()} == {ACCURACY}


def test_what_unpacks_past_the_limit_is_refused():
    Path("a.csv.bz2").write_bytes(bz2.compress(b"0" * 10**7))
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", b"0" * 10**7)
    for path in ("a.csv.bz2", "a.xlsx"):
        with pytest.raises(InputError, match=f"^{path}.*--max-gb"):
            accuracy(path, max_gb=0.001)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


def test_tensors(monkeypatch):
    torch.save({"logits": torch.tensor(LOGITS), "labels": torch.tensor(LABELS)}, "a.pt")
    torch.save({"logits": Trap()}, "trap.pt")
    assert accuracy("a.pt") == ACCURACY
    assert "could run code" in refusal("audit", "trap.pt")
    monkeypatch.setattr("selgap.readers.formats.arrays.find_spec", lambda _: None)
    *_, code = shlex.split(refusal("audit", "a.pt").rpartition("run: ")[2])
    exec(code)
    assert accuracy("a.npz") == ACCURACY


def test_a_very_long_cell():
    assert accuracy(saved(TABLE.assign(text=["x" * 200_000, *[""] * 39]), "a.csv")) == ACCURACY


@pytest.mark.parametrize("metric", ["acc_mutual_info", "acc_bytes", "f1", "exact_match"])
def test_other_harness_metrics(metric):
    texts, alone = ["é", "abc", "ab"], np.array([-3.0, -1, -2])
    scores = {"acc_mutual_info": LOGITS - 9 - alone, "acc_bytes": (LOGITS - 9) / [2, 3, 2]}
    answers = (
        np.roll(LABELS, 1) if metric == "exact_match" else scores.get(metric, LOGITS).argmax(axis=1)
    )
    with Path("a.jsonl").open("w") as file:
        for logits, label, answer in zip(
            LOGITS - 9, LABELS.tolist(), answers.tolist(), strict=True
        ):
            values = [*logits, *alone] if metric == "acc_mutual_info" else logits
            record = {
                "target": label,
                metric: [label, answer] if metric == "f1" else label == answer,
            }
            record["arguments"] = [["Q", f" {text}"] for text in texts * (len(values) // 3)]
            print(json.dumps(record | {"filtered_resps": [[v, False] for v in values]}), file=file)
    reading = read(Path("a.jsonl"), Layout())
    assert list(reading.rows.correct) == list(answers == LABELS)
    assert reading.kind == ("confidence" if metric == "exact_match" else "logits")
