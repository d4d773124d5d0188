"""Loaders of questions with short reference answers: SQuAD's layout, and JSON Lines."""

import json
from pathlib import Path
from typing import Any

from selgap.data.exams import numbered_lines
from selgap.data.questions import OpenQuestion
from selgap.errors import InputError

Splits = dict[str, list[OpenQuestion]]


def squad(folder: Path, file: str) -> Splits:
    try:
        questions = [
            OpenQuestion(
                asked["id"],
                asked["question"],
                [answer["text"] for answer in asked["answers"]],
                paragraph["context"],
            )
            for article in json.loads((folder / file).read_bytes())["data"]
            for paragraph in article["paragraphs"]
            for asked in paragraph["qas"]
        ]
    except (FileNotFoundError, json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{folder.resolve()} needs a file {file} in SQuAD's layout.") from None
    return {"test": questions}


def json_lines(folder: Path, file: str = "test.jsonl") -> Splits:
    """The test `file`, and optionally `validation.jsonl` and `shots.jsonl`.

    A line has `question` and `answer` (a text, or a list of them), and may have `context`, `id`
    and `subject`.
    """
    if not (folder / file).exists():
        raise InputError(f"{folder.resolve()} needs a file {file}.")
    paths = {name: folder / f"{name}.jsonl" for name in ("validation", "shots")}
    return {
        split: [_question(path, split, number, row) for number, row in numbered_lines(path)]
        for split, path in {"test": folder / file, **paths}.items()
        if path.exists()
    }


def _question(path: Path, split: str, number: int, row: Any) -> OpenQuestion:
    match row:
        case {"question": str(text), "answer": list() | str() | int() | float() as answer}:
            return OpenQuestion(
                str(row.get("id", f"{split}/{number}")),
                text,
                list(map(str, answer if isinstance(answer, list) else [answer])),
                row.get("context") or "",
                row.get("subject") or "",
            )
    raise InputError(
        f"Line {number} of {path.resolve()} needs `question` (text) and `answer` (a text, or a "
        "list of texts)."
    )
