import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from selgap.data import difficulty, exams, mirrors
from selgap.data.questions import QuestionSet, arrange
from selgap.pipeline.config.schema import OriginConfig
from selgap.pipeline.downloads import sources
from selgap.predictions import Predictions

import tiny_language as tiny

ALL = dict.fromkeys(("train", "validation", "test"))


def arranged(given, shots=0, fits=lambda *_: True, **sizes):
    questions, left_out = arrange(given, shots, ALL | sizes, fits)
    return questions.splits, left_out


def test_nothing_that_is_a_shot_or_fitted_on_is_evaluated():
    test, train, validation = (tiny.questions(10, tag) for tag in ("test", "train", "val"))
    shots = tiny.questions(2, "shot")
    reordered = replace(test[2], id="copy", options=test[2].options[::-1])
    given = {
        "test": [*test, replace(test[0], id="twin"), replace(shots[1], id="leak")],
        "train": [*train, reordered, replace(validation[0], id="both")],
        "validation": [*validation, replace(test[3], id="loud", text=test[3].text.upper())],
        "shots": shots,
    }
    splits, left_out = arranged(given, shots=2)
    assert splits == {"shots": shots, "test": test, "train": train, "validation": validation}
    assert left_out == {"repeated test": 2, "repeated train": 2, "repeated validation": 1}


def test_shots_come_out_of_train():
    splits, left_out = arranged({name: tiny.questions(10, name) for name in ALL}, shots=4)
    assert (len(splits["shots"]), len(splits["train"]), left_out) == (4, 6, {})
    assert not {q.id for q in splits["shots"]} & {q.id for q in splits["train"]}


def test_missing_splits_are_cut_from_test_and_overlong_questions_counted():
    given = {"test": tiny.questions(50)}
    splits, left_out = arranged(
        given, 0, lambda q, _: "very " * 4 not in q.text, train=8, validation=5
    )
    assert [len(splits[name]) for name in ALL] == [8, 5, 27]
    assert len({question.id for split in splits.values() for question in split}) == 40
    assert left_out.total() == 10
    with pytest.raises(ValueError, match="only 50 are usable"):
        arranged(given, test=51)


def test_arc_letters_numbered_options_and_checks_its_counts(tmp_path):
    tiny.arc(tmp_path / "official")
    mirrors.arc(tiny.arc_mirror(tmp_path / "mirror"), tmp_path / "rebuilt")
    expected = [replace(question, subject="science") for question in tiny.questions(12)]
    for copy in ("official", "rebuilt"):
        assert exams.arc_challenge(tmp_path / copy, tiny.ARC_COUNTS)["test"] == expected
    with pytest.raises(ValueError, match="12 questions, not 1172"):
        exams.arc_challenge(tmp_path / "official", tiny.ARC_COUNTS | {"test": 1172})


def test_a_part_that_a_copy_of_mmlu_lacks_is_not_replaced(tmp_path):
    tiny.mmlu(tmp_path)
    assert (
        exams.mmlu(tmp_path, {"test": "test", "validation": None})["test"][0].options[3] == "None"
    )
    with pytest.raises(ValueError, match="no data/lost"):
        exams.mmlu(tmp_path, {"validation": "lost"})


def test_a_users_own_questions(tmp_path):
    good = {"question": "Sky?", "options": ["None", 4], "answer": "b"}
    (tmp_path / "test.jsonl").write_text("\ufeff" + json.dumps(good) + "\n\n", encoding="utf-8")
    (question,) = exams.json_lines(tmp_path)["test"]
    assert (question.id, question.options, question.answer) == ("test/1", ["None", "4"], 1)
    for line, message in (
        ("{", "Line 2 .* not JSON"),
        (json.dumps({"question": "Sky?"}), "Line 2 .* needs"),
        (json.dumps(good | {"answer": "C"}), "test/2 is none of its options"),
    ):
        (tmp_path / "test.jsonl").write_text(json.dumps(good) + "\n" + line)
        with pytest.raises(ValueError, match=message):
            exams.json_lines(tmp_path)


def test_quartiles_follow_the_judges_or_a_file(tmp_path):
    base = QuestionSet({"test": tiny.questions(4)})
    ids, ease = [f"test{row}" for row in (3, 2, 1, 0)], np.array([0.5, 0.9, 0.1, 0.6])
    judge = Predictions(ids, [0] * 4, np.log(np.c_[ease, 1 - ease]) - np.arange(4)[:, None] * 9)
    (tmp_path / "ease.csv").write_text("id,ease\n" + "\n".join(map("{},{}".format, ids, ease)))
    for loaded in (
        difficulty.quartiles(base, [judge]),
        difficulty.quartiles_from_file(base, tmp_path),
    ):
        chosen = {name: list(subset.ids) for name, subset in loaded.subsets.items()}
        assert chosen == {"easiest25": ["test2"], "noisiest25": ["test1"]}


def test_redux_from_its_repository_is_joined_by_text(tmp_path, monkeypatch):
    test = tiny.questions(3, subject="global facts")
    verdicts = zip(test[::-1], ["ok", "wrong_groundtruth"], strict=False)
    rows = [{"question": f" {q.text}", "choices": q.options, "error_type": v} for q, v in verdicts]

    def snapshot(_, name, repo_type, revision, local_dir):
        (local_dir / "global_facts").mkdir(parents=True)
        table = pa.Table.from_pylist(rows)
        with pa.ipc.new_stream(local_dir / "global_facts/data.arrow", table.schema) as stream:
            stream.write_table(table)

    monkeypatch.setattr("huggingface_hub.HfApi.snapshot_download", snapshot)
    origin = OriginConfig(repository="a/b", unpack="selgap.data.mirrors:mmlu_redux")
    sources.download({difficulty.REDUX_FILE: None}, [origin], tmp_path / "files", 0)
    subsets = difficulty.mmlu_redux(QuestionSet({"test": test}), tmp_path / "files").subsets
    assert [list(subset.ids) for subset in subsets.values()] == [["test2"], ["test1"]]


@pytest.mark.real_data
def test_the_real_arc(real_data):
    counts = {"train": 1119, "validation": 299, "test": 1172}
    test = exams.arc_challenge(real_data / "arc", counts)["test"]
    assert Counter(len(question.options) for question in test) == {4: 1165, 3: 4, 5: 3}


@pytest.mark.real_data
def test_the_real_mmlu_and_redux(real_data):
    given = exams.mmlu(real_data / "mmlu", {"shots": "dev", "test": "test"})
    test = given["test"]
    assert Counter(question.answer for question in test) == {0: 3222, 1: 3462, 2: 3582, 3: 3776}
    assert sum(question.options.count("None") for question in test) == 10
    subsets = difficulty.mmlu_redux(QuestionSet(given), real_data / "mmlu_redux").subsets
    assert len(subsets["sound"].ids) + len(subsets["flawed"].ids) == pytest.approx(5698, abs=60)
    assert len(subsets["flawed"].ids) == pytest.approx(370, abs=5)
    splits, left_out = arranged(given, shots=5)
    assert len(splits["shots"]) == 285
    assert 105 <= left_out["repeated test"] == 14_042 - len(splits["test"]) < 250
