"""The jobs of one preset as they are entered, and those that fetch or read outside files."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.config.schema import Config, PilotConfig, WeightsConfig, listed
from selgap.pipeline.config.traits import STAGES
from selgap.pipeline.config.validation import suggestion
from selgap.pipeline.planning.settings import Device, Download, FetchWeights, Read
from selgap.pipeline.store.contents import Contents, edited
from selgap.pipeline.store.earlier import may_be_misread
from selgap.pipeline.store.identities import Identities, parameters
from selgap.pipeline.store.job import AnyJob, Hints, Job, SettingsType

_NO_HINTS = Hints()


class Graph:
    """Each method returns a job, and enters it and all that it needs in `jobs`."""

    def __init__(
        self,
        config: Config,
        device: Device,
        identities: Identities,
        contents: Contents,
        pilot: PilotConfig | None = None,
    ) -> None:
        self.config, self.device, self.pilot = config, device, pilot
        self._identities, self._contents = identities, contents
        self.jobs: dict[str, AnyJob] = {}
        self._edited = cache(partial(edited, contents=contents))

    def under(self, config: Config) -> "Graph":
        """A view of the same jobs, in which further ones are entered under another config."""
        other = copy(self)
        other.config = config
        return other

    def add(
        self,
        name: str,
        settings: SettingsType,
        definitions: Iterable[str | None] = (),
        hints: Hints = _NO_HINTS,
        /,
        **inputs: AnyJob | None,
    ) -> Job[SettingsType]:
        """Enter a job whose code is its stage and the `definitions` that it selects."""
        selected = list(filter(None, definitions))
        # What a download yields does not depend on the code that fetched it.
        traits = STAGES[settings.stage]
        roots = (
            selected if traits.is_fetched else [f"selgap.stages.{settings.stage}:run", *selected]
        )
        code = {root: self._identities.of(root) for root in roots}
        if any(map(self._identities.reads_features, selected)) and "features" not in hints.reads:
            hints = replace(hints, reads=(*hints.reads, "features"))
        if self.pilot and not traits.is_data:
            hints = replace(hints, is_trial=True)
        needs = {role: job.address for role, job in inputs.items() if job}
        job = Job(name, settings, code, needs, hints)
        return self.jobs.setdefault(job.address, job)

    def options(self, definition: str | None, options: Json) -> Json:
        if definition and options:
            self._check_keys(definition, options, f"`options` of {definition}")
        return self._identities.options(definition or "", options)

    def takes_a_base(self, loader: str) -> bool:
        """A shift's loader does. A dataset's starts with its `folder`."""
        return next(iter(parameters(loader, self._identities.code) or ()), None) != "folder"

    def download(self, name: str | None) -> Job[Download] | None:
        if name is None:
            return None
        config, source = self.config, self.config.sources[name]
        if source.path:
            contents, hints = self._own(source.path, Download.stage, name)
            return self.add(name, Download(contents=contents), (), hints)
        folders = [*os.environ.get("SELGAP_DATA", "").split(os.pathsep), *config.data_folders]
        hints = Hints(
            folders=tuple(filter(None, folders)),
            subfolder=source.folder or name,
            lookalikes={
                other: spec.files
                for other, spec in config.sources.items()
                if spec.files.keys() == source.files.keys()
                if all(spec.files.values()) and not all(source.files.values())
            },
            origins=tuple(source.origins),
            offline=config.offline,
            retries=config.download_retries,
        )
        # Without a checksum for every file, what they hold does depend on how they are unpacked.
        unpackers = [] if all(source.files.values()) else [o.unpack for o in source.origins]
        job = self.add(name, Download(source.files), unpackers, hints)
        if all(source.files.values()) or not (
            changed := self._edited(job.folder, (*source.files,))
        ):
            return job
        del self.jobs[job.address]
        copy = Hints(path=str((job.folder / "files").resolve()))
        return self.add(name, Download(source.files, changed), unpackers, copy)

    def weights(self, model: str, weights: WeightsConfig) -> Job[FetchWeights]:
        if weights.path:
            contents, hints = self._own(weights.path, FetchWeights.stage, model)
            return self.add(model, FetchWeights(contents=contents), (), hints)
        name = (weights.huggingface or weights.torchvision or "").replace("/", "_")
        settings = FetchWeights(weights.huggingface, weights.revision, weights.torchvision)
        is_main = weights.revision == "main"
        commit = self.config.commits.get(weights.huggingface or "") if is_main else None
        hints = Hints(model=model, commit=commit, offline=self.config.offline)
        return self.add(name, settings, (), hints)

    def read(self, dataset: str, model: str, split: str, floor: bool, seed: int) -> Job[Read]:
        """An imported model's file. Where something is fitted, it is checked against those rows."""
        spec, name = self.config.imported_models[model], f"{dataset}-{model}-{split}"
        name += f"-seed{seed}" if seed else ""
        contents, hints = listed(spec.files[dataset][split])[seed], _NO_HINTS
        labels, source = spec.labels.get(dataset, {}).get(split), self.download(spec.source)
        if not source:
            contents, hints = self._own(contents, Read.stage, name)
        if labels and not source:
            labels, own = self._own(labels, Read.stage, name, "labels")
            hints = replace(hints, labels=own.path)
        self._check_keys("selgap.readers.columns.layout:Layout", spec.read, f"`read` of `{model}`")
        is_judged = (
            floor and split not in ("train", "validation") and "validation" in spec.files[dataset]
        )
        validation = self.read(dataset, model, "validation", floor, seed) if is_judged else None
        flags = dict(spec.read)
        if "where" in flags:  # one long table may hold several datasets and splits
            flags["where"] = [
                str(condition).replace("{dataset}", dataset).replace("{split}", split)
                for condition in listed(flags["where"])
            ]
        settings = Read(contents, split, flags, floor, labels=labels)
        job = self.add(name, settings, (), hints, validation=validation, source=source)
        again = replace(job, settings=replace(settings, read_again=True))
        if not (again.folder.is_dir() or may_be_misread(job.folder, Path(str(hints.path)))):
            return job
        del self.jobs[job.address]
        return self.add(name, again.settings, (), hints, validation=validation, source=source)

    def _own(
        self, location: str, stage: str, name: str, key: str = "contents"
    ) -> tuple[str, Hints]:
        path = Path(location).expanduser()
        # A link to a file keeps its name, whose ending says how to read it.
        path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
        return self._contents.digest(path, stage, name, key), Hints(path=str(path))

    def _check_keys(self, definition: str, given: Json, place: str) -> None:
        known = parameters(definition, self._identities.code)
        if known is not None and (unknown := sorted(map(str, given.keys() - known.keys()))):
            hint = suggestion(unknown[0], known) or f"It takes: {', '.join(known)}."
            raise InputError(f"Unknown key `{unknown[0]}` in the {place}. {hint}")
