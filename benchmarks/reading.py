"""How long a training waits for data, where reading a batch takes as long as a step."""

import tempfile
import time
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.training import MODELS
from selgap.checks import Array
from selgap.runtime.devices import require
from selgap.runtime.pace import Pace
from selgap.runtime.records import Framing, Objective, Recipe
from selgap.vision import batches
from selgap.vision.classifier import Classifier
from selgap.vision.training import train

_STEPS, _ROWS = 100, 128


@dataclass(frozen=True)
class SlowDisk:
    images: Array
    seconds: float

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Array) -> Array:
        time.sleep(self.seconds)
        return self.images[rows]


def run(options: Namespace) -> None:
    images = np.random.default_rng(0).integers(
        256, size=(_STEPS * _ROWS, 32, 32, 3), dtype=np.uint8
    )
    device = require(options.device)

    def pace(delay: float, ahead: int) -> Pace:
        with patch.multiple(batches, _RESIDENT_BYTES=0, _READ_AHEAD=ahead):
            split = batches.Batches(SlowDisk(images, delay), Framing(32, 4, True, None), device)
            loss = Objective("selgap.vision.objectives:CrossEntropy", {})
            sample = split.get(torch.arange(_ROWS))
            model = Classifier(MODELS[options.model], loss, sample, 10, len(images), None)
            recipe = Recipe(1, _ROWS, 1e-4, 0.9, 0, [], 0, False)
            with tempfile.TemporaryDirectory() as folder:
                train(model, split, torch.arange(len(images)) % 10, recipe, 0, Path(folder), np.inf)
        return split.pace

    fast = pace(0, batches._READ_AHEAD)
    step = fast.seconds / fast.rows * _ROWS
    for title, ahead in (("reading ahead", batches._READ_AHEAD), ("reading in turn", 0)):
        waiting = pace(step, ahead).facts()["waiting"]
        print(f"  {title}, at {step:.3f} s a step and a read: {waiting:.1%} of the time is waiting")
