"""How a table of metrics is laid out for readers. Its CSV file does not depend on this."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from selgap.analysis.fitted import places_of
from selgap.errors import InputError
from selgap.pipeline.outputs import captions
from selgap.pipeline.outputs.changes import changes
from selgap.pipeline.outputs.numbers import Numbers
from selgap.pipeline.outputs.series import (
    DIMENSIONS,
    NOT_RUN,
    described,
    label,
    mean,
    size,
    varying,
)
from selgap.pipeline.planning.outputs import MetricRows, Series, WriteTable
from selgap.report.rendering import Table

HEADS = {"dataset": "Data", "split": "Rows", "model": "Model", "method": "Method"}
_MOST_WITH_SPREAD = 5  # metrics


def lay_out(name: str, settings: WriteTable, wanted: MetricRows) -> Table:
    group, drop = wanted.series, settings.drop
    numbers = Numbers(group, settings.spread, settings.scale)
    shown = replace(wanted, metrics=[own for own in wanted.metrics if own not in drop])
    table = _ARRANGEMENTS[settings.arrangement](shown, numbers, drop)
    fixed = label(group[0], [key for key in DIMENSIONS if key not in _columns(group)])
    sizes = _sizes(group)
    notes = [f"All values are for {fixed}."] if fixed not in ("", "test") else []
    notes += [f"Each is measured on {rows:,} examples." for rows in sizes if len(sizes) == 1]
    notes += [*numbers.notes, *table.notes, *([captions.bold(group)] if table.best else [])]
    notes = list(dict.fromkeys([*notes, *captions.notes(group)]))
    return replace(table, title=name, caption=settings.caption, notes=notes)


def _by_rows(wanted: MetricRows, numbers: Numbers, drop: list[str]) -> Table:
    """A row for each series. A leaderboard is sorted, and adds the changes and the cost."""
    group, is_board = wanted.series, bool(wanted.baselines)
    with_spread = wanted.metrics if len(wanted.metrics) <= _MOST_WITH_SPREAD else []
    order, breaks, notes = list(range(len(group))), set[int](), []
    moved = [name for name in wanted.changes if f"{name}_change" not in drop]
    if is_board:
        with_spread = with_spread if numbers.spread == "sd" or not moved else []
        blocks = [_ranked(group, places, wanted.changes[0]) for places in comparable(group)]
        order = [at for block in blocks for at in block]
        breaks = {order.index(block[0]) for block in blocks[1:]}
        notes = [captions.CHANGES] * bool(moved) + [captions.COST] * ("cost" not in drop)
    rows, columns = [], _columns(group)
    is_sized = len(_sizes(group)) > 1 and "size" not in drop
    for at in order:
        series = group[at]
        row = {HEADS[key]: series.titles[key] for key in columns}
        row |= {"Size": f"{size(series):,}"} if is_sized else {}
        row |= {} if "seeds" in drop else {"Seeds": _seeds(series)}
        for name in wanted.metrics:
            row[numbers.title(name)] = numbers.cell(series, name, name in with_spread)
        if is_board:
            row |= _against_baselines(replace(wanted, changes=moved), at, numbers)
        if is_board and "cost" not in drop:
            row["Cost"] = f"{series.trainings}, {series.passes}" if series.results else ""
        rows.append(row)
    bold = {
        (order.index(at), list(rows[0]).index(numbers.title(name)))
        for name in wanted.metrics
        for at in best(group, name, numbers)
    }
    shared = len(columns) - 1 if is_board and "method" in columns else 0
    return Table(
        "", "", rows, best=frozenset(bold), breaks=frozenset(breaks), shared=shared, notes=notes
    )


def _ranked(group: list[Series], places: list[int], name: str) -> list[int]:
    return sorted(places, key=lambda at: np.nan_to_num(_loss(group[at], name), nan=np.inf))


def _loss(series: Series, name: str) -> float:
    """Its mean, with the sign that makes lower better."""
    return mean(series, name) * (-1 if described(name, [series]).better == "higher" else 1)


def _against_baselines(wanted: MetricRows, at: int, numbers: Numbers) -> dict[str, str]:
    series, cells = wanted.series[at], {}
    for _, baseline, name, judged in changes(wanted, at):
        text = numbers.with_interval(judged.change, name)
        if judged.verdict == NOT_RUN:
            text = "n/a" if series.results and baseline.results else NOT_RUN
        head = f"{numbers.title(name)} minus {baseline.titles['method']}'s"
        cells[head] = "" if series.cell == baseline.cell else text
    return cells


def _as_in_paper(wanted: MetricRows, numbers: Numbers, drop: list[str]) -> Table:
    """A row for each metric, and a column for each model and method."""
    group = wanted.series
    above = [key for key in varying(group) if key != "method"] or ["model"]
    heads = [f"{label(series, above)}: {series.titles['method']}" for series in group]
    lines = [
        [numbers.title(name), *(numbers.cell(own, name) for own in group)]
        for name in wanted.metrics
    ]
    bold = {
        (line, 1 + heads.index(heads[at]))
        for line, name in enumerate(wanted.metrics)
        for at in best(group, name, numbers)
    }
    lines += [] if "seeds" in drop else [["Seeds", *map(_seeds, group)]]
    return Table(
        "",
        "",
        [dict(zip(["Metric", *heads], line, strict=True)) for line in lines],
        best=frozenset(bold),
        groups={head: label(series, above) for head, series in zip(heads, group, strict=True)},
    )


def _by_datasets(wanted: MetricRows, numbers: Numbers, drop: list[str]) -> Table:
    """A row for each method, or else model, and a column for each dataset and metric."""
    group, names = wanted.series, wanted.metrics
    down = "method" if len({series.cell.method for series in group}) > 1 else "model"
    across = [key for key in varying(group) if key != down] or ["dataset"]
    places = {(own.titles[down], label(own, across)): at for at, own in enumerate(group)}
    if len(places) < len({series.cell for series in group}):
        raise InputError("Two rows or columns of the table have one title. Give each its own.")
    titles, columns = (list(dict.fromkeys(key[side] for key in places)) for side in (0, 1))
    heads = {(own, name): f"{own}: {numbers.title(name)}" for own in columns for name in names}
    groups, notes = {head: column for (column, _), head in heads.items()}, []
    if len(names) == 1:
        heads, groups = {key: key[0] for key in heads}, {}
        notes.append(f"Each value is the {numbers.title(names[0])}.")
    winners = {name: best(group, name, numbers) for name in names}
    rows, bold = [{HEADS[down]: title} for title in titles], set()
    for line, title in enumerate(titles):
        for number, ((column, name), head) in enumerate(heads.items(), 1):
            at = places.get((title, column))
            rows[line][head] = "" if at is None else numbers.cell(group[at], name)
            bold |= {(line, number)} if at in winners[name] else set()
    losses = np.array(
        [
            [_loss(group[places[t, c]], names[0]) if (t, c) in places else np.nan for t in titles]
            for c in columns
        ]
    )
    whole = losses[np.isfinite(losses).all(axis=1)]
    if len(whole) and described(names[0], group).better and "rank" not in drop:
        for row, rank in zip(rows, np.mean(list(map(places_of, whole)), axis=0), strict=True):
            row["Mean rank"] = f"{rank + 1:.1f}"
        notes.append(captions.rank(described(names[0], group).title, len(whole), len(columns)))
    return Table("", "", rows, best=frozenset(bold), groups=groups, notes=notes)


_ARRANGEMENTS = {"rows": _by_rows, "paper": _as_in_paper, "datasets": _by_datasets}


def _columns(group: list[Series]) -> list[str]:
    return varying(group) or ["method"]


def _sizes(group: list[Series]) -> set[int]:
    return {size(series) for series in group} - {0}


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


def best(group: list[Series], name: str, numbers: Numbers) -> set[int]:
    """The best mean among rivals, and any that reads the same. None is best where all do."""
    places: set[int] = set()
    for rivals in comparable(group) if described(name, group).better else ():
        ranked = [at for at in _ranked(group, rivals, name) if np.isfinite(mean(group[at], name))]
        texts = {at: numbers.plain(mean(group[at], name), name) for at in ranked}
        if len(set(texts.values())) > 1:
            places |= {at for at in ranked if texts[at] == texts[ranked[0]]}
    return places
