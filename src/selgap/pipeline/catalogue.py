"""What a study can name, and the recipe that one of its cells would use."""

from selgap.analysis.metrics import measured_by, metric
from selgap.errors import InputError
from selgap.pipeline.config.schema import Config
from selgap.pipeline.config.traits import STAGES
from selgap.pipeline.config.validation import suggestion
from selgap.pipeline.planning.recipes import settings_of


def entries(config: Config) -> dict[str, dict[str, str]]:
    """By kind, each name with its title."""
    imported = {
        name: model.titles.get(name, "")
        for model in config.imported_models.values()
        for name in model.files
    }
    datasets = {name: own.title for name, own in {**config.datasets, **config.questions}.items()}
    shifts = {**config.shifts, **config.annotations}
    built_in = {name: metric(name).title for stage in STAGES for name in measured_by(stage)}
    return {
        "presets": {
            name: own.description.partition(". ")[0] for name, own in config.presets.items()
        },
        "datasets": datasets
        | {name: own for name, own in imported.items() if name not in datasets},
        "shifts": {name: own.title for name, own in shifts.items()},
        "models": {name: own.title for name, own in config.all_models.items()},
        "methods": {name: own.title for name, own in config.methods.items()},
        "metrics": built_in | {name: own.title for name, own in config.metrics.items()},
        "claims": {name: own.text for name, own in config.claims.items()},
    }


def recipe(
    config: Config, dataset: str, model: str, method: str = "msp"
) -> dict[str, tuple[object, str]]:
    """Each setting, with the key of the config that it comes from."""
    known = entries(config)
    for kind, name in (("dataset", dataset), ("model", model), ("method", method)):
        if name not in known[f"{kind}s"]:
            hint = suggestion(name, known[f"{kind}s"]) or f"`selgap list {kind}s` shows them."
            raise InputError(f"There is no {kind} `{name}`. {hint}")
    objective = config.objectives[name := config.methods[method].objective]
    found: dict[str, tuple[object, str]] = {"objective": (name, f"methods.{method}.objective")}
    found |= {
        f"{name}.{key}": (own, f"objectives.{name}.options")
        for key, own in objective.options.items()
    }
    if model in config.language_models and objective.language:
        return found
    if model not in config.models or config.models[model].is_trained_elsewhere:
        raise InputError(f"`{method}` does not train `{model}`, so there is no recipe.")
    if dataset not in config.datasets or objective.language:
        raise InputError(f"`{model}` cannot be trained on `{dataset}` by `{method}`.")
    found |= {
        key: (own, ".".join(at))
        for key, (own, at) in settings_of(config, dataset, model, name).items()
    }
    changed = config.methods[method].training.model_dump(exclude_none=True)
    found |= {key: (own, f"methods.{method}.training") for key, own in changed.items()}
    found |= {
        key: (own, f"methods.{method}.sweep") for key, own in config.methods[method].sweep.items()
    }
    data = config.datasets[dataset].model_dump(include={"validation", "train_rows", "view"})
    data["view"] = config.datasets[dataset].view.model_dump(exclude_defaults=True) or None
    return found | {
        key: (own, f"datasets.{dataset}") for key, own in data.items() if own is not None
    }
