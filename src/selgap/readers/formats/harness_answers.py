"""The samples that lm-evaluation-harness logs for generation tasks.

It logs no log-probabilities for them, so the only score is how far a task's `repeats` agree.
"""

from collections.abc import Iterable

import numpy as np

from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.answers.judges import last_number, normalised
from selgap.readers.formats.sheet import Sheet, column_of

_METRICS = ("exact_match", "acc", "em", "f1")


def is_generated(record: Json) -> bool:
    answers = record["filtered_resps"]
    return isinstance(answers, list) and len(answers) == 1 and isinstance(answers[0], str)


def read(name: str, numbered: Iterable[tuple[int, Json]]) -> Sheet:
    # A task with several filters logs every question once for each, and may not name them.
    questions: dict[object, tuple[int, Json]] = {}
    for line, record in numbered:
        questions.setdefault(str(record.get("doc_id", line)), (line, record))
    records = dict(questions.values())
    first = next(iter(records.values()))
    metric = next((key for key in (*_METRICS, *first.get("metrics", ())) if key in first), None)
    try:
        grades = np.array([float(record[metric or ""]) for record in records.values()])
        given = [str(record["filtered_resps"][0]) for record in records.values()]
        samples = [list(map(str, record["resps"][0])) for record in records.values()]
        is_repeated = all(isinstance(r["resps"][0], list) for r in records.values())
    except (KeyError, IndexError, TypeError, ValueError):
        raise InputError(
            f"{name}: each line of a generation task needs `resps`, `filtered_resps` and a metric "
            "from 0 to 1, such as `exact_match`. Run the harness with --log_samples."
        ) from None
    if not is_repeated or min(map(len, samples)) < 2:
        raise InputError(
            f"{name}: this generation task logged one answer a question and no log-probabilities, "
            "so nothing can serve as a score. In the task's YAML set `repeats: 5`, and "
            "`do_sample: true` with a `temperature` in its `generation_kwargs`."
        )
    note = f"Generations of lm-evaluation-harness, judged by their `{metric}`"
    note += f" under the filter `{first['filter']}`." if "filter" in first else ", first filter."
    pairs = zip(given, samples, strict=True)
    if np.mean([normalised(text) in map(normalised, own) for text, own in pairs]) < 0.5:
        if np.mean([last_number(text) is not None for text in given]) < 0.5:
            raise InputError(
                f"{name}: its filter cuts the answer out of a longer text, but the repeats are "
                "logged uncut. Give a table with `answer`, `correct` and the cut `samples`."
            )
        note += " The repeats are compared by their last numbers."
        given, samples = list(map(_number, given)), [list(map(_number, own)) for own in samples]
    columns = {"predicted": column_of(given), "samples": column_of(samples)}
    columns["correct" if np.isin(grades, (0, 1)).all() else "grade"] = column_of(grades)
    if "doc_id" in first:
        columns["id"] = column_of([record.get("doc_id") for record in records.values()])
    return Sheet(name, columns, [note], np.array(list(records)), zero_based=True)


def _number(text: str) -> str:
    number = last_number(text)
    return "none" if number is None else f"{number.normalize():f}"
