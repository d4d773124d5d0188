"""The jobs that produce a model's predictions: download, prepare, embed, train, predict."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from selgap.study.config import Config, Device, Loaded, Training, Weights
from selgap.study.contents import content_digest
from selgap.study.job import Job
from selgap.study.kept import code_of

_LINEAR = {"backbone": "selgap.vision.models:linear", "options": {}}


class Runs:
    """Each method returns a job, and enters it and all that it needs in `jobs`."""

    def __init__(self, config: Config, device: Device) -> None:
        self.config, self.device = config, device
        self.jobs: dict[str, Job] = {}
        for name in ("inputs", "train", "predict"):  # twenty methods ask for each run
            setattr(self, name, cache(getattr(self, name)))

    def add(
        self,
        stage: str,
        name: str,
        settings: dict[str, Any],
        definitions: Iterable[str | None] = (),
        hints: dict[str, Any] | None = None,
        **inputs: Job | None,
    ) -> Job:
        """Enter a job whose code is its stage and the `definitions` that it selects."""
        # What a download yields does not depend on the code that fetched it.
        fetched = stage in ("download", "fetch_weights")
        roots = filter(None, [None if fetched else f"selgap.stages.{stage}:run", *definitions])
        code = {root: code_of(root) for root in roots}
        needs = {role: job.address for role, job in inputs.items() if job}
        job = Job(stage, name, settings, code, needs, hints or {})
        return self.jobs.setdefault(job.address, job)

    def download(self, name: str | None) -> Job | None:
        if name is None:
            return None
        config, source = self.config, self.config.sources[name]
        if source.path:
            return self._own_folder("download", name, source.path)
        folders = [*os.environ.get("SELGAP_DATA", "").split(os.pathsep), *config.data_folders]
        hints = {
            "folders": [folder for folder in folders if folder],
            "subfolder": source.folder or name,
            "origins": [origin.model_dump() for origin in source.origins],
            "offline": config.offline,
            "retries": config.download_retries,
        }
        # Without a checksum for every file, what they hold does depend on how they are unpacked.
        unpackers = [] if all(source.files.values()) else [o.unpack for o in source.origins]
        return self.add("download", name, {"files": source.files}, unpackers, hints)

    def weights(self, model: str, weights: Weights | None) -> Job | None:
        if weights is None:
            return None
        if weights.path:
            return self._own_folder("fetch_weights", model, weights.path)
        name = (weights.huggingface or weights.torchvision or "").replace("/", "_")
        settings = weights.model_dump(exclude_none=True)
        return self.add("fetch_weights", name, settings, hints={"offline": self.config.offline})

    def _own_folder(self, stage: str, name: str, path: str) -> Job:
        folder = str(Path(path).expanduser().resolve())
        return self.add(stage, name, {"contents": content_digest(folder)}, hints={"path": folder})

    def read(self, dataset: str, model: str, split: str, floor: bool) -> Job:
        """An imported model's file. Probabilities get a `floor` where something is fitted."""
        spec = self.config.imported_models[model]
        path = str(Path(spec.files[dataset][split]).expanduser().resolve())
        settings = {"contents": content_digest(path), "split": split, "flags": spec.read}
        name = f"{dataset}-{model}-{split}"
        return self.add("read", name, settings | {"floor": floor}, hints={"path": path})

    def prepare(self, dataset: str) -> Job:
        spec = self.config.datasets[dataset]
        keys = {"loader", "options", "validation", "train_rows", "leave_out"}
        settings = spec.model_dump(include=keys)
        source = self.download(spec.source)
        return self.add(
            "prepare", dataset, settings, [spec.loader], {"dataset": dataset}, source=source
        )

    def derive(self, dataset: str, name: str, spec: Loaded) -> Job:
        """Shifted inputs, or annotations, for the rows of a prepared dataset."""
        settings = spec.model_dump(include={"loader", "options"})
        inputs = {"source": self.download(spec.source), "base": self.prepare(dataset)}
        return self.add(
            "derive", f"{dataset}-{name}", settings, [spec.loader], {"dataset": dataset}, **inputs
        )

    def inputs(self, dataset: str, model: str, shift: str | None = None) -> Job:
        """What the trained part of a model reads: the data, or a frozen backbone's features."""
        spec = self.config.models[model]
        shifts = self.config.shifts
        data = self.derive(dataset, shift, shifts[shift]) if shift else self.prepare(dataset)
        if not spec.frozen:
            return data
        settings = {
            "model": spec.model_dump(include={"backbone", "options"}),
            "view": self._view(dataset, model),
            "device": self._device(dataset),
        }
        weights = self.weights(model, spec.weights)
        name = f"{data.name}-{model}"
        return self.add(
            "embed",
            name,
            settings,
            [spec.backbone],
            {"dataset": dataset, "model": model},
            data=data,
            weights=weights,
        )

    def recipe(self, dataset: str, model: str, objective: str) -> dict[str, Any]:
        spec = self.config.models[model]
        recipe: dict[str, Any] = {}
        for part in (
            self.config.training,
            self.config.objectives[objective].training,
            spec.training,
            self.config.datasets[dataset].training,
            spec.training_on.get(dataset, Training()),
        ):
            recipe |= part.model_dump(exclude_none=True)
        if missing := sorted(set(Training.model_fields) - set(recipe)):
            raise ValueError(f"`training.{missing[0]}` needs a value.")
        if snapshots := recipe["snapshots"]:
            last = recipe["epochs"]
            recipe["snapshots"] = sorted({epoch for epoch in snapshots if epoch < last} | {last})
        return recipe

    def train(self, dataset: str, model: str, objective: str, seed: int) -> Job:
        spec, loss = self.config.models[model], self.config.objectives[objective]
        network = _LINEAR if spec.frozen else spec.model_dump(include={"backbone", "options"})
        settings = {
            "model": network,
            "objective": loss.model_dump(include={"definition", "options"}),
            "view": {} if spec.frozen else self._view(dataset, model),
            "recipe": self.recipe(dataset, model, objective),
            "seed": seed,
            "device": "cpu" if spec.frozen else self._device(dataset),
        }
        return self.add(
            "train",
            f"{dataset}-{model}-{objective}-seed{seed}",
            settings,
            [str(network["backbone"]), loss.definition],
            {
                "checkpoint_seconds": self.config.checkpoint_seconds,
                "dataset": dataset,
                "model": model,
            },
            data=self.inputs(dataset, model),
            weights=None if spec.frozen else self.weights(model, spec.weights),
        )

    def predict(self, run: Job, data: Job, snapshots: bool = False, history: bool = False) -> Job:
        settings = {key: run.settings[key] for key in ("model", "objective", "view", "device")}
        name = run.name if data.address == run.inputs["data"] else f"{run.name}-on-{data.name}"
        if history and (count := run.settings["recipe"]["history"]):
            settings["history"] = count
            name += "-history"
        if snapshots:
            settings["epochs"] = run.settings["recipe"]["snapshots"]
            name += "-snapshots"
            if not settings["epochs"]:
                raise ValueError(
                    f"Loss prediction needs `training.snapshots` for the run {run.name}: "
                    "set it on the dataset."
                )
        weights = self.jobs.get(run.inputs.get("weights", ""))
        return self.add(
            "predict", name, settings, hints=run.hints, run=run, data=data, weights=weights
        )

    def _view(self, dataset: str, model: str) -> dict[str, Any]:
        view = self.config.datasets[dataset].view
        return view.model_dump() | {"size": self.config.models[model].input_size or view.size}

    def _device(self, dataset: str) -> Device:
        return self.config.datasets[dataset].device or self.device
