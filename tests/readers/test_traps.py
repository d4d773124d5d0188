"""Files that invite a wrong guess. Each gives the right values, or a refusal with its cause."""

import csv
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import selgap as library
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

from command import NAMES, audit, frame, model, refusal, saved, selgap
from populations import fraud

TRAPS = Path(__file__).parent / "traps"
with (TRAPS / "expected.csv").open() as listing:
    EXPECTED = {case["file"]: case for case in csv.DictReader(listing)}
NO_LABELS = "no column holds the true labels"
# What the refusal says without flags, how many commands it offers, and what it says with them.
REFUSALS = {
    "overshoots_the_unit_interval.csv": ("from -0.02 to 1.04", 0, None),
    "hard_call_named_prob.csv": ("`pred_prob` holds only 0 and 1", 0, None),
    "three_models_wide.csv": ("several models", 3, None),
    "label_unusual_name.csv": (NO_LABELS, 0, None),
    "positive_probability_as_confidence.csv": (NO_LABELS, 0, "the probability of the class `1`"),
    "no_truth_own_threshold.csv": (NO_LABELS, 0, None),
    "scored_table_knime.csv": (NO_LABELS, 0, None),
    "vote_shares_no_model.csv": ("no column holds the model's outputs", 0, None),
    "top_tokens_with_blanks.csv": ("counts blanks as 0", 0, None),
    "unanswered_rows.csv": ("is ever a label", 1, None),
    "runs.arff": ("ARFF", 0, None),
    "no_header_votes_then_probabilities.csv": (NO_LABELS, 0, None),
    "multi_label.npy": (NO_LABELS, 0, "multi-label"),
    "regression.csv": ("regression", 0, None),
    "columns_under_a_key.json": ("data.responses", 0, None),
    "lfs_pointer.npy": ("Git LFS pointer", 0, None),
    "classes_sorted_as_text.npz": ("another order than the labels", 0, None),
    "votes_in_another_order.csv": (None, 0, "classes seem swapped"),
    "labels_with_gaps.npz": ("3 distinct labels for 3 columns", 0, None),
    "probability_is_the_confidence.csv": ("never below 0.5, also where `0` is predicted", 1, None),
}


def commands(message):
    return [
        shlex.split(line.partition("run: ")[2])[2:]
        for line in message.splitlines()
        if "run: " in line
    ]


def assert_right(case, *arguments):
    findings = audit(*arguments)
    assert findings["accuracy"] == approx(float(case["accuracy"]), abs=1e-6)
    if case["eaurc"]:
        own = next(iter(findings["scores"].values()))
        assert own["eaurc"] == approx(float(case["eaurc"]), abs=1e-5)


@pytest.mark.parametrize("name", EXPECTED)
def test_traps(name, monkeypatch):
    monkeypatch.chdir(TRAPS)
    case, (plain, offers, flagged) = EXPECTED[name], REFUSALS.get(name, (None, 0, None))
    runs = [([], plain), *([(shlex.split(case["flags"]), flagged)] if case["flags"] else [])]
    for flags, cause in runs:
        if cause is None:
            assert_right(case, name, *flags)
            continue
        message = refusal("audit", name, *flags, "--json")
        assert cause in message
        assert flags or len(commands(message)) == offers
        for arguments in commands(message)[:1]:
            assert_right(case, *arguments)


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("classes_sorted_as_text.npz", sorted(map(str, range(12)))),
        ("labels_with_gaps.npz", ["1", "2", "26"]),
    ],
)
def test_the_order_of_the_classes_can_be_given(name, classes):
    assert_right(EXPECTED[name], TRAPS / name, "--classes", ",".join(classes))


def test_a_refusal_shows_the_columns_and_the_true_line(tmp_path):
    table = pd.DataFrame({"a": [1.5, -2, None], "b": "x"} | {f"x{at}": 0 for at in range(500)})
    lines = refusal("audit", saved(table, tmp_path / "a.csv")).splitlines()
    assert [" ".join(line.split()) for line in lines[3:]] == [
        "a 2 values from -2 to 1.5, 1 blank 1.5, -2.0,",
        "b 1 values x, x, x",
        "x0 to x499 1 values from 0 to 0 0, 0, 0",
    ]
    (path := tmp_path / "b.csv").write_text('text,confidence,correct\n"a\nb",.9,1\nc,.8,maybe\n')
    assert "row 2 (line 4)" in refusal("audit", path)


PAYMENTS = fraud(np.random.default_rng(0), 400, 0.3)
PROB, IS_FRAUD = PAYMENTS["prob_fraud"], PAYMENTS["label"] == "fraud"
FLAGGED = PROB > 0.2


@pytest.mark.parametrize(
    ("columns", "answers"),
    [
        ({"amount": 9 * PROB, "is_fraud": IS_FRAUD, "fraud_score": PROB}, PROB > 0.5),
        (
            {"credit_score": PROB[::-1], "fraud": 1 * IS_FRAUD, "fraud_probability": PROB},
            PROB > 0.5,
        ),
        ({"y_true": 1 * IS_FRAUD, "lr_pred": 1 * FLAGGED, "lr_proba": PROB}, FLAGGED),
        ({"Actual Class": PAYMENTS["label"], "fraud_score": PROB}, PROB > 0.5),
        ({"target": 1 * IS_FRAUD, "prediction_label": 1 * FLAGGED, "y_pred_proba": PROB}, FLAGGED),
        (
            {"Late": 1 * IS_FRAUD, "P (Late=0)": 1 - PROB, "P (Late=1)": PROB}
            | {"Prediction (Late)": 1 * FLAGGED},
            FLAGGED,
        ),
    ],
)
def test_names_pair_by_their_stems(columns, answers):
    rows = read(columns, Layout()).rows
    assert (list(rows.answers), list(rows.labels)) == (list(answers), list(IS_FRAUD))
    assert np.exp(rows.logits[:, 1]) == approx(PROB)


TABLE = frame(400)
GUESSES = NAMES[model(400)[0].argmax(axis=1)]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"label": 1 * IS_FRAUD, "prob": 1 - PROB}, "another order than the labels"),
        ({"label": 1 * IS_FRAUD, "prob": PROB, "flag": 1 * FLAGGED}, "give `predicted` flag"),
        ({"fraud": 1 * FLAGGED, "fraud_score": PROB}, "seems to be the prediction"),
        (TABLE.assign(label=GUESSES, reviewed=TABLE.label), "`reviewed` could be"),
        (TABLE.assign(label=GUESSES), "seems to be the prediction"),
        (TABLE.assign(correct=1), "`correct` disagrees"),
        (
            {"label": TABLE.label.replace("cat", "contradiction"), "confidence": PROB}
            | {"predicted": TABLE.label.replace("cat", "contradict")},
            "`contradiction` is never predicted, and its rows get `contradict`",
        ),
    ],
)
def test_the_values_object_and_one_keyword_overrides_them(columns, cause):
    with pytest.raises(library.InputError, match=cause):
        library.audit(columns)
    assert len(read(columns, Layout(trust_reading=True)).rows) == 400


def test_a_lone_score_that_may_be_an_input_is_not_taken():
    with pytest.raises(library.InputError, match="no column holds the model's outputs"):
        read({"label": 1 * IS_FRAUD, "credit_score": PROB}, Layout())


@pytest.mark.parametrize("keyword", ["labels", "votes", "witness", "ensemble"])
def test_a_joined_file_with_shuffled_rows_is_refused(keyword):
    (logits, labels), order = model(400), np.random.default_rng(1).permutation(400)
    other = {"labels": labels, "votes": 3 * np.eye(3, dtype=int)[labels]}.get(keyword, logits / 2)

    def audited(given):
        if keyword == "ensemble":
            return library.audit(
                {"logits": logits}, {"logits": given}, labels=labels, ensemble=True
            )
        return library.audit({"logits": logits}, **{"labels": labels, keyword: given})

    assert audited(other).to_dict()["n"] == 400
    with pytest.raises(library.InputError, match="no better than chance"):
        audited(other[order])


def test_ordinary_weak_models_meet_no_objection():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        classes, rows = rng.choice([2, 3, 10, 50]), rng.choice([30, 200, 1000])
        logits = rng.normal(0, rng.choice([0.1, 1, 3]), (rows, classes)) + rng.normal(0, 1, classes)
        labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        assert len(read({"logits": logits, "labels": labels}, Layout(label_base=0)).rows) == rows


def test_a_unit_that_repeats_is_a_cluster(tmp_path):
    table = TABLE.assign(patient_id=np.arange(400) // 8, study_id=np.arange(400) // 4, site="a")
    findings = audit(path := saved(table, tmp_path / "a.csv"))
    assert findings["distinct"] == 50
    assert "--cluster none" in " ".join(findings["input"]["notes"])
    assert audit(path, "--cluster", "none")["distinct"] == 400
    assert audit(path, "--group", "patient_id")["distinct"] == 100
    assert "both `" in refusal("audit", saved(table.assign(study_id=np.arange(400) % 7), path))


def test_only_the_marked_rows_are_audited(tmp_path):
    marks = np.arange(400) % 4 == 0
    table = TABLE.assign(spot_check=1 * marks, label=TABLE.label.where(marks | (GUESSES == "cat")))
    status, out, _ = selgap("audit", saved(table, tmp_path / "a.csv"), "--json")
    assert (status, json.loads(out)["accuracy"]) == (0, (TABLE.label == GUESSES)[marks].mean())


def test_a_long_table_of_several_models_gets_a_command_for_each(tmp_path):
    table = pd.concat([TABLE.assign(model="a"), frame(400, 1).assign(model="b")])
    offered = commands(refusal("audit", saved(table, tmp_path / "a.csv")))
    assert [audit(*arguments)["n"] for arguments in offered] == [400, 400]
