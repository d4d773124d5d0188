"""The loss of a batch: the objective's, on each label that a row holds, beside a teacher's."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from selgap.runtime.records import Distillation
from selgap.vision.classifier import Classifier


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
