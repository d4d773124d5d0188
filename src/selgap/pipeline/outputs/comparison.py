"""The published numbers beside ours, with a verdict on each by one rule."""

from collections import Counter
from dataclasses import replace

import numpy as np

from selgap.analysis.intervals import Estimate
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.series import NOT_RUN, as_record, estimate, label
from selgap.pipeline.planning.outputs import ComparisonRows
from selgap.report.rendering import Record, Table, with_interval

NEAREST = "Nearest public model"
_PUBLISHED_SEEDS, _WIDEST = 5, 0.25


def verdict(published: str, ours: Estimate, seeds: int) -> str:
    """`published` is the number as it was printed, which shows its rounding."""
    distance = float(published) - ours.value
    margin = ours.high - ours.value if distance > 0 else ours.value - ours.low
    if ours.over == "seeds":  # an end may have been cut at the metric's range
        margin = max(ours.high - ours.value, ours.value - ours.low)
        margin *= np.sqrt(1 + seeds / _PUBLISHED_SEEDS)
    if abs(distance) > margin + 0.5 * 10.0 ** -len(published.partition(".")[2]):
        return "differs"
    return "agrees" if margin <= _WIDEST * float(published) else "undecided"


def comparison(head: Table, wanted: ComparisonRows) -> Table:
    records: list[Record] = []
    shown = []
    for row in wanted.published:
        ours, near = (estimate(own, row.metric) if own else None for own in (row.ours, row.nearest))
        judged = verdict(row.value, ours, len(row.ours.results)) if ours and row.ours else NOT_RUN
        keys = ("source", "dataset", "split", "model", "method", "metric")
        cell = {key: getattr(row, key) for key in keys}
        model = label(row.nearest, ("dataset", "model")) if near and row.nearest else ""
        record: Record = {"published": float(row.value), "status": "measured" if ours else NOT_RUN}
        record |= as_record(ours) | {"note": row.note, "verdict": judged}
        record |= {"nearest": model, "nearest_value": (near or Estimate()).value}
        records.append(cell | record)
        texts = {"Published": row.value, "Ours": with_interval(ours) if ours else NOT_RUN}
        texts |= {"Verdict": judged if ours else ""}
        texts |= {NEAREST: f"{with_interval(near)} by {model}" if near else "", "Note": row.note}
        shown.append({key.capitalize(): text for key, text in cell.items()} | texts)
    shown.sort(key=lambda row: (row["Ours"] == NOT_RUN, not row[NEAREST]))
    notes = {"Verdict": captions.AGREEMENT, NEAREST: captions.NEAREST}
    empty = [column for column in notes if not any(row[column] for row in shown)]
    return replace(
        head,
        rows=[{column: row[column] for column in row if column not in empty} for row in shown],
        records=records,
        notes=[*(notes[column] for column in notes if column not in empty), captions.THESIS],
    )


def without_unrun(table: Table) -> Table:
    rows = [row for row in table.rows if row["Ours"] != NOT_RUN or row.get(NEAREST)]
    others = len(table.rows) - len(rows)
    notes = [f"The table's files also list the {others} values that were not run."] * bool(others)
    return replace(table, rows=rows, notes=[*table.notes, *notes])


def agreement(table: Table) -> dict[str, int]:
    counts = Counter(record["verdict"] for record in table.records)
    return {name: counts[name] for name in ("agrees", "differs", "undecided") if counts[name]}
