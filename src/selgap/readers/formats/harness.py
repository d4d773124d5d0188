"""The samples that lm-evaluation-harness logs for multiple-choice tasks.

Tasks differ in how they score an option and name the right one. Each way is tried against the
metric that the file itself records, so our accuracy is always the harness's.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.formats.sheet import Sheet, column_of

_METRICS = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "exact_match", "f1", "mcc")
_SHOWN = ("subject", "question")


class _Sample(NamedTuple):
    line: int
    logits: list[float]
    texts: list[str]
    target: object
    correct: bool | None
    about: Json


def read(name: str, records: Iterable[tuple[int, Json]]) -> Sheet:
    samples, metric = [], None
    for line, record in records:
        metric = metric or next((key for key in _METRICS if key in record), None)
        try:
            samples.append(_sample(line, record, metric))
        except (KeyError, IndexError, TypeError, ValueError, OverflowError, ZeroDivisionError):
            raise InputError(
                f"{name}: line {line} needs a log-likelihood for each of two or more options in "
                "`filtered_resps`, and a metric that is 0 or 1. Only multiple-choice tasks log "
                "these, and not those that give part marks."
            ) from None
    logits = np.full((len(samples), max(len(sample.logits) for sample in samples)), -np.inf)
    for row, sample in enumerate(samples):
        logits[row, : len(sample.logits)] = sample.logits
    columns = {
        key: column_of([sample.about[key] for sample in samples])
        for key, value in samples[0].about.items()
        if value is not None
    }
    note = f"Samples of lm-evaluation-harness, judged by their `{metric or 'target'}`."
    if (labels := _labels(samples, logits)) is not None:
        columns["label"] = column_of(labels)
    elif metric:
        note += " It does not follow from `target`, so only the top option's confidence is used."
        columns["correct"] = column_of([sample.correct for sample in samples])
    else:
        raise InputError(f"{name}: it has no metric such as `acc`, and `target` names no option.")
    columns |= {"logits": logits, "confidence": column_of(softmax(logits, axis=1).max(axis=1))}
    lines = np.array([sample.line for sample in samples])
    return Sheet(name, columns, [note], lines, zero_based=True)


def _sample(line: int, record: Json, metric: str | None) -> _Sample:
    logits = [float(pair[0] if isinstance(pair, list) else "") for pair in record["filtered_resps"]]
    pairs = record.get("arguments") or [
        [record.get(f"arguments.gen_args_{option}.arg_{part}", "") for part in (0, 1)]
        for option in range(len(logits))
    ]
    texts = [str(pair[1]).removeprefix(" ") for pair in pairs]
    if "acc_mutual_info" in record:  # each option is then logged again, without the question
        half = len(logits) // 2
        alone = logits[half:] if metric == "acc_mutual_info" else [0.0] * half
        logits, texts = [a - b for a, b in zip(logits[:half], alone, strict=True)], texts[:half]
    if metric in ("acc_norm", "acc_bytes"):
        lengths = [len(text.encode() if metric == "acc_bytes" else text) for text in texts]
        logits = [logit / length for logit, length in zip(logits, lengths, strict=True)]
    mark: Any = record[metric] if metric else None
    mark = mark[0] == mark[1] if isinstance(mark, list) else mark  # the key, and the prediction
    if len(logits) < 2 or not np.isfinite(max(logits)) or (metric and float(mark) not in (0, 1)):
        raise ValueError
    about = {"id": record.get("doc.id", record.get("doc_id"))}
    about |= {key: record.get(f"doc.{key}") for key in _SHOWN}
    correct = None if mark is None else bool(float(mark))
    return _Sample(line, logits, texts, record.get("target"), correct, about)


def _labels(samples: list[_Sample], logits: Array) -> list[int] | None:
    """Where several options are right, the label is the one that the model liked best."""
    answers = logits.argmax(axis=1).tolist()
    ways: tuple[Callable[[_Sample], list[int]], ...] = (_by_index, _by_text, _by_elimination)
    for way in ways:
        with suppress(ValueError, TypeError, IndexError, RecursionError):
            labels = [max(sorted(way(s)), key=s.logits.__getitem__) for s in samples]
            if all(
                sample.correct in (None, label == answer)
                for sample, label, answer in zip(samples, labels, answers, strict=True)
            ):
                return labels
    return None


def _by_index(sample: _Sample) -> list[int]:
    keys = json.loads(str(sample.target))
    return [key for key in (keys if isinstance(keys, list) else [keys]) if key >= 0]


def _by_text(sample: _Sample) -> list[int]:
    target = str(sample.target).strip()
    keys = [at for at, text in enumerate(sample.texts) if text.strip() == target]
    return keys if len(keys) < len(sample.texts) else []  # else the options are the contexts


def _by_elimination(sample: _Sample) -> list[int]:
    """Of two options, the metric alone tells which was right."""
    if len(sample.logits) != 2 or sample.correct is None:
        return []
    return [int((sample.logits[1] > sample.logits[0]) == sample.correct)]
