"""What a preset means: its figures, tables and report, and every job behind them."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from selgap.study.config import Claim, Config, Evidence, Figure, Panel, Table
from selgap.study.job import Job, numbered
from selgap.study.measurements import Cell, Measurements, cells
from selgap.study.published import annotated, follows_paper, our_cell, published
from selgap.study.validation import BUILT_IN_TABLES

SUFFIXES = {"figure": ("pdf", "png"), "table": ("csv", "md", "tex")}


class Plan:
    def __init__(self, config: Config, name: str) -> None:
        self.config, self.name, self.preset = config, name, config.presets[name]
        self._measurements = Measurements(config, self.preset)
        self._runs = self._measurements.runs
        self._series: dict[tuple[Cell, str, bool], dict[str, Any]] = {}
        self.jobs = self._runs.jobs
        self.views: dict[tuple[str, str], Job] = {}

        figures = {key: self._figure(figure) for key, figure in self.preset.figures.items()}
        tables = {"claims": self._claims()}
        tables |= {key: self._table(table) for key, table in self.preset.tables.items()}
        tables |= {"comparison": self._comparison(), "results": self._results()}
        for key, caption in BUILT_IN_TABLES.items():
            tables[key]["caption"] = caption
        for stage, views in (("figure", figures), ("table", tables)):
            for key, settings in views.items():
                self._add_view(stage, key, settings)
        report = {
            "preset": name,
            "description": self.preset.description,
            "figures": {key: figure["caption"] for key, figure in figures.items()},
            "figure_keys": [self.views["figure", key].key for key in figures],
            "templates": _templates_digest(),
            "tables": tables,
            "config": self._recorded_config(),
        }
        self._add_view("report", "report", report)

    def outputs(self, view: Job) -> list[str]:
        if view.stage == "report":
            return [f"results/{self.name}/report.html"]
        stem = f"results/{self.name}/{view.stage}s/{view.name}"
        return [f"{stem}.{suffix}" for suffix in SUFFIXES[view.stage]]

    def stamp(self, view: Job) -> str:
        """A file that says which key the view's fixed paths now hold."""
        return f"results/{self.name}/.keys/{view.stage}.{view.name}.{view.key}"

    def log(self, job: Job) -> Path:
        is_view = self.views.get((job.stage, job.name)) is job
        name = f"{self.name}.{job.name}" if is_view else job.folder.name
        return Path(f"logs/{job.stage}/{name}.log")

    def target(self, name: str | None = None) -> list[str]:
        """The files behind a named figure or table, or behind the whole preset."""
        views = [view for view in self.views.values() if name in (None, view.name)]
        if not views:
            known = ", ".join(dict.fromkeys(view.name for view in self.views.values()))
            raise ValueError(
                f"The preset `{self.name}` has no `{name}`. Add `--config preset=paper`, or "
                f"choose from: {known}."
            )
        return [path for view in views for path in (*self.outputs(view), self.stamp(view))]

    def _add_view(self, stage: str, name: str, settings: dict[str, Any]) -> None:
        needs = numbered("result", [self.jobs[path] for path in dict.fromkeys(_read_by(settings))])
        self.views[stage, name] = self._runs.add(stage, name, settings, (), None, **needs)

    def _measured(self, cell: Cell, of: str = "decompose", members: bool = False) -> dict[str, Any]:
        members = members and self.config.ensembles > 1
        if (cell, of, members) not in self._series:
            self._series[cell, of, members] = self._measurements.series(cell, of, members)
        return self._series[cell, of, members]

    def _figure(self, figure: Figure) -> dict[str, Any]:
        rows = [[axes for panel in row for axes in self._axes(panel)] for row in figure.rows]
        return {"caption": figure.caption, "rows": rows}

    def _axes(self, panel: Panel) -> Iterator[dict[str, Any]]:
        of = "predict_loss" if panel.plot == "advantage" else "decompose"
        each = panel.each and panel.each.removesuffix("s")
        for value in getattr(panel, panel.each) if panel.each else [None]:
            chosen = [cell for cell in cells(panel) if not each or getattr(cell, each) == value]
            if len(chosen) > 1 and panel.plot in ("gap", "boundary", "budget", "bound"):
                raise ValueError(f"A `{panel.plot}` plot shows one curve: set `each` on its panel.")
            axes = {"plot": panel.plot, "each": each}
            series = [self._measured(cell, of) for cell in chosen]
            if panel.plot == "boundary" and series[0]["runs"]:
                runs = [self.jobs[path] for path in series[0]["runs"][0]]
                axes["data"] = self._runs.prepare(chosen[0].dataset).address
                axes["predictions"] = self._measurements.predictions(chosen[0], runs).address
            yield axes | {"series": series}

    def _table(self, table: Table) -> dict[str, Any]:
        series = [self._measured(c, table.of) for chosen in table.select for c in cells(chosen)]
        settings = {"kind": "metrics", "series": series, "caption": table.caption}
        if table.against:
            baselines = [
                self._measured(
                    cell._replace(method=table.against),
                    table.of,
                    self.config.methods[cell.method].ensemble,
                )
                for chosen in table.select
                for cell in cells(chosen)
            ]
            settings |= {"kind": "leaderboard", "baselines": baselines}
        return settings | {"metrics": table.metrics}

    def _claims(self) -> dict[str, Any]:
        claims = []
        for name, claim in self.config.claims.items():
            of = "predict_loss" if claim.metric == "advantage" else "decompose"
            tests = [
                [self._measured(c, of, self.config.methods[pair[1].method].ensemble) for c in pair]
                for evidence in self.preset.claims.get(name, [])
                for pair in _pairs(claim, evidence)
            ]
            claims.append(claim.model_dump(exclude={"pairs"}) | {"tests": tests})
        return {"kind": "claims", "claims": claims}

    def _comparison(self) -> dict[str, Any]:
        rows = []
        for row in published():
            ours = self._series.get((cell := our_cell(row), "decompose", False))
            comparable = ours and follows_paper(self._runs, cell)
            note = annotated(row["note"], cell) if comparable else row["note"]
            rows.append(row | {"ours": ours if comparable else None, "note": note})
        return {"kind": "comparison", "rows": rows}

    def _results(self) -> dict[str, Any]:
        # Where a cell was also measured on the members of further ensembles, that covers it.
        widest = {key[:2]: series for key, series in self._series.items() if not key[2]}
        widest |= {key[:2]: series for key, series in self._series.items() if key[2]}
        return {"kind": "results", "series": list(widest.values())}

    def _recorded_config(self) -> dict[str, Any]:
        """The config without other presets, unused definitions, and what changes no result."""
        config = self.config
        used = {name for cell, _, _ in self._series for name in cell} | {self.name}
        used |= {method.objective for name, method in config.methods.items() if name in used}
        loaded = {**config.datasets, **config.questions, **config.shifts, **config.annotations}
        used |= {entry.source for name, entry in loaded.items() if name in used}
        local = {"preset", "data_folders", "offline", "download_retries", "checkpoint_seconds"}
        recorded = config.model_dump(mode="json", exclude=local, exclude_unset=True)
        for section in (
            *("sources", "datasets", "questions", "shifts", "annotations"),
            *("models", "language_models", "imported_models", "objectives", "methods", "presets"),
        ):
            recorded[section] = {k: v for k, v in recorded[section].items() if k in used}
        return recorded


def _templates_digest() -> str:
    templates = sorted((Path(__file__).parent.parent / "report/templates").glob("[!.]*"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in templates)).hexdigest()


def _pairs(claim: Claim, evidence: Evidence) -> Iterator[tuple[Cell, Cell]]:
    pairs = evidence.pairs or claim.pairs
    along = "method" if pairs else evidence.along.removesuffix("s")
    values = getattr(evidence, f"{along}s")
    for cell in cells(evidence):
        if getattr(cell, along) == values[0]:
            for before, after in pairs or pairwise(values):
                yield cell._replace(**{along: before}), cell._replace(**{along: after})


def _read_by(settings: Any) -> Iterator[str]:
    """The folders that a view's settings name for it to read."""
    if isinstance(settings, list):
        for item in settings:
            yield from _read_by(item)
    elif isinstance(settings, dict) and "titles" in settings:
        yield from settings["results"]
    elif isinstance(settings, dict):
        if "plot" in settings:
            yield from (settings[key] for key in ("data", "predictions") if key in settings)
        yield from _read_by([value for key, value in settings.items() if key != "config"])
