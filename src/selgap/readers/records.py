"""JSON Lines, and among them the samples that lm-evaluation-harness logs."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from selgap.readers.delimited import encoding_of
from selgap.readers.sheet import Sheet, column_of, joined

_BATCH_CHARACTERS = 1 << 23
_MOST_KEYS = 100_000


def read(path: Path) -> Sheet:
    batches = _batches(path)
    if not (first := next(batches, {})):
        raise ValueError(f"{path}: there are no rows.")
    if "filtered_resps" in next(iter(first.values())):
        return _samples(path, (item for batch in chain([first], batches) for item in batch.items()))
    # Keys that first appear later would let a small file fill the memory with empty cells.
    keys = dict.fromkeys(key for record in list(first.values())[:100] for key in record)
    if len(keys) > _MOST_KEYS:
        raise ValueError(f"{path}: it has over {_MOST_KEYS:,} keys. Save it as npz.")
    parts: dict[str, list[Any]] = {key: [] for key in keys}
    lines: list[int] = []
    for batch in chain([first], batches):
        lines += batch
        for key, cells in parts.items():
            cells.append(column_of([record.get(key) for record in batch.values()]))
    columns = {key: joined(cells) for key, cells in parts.items()}
    return Sheet(str(path), columns, ["JSON Lines."], np.array(lines))


def _batches(path: Path) -> Iterator[dict[int, dict[str, Any]]]:
    """Records by line. An object within one, as in `probs: {cat: 0.2}`, gives `probs.cat`."""
    batch, size = {}, 0
    with path.open(encoding=encoding_of(path)) as file:
        for line, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(f"{path}: line {line} must hold one whole JSON object.")
            for key in [key for key, value in record.items() if isinstance(value, dict)]:
                record |= {f"{key}.{inner}": value for inner, value in record.pop(key).items()}
            batch[line], size = record, size + len(text)
            if size > _BATCH_CHARACTERS:
                yield batch
                batch, size = {}, 0
    if batch:
        yield batch


def _samples(path: Path, records: Iterator[tuple[int, dict[str, Any]]]) -> Sheet:
    """Log-likelihoods are the logits. The file's own `acc` checks that they are read rightly."""
    lines, options, kept = [], [], []
    for line, record in records:
        try:
            pairs = record["filtered_resps"]
            logits = [float(pair[0] if isinstance(pair, list) else "") for pair in pairs]
            label = _target(record, len(logits))
            agrees = float(record.get("acc", -1)) in (-1, np.argmax(logits) == label)
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            raise ValueError(
                f"{path}: line {line} needs a log-likelihood for each option in `filtered_resps`, "
                "and the right option in `target`. Only multiple-choice tasks log these."
            ) from None
        if not agrees:
            raise ValueError(f"{path}: on line {line}, `acc` disagrees with `target`.")
        lines.append(line)
        options.append(logits)
        known = {"id": record.get("doc.id", record.get("doc_id")), "label": label}
        kept.append(known | {key: record.get(f"doc.{key}") for key in ("subject", "question")})
    table = np.full((len(options), max(map(len, options))), -np.inf)
    for row, logits in enumerate(options):
        table[row, : len(logits)] = logits
    present = [key for key, value in kept[0].items() if value is not None]
    columns = {key: column_of([row[key] for row in kept]) for key in present} | {"logits": table}
    note = "Samples of lm-evaluation-harness, judged as by its `acc`."
    return Sheet(str(path), columns, [note], np.array(lines), zero_based=True)


def _target(record: dict[str, Any], options: int) -> int:
    """Tasks log the right option's index, or its text."""
    target = str(record["target"]).strip()
    if target.isdigit() and int(target) < options:
        return int(target)
    texts = [record[f"arguments.gen_args_{option}"]["arg_1"] for option in range(options)]
    return [str(text).strip() for text in texts].index(target)
