"""Our loop beside a stock DataLoader loop. It needs only torch, torchvision and numpy."""

import os
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torchvision import transforms

from benchmarks.timing import race
from selgap.data.cifar import cifar10
from selgap.data.dataset import Split, numbered_split
from selgap.runtime.devices import require
from selgap.runtime.records import Framing, Network, Objective, Recipe
from selgap.vision import models
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier
from selgap.vision.training import train

MODELS = {
    "cnn": Network("selgap.vision.models:simple_cnn", {}),
    "resnet18": Network("selgap.vision.models:resnet", {"name": "resnet18"}),
}
STATISTICS = (0.4914, 0.4822, 0.4465), (0.247, 0.243, 0.262)


def run(options: Namespace) -> None:
    device, splits = require(options.device), images(options)
    rows, epochs = (50_000, 5) if device.type == "cuda" else (12_800, 3)
    rate, decay = (0.01, 1e-4) if options.model == "cnn" else (0.1, 5e-4)
    recipe = Recipe(epochs, 128, rate, 0.9, decay, [], 0, options.compile)
    data = splits["train"].take(np.arange(rows))
    test = torch.tensor(splits["test"].inputs[:5000]).to(device).permute(0, 3, 1, 2) / 255

    @torch.no_grad()
    def agree(*trained: nn.Module) -> bool:
        answers = (torch.cat([model.eval()(part) for part in test.split(250)]) for model in trained)
        truth = splits["test"].labels[:5000]
        ours, theirs = ((logits.argmax(dim=1).cpu().numpy() == truth).mean() for logits in answers)
        print(f"    accuracy {ours:.3f} against {theirs:.3f}")
        return abs(ours - theirs) < 0.03

    torch.manual_seed(0)
    loops = (partial(loop, options.model, data, recipe, device) for loop in (our_loop, _stock))
    race(f"{options.model}, {rows * epochs:,} images on {device}, a stock loop", *loops, agree, 3)


def images(options: Namespace) -> dict[str, Split]:
    """CIFAR-10, or as many made-up images, in which each class has a colour under much noise."""
    if not options.made_up:
        return cifar10(options.data / "cifar10").splits
    print("  on made-up images")
    rng, splits = np.random.default_rng(0), {}
    colours = rng.integers(128, size=(10, 1, 1, 3), dtype=np.uint8)
    for name, rows in (("train", 50_000), ("test", 10_000)):
        labels, noise = (
            np.arange(rows) % 10,
            rng.integers(128, size=(rows, 32, 32, 3), dtype=np.uint8),
        )
        splits[name] = numbered_split(name, colours[labels] + noise, labels)
    return splits


def our_loop(name: str, data: Split, recipe: Recipe, device: torch.device) -> nn.Module:
    batches = Batches(data.inputs, Framing(crop=32, padding=4, flip=True, size=None), device)
    parts = MODELS[name], Objective("selgap.vision.objectives:CrossEntropy", {})
    model = Classifier(*parts, batches.get(torch.arange(512)), 10, len(batches), None)
    with tempfile.TemporaryDirectory() as folder:
        train(model, batches, torch.tensor(data.labels), recipe, 0, Path(folder), np.inf)
    return model


class _Images(torch.utils.data.Dataset):
    def __init__(self, data: Split) -> None:
        self.images = np.ascontiguousarray(data.inputs[np.arange(len(data.labels))])
        self.labels = data.labels
        self.transform = transforms.Compose(
            [
                transforms.ToPILImage(),
                transforms.RandomCrop(32, padding=4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize(*STATISTICS),
            ]
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, row: int) -> tuple[Tensor, int]:
        return self.transform(self.images[row]), self.labels[row]


def _stock(name: str, data: Split, recipe: Recipe, device: torch.device) -> nn.Module:
    if name == "cnn":
        model = nn.Sequential(
            *(nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(4096, 128), nn.ReLU(), nn.Linear(128, 10)),
        )
    else:
        model = nn.Sequential(models.resnet((3, 32, 32), name), nn.Linear(512, 10))
    model.to(device)
    # On the CPU, workers would only compete with the model for the same cores.
    workers = min(8, os.cpu_count() or 1) if device.type == "cuda" else 0
    loader = DataLoader(_Images(data), recipe.batch_size, True, num_workers=workers)
    optimiser = torch.optim.SGD(
        model.parameters(), recipe.learning_rate, recipe.momentum, 0, recipe.weight_decay, True
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe.epochs * len(loader))
    for _ in range(recipe.epochs):
        for images, labels in loader:
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
            loss.backward()
            optimiser.step()
            schedule.step()
    loss.item()  # waits for the device
    return nn.Sequential(transforms.Normalize(*STATISTICS), model)
