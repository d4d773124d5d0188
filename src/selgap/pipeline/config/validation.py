"""Turn raw settings into a `Config`, or into one message that says what to mend."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain

from pydantic import ValidationError

from selgap.analysis.metrics import measured_by
from selgap.analysis.score_table import SCORES
from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.config.schema import (
    AS_IS,
    PIECES,
    Config,
    PresetConfig,
    Section,
    SelectionConfig,
    ShiftConfig,
    TrainingConfig,
    listed,
)
from selgap.pipeline.config.traits import STAGES

# Presets, figures and tables are targets of Snakemake, and so are these rules.
_RULES = {"all", "stamp", *STAGES}
LOADED = ("datasets", "questions", "shifts", "relabellings", "annotations", "imported_models")
BUILT_IN_TABLES = {
    "claims": "The claims that this preset tests.",
    "comparison": (
        "Each number of Rabanser and Papernot (2025) beside ours, where this preset ran that "
        "cell by the paper's recipe."
    ),
    "results": "Every cell of this preset. The CSV holds each metric for each seed.",
}


def validate(raw: Json, own_keys: Iterable[tuple[str, ...]] = ()) -> Config:
    try:
        config = Config.model_validate(_with_scores(raw))
    except ValidationError as error:
        # A misspelt key also makes the right one missing: name the cause first.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            hint = suggestion(str(first["loc"][-1]), _keys(Section)) or "Remove it."
            raise InputError(f"Unknown config key `{where}`. {hint}") from None
        raise InputError(f"Config key `{where}`: {first['msg']}.") from None
    _add_outside(config)
    for where, kind, names, known in _references(config):
        for name in names:
            if name is not None and name not in known:
                hint = suggestion(name, known) or "Define it in the config."
                raise InputError(
                    f"Unknown {kind} `{name}` in `{where}`. {hint} Known: {', '.join(known)}."
                )
    _check_alternatives(config)
    _check_targets(config)
    config.own_keys.update(own_keys)
    return config


def _with_scores(raw: Json) -> Json:
    """The audit's scores are methods here too. The config may override their keys."""
    if not isinstance(given := raw.get("methods"), dict):
        return raw
    methods: Json = {}
    for name, entry in SCORES.items():
        if entry.title and isinstance(own := given.get(name, {}), dict):
            is_replaced = own.keys() & {"score", "fit"}
            definition = (
                {} if is_replaced else {"fit" if entry.record else "score": entry.definition}
            )
            methods[name] = {"title": entry.title, **definition, **own}
    return raw | {"methods": methods | {k: v for k, v in given.items() if k not in methods}}


def _add_outside(config: Config) -> None:
    """A selection's `outside` is short for a shift."""
    for name, preset in config.presets.items():
        for place, own in selections(preset):
            if (other := own.outside) is None:
                continue
            if other in config.datasets:
                title, loader = config.datasets[other].title, "selgap.data.others:with_outside"
                shift = ShiftConfig(title=f"with {title} outside", loader=loader, other=other)
            elif other in config.sources:
                loader = "selgap.data.others:with_outside_images"
                shift = ShiftConfig(title=f"with {other} outside", loader=loader, source=other)
            else:
                hint = suggestion(other, config.datasets) or "Define it, as a dataset or a source."
                raise InputError(f"Unknown dataset `{other}` in `presets.{name}.{place}`. {hint}")
            config.shifts[str(own.derived)] = shift


def _references(config: Config) -> Iterator[tuple[str, str, Iterable[str | None], list[str]]]:
    """Each use of a name: where it stands, its kind, the names used, and those defined."""
    imported = [name for model in config.imported_models.values() for name in model.files]
    datasets = list(dict.fromkeys([*config.datasets, *config.questions, *imported]))
    models, language_models = list(config.all_models), list(config.language_models)
    methods = list(config.methods)
    objectives, test_sets = list(config.objectives), [*config.shifts, *config.annotations]
    yield "preset", "preset", [config.preset], list(config.presets)
    everything = list(dict.fromkeys([*datasets, *test_sets, *config.sources, *models, *methods]))
    yield "exclude", "name", config.exclude, everything
    yield "compare", "method", config.compare, methods
    for section in LOADED:
        for name, loaded in getattr(config, section).items():
            yield f"{section}.{name}", "source", [loaded.source], list(config.sources)
    for name, shift in config.shifts.items():
        yield f"shifts.{name}.other", "dataset", [shift.other], list(config.datasets)
    for name, model in config.models.items():
        yield f"models.{name}.training_on", "dataset", model.training_on, datasets
    for name, questions in config.questions.items():
        yield f"questions.{name}", "model", questions.leave_out_overlong_for, language_models
        judge = questions.generation.equivalence_model if questions.generation else None
        yield f"questions.{name}.generation", "model", [judge], language_models
    for name, annotation in config.annotations.items():
        yield f"annotations.{name}", "model", annotation.judges, language_models
    for name, method in config.methods.items():
        yield f"methods.{name}", "objective", [method.objective], objectives
        yield f"methods.{name}.prediction", "predictor", method.prediction, list(config.predictors)
        if teacher := method.teacher:
            yield f"methods.{name}.teacher", "method", [teacher.method], methods
            yield f"methods.{name}.teacher", "vision model", [teacher.model], list(config.models)
    for name, dataset in config.datasets.items():
        yield f"datasets.{name}", "relabelling", [dataset.relabel], list(config.relabellings)
    for where, training in _recipes(config):
        for key, section in PIECES.items():
            names = listed(getattr(training, key))
            yield f"{where}.{key}", section[:-1], names, list(getattr(config, section))
    for name, claim in config.claims.items():
        yield f"claims.{name}", "method", [m for pair in claim.pairs for m in pair], methods
    for name, preset in config.presets.items():
        yield f"presets.{name}.claims", "claim", preset.claims, list(config.claims)
        real = [other for other, spec in config.presets.items() if not spec.pilot]
        yield f"presets.{name}.pilot.of", "preset", [preset.pilot.of] if preset.pilot else [], real
        kept = preset.save_disk.keep_history if preset.save_disk else {}
        yield f"presets.{name}.save_disk", "dataset", kept, datasets
        yield f"presets.{name}.save_disk", "model", chain(*kept.values()), models
        yield f"presets.{name}.fewer_seeds", "name", preset.fewer_seeds, objectives + everything
        yield f"presets.{name}.fewer_seeds_on", "dataset", preset.fewer_seeds_on, datasets
        for fewer in preset.fewer_seeds_on.values():
            yield f"presets.{name}.fewer_seeds_on", "name", fewer, objectives + everything
        yield (
            f"presets.{name}.tables",
            "method",
            [name for table in preset.tables.values() for name in table.baselines],
            methods,
        )
        for place, selection in selections(preset):
            where = f"presets.{name}.{place}"
            yield where, "dataset", selection.datasets, datasets
            yield where, "model", selection.models, models
            yield where, "model", [getattr(selection, "against_model", None)], models
            yield where, "method", selection.methods, methods
            yield where, "method", [m for p in getattr(selection, "pairs", []) for m in p], methods
            yield where, "shift or annotation", [selection.evaluate_on], test_sets


def _recipes(config: Config) -> Iterator[tuple[str, TrainingConfig]]:
    yield "training", config.training
    for section in ("objectives", "models", "datasets", "methods"):
        for name, entry in getattr(config, section).items():
            yield f"{section}.{name}.training", entry.training
            for dataset, part in getattr(entry, "training_on", {}).items():
                yield f"{section}.{name}.training_on.{dataset}", part


def selections(preset: PresetConfig) -> Iterator[tuple[str, SelectionConfig]]:
    for name, figure in preset.figures.items():
        yield from ((f"figures.{name}", panel) for row in figure.rows for panel in row)
    for name, table in preset.tables.items():
        yield from ((f"tables.{name}", selection) for selection in table.select)
    for name, evidence in preset.claims.items():
        yield from ((f"claims.{name}", selection) for selection in evidence)


def _check_alternatives(config: Config) -> None:
    for name, source in config.sources.items():
        if bool(source.path) == bool(source.files):
            raise InputError(f"`sources.{name}` needs either `path` or `files`.")
    for name, model in config.all_models.items():
        weights = getattr(model, "weights", None)
        if (
            weights
            and sum(map(bool, (weights.huggingface, weights.torchvision, weights.path))) != 1
        ):
            raise InputError(
                f"The `weights` of `{name}` need one of `huggingface`, `torchvision` and `path`."
            )
        if getattr(model, "frozen", False) and not weights:
            raise InputError(f"`models.{name}` is frozen, so it needs pretrained `weights`.")
        if weights and getattr(model, "checkpoints", None):
            raise InputError(f"`models.{name}` has `checkpoints`, so remove its `weights`.")
    for name, own in config.models.items():
        if own.as_is and (
            own.frozen or own.backbone != AS_IS or not own.weights or own.weights.torchvision
        ):
            raise InputError(
                f"`models.{name}` is used as it is, so give it `weights` from Hugging Face or a "
                "folder, and neither a `backbone` nor `frozen`."
            )
        if own.backbone == AS_IS and not own.as_is:
            raise InputError(f"`models.{name}` needs a `backbone`, or `as_is: true`.")
    for name in config.metrics.keys() & {n for stage in STAGES for n in measured_by(stage)}:
        raise InputError(f"`metrics.{name}` has the name of a built-in metric. Rename it.")
    for name, imported in config.imported_models.items():
        for dataset, splits in imported.files.items():
            if len({len(listed(files)) for files in splits.values()}) > 1:
                raise InputError(
                    f"`imported_models.{name}.files.{dataset}` needs as many files, one a seed, "
                    "for each of its splits."
                )
    for name in config.imported_models.keys() & {*config.models, *config.language_models}:
        raise InputError(f"`imported_models.{name}` has the name of another model. Rename it.")
    for name, method in config.methods.items():
        if method.fit and (method.calibrator or "score" in method.model_fields_set):
            raise InputError(
                f"`methods.{name}` has a `fit`, so remove its `score` or `calibrator`."
            )
        if method.options and not method.is_fitted:
            raise InputError(
                f"`methods.{name}` has `options`, which only a `fit` or a `calibrator` takes. "
                "Put those values into the score's code."
            )
        if method.last_layer and not method.fit:
            raise InputError(f"`methods.{name}` reads the `last_layer`, so it needs a `fit`.")
        pupils = [name]
        while teacher := config.methods[pupils[-1]].teacher:
            if teacher.method in pupils or config.methods[teacher.method].sweep:
                raise InputError(
                    f"`{teacher.method}` cannot teach `{pupils[-1]}`. Choose a teacher that has no "
                    "sweep, and does not learn from its own student."
                )
            pupils.append(teacher.method)


def _check_targets(config: Config) -> None:
    taken = dict.fromkeys(_RULES, "a rule") | dict.fromkeys(BUILT_IN_TABLES, "a built-in table")
    for name in config.presets.keys() & taken.keys():
        raise InputError(f"`presets.{name}` has the name of {taken[name]}. Rename the preset.")
    taken = dict.fromkeys(_RULES, "a rule") | dict.fromkeys(config.presets, "a preset")
    for name, preset in config.presets.items():
        for section, outputs in (("figures", preset.figures), ("tables", preset.tables)):
            for clash in outputs.keys() & taken.keys():
                if (own := config.presets.get(clash)) and clash in {*own.figures, *own.tables}:
                    continue  # either way, the target makes a figure or table of that name
                raise InputError(
                    f"`presets.{name}.{section}.{clash}` has the name of {taken[clash]}, and a "
                    "target can mean only one thing. Rename it."
                )
        for key, figure in preset.figures.items():
            shown = preset.tables.get(figure.changes_of or "")
            if bool(figure.rows) == bool(figure.changes_of) or not (
                figure.rows or (shown and shown.against)
            ):
                raise InputError(
                    f"`presets.{name}.figures.{key}` needs either `rows`, or as `changes_of` the "
                    "name of one of the preset's tables that has `against`."
                )
        if name == "reference":
            raise InputError("No run writes results/reference: give the preset another name.")
        for table in set(preset.tables) & set(BUILT_IN_TABLES):
            raise InputError(f"`presets.{name}.tables.{table}` is built in: use another name.")


def _keys(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_keys, section.__subclasses__()))


def suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, sorted(set(known) - {name}), n=1)
    return f"Did you mean `{close[0]}`?" if close else ""
