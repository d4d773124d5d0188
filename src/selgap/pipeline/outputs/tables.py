"""Tables as views of the results: full numbers for machines, and a layout for readers."""

from collections.abc import Sequence
from dataclasses import replace

from selgap.analysis.intervals import Estimate
from selgap.errors import InputError
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.changes import changes
from selgap.pipeline.outputs.claims import Judgement, judge
from selgap.pipeline.outputs.layouts import HEADS, Numbers, lay_out
from selgap.pipeline.outputs.series import (
    DIMENSIONS,
    NOT_RUN,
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
from selgap.report.rendering import Record, Table, with_interval

_SOMETIMES = {"optimisation_slack", "witnessed_left", "witnessed_ranking", "witnessed_capacity"}
_SOMETIMES |= {"risk_of_model", "risk_left"}


def build(name: str, settings: WriteTable) -> Table:
    head, numbers = Table(name, settings.caption, []), Numbers(settings.spread, settings.scale)
    match rows := settings.rows:
        case MetricRows():
            _check_metrics(rows)
            records = [record for at in range(len(rows.series)) for record in _records(rows, at)]
            return replace(lay_out(name, settings, rows), records=records)
        case ClaimRows():
            return _claims(head, rows, numbers)
        case ComparisonRows():
            return _comparison(head, rows)
        case ResultRows():
            return _results(head, rows, numbers)


def _check_metrics(wanted: MetricRows) -> None:
    known = {name for series in wanted.series for metrics in by_seed(series) for name in metrics}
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
        record: Record = {**identity(series), "metric": name, "status": status, **_numbers(own)}
        record |= {"bracket_low": low, "bracket_high": high}
        records.append(record | {"replicates": len(series.results), "rows": size(series)})
    if not wanted.baselines:
        return records
    for place, baseline, name, judged in changes(wanted, at):
        status = NOT_RUN if judged.verdict == NOT_RUN else "measured"
        key = f"{name}_change" + (f"_from_{baseline.cell.method}" if place else "")
        paired = records[0] | {"metric": key, "status": status} | _numbers(judged.change)
        records.append(paired | dict.fromkeys(("bracket_low", "bracket_high"), Estimate().value))
    cost: Record = {"trainings": series.trainings, "passes": series.passes}
    return [record | (cost if series.results else dict.fromkeys(cost, "")) for record in records]


def _numbers(own: Estimate | None) -> Record:
    own = own or Estimate()
    return {"value": own.value, "low": own.low, "high": own.high, "interval_over": own.over}


def _claims(head: Table, wanted: ClaimRows, numbers: Numbers) -> Table:
    records: list[Record] = []
    shown = []
    for count, claim in enumerate(wanted.claims, 1):
        pairs: Sequence[tuple[Series, Series] | None] = claim.tests
        for pair in pairs or [None]:
            judged, place = Judgement(NOT_RUN), dict.fromkeys(("where", "from", "to"), "")
            if pair:
                judged = judge(*pair, claim.metric, claim.expect, claim.tolerance)
                moved = varying(list(pair))
                place["where"] = label(pair[0], [key for key in DIMENSIONS if key not in moved])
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
    return Table(head.title, f"{head.caption} {captions.VERDICTS}", shown, records)


def _comparison(head: Table, wanted: ComparisonRows) -> Table:
    records: list[Record] = []
    shown = []
    for row in wanted.published:
        ours = estimate(row.ours, row.metric) if row.ours else None
        keys = ("source", "dataset", "split", "model", "method", "metric")
        cell = {key: getattr(row, key) for key in keys}
        status: Record = {"published": float(row.value), "status": "measured" if ours else NOT_RUN}
        records.append(cell | status | _numbers(ours) | {"note": row.note})
        texts = {"Published": row.value, "Ours": with_interval(ours) if ours else NOT_RUN}
        shown.append({k.capitalize(): v for k, v in cell.items()} | texts | {"Note": row.note})
    shown.sort(key=lambda row: row["Ours"] == NOT_RUN)
    return Table(head.title, f"{head.caption} {captions.SPREADS['interval']}", shown, records)


def _results(head: Table, wanted: ResultRows, numbers: Numbers) -> Table:
    shown = []
    for series in wanted.every_series:
        if series.of == "decompose":
            texts = {HEADS[key]: series.titles[key] for key in DIMENSIONS}
            for name in ("accuracy", "eaurc", "ece"):
                texts[numbers.title(name)] = numbers.cell(series, name)
            shown.append(texts)
    caption = f"{head.caption} {captions.SPREADS[numbers.spread]}"
    return Table(head.title, caption, shown, tidy(wanted.every_series))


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
