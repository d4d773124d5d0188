"""The jobs behind a vision model's predictions: prepare, embed, train and predict."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

from selgap.errors import InputError
from selgap.pipeline.config.schema import LoadedConfig, WeightsConfig, listed
from selgap.pipeline.config.validation import selections
from selgap.pipeline.planning.graph import Graph
from selgap.pipeline.planning.recipes import Recipes, piece
from selgap.pipeline.planning.settings import Derive, Device, Embed, Predict, Prepare, Trace, Train
from selgap.pipeline.store.earlier import LOADERS, lacks_a_split, was_split_wrongly
from selgap.pipeline.store.job import AnyJob, Hints, Job, numbered
from selgap.runtime.records import Framing, Network, Objective, Recipe, Scaling

Kind = Literal["plain", "snapshots", "history", "train", "last_layer"]
_SPLITTERS = (":image_folder", ":text_table")  # as a shift, all their rows are tested
_LINEAR = Network("selgap.vision.models:linear", {})


class VisionJobs:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.config = graph, graph.config
        for name in (
            "prepare",
            "inputs",
            "_train",
            "predict",
            "recipes",
            "checkpoint",
        ):  # twenty methods ask for each run
            setattr(self, name, cache(getattr(self, name)))
        firsts: dict[str, str] = {}
        self._first_alike = {
            name: firsts.setdefault(repr((method.objective, method.training, method.teacher)), name)
            for name, method in self.config.methods.items()
        }
        self._adopted: dict[AnyJob, tuple[str, str, Scaling | None]] = {}

    def prepare(self, dataset: str) -> Job[Prepare]:
        graph, spec = self.graph, self.config.datasets[dataset]
        options = graph.options(spec.loader, spec.options)
        settings = Prepare(spec.loader, options, spec.validation, spec.train_rows, spec.leave_out)
        source = graph.download(spec.source)
        add = partial(graph.add, dataset)
        job = add(settings, [spec.loader], Hints(dataset), source=source)
        if spec.loader not in LOADERS or not (source and source.hints.path):
            return job
        again = replace(job, settings=replace(settings, split_again=True))
        folders = job.folder, Path(source.hints.path)
        is_wrong = was_split_wrongly(*folders) or lacks_a_split(*folders, self._selected(dataset))
        if not (again.folder.is_dir() or is_wrong):
            return job
        del graph.jobs[job.address]
        return add(again.settings, [spec.loader], Hints(dataset), source=source)

    def derive(self, dataset: str, name: str, spec: LoadedConfig) -> Job[Derive]:
        """Shifted inputs, other labels or annotations, for the rows of a prepared dataset."""
        options, other = self.graph.options(spec.loader, spec.options), getattr(spec, "other", None)
        of_dataset = name in self.config.shifts and not self.graph.takes_a_base(spec.loader)
        loader = self.config.datasets[other].loader if other else spec.loader
        if loader == "selgap.data.tables:table":
            raise InputError(
                f"`{other or name}` is a table, whose columns must be scaled as those of "
                f"`{dataset}` were. Put its file beside that dataset's test file, and select it in "
                "`splits`. List any classes that only it has in `leave_out`."
            )
        if (
            of_dataset
            and spec.loader.startswith("selgap.data.")
            and spec.loader.endswith(_SPLITTERS)
        ):
            options = {"test_share": 1} | options
        return self.graph.add(
            f"{dataset}-{name}",
            Derive(
                spec.loader,
                options,
                of_dataset,
                self.config.datasets[dataset].leave_out * of_dataset,
            ),
            [spec.loader],
            Hints(dataset),
            source=self.graph.download(spec.source),
            base=self.prepare(dataset),
            other=self.prepare(other) if other else None,
        )

    def _selected(self, dataset: str) -> set[str]:
        every = (own for preset in self.config.presets.values() for _, own in selections(preset))
        return {split for own in every if dataset in own.datasets for split in own.splits}

    def inputs(self, dataset: str, model: str, shift: str | None = None) -> AnyJob:
        """What the trained part of a model reads: the data, or a frozen backbone's features."""
        spec, shifts = self.config.models[model], self.config.shifts
        data: AnyJob = self.prepare(dataset)
        if shift:
            data = self.derive(dataset, shift, shifts[shift])
        elif relabel := self.config.datasets[dataset].relabel:
            data = self.derive(dataset, relabel, self.config.relabellings[relabel])
        if not spec.frozen:
            return data
        return self.graph.add(
            f"{data.name}-{model}",
            Embed(self._network(model), self._framing(dataset, model), self._device(dataset)),
            [spec.backbone],
            Hints(dataset, model),
            data=data,
            weights=self._weights(model),
        )

    def recipes(self, dataset: str, model: str, method: str) -> Recipes:
        return Recipes(self.graph, dataset, model, method)

    def train(
        self, dataset: str, model: str, method: str, seed: int, teachers: tuple[AnyJob, ...] = ()
    ) -> Job[Train]:
        """`teachers` are predictions on the training rows."""
        return self._train(dataset, model, self._first_alike[method], seed, teachers)

    def _train(
        self, dataset: str, model: str, method: str, seed: int, teachers: tuple[AnyJob, ...]
    ) -> Job[Train]:
        config, recipes = self.config, self.recipes(dataset, model, method)
        frozen = config.models[model].frozen
        loss = config.objectives[config.methods[method].objective]
        settings = Train(
            _LINEAR if frozen else self._network(model),
            Objective(loss.definition, self.graph.options(loss.definition, loss.options)),
            None if frozen else self._framing(dataset, model),
            recipes.recipe,
            seed,
            "cpu" if frozen else self._device(dataset),
        )
        return self.graph.add(
            f"{dataset}-{model}-{recipes.name}-seed{seed}",
            settings,
            [settings.model.backbone, loss.definition, *recipes.definitions],
            Hints(
                dataset, model, checkpoint_seconds=config.checkpoint_seconds, passes=recipes.cost
            ),
            data=self.inputs(dataset, model),
            weights=None if frozen else self._weights(model),
            **numbered("teacher", list(teachers)),
        )

    def checkpoint(self, dataset: str, model: str, seed: int) -> AnyJob:
        """A file of the user's own, or a published classifier, which stands in for a training."""
        if not (own := self.config.models[model].checkpoints):
            published = self._weights(model)
            assert published
            run = replace(published)  # several datasets may share its address
            self._adopted[run] = dataset, model, None
            return run
        file = WeightsConfig(path=listed(own.files[dataset])[seed])
        job = self.graph.weights(f"{dataset}-{model}-seed{seed}", file)
        self._adopted[job] = dataset, model, Scaling(own.mean, own.std)
        return job

    def predict(
        self,
        run: AnyJob,
        data: AnyJob,
        prediction: tuple[str, ...] = (),
        kind: Kind = "plain",
    ) -> Job[Predict]:
        settings, hints, code, recipe = self._reading(run)
        is_own_data = data is self.inputs(hints.dataset or "", hints.model or "")
        name = run.name if is_own_data and not settings.as_is else f"{run.name}-on-{data.name}"
        checkpoints = recipe.history if recipe else 0
        if kind == "snapshots":
            if not (recipe and recipe.snapshots):
                raise InputError(
                    f"Loss prediction needs `training.snapshots` for the run {run.name}: "
                    "set it on the dataset."
                )
            settings = replace(settings, epochs=recipe.snapshots)
            name, hints = f"{name}-snapshots", replace(hints, reads=("snapshots",))
        elif kind == "history" and checkpoints:
            settings = replace(settings, history=checkpoints)
            name, hints = f"{name}-history", replace(hints, reads=("history",))
        elif kind == "train":
            settings, name = replace(settings, training_rows=True), f"{name}-train"
        elif kind == "last_layer":
            settings, name = replace(settings, last_layer=True), f"{name}-last_layer"
        if self.graph.pilot and kind != "train":  # a student needs its teacher on every row
            settings = replace(settings, most_rows=self.graph.pilot.rows)
        if specs := [self.config.predictors[own] for own in prediction]:
            pieces = [piece(self.graph, spec) for spec in specs]
            settings = replace(settings, predictors=pieces, seed=getattr(run.settings, "seed", 0))
            passes = self.passes(prediction, checkpoints)
            name, hints = "-".join([name, *prediction]), replace(hints, passes=passes)
            code += [own.definition for own in pieces]
            if any(spec.history for spec in specs):
                settings = replace(settings, checkpoints=checkpoints)
                hints = replace(hints, reads=(*hints.reads, "history"))
        weights = self.graph.jobs.get(run.inputs.get("weights", ""))
        return self.graph.add(name, settings, code, hints, run=run, data=data, weights=weights)

    def passes(self, prediction: tuple[str, ...], checkpoints: int) -> int:
        """Forward passes a row. An adaptation adds its own. The others multiply what follows."""
        passes = 1
        for spec in (self.config.predictors[name] for name in reversed(prediction)):
            cost = max(checkpoints, 1) if spec.history else spec.cost
            passes = passes + cost if spec.adapts else passes * cost
        return passes

    def trace(self, run: Job[Train]) -> Job[Trace]:
        own, hints = run.settings, Hints(run.hints.dataset, run.hints.model, reads=("history",))
        settings = Trace(own.model, own.objective, own.view, own.device, own.recipe.history)
        data, weights = (
            self.graph.jobs.get(run.inputs.get(key, "")) for key in ("data", "weights")
        )
        return self.graph.add(run.name, settings, (), hints, run=run, data=data, weights=weights)

    def _reading(self, run: AnyJob) -> tuple[Predict, Hints, list[str], Recipe | None]:
        """A plain prediction's settings and hints, the code that it adds, and the run's recipe."""
        if isinstance(own := run.settings, Train):
            hints = Hints(run.hints.dataset, run.hints.model)
            return Predict(own.model, own.objective, own.view, own.device), hints, [], own.recipe
        dataset, model, scaling = self._adopted[run]
        network, view = self._network(model), self._framing(dataset, model)
        settings = Predict(network, Objective("", {}), view, self._device(dataset), scaling=scaling)
        if not scaling:  # it frames the stored images itself
            settings = replace(settings, view=Framing(None, 0, view.flip, None), as_is=True)
        return settings, Hints(dataset, model), [network.backbone], None

    def _network(self, model: str) -> Network:
        spec = self.config.models[model]
        return Network(spec.backbone, self.graph.options(spec.backbone, spec.options))

    def _weights(self, model: str) -> AnyJob | None:
        weights = self.config.models[model].weights
        return self.graph.weights(model, weights) if weights else None

    def _framing(self, dataset: str, model: str) -> Framing:
        view = self.config.datasets[dataset].view
        size = self.config.models[model].input_size or view.size
        framing = Framing(view.crop, view.padding, view.flip, size)
        if view.scale:
            return replace(framing, scale=list(view.scale), ratio=list(view.ratio))
        return framing

    def _device(self, dataset: str) -> Device:
        return self.config.datasets[dataset].device or self.graph.device
