"""The numbers of Rabanser and Papernot (2025), and which of our runs may stand beside them."""

import csv
from importlib.resources import files

from selgap.pipeline.config.schema import Config
from selgap.pipeline.planning.outputs import Cell, PublishedValue
from selgap.pipeline.planning.vision_jobs import VisionJobs

_MOONS = {"0.1": "moons_010", "0.33": "moons_033", "0.66": "moons_066", "1.5": "moons_150"}
_GEMMA = {"gemma3_4b": "google/gemma-3-4b-it", "gemma3_12b": "google/gemma-3-12b-it"}
# By the paper's dataset and model, those of the preset `zoo` that come nearest.
_NEAREST = {
    ("cifar10", "resnet18"): ("cifar10", "abe_resnet18"),
    ("cifar10", "wrn50"): ("cifar10", "mukhoti_wide_resnet"),
    ("cifar100", "wrn50"): ("cifar100", "mukhoti_wide_resnet"),
    ("mmlu", "gemma3_4b"): ("mmlu_stem", "gemma3_4b_logged"),
}
_COPY = "cifar100_copy"
_MEMBERS = 5
_SHOTS = {"arc": 25, "mmlu": 5}


def published() -> list[PublishedValue]:
    text = files("selgap.pipeline.planning").joinpath("published.csv").read_text(encoding="utf-8")
    return [
        PublishedValue(**row, ours=None, nearest=None) for row in csv.DictReader(text.splitlines())
    ]


def our_cells(row: PublishedValue) -> list[Cell]:
    """The cells that may stand beside a published number, the closest first."""
    cell = _cell(row)
    if cell.dataset in (*_MOONS.values(), *_SHOTS):
        return [cell]
    names = [cell.dataset, _COPY] if cell.dataset == "cifar100" else [cell.dataset]
    return [cell._replace(dataset=name + ending) for ending in ("_all", "") for name in names]


def nearest_cell(row: PublishedValue) -> Cell | None:
    """A public model under another recipe, which can stand beside the number but not test it."""
    near = _NEAREST.get((row.dataset, row.model))
    return Cell(*near, row.method, "test", None) if near and row.split == "test" else None


def _cell(row: PublishedValue) -> Cell:
    dataset, model, method, split = row.dataset, row.model, row.method, row.split
    if dataset == "moons":
        return Cell(_MOONS[split.removeprefix("sigma")], model, method, "test", None)
    if dataset == "cifar10c":
        return Cell("cifar10", model, method, split, "cifar10c")
    if model in _GEMMA:
        quartile = None if split == "test" else "quartiles"
        return Cell(dataset, model, "lora_de" if method == "de" else method, split, quartile)
    return Cell(dataset, model, method, split, None)


def annotated(note: str, config: Config, cell: Cell, members: int) -> str:
    notes = [note] if note else []
    left_open = cell.dataset in _MOONS.values() or cell.method == "lora_de"
    if left_open or cell.evaluate_on == "quartiles":
        notes.append("the paper leaves this recipe open, so it is ours")
    elif (dataset := config.datasets.get(cell.dataset)) and dataset.validation:
        notes.append(f"we held out {dataset.validation:.0%} of the training images")
    if cell.dataset.startswith("stanford_cars"):
        notes.append("the paper does not say which random crops it uses, so they are our choice")
    if members not in (1, _MEMBERS):
        notes.append(f"our ensemble has {members} members, and the paper's has {_MEMBERS}")
    if cell.dataset.startswith(_COPY):
        notes.append("our copy has 123 images in another order")
    return "; ".join(notes)


def follows_paper(jobs: VisionJobs, cell: Cell) -> bool:
    """Whether the cell is trained by the paper's recipe. The paper gives none for moons."""
    if cell.dataset in _MOONS.values():
        return True
    if cell.model in _GEMMA:
        questions = jobs.config.questions[cell.dataset]
        weights = jobs.config.language_models[cell.model].weights
        as_published = _GEMMA[cell.model], _SHOTS[cell.dataset], None
        return (weights.huggingface, questions.shots, questions.test_rows) == as_published
    if cell.model not in jobs.config.models:
        return False
    dataset, model = jobs.config.datasets[cell.dataset], jobs.config.models[cell.model]
    method, recipes = jobs.config.methods[cell.method], jobs.recipes(*cell[:3])
    on_cifar, small = cell.dataset.startswith("cifar"), cell.model == "cnn"
    recipe = {
        "epochs": 200,
        "batch_size": 128,
        "momentum": 0.9,
        "warm_up": 0,
        "learning_rate": 0.1 if on_cifar and not small else 0.01,
        "weight_decay": 1e-4 if small else 5e-4,
    }
    size = model.input_size or dataset.view.size or dataset.view.crop
    return (
        recipe.items() <= vars(recipes.recipe).items()
        and not (recipes.definitions or method.prediction or method.teacher or method.sweep)
        and not (model.is_trained_elsewhere or dataset.relabel or (small and model.options))
        and size == (32 if on_cifar else 224)
        and dataset.train_rows is None
        and not dataset.leave_out
        and model.weights is None
    )
