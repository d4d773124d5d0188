import gzip
import json
import pickle
import random
import zipfile

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from selgap import InputError
from selgap.analysis.scores import confidence, msp
from selgap.readers.columns import votes
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

from command import NAMES, frame, model, saved

TABLE = frame(12)
PROBS = TABLE.iloc[:, :3].to_numpy()
LABELS = np.array([list(NAMES).index(name) for name in TABLE.label])
CORRECT = PROBS.argmax(axis=1) == LABELS
BARE = pd.DataFrame({"confidence": PROBS.max(axis=1), "correct": CORRECT})


@pytest.fixture
def text(tmp_path):
    def reading(content, name="file.csv", **flags):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(data)
        return read(tmp_path / name, Layout(**flags))

    return reading


def assert_clean(reading):
    assert list(reading.rows.correct) == list(CORRECT)
    assert confidence(reading.rows) == approx(PROBS.max(axis=1), abs=1e-5)


def write_all(folder):
    listed = pd.DataFrame({"probs": PROBS.tolist(), "y_true": LABELS})
    saved(TABLE, folder / "a.csv")
    TABLE.to_csv(folder / "a.tsv", sep="\t")
    TABLE.to_parquet(folder / "a.parquet")
    TABLE.to_json(folder / "a.jsonl", orient="records", lines=True)
    saved(listed, folder / "lists.csv")
    listed.to_parquet(folder / "lists.parquet")
    listed.to_json(folder / "lists.jsonl", orient="records", lines=True)
    np.savez(folder / "probs.npz", probs=PROBS, labels=LABELS)
    np.savez_compressed(folder / "logits.npz", logits=np.log(PROBS) + 3, labels=LABELS)
    saved(TABLE, folder / "a.csv.gz")
    TABLE.to_json(folder / "a.json", orient="records")
    saved(BARE, folder / "correct.csv")
    guesses = {"target": TABLE.label, "pred": NAMES[PROBS.argmax(axis=1)], "conf": BARE.confidence}
    saved(pd.DataFrame(guesses), folder / "predicted.csv")
    return sorted(folder.iterdir())


def test_every_format_and_shape_gives_the_same_rows(tmp_path):
    for path in write_all(tmp_path):
        assert_clean(read(path, Layout()))


SAVED = {
    "semicolons and decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "a BOM": lambda t: t.to_csv(index=False).encode("utf-8-sig"),
    "UTF-16": lambda t: t.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": lambda t: (
        ("Übersicht\n" + t.to_csv(index=False)).replace("\n", "\r\n").encode("cp1252")
    ),
    "upper case": lambda t: t.rename(columns=str.upper).to_csv(index=False).upper(),
    "a title row": lambda t: "Results of run 3,,\n\n" + t.to_csv(index=False),
    "empty rows": lambda t: t.to_csv(index=False).replace("\n", "\n\n", 3) + "," * (t.shape[1] - 1),
    "an index column": lambda t: t.to_csv(),
    "yes and no": lambda t: t.to_csv(index=False).replace("True", "yes").replace("False", "No"),
    "spaces": lambda t: t.to_csv(index=False).replace(",", ", "),
    "a separator hint": lambda t: "sep=;\n" + t.to_csv(index=False, sep=";"),
    "other column order": lambda t: t.iloc[:, ::-1].to_csv(index=False),
}


@pytest.mark.parametrize("table", [TABLE, BARE], ids=["by class", "bare"])
@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(text, table, how):
    assert_clean(text(SAVED[how](table)))


def test_columns_named_as_logits_are_logits(text):
    reading = text("logit_0,logit_1,label\n0.9,0.1,0\n0.2,0.8,1\n")
    assert confidence(reading.rows) == approx(expit([0.8, 0.6]))
    assert "`logit_0` to `logit_1`: logits" in " ".join(reading.notes)


def test_probabilities_with_rounding(text):
    reading = text("prob_0,prob_1,label\n1.00001,0,0\n0.3,0.699,1\n0.301,0.7,0\n")
    assert (reading.kind, list(reading.rows.correct)) == ("probabilities", [True, True, False])


@pytest.mark.parametrize(("column", "no", "yes"), [("prob", 0, 1), ("prob_spam", "ham", "spam")])
def test_a_lone_probability_is_of_the_positive_class(text, column, no, yes):
    rows = text(f"{column},label\n0.9,{yes}\n0.2,{no}\n0.3,{yes}\n").rows
    assert (list(rows.correct), confidence(rows)) == ([True, True, False], approx([0.9, 0.8, 0.7]))


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("p_1,p_2,p_3", (1, 3)),
        ("p_0,p_1,p_2", (1, 3)),
        ("prob_-1,prob_0,prob_1", (-1, 1)),
        ("p_3,p_1,p_2", (3, 2)),
        ("NA,None,null", ("NA", "null")),
        ("prob_b,prob_a,prob_c", ("B", "c")),
    ],
)
def test_labels_are_matched_by_name(text, header, labels):
    content = f"{header},label\n.8,.1,.1,{labels[0]}\n.1,.1,.8,{labels[1]}\n"
    flags = {"p_0,p_1,p_2": {"label_base": 1}, "NA,None,null": {"columns": header}}.get(header, {})
    assert text(content, **flags).rows.correct.all()


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("answer,reference,confidence,ok\na,b,.9,1\nc,d,.8,1\n", {"correct": "ok"}),
        ("prob,label,correct\n.9,1,1\n.2,0,1\n", {}),
        ("answer,prob_0,prob_1,expected\n1,.9,.1,0\n0,.2,.8,1\n", {}),
        ("prob,label,count_words,count_links\n.9,1,30,2\n.2,0,8,1\n", {}),
        ("sure,ok\n0.9,True\n0.8,True\n", {"confidence": "sure", "correct": "ok"}),
        (",a,b,kind\n0,.9,.1,a\n1,.2,.8,b\n", {"label": "kind"}),
        ('answer,references,confidence\na,"[\'x\'\n \'a\']",.9\nb,"[""b""]",.8\n', {}),
    ],
)
def test_columns_that_could_mislead(text, content, flags):
    rows = text(content, **flags).rows
    assert (rows.correct.all(), rows.votes, confidence(rows)) == (True, None, approx([0.9, 0.8]))


def test_equal_probabilities_tie_exactly(text):
    binary = text("prob,label\n.7,1\n.3,1\n").rows
    several = text("p_0,p_1,p_2,label\n.7,.2,.1,0\n.15,.7,.15,0\n0,.3,.7,2\n").rows
    for rows in (binary, several):
        assert (len(set(msp(rows))), set(confidence(rows))) == (1, {0.7})


def test_lists_as_text_in_parquet(tmp_path):
    table = pd.DataFrame({"probs": map(str, PROBS.tolist()), "label": LABELS})
    table.to_parquet(tmp_path / "a.parquet")
    assert_clean(read(tmp_path / "a.parquet", Layout()))


def test_a_name_joins_files_before_an_index_does(tmp_path):
    table = TABLE.rename(columns={"id": "filename"})
    table.drop(columns="label").to_csv(tmp_path / "outputs.csv")
    table[["filename", "label"]][::-1].reset_index(drop=True).to_csv(tmp_path / "labels.csv")
    assert_clean(read(tmp_path / "outputs.csv", Layout(), tmp_path / "labels.csv"))


def test_labels_that_fit_either_base(text):
    content = "logit_0,logit_1,logit_2,label\n5,0,0,1\n0,5,0,2\n"
    with pytest.raises(ValueError, match="--label-base"):
        text(content)
    assert text(content, label_base=1).rows.correct.all()
    assert not text(content, label_base=0).rows.correct.any()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("logit_0,logit_1,label\n1,0,0\n1,nan,1\n", r"row 2 \(line 3\), column `logit_1`"),
        ("logit_0,logit_1,label\n1,0,0\n1,,1\n", r"row 2 .* column `logit_1` is empty"),
        ("logit_0,logit_1,label\n1,0,0\n1,0,7\n", r"row 2 .* column `label` holds '7'"),
        ("logit_0,logit_1,label\n", "no rows"),
        ("", "no rows"),
        ("prob_0,prob_1,label\n.5,.2,0\n", "sum to 0.7"),
        ("score_0,score_1,label\n3,2,0\n", "--kind"),
        ("a,b,c,label\n1,-1,5,a\n0,1,2,b\n", "`c` could be the column of a class"),
        ("logit_0,logit_1,logit_other,label\n1,0,1,0\n", "--columns"),
        ("answer,reference,correct,confidence\na,b,1,.5\n", "--correct correct"),
        ("prob_0,prob_1,y,expected\n1,0,0,1\n", "--label"),
        ("prob,label,correct\n.9,1,1\n.2,0,1\n.4,1,1\n", "--correct correct"),
        ("a,b\n1,2\n", "no column holds the true labels"),
        ("confidence,correct\n.9,maybe\n", "true or false"),
        ("confidence,correct\n.9,1\n.8,1,4\n", "line 3 has 3 cells"),
        ("confidence;correct\n0,9;1\n0.8;1\n", "one decimal mark"),
        ("prob_a,prob_b,pred,label\n1,0,a,a\n1,0,b,a\n1,0,c,a\n", "a prediction is one of the"),
        ("label,target,prob_0,prob_1\n0,1,.5,.5\n", "Name it with --label"),
        (pickle.dumps({}), "pickle"),
        (gzip.compress(b"0" * 10**6)[:-9], "damaged"),
    ],
)
def test_bad_files_name_the_cause(text, content, message):
    with pytest.raises(ValueError, match=message):
        text(content)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


def test_a_pickle_in_an_array_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", logits=np.array([Trap()]), labels=[0])
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="pickle"):
            read(path, Layout())


def test_size_is_checked_before_reading(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb.npz", "w") as archive,
        archive.open("logits.npy", "w") as f,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10)}
        np.lib.format.write_array_header_1_0(f, header)
    with (tmp_path / "large.csv").open("w") as file:
        file.truncate(5 * 10**9)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="--max-gb"):
            read(path, Layout())
    text = pd.Categorical.from_codes(np.zeros(10**5, int), ["x" * 10**5])
    pd.DataFrame({"label": text}).to_parquet(tmp_path / "bomb.parquet")
    with pytest.raises(ValueError, match="--max-gb"):
        read(tmp_path / "bomb.parquet", Layout())


def test_labels_and_votes_are_joined_by_id(tmp_path):
    outputs = saved(TABLE.drop(columns="label"), tmp_path / "outputs.csv")
    labels = TABLE[["id", "label"]][::-1]
    reading = read(outputs, Layout(), saved(labels, tmp_path / "labels.csv"))
    assert_clean(reading)
    counts = 2 * np.eye(3, dtype=int)[LABELS] + [0, 1, 0]
    wide = pd.DataFrame(counts, columns=NAMES).assign(id=TABLE.id).iloc[::-1, ::-1]
    long = pd.concat([labels, labels, labels.assign(label="dog")])
    for table in (wide, long, long.value_counts().reset_index()):
        path = saved(table, tmp_path / "votes.csv")
        counts_read, _ = votes.read(path, Layout(), reading.ids, 12, reading.classes)
        assert counts_read.tolist() == counts.tolist()
    with pytest.raises(ValueError, match="lacks the id r11"):
        read(outputs, Layout(), saved(labels[1:], tmp_path / "labels.csv"))


def samples(acc=1.0):
    rows = [([-1, -2, -3], "0", acc), ([-5, -4, -3, -2, -1], "1", 0.0), ([-2, -1, -3, -4], 1, 1.0)]
    return "\n".join(
        json.dumps(
            {"doc_id": row, "doc": {}, "target": target, "acc": right}
            | {"filtered_resps": [[str(value), "False"] for value in values]}
        )
        for row, (values, target, right) in enumerate(rows)
    )


def test_lm_evaluation_harness_samples(text):
    rows = text(samples(), "samples.jsonl").rows
    assert list(rows.correct) == [True, False, True]
    assert confidence(rows)[0] == approx(1 / (1 + np.exp(-1) + np.exp(-2)))
    assert list(text(samples(acc=0.0), "samples.jsonl").rows.correct) == [False, False, True]
    with pytest.raises(ValueError, match="part marks"):
        text(samples(acc=0.4), "samples.jsonl")


def test_own_predictions_are_read_as_they_are(tmp_path):
    from selgap.predictions import Predictions

    logits, labels = model(9)
    extra = {"groups": {"site": list("abcabcabc")}, "scores": {"mine": np.arange(9.0)}}
    Predictions(np.arange(9), labels, logits, **extra).save(tmp_path / "test.npz")
    rows = read(tmp_path / "test.npz", Layout()).rows
    assert (list(rows.labels), list(rows.groups), list(rows.scores)) == (
        list(labels),
        ["site"],
        ["mine"],
    )


def test_damaged_files_give_a_message_and_never_a_traceback(tmp_path):
    (tmp_path / "samples.jsonl").write_text(samples())
    rng, outcomes = random.Random(0), set()
    pieces = [
        b"",
        b"\0",
        b'"',
        b",",
        b"\n",
        b"[",
        b"}",
        b"nan",
        b"-inf",
        b"1e999",
        b"null",
        b"\xff",
    ]
    for path in write_all(tmp_path):
        clean = path.read_bytes()
        for _ in range(250):
            data = bytearray(clean)
            for _ in range(rng.randint(1, 3)):
                at, piece = rng.randrange(len(data)), rng.choice([*pieces, rng.randbytes(1)])
                data[at : at + rng.choice([0, 1, 9, len(piece)])] = piece
            path.write_bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)
            try:
                outcomes.add(len(read(path, Layout()).rows) > 0)
            except InputError as error:
                outcomes.add("named" if str(error).startswith(str(path)) else str(error))
    assert outcomes == {True, "named"}


@pytest.mark.parametrize("index", [False, True])
def test_joined_files_repeat_their_header(text, index):
    parts = (TABLE[:5].to_csv(index=index), TABLE[5:].to_csv(index=index))
    assert_clean(text(b"".join(part.encode("utf-8-sig") for part in parts)))


def test_lists_of_numpys_numbers(text):
    content = pd.DataFrame({"probs": [list(row) for row in PROBS], "label": LABELS}).to_csv()
    assert "np.float64(" in content
    assert_clean(text(content))


def test_a_folder_of_parquet_parts(tmp_path):
    for number, part in enumerate([TABLE[:5], TABLE[:0], TABLE[5:]]):
        part.to_parquet(tmp_path / f"part-{number}.snappy.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_clean(read(tmp_path, Layout()))
    BARE.to_parquet(tmp_path / "part-3.parquet")
    with pytest.raises(InputError, match="its columns are not those of"):
        read(tmp_path, Layout())


@pytest.mark.parametrize("marker", ["#N/A", "\\N", "NULL", "NA", "?"])
def test_a_missing_label_is_no_class(text, marker):
    rows = "label,predicted,confidence\n" + "cat,cat,0.9\ndog,dog,0.8\ncat,dog,0.6\n" * 7
    with pytest.raises(InputError, match="seems to mark rows without a label"):
        text(f"{rows}{marker},cat,0.7\n")
    assert text(f"{rows}{marker},{marker},0.7\n").rows.correct[-1]
