"""How a table of metrics is laid out for readers. Its CSV file does not depend on this."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from selgap.analysis.intervals import Estimate
from selgap.analysis.metrics import metric
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.changes import changes
from selgap.pipeline.outputs.claims import judge
from selgap.pipeline.outputs.series import (
    DIMENSIONS,
    NOT_RUN,
    by_seed,
    estimate,
    label,
    mean,
    results,
    size,
    varying,
)
from selgap.pipeline.planning.outputs import MetricRows, Series, WriteTable
from selgap.report.rendering import Table

HEADS = {"dataset": "Data", "split": "Rows", "model": "Model", "method": "Method"}
_MOST_WITH_SPREAD = 5  # metrics
_HEADLINE = ("accuracy", "eaurc", "auroc", "ece")  # what a long list of metrics is cut down to


@dataclass(frozen=True)
class Numbers:
    """How values are written: with which `spread`, and with areas multiplied by `scale`."""

    spread: str = "interval"
    scale: float = 1

    def title(self, name: str) -> str:
        factor = self._factor(name)
        return metric(name).title + (f" \N{MULTIPLICATION SIGN}{factor:g}" if factor != 1 else "")

    def plain(self, value: float, name: str) -> str:
        """To the same precision as four decimals of the unscaled value."""
        decimals = max(4 - int(np.floor(np.log10(self._factor(name)))), 0)
        return "undefined" if np.isnan(value) else f"{value * self._factor(name):z.{decimals}f}"

    def with_interval(self, own: Estimate, name: str) -> str:
        value, low, high = (self.plain(each, name) for each in (own.value, *own.interval))
        return value if np.isnan(own.low) else f"{value} [{low}, {high}]"

    def spreads(self, series: Series, name: str) -> list[str]:
        """The standard deviation over seeds or the ends of the interval, if there is one."""
        if self.spread == "sd":
            values = [metrics[name] for metrics in by_seed(series) if name in metrics]
            return [self.plain(float(np.std(values, ddof=1)), name)] if len(values) > 1 else []
        ends = (estimate(series, name) or Estimate()).interval
        return [] if np.isnan(ends[0]) else [self.plain(end, name) for end in ends]

    def cell(self, series: Series, name: str, with_spread: bool = True) -> str:
        if not (own := estimate(series, name)):
            return "n/a" if series.results else NOT_RUN
        text = self.plain(own.value, name)
        if with_spread and (spread := ", ".join(self.spreads(series, name))):
            text += f" \N{PLUS-MINUS SIGN} {spread}" if self.spread == "sd" else f" [{spread}]"
        if bracket := _bracket(series, name):
            text += f" ({' to '.join(self.plain(end, name) for end in bracket)})"
        return text

    def _factor(self, name: str) -> float:
        return self.scale if metric(name).is_area else 1


def lay_out(name: str, settings: WriteTable, wanted: MetricRows) -> Table:
    numbers, group = Numbers(settings.spread, settings.scale), wanted.series
    arrange = _as_in_paper if settings.arrangement == "paper" else _by_rows
    table = arrange(wanted, numbers)
    fixed = label(group[0], [key for key in DIMENSIONS if key not in _columns(group)])
    sizes = _sizes(group)
    sentences = [settings.caption]
    sentences += [f"All values are for {fixed}."] if fixed not in ("", "test") else []
    sentences += [f"Each is measured on {rows:,} examples." for rows in sizes if len(sizes) == 1]
    sentences += [table.caption, *([captions.bold(group)] if table.best else [])]
    if any(_bracket(series, own) for series in group for own in wanted.metrics):
        sentences.append(captions.BRACKETS)
    sentences += captions.notes(group)
    return replace(table, title=name, caption=" ".join(dict.fromkeys(sentences)))


def _by_rows(wanted: MetricRows, numbers: Numbers) -> Table:
    """A row for each series. A leaderboard is sorted, and adds the changes and the cost."""
    group, is_board = wanted.series, bool(wanted.baselines)
    with_spread = wanted.metrics if len(wanted.metrics) <= _MOST_WITH_SPREAD else []
    order, breaks = list(range(len(group))), set[int]()
    shown = wanted.metrics
    if is_board:
        if len(shown) > len(_HEADLINE):
            shown = [name for name in shown if name in (*_HEADLINE, *wanted.changes)] or shown
        with_spread = wanted.changes[:1] if numbers.spread == "sd" else []
        blocks = [_ranked(group, places, wanted.changes[0]) for places in comparable(group)]
        order = [at for block in blocks for at in block]
        breaks = {order.index(block[0]) for block in blocks[1:]}
    rows, columns, is_sized = [], _columns(group), len(_sizes(group)) > 1
    for at in order:
        series = group[at]
        row = {HEADS[key]: series.titles[key] for key in columns}
        row |= {"Size": f"{size(series):,}"} if is_sized else {}
        row["Seeds"] = _seeds(series)
        for name in shown:
            row[numbers.title(name)] = numbers.cell(series, name, name in with_spread)
        rows.append(row | (_against_baselines(wanted, at, numbers) if is_board else {}))
    bold = {
        (order.index(at), list(rows[0]).index(numbers.title(name)))
        for name in shown
        for at in best(group, name)
    }
    caption = captions.SPREADS[numbers.spread] if with_spread else captions.MEANS
    if is_board:
        caption += " " + captions.LEADERBOARD.format(metric(wanted.changes[0]).title)
    shared = len(columns) - 1 if is_board and "method" in columns else 0
    return Table("", caption, rows, best=frozenset(bold), breaks=frozenset(breaks), shared=shared)


def _ranked(group: list[Series], places: list[int], name: str) -> list[int]:
    sign = -1 if metric(name).better == "higher" else 1
    return sorted(places, key=lambda at: np.nan_to_num(sign * mean(group[at], name), nan=np.inf))


def _against_baselines(wanted: MetricRows, at: int, numbers: Numbers) -> dict[str, str]:
    series, cells = wanted.series[at], {}
    for _, baseline, name, judged in changes(replace(wanted, changes=wanted.changes[:1]), at):
        text = NOT_RUN if judged.verdict == NOT_RUN else numbers.with_interval(judged.change, name)
        head = f"{numbers.title(name)} minus {baseline.titles['method']}'s"
        cells[head] = "" if series.cell == baseline.cell else text
    return cells | {"Cost": f"{series.trainings}, {series.passes}" if series.results else ""}


def _as_in_paper(wanted: MetricRows, numbers: Numbers) -> Table:
    """A row for each metric with its spread below, and a column for each model and method."""
    group = wanted.series
    above = [key for key in varying(group) if key != "method"] or ["model"]
    heads = [f"{label(series, above)}: {series.titles['method']}" for series in group]
    below = ["\N{PLUS-MINUS SIGN} SD"] if numbers.spread == "sd" else ["95% from", "95% to"]
    lines: list[list[str]] = []
    bold, breaks = set(), set()
    for name in wanted.metrics:
        bold |= {(len(lines), 1 + heads.index(heads[at])) for at in best(group, name)}
        lines.append([numbers.title(name), *(numbers.cell(own, name, False) for own in group)])
        spreads = [numbers.spreads(series, name) or [""] * len(below) for series in group]
        lines += [list(line) for line in zip(below, *spreads, strict=True) if any(line[1:])]
        breaks.add(len(lines))
    lines.append(["Seeds", *map(_seeds, group)])
    return Table(
        "",
        captions.SPREADS[numbers.spread],
        [dict(zip(["Metric", *heads], line, strict=True)) for line in lines],
        best=frozenset(bold),
        breaks=frozenset(breaks),
        groups={head: label(series, above) for head, series in zip(heads, group, strict=True)},
    )


def _columns(group: list[Series]) -> list[str]:
    return varying(group) or ["method"]


def _sizes(group: list[Series]) -> set[int]:
    return {size(series) for series in group} - {0}


def _bracket(series: Series, name: str) -> list[float]:
    ends = [estimate(series, name + end) for end in ("_low", "_high")]
    return [end.value for end in ends if end] if all(ends) else []


def _seeds(series: Series) -> str:
    seeds = series.seeds
    is_ensemble = seeds and len(seeds[0]) > 1
    return f"{len(seeds)}\N{MULTIPLICATION SIGN}{len(seeds[0])}" if is_ensemble else str(len(seeds))


def comparable(group: list[Series]) -> list[list[int]]:
    """The places of the series that share their test rows, and their model if methods differ."""
    by_model = len({series.cell.method for series in group}) > 1
    places = defaultdict(list)
    for place, series in enumerate(group):
        cell = series.cell
        places[cell.dataset, cell.evaluate_on, cell.split, by_model and cell.model].append(place)
    return list(places.values())


def best(group: list[Series], name: str) -> set[int]:
    """None is best where the metric has no better direction, or where a row has no rival."""
    places: set[int] = set()
    if not (better := metric(name).better):
        return places
    for rivals in comparable(group):
        values = {at: value for at in rivals if np.isfinite(value := mean(group[at], name))}
        if len(values) > 1:
            ranked = sorted(values, key=values.__getitem__, reverse=better == "higher")
            for rank, at in enumerate(ranked):
                if not any(_is_apart(group[other], group[at], name) for other in ranked[:rank]):
                    places.add(at)
    return places


def _is_apart(leader: Series, rival: Series, name: str) -> bool:
    if mean(leader, name) == mean(rival, name):
        return False
    # Seeds are matched from the side with more runs in a replicate, such as an ensemble.
    first, second = sorted((leader, rival), key=lambda series: len(series.seeds[0]))
    if all(name in result.draws for series in (first, second) for result in results(series)):
        return judge(first, second, name, "lower").verdict != "undecided"
    one, other = (estimate(series, name) or Estimate() for series in (first, second))
    return one.high < other.low or other.high < one.low
