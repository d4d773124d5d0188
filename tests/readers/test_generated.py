"""Logs of generated answers, against values worked by hand."""

import json
from math import exp, log

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import selgap
from selgap.auditing.policies.deciding import decide
from selgap.readers.answers import judges
from selgap.readers.columns import truth
from selgap.readers.columns.layout import Layout
from selgap.readers.interpreting import read

ROWS = [
    {"answer": "The Alps.", "references": ["alps"], "logprobs": [-0.5, -1.5]}
    | {"samples": ["alps", "Alps!", "Andes", ""]},
    {"answer": "Rome", "references": ["Paris", "Lutetia"], "logprobs": [-3.0]}
    | {"samples": ["Paris"] * 4},
]


def lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def completion(*texts, logs):
    tokens = {"content": [{"token": "t", "logprob": v, "top_logprobs": []} for v in logs]}
    choices = [
        {"index": at, "message": {"role": "assistant", "content": text}, "logprobs": tokens}
        for at, text in enumerate(texts)
    ]
    return {"object": "chat.completion", "choices": choices}


def many(count, seed=0):
    rng = np.random.default_rng(seed)
    for row, skill in enumerate(rng.beta(3, 1, count)):
        given, *samples = np.where(rng.random(7) < skill, "12", rng.integers(20, 24, 7).astype(str))
        logs = np.log(rng.beta(20 if given == "12" else 3, 1, 1 + row % 3)).tolist()
        yield {"answer": given, "references": ["12"], "logprobs": logs, "samples": samples}


@pytest.mark.parametrize(
    ("rule", "answer", "reference", "is_right"),
    [
        ("normalised", "The  Alps.", "alps", True),
        ("normalised", "A", "the", False),
        ("contains", "The answer is Paris.", "paris", True),
        ("contains", "A Parisian.", "paris", False),
        ("contains", "It is (A).", "A", True),
        ("contains", "It is a B.", "A", False),
        ("exact", "The Alps.", "alps", False),
        *[(rule, "e\u0301te\u0301", "\u00c9t\u00e9", True) for rule in ("exact", "normalised")],
        ("anls", "e\u0301", "\u00e9", True),
        ("number", "3 boxes, so $1,250.0.", "1250", True),
        ("number", "1999", "1998", False),
        ("number", "-5", "5", False),
        ("number", "pages 3-5", "5", True),
        ("number", "no idea", "5", False),
    ],
)
def test_judges(rule, answer, reference, is_right):
    assert judges.is_right(answer, [reference], rule) == is_right


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet", "frame"])
def test_scores_worked_by_hand(tmp_path, form, packed):
    rows = ROWS
    if packed:
        rows = [
            {"response": completion(r["answer"], *r["samples"], logs=r["logprobs"])}
            | {"references": r["references"]}
            for r in ROWS
        ]
    source = frame = pd.DataFrame(rows)
    if form == "jsonl":
        source = lines(tmp_path / "a.jsonl", rows)
    elif form != "frame":
        getattr(frame, f"to_{form}")(source := tmp_path / f"a.{form}", index=False)
    reading = read(source, Layout(judge="normalised"))
    assert reading.rows.correct.tolist() == [True, False]
    assert reading.rows.confidence == approx([exp(-2), exp(-3)])
    assert {name: own.tolist() for name, own in reading.rows.scores.items()} == {
        "logprob_sum": [-2, -3],
        "logprob_mean": [-1, -3],
        "logprob_min": [-1.5, -3],
        "agreement": [0.5, 0],
        "negative_semantic_entropy": approx([-1.5 * log(2), 0]),
    }
    assert "50.0%, but 0.0% with --judge exact" in read(source, Layout()).warnings[0]


def test_a_batch_is_joined_by_its_custom_ids(tmp_path):
    batch = [
        {"id": f"batch_req_{at}", "custom_id": f"q{at}", "error": None}
        | {"response": {"status_code": 200, "body": completion(r["answer"], logs=r["logprobs"])}}
        for at, r in enumerate(ROWS)
    ]
    path, layout = lines(tmp_path / "a.jsonl", batch), Layout(judge="normalised")
    for key in ({"references": [["Paris"], ["alps"]]}, {"label": ["Paris", "alps"]}):
        rows = read(path, layout, {"custom_id": ["q1", "q0"]} | key).rows
        assert rows.correct.tolist() == [True, False]
    lines(path, [*batch, {"custom_id": "q2", "response": None, "error": {"code": "expired"}}])
    reading = read(path, layout, {"custom_id": ["q0", "q1", "q2"], "label": ["alps", "Rome", "x"]})
    assert (reading.rows.correct.tolist(), reading.rows.confidence[2]) == ([True, True, False], 0)


def as_plain(text, logs, is_cut):
    logprobs = {"token_logprobs": logs, "top_logprobs": [{f"{text}{v}": v} for v in logs]}
    choice = {"index": 0, "text": f" {text}", "logprobs": logprobs}
    return {"choices": [choice | {"finish_reason": "length" if is_cut else "stop"}]}


def as_chat(text, logs, is_cut):
    (choice,) = completion(text, logs=logs)["choices"]
    return {"choices": [choice | {"finish_reason": "length" if is_cut else "stop"}]}


def as_items(text, logs, is_cut):
    part = {"type": "output_text", "text": text, "logprobs": [{"logprob": v} for v in logs]}
    message = {"type": "message", "status": "incomplete" if is_cut else "completed"}
    return {"output": [{"type": "reasoning", "summary": []}, message | {"content": [part]}]}


@pytest.mark.parametrize("key", [None, "response"])
@pytest.mark.parametrize("form", [as_plain, as_chat, as_items])
def test_empty_and_cut_off_responses_are_wrong_and_last(tmp_path, form, key):
    given = [
        ("Paris", [-1, -1], False),
        ("Paris", [-0.1], True),
        ("", [], False),
        ("Rome", [-3], False),
    ]
    rows = [({key: form(*own)} if key else form(*own)) | {"references": ["paris"]} for own in given]
    reading = read(lines(tmp_path / "a.jsonl", rows), Layout())
    assert reading.rows.correct.tolist() == [True, False, False, False]
    assert reading.rows.confidence == approx([exp(-2), 0, 0, exp(-3)])
    assert reading.rows.scores["logprob_mean"].tolist() == [-1, -np.inf, -np.inf, -3]
    with pytest.raises(selgap.InputError, match="--judge-cut-off"):
        read(rows[1:2], Layout())
    assert read(rows[1:2], Layout(judge_cut_off=True)).rows.correct.all()


def test_the_default_judge_keeps_numbers_apart():
    rows = {"answer": ["1.5", "-15", "1/5", "15.", "No. 15"], "references": "15", "confidence": 0.5}
    table = pd.DataFrame(rows)
    assert read(table, Layout()).rows.correct.tolist() == [0, 0, 0, 1, 0]
    assert read(table, Layout(judge="contains")).rows.correct.tolist() == [0, 0, 0, 1, 1]


def test_a_classifiers_logprobs_stay_its_logits():
    rows = {"logprobs": [[-0.1, -2.4], [-3, -0.05]], "label": [0, 0], "predicted": [0, 1]}
    assert read(rows, Layout()).kind == "logits"
    with pytest.raises(selgap.InputError, match=r"row 2.*above 0"):
        read({"logprobs": [[-0.1], [0.9, 0.8]], "correct": [1, 0]}, Layout())


@pytest.mark.parametrize("score", ["confidence", "logprob_min", "agreement", "learned"])
def test_a_policy_scores_new_rows_as_it_did_the_audited(tmp_path, score):
    rows = list(many(600))
    result = selgap.audit(rows, risk=0.25, policy_score=score)
    result.policy.save(tmp_path / "policy.json")
    policy = selgap.Policy.load(tmp_path / "policy.json")
    new = [{key: row[key] for key in ("answer", "logprobs", "samples")} for row in rows]
    decision = decide(policy, [new])
    expected = {
        "confidence": [exp(sum(row["logprobs"])) for row in rows],
        "logprob_min": [min(row["logprobs"]) for row in rows],
        "agreement": [row["samples"].count(row["answer"]) / 6 for row in rows],
    }
    assert 0 < decision.accepted.mean() < 1
    assert score == "learned" or decision.scores == approx(expected[score])
    labelled = decide(policy, [rows])
    labels = truth.labels_of(labelled.sheet, Layout(**policy.input.truth), labelled.reading)
    assert labels.tolist() == [row["answer"] != "12" for row in rows]
    with pytest.raises(selgap.InputError, match="the policy needs"):
        policy.accept([{"answer": "12", "confidence": 0.9}])


def test_samples_alone_are_no_copies():
    rows = [{k: v for k, v in row.items() if k != "logprobs"} for row in many(300)]
    assert selgap.audit(rows).to_dict()["distinct"] == 300


def test_grades():
    rows = {"answer": ["a", "b", "c"], "logprobs": [[-1], [-2, -1], [-4]], "grade": [1, 0.6, 0.2]}
    reading = read(rows, Layout())
    assert reading.losses == approx([0, 0.4, 0.8])
    assert reading.rows.correct.tolist() == [True, True, False]
    with pytest.raises(selgap.InputError, match="from 0 to 1"):
        read(rows | {"grade": [1, 4, 5]}, Layout())


def test_harness_generations_and_folders(tmp_path):
    def logged(repeats):
        return [
            {"doc_id": 0, "resps": [repeats], "filtered_resps": ["1.5"], "filter": name}
            | {"exact_match": float(name == "first")}
            for name in ("first", "majority")
        ]

    stamp = "2026-01-02T03-04-05.678"
    lines(tmp_path / f"samples_a_b_{stamp}.jsonl", logged(["So 1.5.", "It is 1.50", "So 15"]))
    path = lines(tmp_path / f"samples_c_{stamp}.jsonl", logged(["1.5", "2"]))
    rows = read(tmp_path, Layout()).rows
    assert (rows.groups["task"].tolist(), rows.correct.all()) == (["a_b", "c"], True)
    assert rows.confidence == approx([2 / 3, 1 / 2])
    with pytest.raises(selgap.InputError, match="repeats: 5"):
        read(lines(path, logged(["1.5"])), Layout())
    lines(tmp_path / "samples_c.jsonl", logged(["1", "2"]))
    with pytest.raises(selgap.InputError, match="two runs"):
        read(tmp_path, Layout())


def test_a_long_table():
    table = {"model": list("aabbaa"), "task": list("xxxxyy"), "id": [0, 1, 1, 0, 0, 1]}
    table |= {"confidence": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4], "correct": [1, 0, 1, 1, 0, 0]}
    assert read(table, Layout(where=("model=a", "task=y"))).rows.confidence.tolist() == [0.5, 0.4]
    findings = selgap.audit(table, where="task=x", models="model").to_dict()
    assert (findings["accuracy"], len(findings["comparisons"])) == (0.5, 1)
    with pytest.raises(selgap.InputError, match="no row has model=c"):
        read(table, Layout(where=("model=c",)))


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet", "frame"])
@pytest.mark.parametrize("by_span", [False, True])
def test_references_as_squad_stores_them(tmp_path, form, by_span):
    texts = ["Lutetia", "Paris"]
    references = {"text": texts, "answer_start": [0, 9]}
    if by_span:
        references = [{"text": text, "answer_start": 3} for text in texts]
    rows = [{"answer": a, "references": references, "confidence": 0.5} for a in ("paris", "3")]
    source = frame = pd.DataFrame(rows)
    if form == "jsonl":
        source = lines(tmp_path / "a.jsonl", rows)
    elif form != "frame":
        getattr(frame, f"to_{form}")(source := tmp_path / f"a.{form}", index=False)
    assert read(source, Layout()).rows.correct.tolist() == [True, False]


def test_references_that_no_answer_matches_are_refused():
    rows = [{"answer": "Paris", "references": [{"name": "Paris"}], "confidence": 0.5}] * 20
    with pytest.raises(selgap.InputError, match="no answer is right: the first is 'Paris'"):
        read(rows, Layout())
    assert not read(rows, Layout(trust_reading=True)).rows.correct.any()


def test_signs_that_carry_meaning_keep_answers_apart():
    apart = [("C#", "C++"), ("C++", "C"), ("O-", "O+"), ("3:15", "315")]
    same = [("c++.", "C++"), ("x-ray", "Xray"), ("Blood type O+", "blood type o+!")]
    rows = [{"answer": a, "references": [b], "confidence": 0.5} for a, b in apart + same]
    assert read(rows, Layout()).rows.correct.tolist() == [False] * 4 + [True] * 3
