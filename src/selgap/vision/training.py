"""The training loop: SGD with Nesterov momentum under a cosine schedule."""

import logging
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from selgap.runtime.checkpoints import CHECKPOINT, Checkpoints
from selgap.runtime.devices import precision
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, history_file, weights_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    momentum: float
    weight_decay: float
    snapshots: list[int]
    history: int = 0  # checkpoints at even steps, of which the final weights are the last
    compile: bool = False


def train(
    model: Classifier,
    batches: Batches,
    labels: Tensor,
    recipe: Recipe,
    seed: int,
    folder: Path,
    checkpoint_seconds: float,
) -> list[float]:
    """Train `model` in place, resuming from `folder` if it can. Return each epoch's mean loss."""
    device, labels = batches.device, labels.to(batches.device)
    optimiser = torch.optim.SGD(
        model.parameters(),
        recipe.learning_rate,
        recipe.momentum,
        weight_decay=recipe.weight_decay,
        nesterov=True,
        fused=True,  # which also spares the loss scaler a wait for the device
    )
    for parameter in model.parameters():  # a first step that the scaler skips would leave garbage
        optimiser.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    scaler = torch.GradScaler(device.type, enabled=precision(device) == torch.float16)
    steps = math.ceil(len(batches) / recipe.batch_size)
    parts = {"model": model, "optimiser": optimiser, "scaler": scaler}
    forward = torch.compile(model) if recipe.compile else model
    total = steps * recipe.epochs
    history = {n: math.ceil(n * total / recipe.history) for n in range(1, recipe.history)}
    model.train()

    with Checkpoints(folder / CHECKPOINT, checkpoint_seconds, **parts) as checkpoints:
        progress: dict[str, Any] = checkpoints.resume() or {"step": 0, "losses": [], "total": 0.0}
        reported = time.monotonic()
        for epoch in range(len(progress["losses"]), recipe.epochs):
            # An epoch's order and crops follow from the seed alone, so a resumed run repeats them.
            generator = torch.Generator().manual_seed(seed * 100_003 + epoch)
            order = torch.randperm(len(batches), generator=generator).to(batches.rows_device)
            draws = torch.rand(len(batches), 3, generator=generator).to(device)
            # Batches of near-equal size: a last one of a single row would break batch norm.
            for rows in order.tensor_split(steps)[progress["step"] - epoch * steps :]:
                turn = math.pi * progress["step"] / total
                optimiser.param_groups[0]["lr"] = recipe.learning_rate * (1 + math.cos(turn)) / 2
                index = rows.to(device, non_blocking=True)
                outputs = forward(batches.get(rows, draws[index]))
                loss = model.objective.loss(outputs, labels[index], index, epoch / recipe.epochs)
                optimiser.zero_grad()
                scaler.scale(loss).backward()
                scaler.step(optimiser)
                scaler.update()
                progress["total"] = progress["total"] + loss.detach() * len(rows)
                progress["step"] += 1
                for number in [n for n, step in history.items() if step == progress["step"]]:
                    model.save(history_file(folder, number))
                checkpoints.offer(progress)

            mean_loss = float(progress["total"]) / len(batches)
            if not math.isfinite(mean_loss):
                raise ValueError(
                    f"The loss turned {mean_loss} in epoch {epoch + 1}. Lower the learning rate "
                    f"(now {recipe.learning_rate}), or check the inputs."
                )
            progress |= {"losses": [*progress["losses"], mean_loss], "total": 0.0}
            if epoch + 1 in recipe.snapshots:
                model.save(weights_file(folder, epoch + 1))
            due = time.monotonic() - reported > 10
            reported = time.monotonic() if due else reported
            level = logging.INFO if due else logging.DEBUG
            log.log(level, "epoch %d of %d: loss %.4f", epoch + 1, recipe.epochs, mean_loss)
    return progress["losses"]
