"""Which combinations of dataset, model and method are mistakes, and which are merely not run."""

from typing import Literal

from selgap.errors import InputError
from selgap.pipeline.config.schema import Config, LoadedConfig, listed
from selgap.pipeline.planning.language_jobs import PRETRAINED
from selgap.pipeline.planning.outputs import Cell, Measure


def data_of(config: Config, cell: Cell) -> list[LoadedConfig]:
    """The dataset and what it is evaluated on, where the config defines them."""
    dataset = {**config.datasets, **config.questions}.get(cell.dataset)
    derived = {**config.shifts, **config.annotations}.get(cell.evaluate_on or "")
    return [entry for entry in (dataset, derived) if entry]


def check_kinds(config: Config, cell: Cell, of: Measure) -> None:
    objective = config.methods[cell.method].objective
    if cell.model in config.imported_models:
        if of not in ("decompose", "witness") or cell.evaluate_on:
            raise InputError(
                f"`{cell.model}` is imported, so it has only the rows of its files. For votes "
                "or shift, use `selgap audit`."
            )
        return
    language = cell.model in config.language_models
    if cell.dataset not in (config.questions if language else config.datasets):
        raise InputError(f"The model `{cell.model}` cannot read the dataset `{cell.dataset}`.")
    if objective != PRETRAINED and config.objectives[objective].language != language:
        raise InputError(f"The method `{cell.method}` does not apply to `{cell.model}`.")
    if language and (of not in ("decompose", "witness") or cell.evaluate_on in config.shifts):
        raise InputError(
            "Shift, loss prediction and learning curves are measured for vision models only."
        )


def is_excluded(config: Config, cell: Cell) -> bool:
    entries, dataset = data_of(config, cell), config.datasets.get(cell.dataset)
    if dataset and dataset.relabel:
        entries.append(config.relabellings[dataset.relabel])
    imported = config.imported_models.get(cell.model)
    other = getattr(config.shifts.get(cell.evaluate_on or ""), "other", None)
    entries += [config.datasets[other]] if other else []
    names = {*cell[:3], cell.evaluate_on, other, *(entry.source for entry in entries)}
    names = {imported.source, *cell[:3]} if imported and imported.source else names
    teacher = config.methods[cell.method].teacher
    return bool(names & set(config.exclude)) or bool(teacher and teacher.model in config.exclude)


def own_files(config: Config, cell: Cell) -> list[str]:
    """The user's predictions or checkpoints, one for each seed."""
    if imported := config.imported_models.get(cell.model):
        return listed(imported.files[cell.dataset][cell.split.partition(":")[0]])
    if not (model := config.models.get(cell.model)):
        return []
    return (
        listed(model.checkpoints.files[cell.dataset])
        if model.checkpoints
        else [cell.model] * model.as_is
    )


def fitted_on(config: Config, cell: Cell) -> Literal["validation", "train"] | None:
    """The split that the method fits on. Only some models can be asked for their training rows."""
    method, imported = config.methods[cell.method], config.imported_models.get(cell.model)
    if not method.is_fitted:
        return None
    has_train = imported and "train" in imported.files.get(cell.dataset, {})
    is_served = has_train or cell.model in config.models
    return method.fit_on if method.fit and is_served else "validation"


def has_validation(config: Config, cell: Cell) -> bool:
    """Whether there are validation rows that the model was not trained on."""
    if imported := config.imported_models.get(cell.model):
        return "validation" in imported.files.get(cell.dataset, {})
    if not (model := config.models.get(cell.model)):
        return True
    unseen = model.checkpoints.validation_unseen if model.checkpoints else not model.as_is
    return unseen and config.datasets[cell.dataset].validation > 0


def crossed_on(config: Config, cell: Cell) -> str | None:
    """The in-distribution split, if the method is cross-fitted there."""
    if fitted_on(config, cell) != "validation" or has_validation(config, cell):
        return None
    dataset = config.datasets.get(cell.dataset)
    return dataset.in_distribution if dataset else "test"


def obstacle(config: Config, cell: Cell, of: Measure) -> str | None:
    """Why the model cannot serve the method, as far as the config can tell."""
    method, model = config.methods[cell.method], config.models.get(cell.model)
    if method.last_layer and (method.ensemble or method.prediction or not model):
        return "It needs the last layer of one network that selgap runs, in one pass."
    if model and not model.is_trained_elsewhere:
        if of in ("predict_loss", "trace") and not (method.sweep or has_validation(config, cell)):
            return "It needs validation rows, and this dataset holds none out."
        return None
    if method.changes_training or (
        method.objective != PRETRAINED and cell.model not in config.language_models
    ):
        return "It changes how a vision model is trained, and selgap does not train this one so."
    if method.history and not method.fit:
        return "It needs checkpoints from the model's training."
    if method.prediction and not model:
        return "It changes how a vision model is run, and selgap does not run this one so."
    if imported := config.imported_models.get(cell.model):
        needed = {cell.split.partition(":")[0], crossed_on(config, cell)} - {None}
        needed |= {"validation"} if method.sweep else set()
        missing = sorted(map(str, needed - imported.files.get(cell.dataset, {}).keys()))
        return f"It needs a file for the split `{missing[0]}`." if missing else None
    if model:
        if model.checkpoints and cell.dataset not in model.checkpoints.files:
            return f"The model has no checkpoint for `{cell.dataset}`."
        if of in ("predict_loss", "trace"):
            return "It needs checkpoints from the model's training."
        if method.sweep and not (model.checkpoints and model.checkpoints.validation_unseen):
            return (
                "It is chosen on the validation rows, which the checkpoint may have been trained "
                "on. If it was not, set `validation_unseen: true` in its `checkpoints`."
            )
    return None
