"""Objectives: an output layer, its loss, and whatever state that loss keeps."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class CrossEntropy(nn.Module):
    """The first `classes` outputs are the logits. `rows` is the size of the training split."""

    def __init__(self, width: int, classes: int, rows: int) -> None:
        super().__init__()
        self.head = nn.Linear(width, classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.head(features)

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        """`rows` index the training split, and `progress` is the share of epochs finished."""
        return functional.cross_entropy(outputs, labels)

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return {}


class SelfAdaptive(nn.Module):
    """Self-adaptive training (Huang, Zhang and Zhang, 2020), whose last output abstains."""

    targets: Tensor

    def __init__(
        self, width: int, classes: int, rows: int, momentum: float, warm_up: float
    ) -> None:
        super().__init__()
        self.head = nn.Linear(width, classes + 1)
        self.momentum, self.warm_up = momentum, warm_up
        # The loss reads only the label's entry of each soft target, so only that is kept.
        self.register_buffer("targets", torch.ones(rows))

    def forward(self, features: Tensor) -> Tensor:
        return self.head(features)

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        logits = outputs[:, :-1]
        if progress < self.warm_up:
            return functional.cross_entropy(logits, labels)
        belief = logits.detach().softmax(dim=1).gather(1, labels[:, None])[:, 0]
        target = self.momentum * self.targets[rows] + (1 - self.momentum) * belief
        self.targets[rows] = target
        logs = outputs.log_softmax(dim=1)
        of_label = logs.gather(1, labels[:, None])[:, 0]
        return -(target * of_label + (1 - target) * logs[:, -1]).mean()

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"keep_odds": outputs[:, :-1].logsumexp(dim=1) - outputs[:, -1]}
