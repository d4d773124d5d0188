"""Objectives: an output layer, its loss, and whatever state that loss keeps."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from selgap.errors import NotApplicableError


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


class Smoothed(CrossEntropy):
    """Label smoothing (Szegedy et al., 2016): `share` of each target is spread over all classes."""

    def __init__(self, width: int, classes: int, rows: int, share: float) -> None:
        super().__init__(width, classes, rows)
        self.share = share

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        return functional.cross_entropy(outputs, labels, label_smoothing=self.share)


class Bootstrapped(CrossEntropy):
    """Reed et al. (2015): a target is `beta` of the label, and the rest the model's own belief.

    That is its likeliest class if `hard`, and else its softmax, which lowers the entropy.
    """

    def __init__(self, width: int, classes: int, rows: int, beta: float, hard: bool) -> None:
        super().__init__(width, classes, rows)
        self.beta, self.hard = beta, hard

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        belief = outputs.argmax(dim=1) if self.hard else outputs.softmax(dim=1)
        given, own = (functional.cross_entropy(outputs, target) for target in (labels, belief))
        return self.beta * given + (1 - self.beta) * own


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
        return _keep_odds(outputs)


class DeepGamblers(nn.Module):
    """Liu et al. (2019): a bet on the label pays `reward` times one on the last output."""

    def __init__(self, width: int, classes: int, rows: int, reward: float, warm_up: float) -> None:
        super().__init__()
        if not 1 < reward < classes:
            raise NotApplicableError(
                f"The gamblers' `reward` is {reward}, but it must lie between 1 and the number of "
                f"classes, {classes}. Set it in the objective's `options`."
            )
        self.head = nn.Linear(width, classes + 1)
        self.reward, self.warm_up = reward, warm_up

    def forward(self, features: Tensor) -> Tensor:
        return self.head(features)

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        if progress < self.warm_up:
            return functional.cross_entropy(outputs[:, :-1], labels)
        logs = outputs.log_softmax(dim=1)
        of_label = logs.gather(1, labels[:, None])[:, 0]
        return -torch.logaddexp(of_label, logs[:, -1] - math.log(self.reward)).mean()

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return _keep_odds(outputs)


class SelectiveNet(nn.Module):
    """Geifman and El-Yaniv (2019). Its outputs: logits, auxiliary logits, and selection."""

    def __init__(
        self, width: int, classes: int, rows: int, coverage: float, penalty: float
    ) -> None:
        super().__init__()
        self.heads = nn.Linear(width, 2 * classes)
        self.selection = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 1))
        self.coverage, self.penalty = coverage, penalty

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.heads(features), self.selection(features)], dim=1)

    def loss(self, outputs: Tensor, labels: Tensor, rows: Tensor, progress: float) -> Tensor:
        logits, auxiliary = outputs[:, :-1].chunk(2, dim=1)
        selected = functional.logsigmoid(outputs[:, -1])  # in logs, since all may underflow
        risk = selected.softmax(dim=0) @ functional.cross_entropy(logits, labels, reduction="none")
        shortfall = (self.coverage - selected.exp().mean()).clamp_min(0)
        return (
            risk + self.penalty * shortfall**2 + functional.cross_entropy(auxiliary, labels)
        ) / 2

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return {"keep_odds": outputs[:, -1]}


class NormalisedSelectiveNet(SelectiveNet):
    """With its authors' selection head: 512 units, then batch norm that starts at a tenth."""

    def __init__(
        self, width: int, classes: int, rows: int, coverage: float, penalty: float
    ) -> None:
        super().__init__(width, classes, rows, coverage, penalty)
        norm = nn.BatchNorm1d(512)
        nn.init.constant_(norm.weight, 0.1)
        self.selection = nn.Sequential(nn.Linear(width, 512), nn.ReLU(), norm, nn.Linear(512, 1))


def _keep_odds(outputs: Tensor) -> dict[str, Tensor]:
    """The log-odds of `1 - p_abstain`."""
    return {"keep_odds": outputs[:, :-1].logsumexp(dim=1) - outputs[:, -1]}
