"""The jobs that measure one combination of dataset, model, method and split."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from selgap.errors import InputError
from selgap.pipeline.config.schema import HELD_OUT, MetricConfig, PresetConfig, SelectionConfig
from selgap.pipeline.config.sweeps import with_value
from selgap.pipeline.config.validation import selections
from selgap.pipeline.planning.eligibility import (
    check_kinds,
    crossed_on,
    data_of,
    fitted_on,
    has_validation,
    is_excluded,
    obstacle,
    own_files,
)
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.planning.language_jobs import PRETRAINED, LanguageJobs
from selgap.pipeline.planning.outputs import Cell, Measure, OwnMetric, Series
from selgap.pipeline.planning.recipes import piece
from selgap.pipeline.planning.selections import check_split, wanted_metrics
from selgap.pipeline.planning.settings import (
    Calibrate,
    Choose,
    Decompose,
    PredictLoss,
    Shift,
    Witness,
)
from selgap.pipeline.planning.vision_jobs import Kind, VisionJobs
from selgap.pipeline.store.job import AnyJob, Hints, numbered
from selgap.runtime.records import PredictorRecipe

_PLAIN = "msp"
_OF_RISK = {"risk_of_model", "risk_left"}


def cells(selection: SelectionConfig) -> Iterator[Cell]:
    for parts in product(selection.datasets, selection.models, selection.methods, selection.splits):
        yield Cell(*parts, selection.derived)


class Measurements:
    def __init__(self, graph: Graph, preset: PresetConfig) -> None:
        self.graph, self.config, self.preset = graph, graph.config, preset
        self.vision, self.language = VisionJobs(graph), LanguageJobs(graph)
        self.swept = cache(self._swept)
        self._wanted = wanted_metrics(self.config, preset)
        self._imported_seeds: dict[AnyJob, int] = {}
        self._is_chosen = False  # whether validation rows choose among this config and others

    def series(self, cell: Cell, of: Measure = "decompose", members: bool = False) -> Series:
        """With `members`, the seeds are those of all ensembles."""
        config, method = self.config, self.config.methods[cell.method]
        check_kinds(config, cell, of)
        described = {
            name: OwnMetric(own.title, own.better, own.is_share)
            for name, own in self._own_metrics(cell).items()
        }
        nothing = Series(cell, self._titles(cell), of, [], [], [], metrics=described)
        if self._is_left_out(cell):
            return nothing
        check_split(config, cell)
        if reason := obstacle(config, cell, of) or self._lacks_history(cell):
            return replace(nothing, not_run=reason)
        if not (seeds := self._seeds(cell, members)):
            return replace(nothing, not_run="An ensemble needs several seeds.")
        uses_validation = fitted_on(config, cell) == "validation" and not crossed_on(config, cell)
        if cell.split == "train" or (
            cell.split.startswith("validation") and (uses_validation or method.sweep)
        ):
            raise InputError(f"`{cell.method}` is fitted on `{cell.split}`: select another split.")
        if method.sweep:
            return self._chosen(cell, of, members)
        replicates = [self.runs(cell, group) for group in seeds]
        measure = {"decompose": self._decompose, "shift": self._shift, "predict_loss": self._loss}
        measure |= {"trace": self._trace, "witness": self._witness}
        return replace(
            nothing,
            seeds=seeds,
            runs=[[run.address for run in runs] for runs in replicates],
            results=[measure[of](cell, runs, len(seeds) == 1).address for runs in replicates],
            trainings=self._trainings(replicates[0]),
            passes=sum(self._passes(cell, run) for run in replicates[0]),
            note=self._how_fitted(cell),
        )

    def runs(self, cell: Cell, seeds: list[int]) -> list[AnyJob]:
        return [self._run(cell, seed) for seed in seeds]

    def predictions(self, cell: Cell, runs: list[AnyJob]) -> AnyJob:
        """The method's predictions: those of one run as they are, or ensembled and calibrated."""
        method = self.config.methods[cell.method]
        shift = cell.evaluate_on if cell.evaluate_on in self.config.shifts else None
        members = [self._predict(cell, run, shift) for run in runs]
        if not (method.ensemble or method.calibrator):
            return members[0]
        inputs, settings = numbered("member", members), Calibrate(None)
        if method.calibrator:
            known = cell._replace(split=(crossed := crossed_on(self.config, cell)) or "validation")
            inputs |= numbered("validation", [self._predict(known, run, None) for run in runs])
            options = self.graph.options(method.calibrator, method.options)
            settings = Calibrate(method.calibrator, options, crossed)
        shared = cell.method if method.calibrator else "ensemble"
        name = _name(cell._replace(method=shared, split="", evaluate_on=shift), runs)
        return self.graph.add(name, settings, [method.calibrator], **inputs)

    def _swept(self, method: str, place: int, bare: bool = False) -> "Measurements":
        """These measurements, where the method has one value of its sweep."""
        other = Measurements(
            self.graph.under(with_value(self.config, method, place, bare)), self.preset
        )
        other._is_chosen = True
        return other

    def _chosen(self, cell: Cell, of: Measure, members: bool) -> Series:
        """Every value is run, and the mean over the seeds' validation rows chooses one for all."""
        ((setting, values),) = self.config.methods[cell.method].sweep.items()
        bare, places = fitted_on(self.config, cell) == "validation", range(len(values))
        held_out, jobs = cell._replace(split="validation", evaluate_on=None), self.graph.jobs
        trials = [self.swept(cell.method, place, bare).series(held_out) for place in places]
        each = [self.swept(cell.method, place).series(cell, of, members) for place in places]
        if len({str(trial.results) for trial in trials}) == 1:
            raise InputError(
                f"The sweep of `methods.{cell.method}` changes nothing for {cell.model} on "
                f"{cell.dataset}. Check that the method uses `{setting}`, and nothing overrides it."
            )
        if len({str(series.seeds) for series in each}) > 1:
            raise InputError(f"The values of `methods.{cell.method}.sweep` differ in their seeds.")
        judges = numbered("validation", [jobs[own] for trial in trials for own in trial.results])
        settings, results, runs = Choose(setting, list(map(str, values))), [], []
        for number in range(len(each[0].seeds)):
            candidates = numbered("candidate", [jobs[series.results[number]] for series in each])
            name = candidates["candidate0"].name
            results.append(self.graph.add(name, settings, **candidates, **judges).address)
            runs.append(list(dict.fromkeys(run for series in each for run in series.runs[number])))
        trainings = self._trainings([jobs[run] for run in runs[0]]) if runs else 0
        passes = max(series.passes for series in each)
        chosen = replace(each[0], runs=runs, results=results, trainings=trainings, passes=passes)
        if has_validation(self.config, cell):
            return chosen
        note = f"{HELD_OUT:.0%} of the training rows were held out, to choose its setting."
        return replace(chosen, note=note)

    def _how_fitted(self, cell: Cell) -> str | None:
        if crossed := crossed_on(self.config, cell):
            return f"Cross-fitted on the {crossed} rows in five folds, with no validation rows."
        method = self.config.methods[cell.method]
        if method.fit and fitted_on(self.config, cell) != method.fit_on:
            return "It has no training rows, so the validation rows were fitted."
        return None

    def _titles(self, cell: Cell) -> dict[str, str]:
        data = data_of(self.config, cell)
        splits = {name: title for entry in data for name, title in entry.split_titles.items()}
        spec, dataset = self.config.all_models[cell.model], data[-1].title if data else cell.dataset
        model, own = spec.title, getattr(spec, "titles", {})
        if data and data[-1].loader.startswith("selgap.data.others:"):  # it names only what it adds
            dataset = " ".join(entry.title for entry in data)
        return {
            "dataset": own.get(cell.dataset, dataset),
            "model": f"{model} (pilot)" if self.graph.pilot else model,
            "method": self.config.methods[cell.method].title,
            "split": (splits | own).get(cell.split, cell.split),
        }

    def _own_metrics(self, cell: Cell) -> dict[str, MetricConfig]:
        wanted = self._wanted.get((cell.dataset, cell.evaluate_on, cell.split), ())
        return {name: self.config.metrics[name] for name in sorted(wanted)}

    def _is_left_out(self, cell: Cell) -> bool:
        annotation = self.config.annotations.get(cell.evaluate_on or "")
        if annotation and annotation.judges and not self.language.judges(annotation, cell.model):
            return True
        return is_excluded(self.config, cell)

    def _lacks_history(self, cell: Cell) -> str | None:
        method = self.config.methods[cell.method]
        if not method.history or method.fit:
            return None
        recipe = self.vision.recipes(cell.dataset, cell.model, cell.method).recipe
        return None if recipe.history else "It needs checkpoints, and `training.history` kept none."

    def _trainings(self, runs: list[AnyJob]) -> int:
        """With those of teachers. A step that takes two passes counts twice."""
        trained, todo = set(), list(runs)
        while todo:
            if (run := todo.pop()).traits.trains:
                trained.add(run)
                taught = [self.graph.jobs[str(folder)] for folder in run.numbered_inputs("teacher")]
                todo += [self.graph.jobs[job.inputs["run"]] for job in taught]
        return sum(run.hints.passes for run in trained)

    def _passes(self, cell: Cell, run: AnyJob) -> int:
        method, questions = (
            self.config.methods[cell.method],
            self.config.questions.get(cell.dataset),
        )
        if cell.model in self.config.language_models and questions and questions.generation:
            samples = questions.generation.samples  # a pass is one answer, or one check of it
            further = {"agreement": samples, "negative_semantic_entropy": samples, "p_true": 1}
            return 1 + (samples + 1 if method.fit else further.get(method.score, 0))
        if cell.model not in self.config.models:
            return 1
        kept = run.settings.recipe.history if run.stage == "train" else 0
        earlier = max(kept - 1, 0) if method.history else 0
        return earlier + self.vision.passes(tuple(method.prediction), kept)

    def _run(self, cell: Cell, seed: int) -> AnyJob:
        dataset, model, method = cell[:3]
        if model in self.config.imported_models:
            job = self.graph.read(dataset, model, cell.split.partition(":")[0], False, seed)
            self._imported_seeds[job] = seed
            return job
        if model in self.config.language_models:
            return self.language.train(dataset, model, self.config.methods[method].objective, seed)
        if self.config.models[model].is_trained_elsewhere:
            return self.vision.checkpoint(dataset, model, seed)
        return self.vision.train(dataset, model, method, seed, self._teachers(cell, seed))

    def _teachers(self, cell: Cell, seed: int) -> tuple[AnyJob, ...]:
        """Their predictions on the training rows. The students' seeds take them in turn."""
        if not (teacher := self.config.methods[cell.method].teacher):
            return ()
        own = Cell(cell.dataset, teacher.model or cell.model, teacher.method, "train", None)
        seeds = [] if obstacle(self.config, own, "decompose") else self._seeds(own, False)
        if not seeds and not self.config.methods[teacher.method].ensemble:
            raise InputError(f"The teacher of `{cell.method}` has no runs on `{cell.dataset}`.")
        runs = self.runs(own, seeds[seed % len(seeds)] if seeds else [0])
        return tuple(self._predict(own, run, None) for run in runs)

    def _seeds(self, cell: Cell, members: bool) -> list[list[int]]:
        config, method = self.config, self.config.methods[cell.method]
        ensembles, count = config.ensembles, config.seeds or self.preset.seeds
        for fewer in (self.preset.fewer_seeds, self.preset.fewer_seeds_on.get(cell.dataset, {})):
            count = min(count, *(fewer.get(name, count) for name in (*cell[:3], method.objective)))
        if files := own_files(config, cell):
            ensembles, count = 1, len(files)
        elif cell.model in config.language_models and method.objective == PRETRAINED:
            ensembles, count = 1, 1
        if not method.ensemble:
            return [[seed] for seed in range(count * ensembles if members else count)]
        starts = range(0, count * ensembles, count) if count > 1 else ()
        return [list(range(start, start + count)) for start in starts]

    def _predict(
        self, cell: Cell, run: AnyJob, shift: str | None, snapshots: bool = False
    ) -> AnyJob:
        method = self.config.methods[cell.method]
        if cell.model in self.config.imported_models:
            split, seed = cell.split.partition(":")[0], self._imported_seeds[run]
            return self.graph.read(cell.dataset, cell.model, split, method.is_fitted, seed)
        if cell.model in self.config.language_models:
            split = "validation" if cell.split.startswith("validation") else "test"
            return self.language.predict(cell.dataset, cell.model, run, split)
        data, prediction = self.vision.inputs(cell.dataset, cell.model, shift), method.prediction
        kind: Kind = "history" if method.history else "plain"
        kind = "snapshots" if snapshots else "train" if cell.split == "train" else kind
        return self.vision.predict(run, data, tuple(prediction), kind)

    def _decompose(self, cell: Cell, runs: list[AnyJob], alone: bool) -> AnyJob:
        config, method = self.config, self.config.methods[cell.method]
        annotations = None
        if (name := cell.evaluate_on or "") in config.annotations:
            annotations = (
                self.language.annotate(cell.dataset, cell.model, name)
                if cell.model in config.language_models
                else self.vision.derive(cell.dataset, name, config.annotations[name])
            )
        split, crossed = fitted_on(config, cell), crossed_on(config, cell)
        settings = Decompose(
            cell.split,
            method.score,
            config.ece_bins,
            config.bootstrap_draws,
            bootstrap_all=alone,
            fitted=(split == "validation" and not crossed)
            or (self._is_chosen and bool(annotations)),
            metrics={name: piece(self.graph, own) for name, own in self._own_metrics(cell).items()},
        )
        inputs = {"predictions": self.predictions(cell, runs), "annotations": annotations}
        if split and not crossed and cell.model in config.imported_models:
            rows = self._predict(cell._replace(split=split), runs[0], None)
            if rows.settings.contents == runs[0].settings.contents:
                raise InputError(
                    f"`{cell.model}` has one file for both `{split}` and `{cell.split}`. Give "
                    f"`{cell.method}` other rows to be fitted on."
                )
        if split and method.fit:
            options = self.graph.options(method.fit, method.options)
            settings = replace(
                settings, fit=method.fit, options=options, fit_on=split, crossed=crossed
            )
            known = cell._replace(split=crossed or split, evaluate_on=None)
            inputs[split] = self.predictions(known, runs)
        if method.last_layer:
            data = self.vision.inputs(cell.dataset, cell.model, None)
            inputs["last_layer"] = self.vision.predict(runs[0], data, (), "last_layer")
        code = [method.fit or (method.score if ":" in method.score else None)]
        code += [own.definition for own in settings.metrics.values()]
        return self.graph.add(_name(cell, runs), settings, code, **inputs)

    def _witness(self, cell: Cell, runs: list[AnyJob], alone: bool) -> AnyJob:
        measured = self._decompose(cell, runs, alone)
        inputs = {role: self.graph.jobs[address] for role, address in measured.inputs.items()}
        inputs |= numbered("witness", self._witnesses(cell, runs))
        code = [root for root in measured.code if not root.startswith("selgap.stages.")]
        shown = {name for table in self.preset.tables.values() for name in table.metrics}
        settings = Witness(**vars(measured.settings), of_risk=bool(shown & _OF_RISK))
        return self.graph.add(_name(cell, runs), settings, code, result=measured, **inputs)

    def _witnesses(self, cell: Cell, runs: list[AnyJob]) -> list[AnyJob]:
        """The other plain runs that the preset has on this dataset, so they cost no training."""
        models = [
            model
            for _, selection in selections(self.preset)
            if cell.dataset in selection.datasets and _PLAIN in selection.methods
            for model in selection.models
        ]
        witnesses = []
        for model in sorted(set(models)):
            other = cell._replace(model=model, method=_PLAIN)
            if cell.evaluate_on and model in self.config.imported_models:
                continue
            check_kinds(self.config, other, "witness")
            if is_excluded(self.config, other) or obstacle(self.config, other, "witness"):
                continue
            for seeds in self._seeds(other, False):
                if (own := self.runs(other, seeds)) != runs:
                    witnesses.append(self.predictions(other, own))
        return witnesses

    def _shift(self, cell: Cell, runs: list[AnyJob], alone: bool) -> AnyJob:
        in_distribution = self.config.datasets[cell.dataset].in_distribution
        source = cell._replace(split=in_distribution, evaluate_on=None)
        return self.graph.add(
            _name(cell, runs),
            Shift(source.split, cell.split),
            (),
            Hints(reads=("features",)),
            source=self.predictions(source, runs),
            shifted=self.predictions(cell, runs),
            source_result=self._decompose(source, runs, alone),
            shifted_result=self._decompose(cell, runs, alone),
        )

    def _loss(self, cell: Cell, runs: list[AnyJob], alone: bool) -> AnyJob:
        config, method = self.config, self.config.methods[cell.method]
        if cell.evaluate_on or cell.split != "test":
            raise InputError("Loss prediction is measured on a dataset's own `test` split only.")
        members = [self._predict(cell, run, None, snapshots=True) for run in runs]
        settings = PredictLoss(
            method.calibrator,
            self.graph.options(method.calibrator, method.options),
            members[0].settings.epochs,
            PredictorRecipe(**config.loss_predictor.model_dump()),
            runs[0].settings.seed,
            config.bootstrap_draws,
        )
        hints = Hints(cell.dataset, cell.model, reads=("features",))
        inputs = numbered("member", members)
        return self.graph.add(_name(cell, runs), settings, [method.calibrator], hints, **inputs)

    def _trace(self, cell: Cell, runs: list[AnyJob], alone: bool) -> AnyJob:
        if len(runs) > 1:
            raise InputError(f"Learning curves are of single runs, so not of `{cell.method}`.")
        return self.vision.trace(runs[0])


def _name(cell: Cell, runs: list[AnyJob]) -> str:
    seeds = "to".join(
        dict.fromkeys(str(getattr(run.settings, "seed", 0)) for run in (runs[0], runs[-1]))
    )
    parts = [cell.dataset, cell.model, cell.method, f"seed{seeds}", cell.evaluate_on, cell.split]
    return "-".join(re.sub(r"\W", "_", part) for part in parts if part)
