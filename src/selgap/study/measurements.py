"""The jobs that measure one combination of dataset, model, method and split."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from selgap.study.config import Config, Loaded, Preset, Selection
from selgap.study.job import Job, numbered
from selgap.study.language_runs import PRETRAINED, LanguageRuns
from selgap.study.runs import Runs


class Cell(NamedTuple):
    dataset: str
    model: str
    method: str
    split: str
    evaluate_on: str | None


def cells(selection: Selection) -> Iterator[Cell]:
    for parts in product(selection.datasets, selection.models, selection.methods, selection.splits):
        yield Cell(*parts, selection.evaluate_on)


class Measurements:
    def __init__(self, config: Config, preset: Preset) -> None:
        self.config, self.preset = config, preset
        self.runs = Runs(config, config.device or preset.device)
        self.language = LanguageRuns(self.runs)

    def series(self, cell: Cell, of: str = "decompose", members: bool = False) -> dict[str, Any]:
        """A cell as the views see it: its names, its titles, and a result for each replicate.

        With `members`, the seeds are those of all ensembles. A cell that is not run has none.
        """
        method = self.config.methods[cell.method]
        self._check_kinds(cell, of)
        seeds = self._seeds(cell, members) if self._can_run(cell) else []
        if seeds and (
            cell.split == "train" or (cell.split.startswith("validation") and method.is_fitted)
        ):
            raise ValueError(f"`{cell.method}` is fitted on `{cell.split}`: select another split.")
        replicates = [[self._run(cell, seed) for seed in group] for group in seeds]
        measure = getattr(self, f"_{of}")
        first = replicates[0] if replicates else []
        return cell._asdict() | {
            "titles": self._titles(cell),
            "of": of,
            "seeds": seeds,
            "runs": [[run.address for run in runs] for runs in replicates],
            "trainings": sum(run.stage in ("train", "fine_tune") for run in first),
            "passes": len(first) * (self._history(cell) or 1),
            "results": [measure(cell, runs, len(seeds) == 1).address for runs in replicates],
        }

    def predictions(self, cell: Cell, runs: list[Job]) -> Job:
        """The method's predictions: those of one run as they are, or ensembled and calibrated."""
        method = self.config.methods[cell.method]
        shift = cell.evaluate_on if cell.evaluate_on in self.config.shifts else None
        members = [self._predict(cell, run, shift) for run in runs]
        if not (method.ensemble or method.calibrator):
            return members[0]
        inputs, settings = numbered("member", members), {"calibrator": None}
        if method.calibrator:
            held_out = cell._replace(split="validation")
            inputs |= numbered("validation", [self._predict(held_out, run, None) for run in runs])
            settings = method.model_dump(include={"calibrator", "options"})
        shared = cell.method if method.calibrator else "ensemble"
        name = _name(cell._replace(method=shared, split="", evaluate_on=shift), runs)
        return self.runs.add("calibrate", name, settings, [method.calibrator], None, **inputs)

    def _data(self, cell: Cell) -> list[Loaded]:
        """The dataset and what it is evaluated on, where the config defines them."""
        config = self.config
        dataset = {**config.datasets, **config.questions}.get(cell.dataset)
        derived = {**config.shifts, **config.annotations}.get(cell.evaluate_on or "")
        return [entry for entry in (dataset, derived) if entry]

    def _titles(self, cell: Cell) -> dict[str, str]:
        data = self._data(cell)
        splits = {name: title for entry in data for name, title in entry.split_titles.items()}
        return {
            "dataset": data[-1].title if data else cell.dataset,
            "model": self.config.all_models[cell.model].title,
            "method": self.config.methods[cell.method].title,
            "split": splits.get(cell.split, cell.split),
        }

    def _check_kinds(self, cell: Cell, of: str) -> None:
        config, objective = self.config, self.config.methods[cell.method].objective
        if cell.model in config.imported_models:
            if of != "decompose" or cell.evaluate_on:
                raise ValueError(
                    f"`{cell.model}` is imported, so it has only the rows of its files. For votes "
                    "or shift, use `selgap audit`."
                )
            return
        language = cell.model in config.language_models
        if cell.dataset not in (config.questions if language else config.datasets):
            raise ValueError(f"The model `{cell.model}` cannot read the dataset `{cell.dataset}`.")
        if objective != PRETRAINED and config.objectives[objective].language != language:
            raise ValueError(f"The method `{cell.method}` does not apply to `{cell.model}`.")
        if language and (of != "decompose" or cell.evaluate_on in config.shifts):
            raise ValueError("Shift and loss prediction are measured for vision models only.")

    def _can_run(self, cell: Cell) -> bool:
        config, method = self.config, self.config.methods[cell.method]
        if {*cell[:3], cell.evaluate_on} & set(config.exclude):
            return False
        if method.history and not (method.fit or self._history(cell)):
            return False
        if imported := config.imported_models.get(cell.model):
            needed = {cell.split.partition(":")[0], *["validation"] * method.is_fitted}
            has_files = needed <= imported.files.get(cell.dataset, {}).keys()
            return has_files and method.objective == PRETRAINED
        data = self._data(cell)
        if getattr(data[-1], "judges", []) and not self.language.judges(data[-1], cell.model):
            return False
        return not any(entry.source in config.exclude for entry in data)

    def _history(self, cell: Cell) -> int:
        """How many checkpoints the method reads."""
        method = self.config.methods[cell.method]
        if not method.history or cell.model not in self.config.models:
            return 0
        return self.runs.recipe(cell.dataset, cell.model, method.objective)["history"]

    def _run(self, cell: Cell, seed: int) -> Job:
        if cell.model in self.config.imported_models:
            return self.runs.read(cell.dataset, cell.model, cell.split.partition(":")[0], False)
        source = self.language if cell.model in self.config.language_models else self.runs
        objective = self.config.methods[cell.method].objective
        return source.train(cell.dataset, cell.model, objective, seed)

    def _seeds(self, cell: Cell, members: bool) -> list[list[int]]:
        method, ensembles = self.config.methods[cell.method], self.config.ensembles
        if cell.model not in self.config.models and method.objective == PRETRAINED:
            return [] if method.ensemble else [[0]]
        count = self.config.seeds or self.preset.seeds
        count = min(count, self.preset.fewer_seeds.get(method.objective, count))
        if not method.ensemble:
            return [[seed] for seed in range(count * ensembles if members else count)]
        starts = range(0, count * ensembles, count) if count > 1 else ()
        return [list(range(start, start + count)) for start in starts]

    def _predict(self, cell: Cell, run: Job, shift: str | None, snapshots: bool = False) -> Job:
        method = self.config.methods[cell.method]
        if cell.model in self.config.imported_models:
            split = cell.split.partition(":")[0]
            return self.runs.read(cell.dataset, cell.model, split, method.is_fitted)
        if cell.model in self.config.language_models:
            split = "validation" if cell.split.startswith("validation") else "test"
            return self.language.predict(cell.dataset, cell.model, run, split)
        data = self.runs.inputs(cell.dataset, cell.model, shift)
        return self.runs.predict(run, data, snapshots, method.history and not snapshots)

    def _decompose(self, cell: Cell, runs: list[Job], alone: bool) -> Job:
        config, method = self.config, self.config.methods[cell.method]
        annotations = None
        if (name := cell.evaluate_on or "") in config.annotations:
            annotations = (
                self.language.annotate(cell.dataset, cell.model, name)
                if cell.model in config.language_models
                else self.runs.derive(cell.dataset, name, config.annotations[name])
            )
        settings = {
            "split": cell.split,
            "score": method.score,
            "bins": config.ece_bins,
            "draws": config.bootstrap_draws,
            "bootstrap_all": alone,
            "fitted": method.is_fitted,
        }
        inputs = {"predictions": self.predictions(cell, runs), "annotations": annotations}
        if method.is_fitted and cell.model in config.imported_models:
            fitted_on = self._predict(cell._replace(split="validation"), runs[0], None)
            if fitted_on.settings["contents"] == runs[0].settings["contents"]:
                raise ValueError(
                    f"`{cell.model}` has one file for both `validation` and `{cell.split}`. Give "
                    f"`{cell.method}` other rows to be fitted on."
                )
        if method.fit:
            settings |= method.model_dump(include={"fit", "options"})
            held_out = cell._replace(split="validation", evaluate_on=None)
            inputs["validation"] = self.predictions(held_out, runs)
        code = [method.fit or (method.score if ":" in method.score else None)]
        return self.runs.add("decompose", _name(cell, runs), settings, code, None, **inputs)

    def _shift(self, cell: Cell, runs: list[Job], alone: bool) -> Job:
        in_distribution = self.config.datasets[cell.dataset].in_distribution
        source = cell._replace(split=in_distribution, evaluate_on=None)
        return self.runs.add(
            "shift",
            _name(cell, runs),
            {"source_split": source.split, "split": cell.split},
            source=self.predictions(source, runs),
            shifted=self.predictions(cell, runs),
            source_result=self._decompose(source, runs, alone),
            shifted_result=self._decompose(cell, runs, alone),
        )

    def _predict_loss(self, cell: Cell, runs: list[Job], alone: bool) -> Job:
        config, method = self.config, self.config.methods[cell.method]
        if cell.evaluate_on or cell.split != "test":
            raise ValueError("Loss prediction is measured on a dataset's own `test` split only.")
        members = [self._predict(cell, run, None, snapshots=True) for run in runs]
        settings = method.model_dump(include={"calibrator", "options"}) | {
            "epochs": members[0].settings["epochs"],
            "predictor": config.loss_predictor.model_dump(),
            "seed": runs[0].settings["seed"],
            "draws": config.bootstrap_draws,
        }
        inputs = numbered("member", members)
        name = _name(cell, runs)
        return self.runs.add(
            "predict_loss", name, settings, [method.calibrator], runs[0].hints, **inputs
        )


def _name(cell: Cell, runs: list[Job]) -> str:
    seeds = "to".join(
        dict.fromkeys(str(run.settings.get("seed", 0)) for run in (runs[0], runs[-1]))
    )
    parts = [cell.dataset, cell.model, cell.method, f"seed{seeds}", cell.evaluate_on, cell.split]
    return "-".join(re.sub(r"\W", "_", part) for part in parts if part)
