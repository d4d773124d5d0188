"""Questions with options or with short answers, and splits of them that share no question."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Self

import numpy as np

from selgap.errors import InputError
from selgap.files import read_json, write_json


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    options: list[str]
    answer: int
    subject: str = ""

    def __post_init__(self) -> None:
        if not 2 <= len(self.options) <= len(ascii_uppercase):
            raise InputError(f"The question {self.id} needs from 2 to 26 options.")
        if not 0 <= self.answer < len(self.options):
            raise InputError(f"The answer to the question {self.id} is none of its options.")

    @property
    def marks(self) -> set[tuple[str, ...]]:
        """Two questions are copies if their texts agree, and their options or their answers."""
        text, *options = (" ".join(part.lower().split()) for part in (self.text, *self.options))
        return {(text, *sorted(options)), (text, options[self.answer])}


@dataclass(frozen=True)
class OpenQuestion:
    """It is answered in free text, perhaps from a `context`."""

    id: str
    text: str
    references: list[str]
    context: str = ""
    subject: str = ""

    def __post_init__(self) -> None:
        if not any(text.strip() for text in self.references):
            raise InputError(f"The question {self.id} needs a reference answer.")

    @property
    def marks(self) -> set[tuple[str, ...]]:
        """Two questions are copies if their texts and their contexts agree."""
        return {tuple(" ".join(part.lower().split()) for part in (self.text, self.context))}


@dataclass(frozen=True)
class QuestionSet:
    """`splits` has `train`, `validation` and `test`, and the `shots` that prompts begin with."""

    splits: dict[str, list[Any]]  # all of one kind, `Question` or `OpenQuestion`

    @property
    def width(self) -> int:
        return max(len(question.options) for split in self.splits.values() for question in split)

    def save(self, folder: Path) -> None:
        splits = {name: list(map(asdict, split)) for name, split in self.splits.items()}
        write_json("questions", folder / "questions.json", {"splits": splits})

    @classmethod
    def load(cls, folder: Path, kind: type = Question) -> Self:
        splits = read_json("questions", folder / "questions.json")["splits"]
        if ("references" in splits["test"][0]) != (kind is OpenQuestion):
            raise InputError(
                "Questions with short answers need `generation` in their config, and those with "
                "options may not have it."
            )
        return cls({name: [kind(**row) for row in rows] for name, rows in splits.items()})


def arrange(
    given: dict[str, list[Question]],
    shots: int,
    sizes: dict[str, int | None],
    fits: Callable[[Question, list[Question]], bool],
) -> tuple[QuestionSet, Counter[str]]:
    """Choose shots and seeded samples, and count the questions that were passed over.

    Shots are each subject's first rows of `shots`, or else a draw from `train`. A split that is
    not given is cut from `test`. A copy of a test question is never trained or calibrated on.
    """
    chosen = {"shots": _shots(given.get("shots") or _shuffled(given.get("train", [])), shots)}
    left_out: Counter[str] = Counter()
    seen = {mark for shot in chosen["shots"] for mark in shot.marks}

    def distinct(name: str) -> list[Question]:
        kept = []
        for question in given.get(name, []):
            if question.marks & seen:
                left_out[f"repeated {name}"] += question not in chosen["shots"]
            else:
                kept.append(question)
                seen.update(question.marks)
        return _shuffled(kept)

    pools = {name: distinct(name) for name in ("test", "validation", "train")}
    for name in ("validation", "train", "test"):
        size = sizes[name]
        # Cuts come from the end of the test pool, so their size barely moves a test sample.
        pool, end = (pools[name], 0) if name in given else (pools["test"], -1)
        size = 0 if size is None and name not in given else size
        chosen[name] = []
        while pool and (size is None or len(chosen[name]) < size):
            question = pool.pop(end)
            if fits(question, [] if name == "train" else chosen["shots"]):  # trained without shots
                chosen[name].append(question)
            else:
                left_out[f"overlong {name}"] += 1
        if len(chosen[name]) < (size or 0):
            raise InputError(f"`{name}_rows` is {size}, but only {len(chosen[name])} are usable.")
        chosen[name].sort(key=lambda question: (question.subject, question.id))
    if not chosen["test"]:
        raise InputError("No test question is left. Lower `train_rows` or `validation_rows`.")
    return QuestionSet(chosen), +left_out


def _shuffled(questions: list[Question]) -> list[Question]:
    return [questions[row] for row in np.random.default_rng(0).permutation(len(questions))]


def _shots(pool: list[Question], count: int) -> list[Question]:
    by_subject: dict[str, list[Question]] = {}
    for question in pool:
        by_subject.setdefault(question.subject, []).append(question)
    if count and min(map(len, by_subject.values()), default=0) < count:
        raise InputError(f"`shots` is {count}, but some subject has fewer questions to draw on.")
    return [question for rows in by_subject.values() for question in rows[:count]]
