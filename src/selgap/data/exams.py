"""Loaders of questions: ARC-Challenge, MMLU, and a user's own JSON Lines."""

import csv
import json
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from selgap.data.questions import Question
from selgap.errors import InputError
from selgap.files import Json

Splits = dict[str, list[Question]]
ARC_FILE = "ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-{}.jsonl"
ARC_SPLITS = {"train": "Train", "validation": "Dev", "test": "Test"}


def arc_challenge(folder: Path, counts: dict[str, int]) -> Splits:
    splits = {}
    for name, official in ARC_SPLITS.items():
        path = folder / ARC_FILE.format(official)
        splits[name] = [_arc_question(row) for _, row in numbered_lines(path)]
        if len(splits[name]) != counts[name]:
            raise InputError(
                f"{path.resolve()} has {len(splits[name])} questions, not {counts[name]}. Some "
                "public copies are incomplete: use the official one."
            )
    return splits


def _arc_question(row: Json) -> Question:
    choices = row["question"]["choices"]
    answer = [choice["label"] for choice in choices].index(row["answerKey"])  # A to E, or 1 to 4
    options = [choice["text"] for choice in choices]
    return Question(row["id"], row["question"]["stem"], options, answer, "science")


def mmlu(folder: Path, parts: dict[str, str | None]) -> Splits:
    """`parts` names the archive's folder for each split. Ids are `folder/subject/record`."""
    splits: Splits = {}
    for name, part in parts.items():
        if part is None:
            continue
        if not (paths := sorted((folder / "data" / part).glob("*.csv"))):
            raise InputError(
                f"{folder.resolve()} has no data/{part}. Use the whole archive, or set "
                f"`options.parts.{name}` to null and `{name}_rows` to cut it from test."
            )
        splits[name] = [question for path in paths for question in _mmlu_file(path, part)]
    return splits


def _mmlu_file(path: Path, part: str) -> list[Question]:
    name = path.stem.removesuffix(f"_{part}")
    subject = "" if part == "auxiliary_train" else name.replace("_", " ")
    # Not pandas: it would read the option "None" as a missing value.
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    for number, row in enumerate(rows):
        if len(row) != 6 or row[5] not in list("ABCD"):
            raise InputError(
                f"Record {number} of {path} is not a question, 4 options and a letter."
            )
    return [
        Question(f"{part}/{name}/{number}", row[0], row[1:5], "ABCD".index(row[5]), subject)
        for number, row in enumerate(rows)
    ]


def json_lines(folder: Path) -> Splits:
    """`test.jsonl`, and optionally `train.jsonl`, `validation.jsonl` and `shots.jsonl`.

    A line has `question`, `options` and `answer` (a letter, or an index from 0), and may have
    `id` and `subject`.
    """
    if not (folder / "test.jsonl").exists():
        raise InputError(f"{folder.resolve()} needs a file test.jsonl.")
    paths = [folder / f"{name}.jsonl" for name in ("test", "train", "validation", "shots")]
    return {
        path.stem: [_own_question(path, number, row) for number, row in numbered_lines(path)]
        for path in paths
        if path.exists()
    }


def _own_question(path: Path, number: int, row: Any) -> Question:
    match row:
        case {"question": str(text), "options": list(options), "answer": int() | str() as answer}:
            if isinstance(answer, str):
                letter = answer.strip().upper()
                answer = ascii_uppercase.find(letter) if len(letter) == 1 else -1
            id_ = str(row.get("id", f"{path.stem}/{number}"))
            return Question(id_, text, list(map(str, options)), answer, row.get("subject") or "")
    raise InputError(
        f"Line {number} of {path.resolve()} needs `question` (text), `options` (a list) and "
        "`answer` (a letter, or an index from 0)."
    )


def numbered_lines(path: Path) -> list[tuple[int, Any]]:
    rows = []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                rows += [(number, json.loads(line))] if line.strip() else []
            except json.JSONDecodeError as error:
                raise InputError(f"Line {number} of {path} is not JSON: {error.msg}.") from None
    return rows
