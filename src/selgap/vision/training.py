"""The training loop. The recipe names its optimiser, schedule, augmentations, step and average."""

import logging
import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from selgap.definitions import bound
from selgap.errors import InputError
from selgap.runtime.checkpoints import CHECKPOINT, Checkpoints, Progress
from selgap.runtime.devices import precision
from selgap.runtime.records import Distillation, Recipe
from selgap.vision.augmentations import Batch, unmixed
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, history_file, weights_file
from selgap.vision.optimisers import cosine, sgd
from selgap.vision.steps import plain

log = logging.getLogger(__name__)


def train(
    model: Classifier,
    batches: Batches,
    labels: Tensor,
    recipe: Recipe,
    seed: int,
    folder: Path,
    checkpoint_seconds: float,
    teacher: Tensor | None = None,
    keeps_history: bool = True,
) -> list[float]:
    """Train `model` in place, resuming from `folder` if it can. Return each epoch's mean loss."""
    device = batches.device
    teacher = None if teacher is None else teacher.to(device)
    targets = Targets(labels.to(device), teacher, recipe.distillation)
    model.encoder.in_bfloat16 = recipe.bfloat16
    optimiser = (bound(recipe.optimiser) if recipe.optimiser else sgd)(model, recipe)
    peaks = [group["lr"] for group in optimiser.param_groups]
    schedule = bound(recipe.schedule) if recipe.schedule else cosine
    augmentations = [bound(augmentation) for augmentation in recipe.augmentations]
    take_step = bound(recipe.step) if recipe.step else plain
    average = bound(recipe.average)(model) if recipe.average else None
    scaler = torch.GradScaler(device.type, enabled=precision(device) == torch.float16)
    state = {"model": model, "optimiser": optimiser, "scaler": scaler}
    state |= {"average": average.model} if average else {}
    forward = torch.compile(model) if recipe.compile else model
    steps = min(math.ceil(len(batches) / recipe.batch_size), recipe.most_steps or len(batches))
    total = steps * recipe.epochs
    rising = int(recipe.warm_up * total)
    kept = range(1, recipe.history) if keeps_history else ()
    history = {number: math.ceil(number * total / recipe.history) for number in kept}

    def backward(batch: Batch, rows: Tensor, epoch: int) -> Tensor:
        outputs = forward(batch.inputs)
        loss = targets.loss(model, outputs, rows, batch.shares, epoch / recipe.epochs)
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        return loss.detach()

    model.train()
    with Checkpoints(folder / CHECKPOINT, checkpoint_seconds, **state) as checkpoints:
        progress: Progress = checkpoints.resume() or {"step": 0, "losses": [], "total": 0.0}
        reported = time.monotonic()
        for epoch in range(len(progress["losses"]), recipe.epochs):
            done = progress["step"] - epoch * steps
            parts, draws = _epoch(batches, recipe, seed, epoch)
            for rows, inputs in batches.each(parts[done:], draws):
                step, batch = progress["step"], unmixed(inputs)
                rate = (
                    (step + 1) / rising
                    if step < rising
                    else schedule(step - rising, total - rising)
                )
                for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                    group["lr"] = peak * rate
                for augment in augmentations:
                    batch = augment(batch)
                loss = take_step(model, partial(backward, batch, rows, epoch))
                scaler.step(optimiser)
                scaler.update()
                if average and step + 1 > average.start * total:
                    average.model.update_parameters(model)
                progress["total"] = progress["total"] + loss * len(rows)
                progress["step"] += 1
                for number in [n for n, due in history.items() if due == progress["step"]]:
                    model.save(history_file(folder, number))
                checkpoints.offer(progress)

            mean_loss = float(progress["total"]) / sum(map(len, parts))
            if not math.isfinite(mean_loss):
                raise InputError(
                    f"The loss turned {mean_loss} in epoch {epoch + 1}. Lower the learning rate "
                    f"(now {recipe.learning_rate}), or check the inputs."
                )
            progress |= {"losses": [*progress["losses"], mean_loss], "total": 0.0}
            if epoch + 1 in recipe.snapshots:
                model.save(weights_file(folder, epoch + 1))
            is_due = time.monotonic() - reported > 10
            reported = time.monotonic() if is_due else reported
            level = logging.INFO if is_due else logging.DEBUG
            log.log(level, "epoch %d of %d: loss %.4f", epoch + 1, recipe.epochs, mean_loss)

    if average:
        model.load_state_dict(average.model.module.state_dict())
        once_more = batches.each(*_epoch(batches, recipe, seed, recipe.epochs))
        update_bn((inputs for _, inputs in once_more), model)
    return progress["losses"]


def _epoch(
    batches: Batches, recipe: Recipe, seed: int, epoch: int
) -> tuple[tuple[Tensor, ...], Tensor]:
    """Each step's rows, and each row's draws. They follow from the seed, as resuming needs."""
    generator = torch.Generator().manual_seed(seed * 100_003 + epoch)
    order = torch.randperm(len(batches), generator=generator).to(batches.rows_device)
    draws = torch.rand(len(batches), batches.draws_per_row, generator=generator)
    # Batches of near-equal size: a last one of a single row would break batch norm.
    parts = order.tensor_split(math.ceil(len(batches) / recipe.batch_size))
    return parts[: recipe.most_steps], draws.to(batches.device)


@dataclass(frozen=True)
class Targets:
    """What each training row should give: its label, and perhaps a teacher's logits."""

    labels: Tensor
    teacher: Tensor | None
    distillation: Distillation | None

    def loss(
        self, model: Classifier, outputs: Tensor, rows: Tensor, shares: Tensor, progress: float
    ) -> Tensor:
        """`shares` are a `Batch`'s, so every objective can be trained on mixed rows."""
        losses = [
            float(shares[offset]) * self._loss(model, outputs, rows.roll(offset), progress)
            for offset in shares.nonzero()[:, 0].tolist()
        ]
        return torch.stack(losses).sum()

    def _loss(self, model: Classifier, outputs: Tensor, rows: Tensor, progress: float) -> Tensor:
        loss = model.objective.loss(outputs, self.labels[rows], rows, progress)
        if self.teacher is None or self.distillation is None:
            return loss
        temperature, weight = self.distillation.temperature, self.distillation.weight
        student, teacher = (
            (logits / temperature).log_softmax(dim=1)
            for logits in (outputs[:, : model.classes], self.teacher[rows])
        )
        soft = functional.kl_div(student, teacher, reduction="batchmean", log_target=True)
        # Hinton et al. (2015): the square keeps the gradient's size as the temperature grows.
        return (1 - weight) * loss + weight * temperature**2 * soft
