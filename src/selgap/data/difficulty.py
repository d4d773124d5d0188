"""Subsets of the test questions: quartiles of difficulty, and MMLU-Redux's human verdicts."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np

from selgap import checks
from selgap.checks import Array
from selgap.data.annotations import Annotations, Subset
from selgap.data.questions import Question, QuestionSet
from selgap.errors import InputError
from selgap.predictions import Predictions

REDUX_FILE = "mmlu_redux_annotations.csv.gz"


def quartiles(base: QuestionSet, judges: list[Predictions]) -> Annotations:
    """By the mean probability that other models give the key."""
    ids = np.array([question.id for question in base.splits["test"]])
    ease = np.zeros(len(ids))
    for judge in (judge.with_ids(ids) for judge in judges):
        logits = judge.need_logits().astype(np.float64)
        of_key = logits[np.arange(len(ids)), judge.labels]
        ease += np.exp(of_key - np.logaddexp.reduce(logits, axis=1))
    return _quartiles(ids, ease)


def quartiles_from_file(base: QuestionSet, folder: Path) -> Annotations:
    """By the column `ease` of a user's `ease.csv`, which has the questions' `id` beside it."""
    with (folder / "ease.csv").open(newline="", encoding="utf-8-sig") as file:
        ease = {row.get("id"): row.get("ease") for row in csv.DictReader(file)}
    ids = np.array([question.id for question in base.splits["test"]])
    if missing := [id_ for id_ in ids if not ease.get(id_)]:
        raise InputError(f"ease.csv needs a row with the `id` {missing[0]} and its `ease`.")
    return _quartiles(ids, checks.numbers([str(ease[id_]) for id_ in ids], "ease"))


def _quartiles(ids: Array, ease: Array) -> Annotations:
    order = np.lexsort((np.random.default_rng(0).permutation(len(ids)), -ease))
    quarter = -(-len(ids) // 4)
    rows = {"easiest25": order[:quarter], "noisiest25": order[-quarter:]}
    return Annotations({name: Subset("test", ids[chosen]) for name, chosen in rows.items()})


def mmlu_redux(base: QuestionSet, folder: Path) -> Annotations:
    """Sound questions are those marked `ok`. The file names each by its record or by its text."""
    test = base.splits["test"]
    by_id = {question.id: question for question in test}
    by_text = {(q.subject, _words(q.text, *q.options)): q for q in test}
    verdicts = {}
    with gzip.open(folder / REDUX_FILE, "rt", newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            question: Question | None
            if "test_row" in row:
                question = by_id.get(f"test/{row['subject']}/{row['test_row']}")
            else:
                words = _words(row["question"], *json.loads(row["choices"]))
                question = by_text.get((row["subject"].replace("_", " "), words))
            if question:
                verdicts[question.id] = row["error_type"].strip().lower() == "ok"
    ids, sound = np.array(list(verdicts)), np.array(list(verdicts.values()), bool)
    if sound.all() or not sound.any():
        raise InputError(
            f"Of the test questions, MMLU-Redux calls {sound.sum()} sound and {(~sound).sum()} "
            "flawed. Both are needed: raise `test_rows`."
        )
    return Annotations({"sound": Subset("test", ids[sound]), "flawed": Subset("test", ids[~sound])})


def _words(*texts: str) -> str:
    return " ".join(" ".join(texts).lower().split())
