"""The numbers of Rabanser and Papernot (2025), and which of our runs may stand beside them."""

import csv
from importlib.resources import files
from typing import Any

from selgap.study.measurements import Cell
from selgap.study.runs import Runs

_MOONS = {"0.1": "moons_010", "0.33": "moons_033", "0.66": "moons_066", "1.5": "moons_150"}
_GEMMA = {"gemma3_4b": "google/gemma-3-4b-it", "gemma3_12b": "google/gemma-3-12b-it"}
_SHOTS = {"arc": 25, "mmlu": 5}


def published() -> list[dict[str, str]]:
    text = files("selgap.study").joinpath("published.csv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


def our_cell(row: dict[str, str]) -> Cell:
    dataset, model, method, split = (row[key] for key in ("dataset", "model", "method", "split"))
    if dataset == "moons":
        return Cell(_MOONS[split.removeprefix("sigma")], model, method, "test", None)
    if dataset == "cifar10c":
        return Cell("cifar10", model, method, split, "cifar10c")
    if model in _GEMMA:
        quartile = None if split == "test" else "quartiles"
        return Cell(dataset, model, "lora_de" if method == "de" else method, split, quartile)
    return Cell(dataset, model, method, split, None)


def annotated(note: str, cell: Cell) -> str:
    left_open = cell.dataset in _MOONS.values() or cell.method == "lora_de"
    ours = "the paper leaves this recipe open, so it is ours"
    return "; ".join(filter(None, [note, ours * (left_open or cell.evaluate_on == "quartiles")]))


def follows_paper(runs: Runs, cell: Cell) -> bool:
    """Whether the cell is trained by the paper's recipe. The paper gives none for moons."""
    if cell.dataset in _MOONS.values():
        return True
    if cell.model in _GEMMA:
        questions = runs.config.questions[cell.dataset]
        weights = runs.config.language_models[cell.model].weights
        as_published = _GEMMA[cell.model], _SHOTS[cell.dataset], None
        return (weights.huggingface, questions.shots, questions.test_rows) == as_published
    if cell.model not in runs.config.models:
        return False
    dataset, model = runs.config.datasets[cell.dataset], runs.config.models[cell.model]
    objective = runs.config.methods[cell.method].objective
    on_cifar, small = cell.dataset.startswith("cifar"), cell.model == "cnn"
    recipe: dict[str, Any] = {
        "epochs": 200,
        "batch_size": 128,
        "momentum": 0.9,
        "learning_rate": 0.1 if on_cifar and not small else 0.01,
        "weight_decay": 1e-4 if small else 5e-4,
    }
    size = model.input_size or dataset.view.size or dataset.view.crop
    return (
        recipe.items() <= runs.recipe(cell.dataset, cell.model, objective).items()
        and size == (32 if on_cifar else 224)
        and dataset.train_rows is None
        and not dataset.leave_out
        and model.weights is None
    )
