"""How a method trains a model on a dataset: the config's parts of a recipe, merged."""

from dataclasses import replace
from typing import Any

from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.config.schema import PIECES, Config, MetricConfig, PieceConfig, TrainingConfig
from selgap.pipeline.planning.graph import Graph
from selgap.runtime.records import Distillation, Piece, Recipe

# The loop falls back on these by itself, so a recipe that names them has the released address.
_STANDARD = (
    "selgap.vision.optimisers:sgd",
    "selgap.vision.optimisers:cosine",
    "selgap.vision.steps:plain",
)


class Recipes:
    def __init__(self, graph: Graph, dataset: str, model: str, method: str) -> None:
        self._graph, self._method = graph, graph.config.methods[method]
        found = settings_of(graph.config, dataset, model, self._method.objective)
        self._merged: Json = {key: value for key, (value, _) in found.items()}
        own = self._method.training.model_dump(exclude_none=True)
        self._changed = {k: v for k, v in own.items() if v != self._merged.get(k)}
        self._merged |= own
        if missing := sorted(set(TrainingConfig.model_fields) - set(self._merged) - {"average"}):
            raise InputError(f"`training.{missing[0]}` needs a value.")
        self.recipe = self._recipe()

    @property
    def name(self) -> str:
        """The objective, and what the method changes: methods that train alike share their runs."""
        words = [self._method.objective, *(["distilled"] if self._method.teacher else [])]
        for key, value in self._changed.items():
            words += self._names(key) if key in PIECES and value else [key]
        return "_".join([*words, "pilot"] if self._graph.pilot else words)

    @property
    def definitions(self) -> list[str]:
        recipe = self.recipe
        pieces = (recipe.optimiser, recipe.schedule, recipe.step, recipe.average)
        return [piece.definition for piece in (*pieces, *recipe.augmentations) if piece]

    @property
    def cost(self) -> int:
        """In plain trainings of as many epochs, without any teacher's."""
        return self._graph.config.steps[self._merged["step"]].cost

    def _recipe(self) -> Recipe:
        pieces = {key: self._pieces(key) for key in PIECES}
        named: Json = {key: next(iter(chosen), None) for key, chosen in pieces.items()}
        named["augmentations"] = pieces["augmentations"]
        recipe = Recipe(**self._merged | named)
        if teacher := self._method.teacher:
            recipe = replace(recipe, distillation=Distillation(teacher.temperature, teacher.weight))
        if pilot := self._graph.pilot:
            history, snapshots = min(recipe.history, 2), recipe.snapshots[:1]
            recipe = replace(recipe, epochs=pilot.epochs, most_steps=pilot.steps)
            recipe = replace(recipe, history=history, snapshots=snapshots)
        if not recipe.snapshots:
            return recipe
        earlier = {epoch for epoch in recipe.snapshots if epoch < recipe.epochs}
        return replace(recipe, snapshots=sorted({*earlier, recipe.epochs}))

    def _names(self, key: str) -> list[str]:
        names = self._merged.get(key, [])
        return [names] if isinstance(names, str) else names

    def _pieces(self, key: str) -> list[Piece]:
        section = getattr(self._graph.config, PIECES[key])
        pieces = [piece(self._graph, section[name]) for name in self._names(key)]
        return [own for own in pieces if own.options or own.definition not in _STANDARD]


def settings_of(
    config: Config, dataset: str, model: str, objective: str
) -> dict[str, tuple[Any, tuple[str, ...]]]:
    """For each key, its value and place: the last part that the user has set, or else the last."""
    spec = config.models[model]
    of_model, of_dataset = ("models", model, "training"), ("datasets", dataset, "training")
    of_both = ("models", model, "training_on", dataset)
    parts = {
        ("training",): config.training,
        ("objectives", objective, "training"): config.objectives[objective].training,
        of_model: spec.training,
        of_dataset: config.datasets[dataset].training,
        of_both: spec.training_on.get(dataset, TrainingConfig()),
    }
    merged = {}
    for key in TrainingConfig.model_fields:
        values = {at: own for at, part in parts.items() if (own := getattr(part, key)) is not None}
        set_by_user = [at for at in values if (*at, key) in config.own_keys]
        is_contested = {of_model, of_dataset} <= set(set_by_user) and of_both not in set_by_user
        if is_contested and values[of_model] != values[of_dataset]:
            raise InputError(
                f"`{key}` is {values[of_model]} for the model `{model}`, and {values[of_dataset]} "
                f"for the dataset `{dataset}`. Say which holds for the two together, in "
                f"`models.{model}.training_on.{dataset}.{key}`."
            )
        if values:
            merged[key] = values[place := (set_by_user or list(values))[-1]], place
    return merged


def piece(graph: Graph, spec: PieceConfig | MetricConfig) -> Piece:
    return Piece(spec.definition, graph.options(spec.definition, spec.options))
