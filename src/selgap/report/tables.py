"""Tables as views of the results: full numbers for machines, and a layout for readers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from selgap.report.claims import judge
from selgap.report.series import (
    DIMENSIONS,
    NOT_RUN,
    Estimate,
    Series,
    by_seed,
    estimate,
    identity,
    label,
    results,
    varying,
)
from selgap.report.text import METRICS, metric_title, number, with_interval

_HEADS = {"dataset": "Data", "split": "Rows", "model": "Model", "method": "Method"}
_INTERVALS = "Intervals are 95%: over seeds on fixed rows, or over rows for one model."
_BRACKETS = "After 'bracket', the range that the bias of estimating from votes allows."


@dataclass(frozen=True)
class Table:
    caption: str
    records: list[dict[str, Any]]  # for the CSV
    shown: list[dict[str, str]]  # for Markdown, LaTeX and HTML


def build(settings: dict[str, Any]) -> Table:
    kinds = {
        "metrics": _metrics,
        "leaderboard": _leaderboard,
        "claims": _claims,
        "comparison": _comparison,
        "results": _results,
    }
    return kinds[settings["kind"]](settings)


def _metrics(settings: dict[str, Any]) -> Table:
    group, records, shown, notes = settings["series"], [], [], [_INTERVALS]
    known = {name for series in group for metrics in by_seed(series) for name in metrics}
    unknown = sorted(set(settings["metrics"]) - known - {"optimisation_slack"})
    if unknown and all(series["results"] for series in group):
        raise ValueError(f"No row has the metric `{unknown[0]}`. Measured: {sorted(known)}.")
    columns = varying(group) or ["method"]
    sizes = {_size(series)["rows"] for series in group} - {0}
    for series in group:
        row = {_HEADS[key]: series["titles"][key] for key in columns}
        if len(sizes) > 1:
            row["Size"] = f"{_size(series)['rows']:,}"
        row["Seeds"] = _seeds(series)
        for metric in settings["metrics"]:
            found, *bracket = (estimate(series, metric + end) for end in ("", "_low", "_high"))
            status = "measured" if found else "does not apply" if series["results"] else NOT_RUN
            record = identity(series) | {"metric": metric, "status": status}
            record |= (found or Estimate(np.nan, np.nan, np.nan, ""))._asdict()
            low, high = (end.value if end else np.nan for end in bracket)
            records.append(record | {"bracket_low": low, "bracket_high": high} | _size(series))
            text = with_interval(*found[:3]) if found else "n/a" if series["results"] else NOT_RUN
            if all(bracket):
                text += f" bracket {number(low)} to {number(high)}"
                notes.append(_BRACKETS)
            row[metric_title(metric)] = text
        shown.append(row)
    fixed = label(group[0], [key for key in DIMENSIONS if key not in columns])
    subject = [f"All rows: {fixed}."] if fixed not in ("", "test") else []
    subject += [f"Each is measured on {size:,} examples." for size in sizes if len(sizes) == 1]
    caption = " ".join([settings["caption"], *subject, *dict.fromkeys(notes)])
    return Table(caption, records, shown)


def _leaderboard(settings: dict[str, Any]) -> Table:
    """The metrics, with each method's change in the gap from its baseline, and its cost."""
    table, base = _metrics(settings), settings["baselines"][0]["titles"]["method"]
    count, records, shown = len(settings["metrics"]), [], []
    for at, (baseline, series) in enumerate(
        zip(settings["baselines"], settings["series"], strict=True)
    ):
        found = judge({"metric": "eaurc", "expect": "lower"}, baseline, series)
        change = Estimate(found.after - found.before, found.low, found.high, "seeds and rows")
        own = table.records[at * count : (at + 1) * count]
        status = NOT_RUN if found.verdict == NOT_RUN else "measured"
        unbracketed = {"bracket_low": np.nan, "bracket_high": np.nan}
        paired = own[0] | {"metric": "eaurc_change", "status": status} | change._asdict()
        cost = {key: series[key] if series["results"] else "" for key in ("trainings", "passes")}
        records += [record | cost for record in (*own, paired | unbracketed)]
        text = NOT_RUN if status == NOT_RUN else with_interval(*change[:3])
        row = {f"E-AURC minus {base}'s": "" if series["method"] == baseline["method"] else text}
        shown.append(table.shown[at] | row | {k.capitalize(): str(v) for k, v in cost.items()})
    caption = (
        f"{table.caption} The change from {base} is paired, and its interval is over both seeds "
        "and rows. The cost is in trainings, and in forward passes a row."
    )
    return Table(caption, records, shown)


def _seeds(series: Series) -> str:
    seeds = series["seeds"]
    return f"{len(seeds)} x {len(seeds[0])}" if seeds and len(seeds[0]) > 1 else str(len(seeds))


def _size(series: Series) -> dict[str, int]:
    found = results(series)
    return {"replicates": len(found), "rows": found[0].rows if found else 0}


def _claims(settings: dict[str, Any]) -> Table:
    records, shown = [], []
    for count, claim in enumerate(settings["claims"], 1):
        head = {"claim": count, "text": claim["text"], "metric": claim["metric"]}
        for pair in claim["tests"] or [None]:
            found = judge(claim, *pair) if pair else None
            moved = varying(pair) if pair else []
            record: dict[str, Any] = head | {
                "where": label(pair[0], [k for k in DIMENSIONS if k not in moved]) if pair else "",
                "from": label(pair[0], moved) if pair else "",
                "to": label(pair[1], moved) if pair else "",
                "verdict": found.verdict if found else NOT_RUN,
            }
            numbers = ("before", "after", "low", "high")
            record |= {key: getattr(found, key, np.nan) for key in numbers}
            record["difference"] = record["after"] - record["before"]
            records.append(record)
            values = f"{number(record['before'])} to {number(record['after'])}"
            change = with_interval(record["difference"], record["low"], record["high"])
            shown.append(
                {
                    "Claim": f"{count}. {claim['text']}",
                    "Where": record["where"],
                    "From": record["from"],
                    "To": record["to"],
                    "Metric": metric_title(claim["metric"]),
                    "Value": "" if record["verdict"] == NOT_RUN else values,
                    "Change": "" if record["verdict"] == NOT_RUN else change,
                    "Verdict": record["verdict"],
                }
            )
    caption = (
        f"{settings['caption']} A claim holds where the 95% interval of the change, over seeds and "
        "rows, lies wholly on its side, and fails where it lies wholly on the other. The intervals "
        "are not corrected for the number of tests."
    )
    return Table(caption, records, shown)


def _comparison(settings: dict[str, Any]) -> Table:
    records, shown = [], []
    for row in settings["rows"]:
        ours = estimate(row["ours"], row["metric"]) if row["ours"] else None
        cell = {
            key: row[key] for key in ("source", "dataset", "split", "model", "method", "metric")
        }
        note = row["note"]
        status = {"published": float(row["value"]), "status": "measured" if ours else NOT_RUN}
        found = (ours or Estimate(np.nan, np.nan, np.nan, ""))._asdict()
        records.append(cell | status | found | {"note": note})
        texts = {"Published": row["value"], "Ours": with_interval(*ours[:3]) if ours else NOT_RUN}
        shown.append(
            {key.capitalize(): text for key, text in cell.items()} | texts | {"Note": note}
        )
    shown.sort(key=lambda row: row["Ours"] == NOT_RUN)
    return Table(f"{settings['caption']} {_INTERVALS}", records, shown)


def _results(settings: dict[str, Any]) -> Table:
    records, shown = [], []
    for series in settings["series"]:
        replicates = zip(series["seeds"], by_seed(series), results(series), strict=True)
        for seeds, metrics, result in replicates:
            row = identity(series) | {"seeds": " ".join(map(str, seeds)), "rows": result.rows}
            records += [row | {"metric": name, "value": value} for name, value in metrics.items()]
        if series["of"] == "decompose":
            texts = {_HEADS[key]: series["titles"][key] for key in DIMENSIONS}
            for metric in ("accuracy", "eaurc", "ece"):
                found = estimate(series, metric)
                texts[METRICS[metric]] = with_interval(*found[:3]) if found else NOT_RUN
            shown.append(texts)
    caption = f"{settings['caption']} {_INTERVALS}"
    # A shift's result repeats the accuracy and the gap of its shifted rows.
    unique = {tuple(record.values())[:-1]: record for record in records}
    return Table(caption, list(unique.values()), shown)
