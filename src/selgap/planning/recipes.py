"""How a method trains a model on a dataset: the config's parts of a recipe, merged."""

from dataclasses import replace

from selgap.config.schema import PIECES, PieceConfig, TrainingConfig
from selgap.errors import InputError
from selgap.files import Json
from selgap.planning.graph import Graph
from selgap.planning.settings import Distillation, Piece, Recipe

# The loop falls back on these by itself, so a recipe that names them has the released address.
_STANDARD = (
    "selgap.vision.optimisers:sgd",
    "selgap.vision.optimisers:cosine",
    "selgap.vision.steps:plain",
)


class Recipes:
    def __init__(self, graph: Graph, dataset: str, model: str, method: str) -> None:
        config = graph.config
        self._graph, self._method, spec = graph, config.methods[method], config.models[model]
        self._merged: Json = {}
        for part in (
            config.training,
            config.objectives[self._method.objective].training,
            spec.training,
            config.datasets[dataset].training,
            spec.training_on.get(dataset, TrainingConfig()),
        ):
            self._merged |= part.model_dump(exclude_none=True)
        own = self._method.training.model_dump(exclude_none=True)
        self._changed = {k: v for k, v in own.items() if v != self._merged.get(k)}
        self._merged |= own
        if missing := sorted(set(TrainingConfig.model_fields) - set(self._merged) - {"average"}):
            raise InputError(f"`training.{missing[0]}` needs a value.")
        self.recipe = self._recipe()

    @property
    def name(self) -> str:
        """The objective, and what the method changes: methods that train alike share their runs."""
        words = [self._method.objective, *["distilled"] * bool(self._method.teacher)]
        for key, value in self._changed.items():
            words += self._names(key) if key in PIECES and value else [key]
        return "_".join(words)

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


def piece(graph: Graph, spec: PieceConfig) -> Piece:
    return Piece(spec.definition, graph.options(spec.definition, spec.options))
