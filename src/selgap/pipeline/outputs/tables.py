"""Tables as views of the results: full numbers for machines, and a layout for readers."""

from collections import defaultdict
from dataclasses import replace

from selgap.analysis.intervals import Estimate
from selgap.errors import InputError
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.changes import changes
from selgap.pipeline.outputs.claims import judge
from selgap.pipeline.outputs.comparison import comparison
from selgap.pipeline.outputs.layouts import HEADS, lay_out
from selgap.pipeline.outputs.numbers import Numbers
from selgap.pipeline.outputs.series import (
    DIMENSIONS,
    NOT_RUN,
    as_record,
    by_seed,
    estimate,
    identity,
    label,
    results,
    size,
    varying,
)
from selgap.pipeline.planning.outputs import (
    ClaimRows,
    ComparisonRows,
    MetricRows,
    ResultRows,
    Series,
    WriteTable,
)
from selgap.report.rendering import Record, Table

_SOMETIMES = {"optimisation_slack", "witnessed_left", "witnessed_ranking", "witnessed_capacity"}
_SOMETIMES |= {"risk_of_model", "risk_left"}


def build(name: str, settings: WriteTable) -> Table:
    head = Table(name, settings.caption, [], maths=settings.maths)
    match rows := settings.rows:
        case MetricRows():
            _check_metrics(rows)
            records = [record for at in range(len(rows.series)) for record in _records(rows, at)]
            return replace(lay_out(name, settings, rows), records=records, maths=settings.maths)
        case ClaimRows():
            group = [series for claim in rows.claims for pair in claim.tests for series in pair]
            return _claims(head, rows, Numbers(group, settings.spread, settings.scale))
        case ComparisonRows():
            return comparison(head, rows)
        case ResultRows():
            return _results(head, rows, Numbers([], settings.spread, settings.scale))


def _check_metrics(wanted: MetricRows) -> None:
    known = {name for series in wanted.series for metrics in by_seed(series) for name in metrics}
    known |= {name for series in wanted.series for name in series.metrics}
    unknown = sorted(set(wanted.metrics) - known - _SOMETIMES)
    if unknown and all(series.results for series in wanted.series):
        raise InputError(f"No row has the metric `{unknown[0]}`. Measured: {sorted(known)}.")


def _records(wanted: MetricRows, at: int) -> list[Record]:
    """One series' metrics. In a leaderboard, also its changes from its baselines, and its cost."""
    series, records = wanted.series[at], []
    for name in wanted.metrics:
        own, *bracket = (estimate(series, name + end) for end in ("", "_low", "_high"))
        status = "measured" if own else "does not apply" if series.results else NOT_RUN
        low, high = ((end or Estimate()).value for end in bracket)
        record: Record = {**identity(series), "metric": name, "status": status, **as_record(own)}
        record |= {"bracket_low": low, "bracket_high": high}
        records.append(record | {"replicates": len(series.results), "rows": size(series)})
    if not wanted.baselines:
        return records
    for place, baseline, name, judged in changes(wanted, at):
        status = NOT_RUN if judged.verdict == NOT_RUN else "measured"
        key = f"{name}_change" + (f"_from_{baseline.cell.method}" if place else "")
        paired = records[0] | {"metric": key, "status": status} | as_record(judged.change)
        records.append(paired | dict.fromkeys(("bracket_low", "bracket_high"), Estimate().value))
    cost: Record = {"trainings": series.trainings, "passes": series.passes}
    return [record | (cost if series.results else dict.fromkeys(cost, "")) for record in records]


def _claims(head: Table, wanted: ClaimRows, numbers: Numbers) -> Table:
    records: list[Record] = []
    shown = []
    for count, claim in enumerate(wanted.claims, 1):
        for pair in claim.tests:
            judged = judge(*pair, claim.metric, claim.expect, claim.tolerance)
            moved = varying(list(pair))
            place = {"where": label(pair[0], [key for key in DIMENSIONS if key not in moved])}
            place["from"], place["to"] = (label(series, moved) for series in pair)
            change, ran = judged.change, judged.verdict != NOT_RUN
            record: Record = {"claim": count, "text": claim.text, "metric": claim.metric, **place}
            record |= {"verdict": judged.verdict, "before": judged.before, "after": judged.after}
            record |= {"low": change.low, "high": change.high, "difference": change.value}
            records.append(record)
            values = (numbers.plain(value, claim.metric) for value in (judged.before, judged.after))
            shown.append(
                {
                    "Claim": f"{count}. {claim.text}",
                    **{key.capitalize(): text for key, text in place.items()},
                    "Metric": numbers.title(claim.metric),
                    "Value": " to ".join(values) if ran else "",
                    "Change": numbers.with_interval(change, claim.metric) if ran else "",
                    "Verdict": judged.verdict,
                }
            )
    cited: dict[str | None, list[str]] = defaultdict(list)
    for count, claim in enumerate(wanted.claims, 1):
        cited[claim.source] += [str(count)] * bool(claim.tests)
    notes = [f"From {source}: {', '.join(own)}." for source, own in cited.items() if source and own]
    return replace(head, rows=shown, records=records, notes=[*notes, *captions.VERDICTS])


def _results(head: Table, wanted: ResultRows, numbers: Numbers) -> Table:
    shown = []
    for series in wanted.every_series:
        if series.of == "decompose":
            texts = {HEADS[key]: series.titles[key] for key in DIMENSIONS}
            for name in ("accuracy", "eaurc", "ece"):
                texts[numbers.title(name)] = numbers.cell(series, name)
            shown.append(texts)
    return replace(head, rows=shown, records=tidy(wanted.every_series), notes=list(numbers.notes))


def tidy(every_series: list[Series]) -> list[Record]:
    """A record for each replicate and metric."""
    records: list[Record] = []
    for series in every_series:
        replicates = zip(series.seeds, by_seed(series), results(series), strict=True)
        for seeds, metrics, result in replicates:
            row: Record = {**identity(series), "seeds": " ".join(map(str, seeds))}
            row["rows"] = result.rows
            records += [row | {"metric": name, "value": value} for name, value in metrics.items()]
    # A shift's result repeats the accuracy and the gap of its shifted rows.
    return list({tuple(record.values())[:-1]: record for record in records}.values())
