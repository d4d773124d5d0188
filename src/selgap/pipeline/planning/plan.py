"""What a preset means: its figures, tables and report, and every job behind them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from selgap.errors import InputError
from selgap.files import ForeignFileError, Json, read_json
from selgap.pipeline.config.schema import (
    ClaimConfig,
    Config,
    EvidenceConfig,
    FigureConfig,
    PanelConfig,
    PilotConfig,
    RowsConfig,
    SaveDiskConfig,
    TableConfig,
)
from selgap.pipeline.config.validation import BUILT_IN_TABLES, LOADED
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.planning.measurements import Measurements, cells
from selgap.pipeline.planning.outputs import (
    Cell,
    Claim,
    ClaimRows,
    ComparisonRows,
    DrawFigure,
    Measure,
    MetricRows,
    Panel,
    ResultRows,
    Series,
    WriteReport,
    WriteTable,
    folders_read,
)
from selgap.pipeline.planning.pilot import trials
from selgap.pipeline.planning.published import (
    annotated,
    follows_paper,
    nearest_cell,
    our_cells,
    published,
)
from selgap.pipeline.planning.selections import check_claim, check_table, require_splits
from selgap.pipeline.store.contents import Contents
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.identities import Identities
from selgap.pipeline.store.job import AnyJob, Output, numbered
from selgap.pipeline.store.work import Work

_MEASURES: dict[str, Measure] = {
    "advantage": "predict_loss",
    "loss": "trace",
    "learning": "trace",
    "witnessed": "witness",
    "approach": "witness",
}
_OF_ONE_CURVE = ("gap", "boundary", "budget", "bound", "witnessed", "approach")
_SUFFIXES = {"figure": ("pdf", "png", "csv"), "table": ("csv", "md", "tex")}


class Plan:
    """`jobs` are by address, and `outputs` by stage and name. `series` holds every cell."""

    def __init__(
        self,
        config: Config,
        name: str,
        identities: Identities | None = None,
        contents: Contents | None = None,
        pilot: PilotConfig | None = None,
    ) -> None:
        self.config, self.name, self.preset = config, name, config.presets[name]
        self.identities, self.contents = identities or Identities(), contents or Contents()
        device = config.device or self.preset.device
        self._graph = Graph(
            config, device, self.identities, self.contents, pilot or self.preset.pilot
        )
        self.measurements = Measurements(self._graph, self.preset)
        self._series: dict[tuple[Cell, Measure, bool], Series] = {}
        self.jobs = self._graph.jobs
        self.outputs: dict[tuple[str, str], Output] = {}

        for key, spec in self.preset.tables.items():
            check_table(config, key, spec)
        for key in self.preset.claims:
            check_claim(config, key)
        figures = {key: self._figure(figure) for key, figure in self.preset.figures.items()}
        write = partial(
            WriteTable, spread=config.table_spread, scale=config.table_scale, maths=config.maths
        )
        tables = {"claims": write(BUILT_IN_TABLES["claims"], self._claims())}
        tables |= {
            key: write(
                table.caption, self._rows(table), arrangement=table.arrangement, drop=table.drop
            )
            for key, table in self.preset.tables.items()
        }
        tables["comparison"] = WriteTable(BUILT_IN_TABLES["comparison"], self._comparison())
        # Where a cell was also measured on the members of further ensembles, that covers it.
        widest = {key[:2]: series for key, series in self._series.items() if not key[2]}
        widest |= {key[:2]: series for key, series in self._series.items() if key[2]}
        self.series = list(widest.values())
        tables["results"] = write(BUILT_IN_TABLES["results"], ResultRows(self.series))
        tried = self._trials(self.preset.pilot) if self.preset.pilot else []
        if tried:  # its numbers get no verdict, and stand beside no published one
            tables = {key: table for key, table in tables.items() if key not in BUILT_IN_TABLES}
        for key, figure in figures.items():
            self._add_output(key, figure)
        for key, table in tables.items():
            self._add_output(key, table)
        report = WriteReport(
            name,
            self.preset.description,
            {key: figure.caption for key, figure in figures.items()},
            tables,
            self._recorded_config(),
            [self.outputs["figure", key].job.key for key in figures],
            _templates_digest(),
            self.preset.pilot.of if self.preset.pilot else None,
            [job.address for job in tried],
        )
        self._add_output("report", report)
        self._expect_splits()
        if self.preset.save_disk:
            self._save_disk(self.preset.save_disk)

    def target(self, name: str | None = None) -> list[Output]:
        """The figure and table of that name, or all that the preset shows."""
        outputs = [output for output in self.outputs.values() if name in (None, output.job.name)]
        if not outputs:
            known = ", ".join(dict.fromkeys(name for _, name in self.outputs))
            raise InputError(
                f"The preset `{self.name}` has no `{name}`. Add `--config preset=paper`, or "
                f"choose from: {known}."
            )
        return outputs

    def work(self) -> Work:
        return Work(self.jobs, self.outputs.values())

    def _trials(self, pilot: PilotConfig) -> list[AnyJob]:
        """Enter brief forms of the other preset's jobs."""
        one_seed = self.config.model_copy(update={"seeds": 1, "device": self._graph.device})
        whole = Plan(one_seed, pilot.of, self.identities, self.contents, pilot)
        chosen = trials(whole.jobs)
        needed = set(whole.work().behind(chosen))
        for job in (job for job in whole.jobs.values() if job in needed):  # inputs first
            self.jobs.setdefault(job.address, job)
        return chosen

    def _expect_splits(self) -> None:
        """Only a loader knows its splits. So its job checks them, or has recorded them."""
        wanted: dict[str, set[str]] = defaultdict(set)
        for cell in (series.cell for series in self.series if series.results):
            if cell.model in self.config.models and not cell.evaluate_on:
                wanted[cell.dataset].add(cell.split.partition(":")[0])
        for dataset, splits in wanted.items():
            job = self.measurements.vision.prepare(dataset)
            if job.settings.validation == 0:
                splits.discard("validation")  # a sweep's, which holds rows out elsewhere
            if (header := job.folder / "data/dataset.json").exists():
                with suppress(ForeignFileError):
                    require_splits(dataset, splits, read_json("dataset", header)["splits"])
            self.jobs[job.address] = replace(job, hints=replace(job.hints, splits=(*splits,)))

    def _save_disk(self, saving: SaveDiskConfig) -> None:
        """A history that nothing reads is not written. Snapshots go once they have been read."""
        readers = Counter(
            (job.inputs["run"], part)
            for job in self.jobs.values()
            if "run" in job.inputs
            for part in job.hints.reads
        )
        for address, job in self.jobs.items():
            hints = job.hints
            is_kept = hints.model in saving.keep_history.get(hints.dataset or "", ())
            if job.stage == "train" and not (is_kept or readers[address, "history"]):
                self.jobs[address] = replace(job, hints=replace(hints, discards=("history",)))
            elif "snapshots" in hints.reads and readers[job.inputs["run"], "snapshots"] == 1:
                self.jobs[address] = replace(job, hints=replace(hints, discards=("snapshots",)))

    def _add_output(self, name: str, settings: DrawFigure | WriteTable | WriteReport) -> None:
        stage, folder = settings.stage, f"results/{self.name}"
        sources = [self.jobs[address] for address in dict.fromkeys(folders_read(settings))]
        job = self._graph.add(name, settings, **numbered("result", sources))
        files = [f"{folder}/{stage}s/{name}.{suffix}" for suffix in _SUFFIXES.get(stage, ())]
        self.outputs[stage, name] = Output(
            job,
            files or [f"{folder}/report.html"],
            f"{folder}/.keys/{stage}.{name}.{job.key}",
            Path(f"logs/{stage}/{self.name}.{name}.log"),
        )

    def _measured(self, cell: Cell, of: Measure = "decompose", members: bool = False) -> Series:
        members = members and self.config.ensembles > 1
        if (cell, of, members) not in self._series:
            self._series[cell, of, members] = self.measurements.series(cell, of, members)
        return self._series[cell, of, members]

    def _figure(self, figure: FigureConfig) -> DrawFigure:
        if figure.changes_of:
            changes = self._rows(self.preset.tables[figure.changes_of])
            return DrawFigure(
                figure.caption, [], changes, self.config.text_width, maths=self.config.maths
            )
        rows = [[panel for spec in row for panel in self._panels(spec)] for row in figure.rows]
        return DrawFigure(
            figure.caption,
            rows,
            None,
            self.config.text_width,
            self.config.curve_form,
            self.config.maths,
        )

    def _panels(self, spec: PanelConfig) -> Iterator[Panel]:
        of: Measure = _MEASURES.get(spec.plot, "decompose")
        each = spec.each and spec.each.removesuffix("s")
        for value in getattr(spec, spec.each) if spec.each else [None]:
            chosen = [cell for cell in cells(spec) if not each or getattr(cell, each) == value]
            if len(chosen) > 1 and spec.plot in _OF_ONE_CURVE:
                raise InputError(f"A `{spec.plot}` plot shows one curve: set `each` on its panel.")
            panel = Panel(spec.plot, each, [self._measured(cell, of) for cell in chosen])
            if spec.plot == "boundary" and (replicates := panel.series[0].runs):
                if self.config.methods[chosen[0].method].sweep:
                    raise InputError("A `boundary` plot shows one model, so not those of a sweep.")
                runs = [self.jobs[address] for address in replicates[0]]
                data = self.measurements.vision.prepare(chosen[0].dataset)
                predictions = self.measurements.predictions(chosen[0], runs)
                panel = replace(panel, data=data.address, predictions=predictions.address)
            yield panel

    def _rows(self, table: TableConfig) -> MetricRows:
        """A baseline that is not selected is shown too, before the first row that needs it."""
        selected = [
            (
                cell,
                [
                    cell._replace(model=part.against_model or cell.model, method=name)
                    for name in table.baselines
                ],
            )
            for part in table.select
            for cell in cells(self._joined(part) if table.baselines else part)
        ]
        rows, shown = [], {cell for cell, _ in selected}
        for cell, baselines in selected:
            rows += [(own, baselines) for own in baselines if own not in shown]
            rows.append((cell, baselines))
            shown.update(baselines)
        measured = MetricRows([self._measured(cell, table.of) for cell, _ in rows], table.metrics)
        if not table.baselines:
            return measured
        against = [
            [self._measured(own, table.of, self._is_ensemble(cell)) for own in baselines]
            for cell, baselines in rows
        ]
        return replace(measured, baselines=against, changes=list(table.changes))

    def _joined(self, part: RowsConfig) -> RowsConfig:
        methods = dict.fromkeys([*part.methods, *self.config.compare])
        return part.model_copy(update={"methods": list(methods)})

    def _claims(self) -> ClaimRows:
        claims = []
        for name, claim in self.config.claims.items():
            of: Measure = "predict_loss" if claim.metric == "advantage" else "decompose"
            tests = [
                (
                    self._measured(before, of, self._is_ensemble(after)),
                    self._measured(after, of, self._is_ensemble(after)),
                )
                for evidence in self.preset.claims.get(name, [])
                for before, after in _pairs(claim, evidence)
            ]
            claims.append(
                Claim(claim.text, claim.metric, claim.expect, claim.tolerance, tests, claim.source)
            )
        return ClaimRows(claims)

    def _comparison(self) -> ComparisonRows:
        rows = []
        for row in published():
            for cell in our_cells(row):
                ours = self._series.get((cell, "decompose", False))
                if ours and follows_paper(self.measurements.vision, cell):
                    members = max(map(len, ours.seeds), default=1)
                    row = replace(
                        row, ours=ours, note=annotated(row.note, self.config, cell, members)
                    )
                    break
            if not (row.ours and row.ours.results) and (near := nearest_cell(row)):
                row = replace(row, nearest=self._series.get((near, "decompose", False)))
            rows.append(row)
        return ComparisonRows(rows)

    def _is_ensemble(self, cell: Cell) -> bool:
        return self.config.methods[cell.method].ensemble

    def _recorded_config(self) -> Json:
        """The config without other presets, unused definitions, and what changes no result."""
        config = self.config
        used = {name for cell, _, _ in self._series for name in cell} | {self.name}
        used |= {method.objective for name, method in config.methods.items() if name in used}
        used |= {dataset.relabel for name, dataset in config.datasets.items() if name in used}
        used |= {shift.other for name, shift in config.shifts.items() if name in used}
        used |= {name for series in self._series.values() for name in series.metrics}
        loaded = (entry for section in LOADED for entry in getattr(config, section).items())
        used |= {entry.source for name, entry in loaded if name in used}
        local = {"preset", "data_folders", "offline", "download_retries", "checkpoint_seconds"}
        local |= {"remake_imported", "cpu_threads"}
        recorded = config.model_dump(mode="json", exclude=local, exclude_unset=True)
        further = ("sources", "models", "language_models", "objectives", "methods", "metrics")
        for section in (*LOADED, *further, "presets"):
            recorded[section] = {k: v for k, v in recorded.get(section, {}).items() if k in used}
        return recorded


def plans(config: Config, code: Code | None = None) -> list[Plan]:
    """Every preset's plan, the selected one first."""
    shared = Identities(code), Contents()
    return [Plan(config, name, *shared) for name in dict.fromkeys([config.preset, *config.presets])]


def _templates_digest() -> str:
    templates = sorted((Path(__file__).parents[2] / "report/templates").glob("[!.]*"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in templates)).hexdigest()


def _pairs(claim: ClaimConfig, evidence: EvidenceConfig) -> Iterator[tuple[Cell, Cell]]:
    pairs = evidence.pairs or claim.pairs
    along = "method" if pairs else evidence.along.removesuffix("s")
    values = getattr(evidence, f"{along}s")
    for cell in cells(evidence):
        if getattr(cell, along) == values[0]:
            for before, after in pairs or pairwise(values):
                yield cell._replace(**{along: before}), cell._replace(**{along: after})
