"""A small network that predicts a model's 0-1 loss from its features."""

from collections.abc import Callable

import torch
from torch import nn

from selgap.analysis.scores import Score
from selgap.checks import Array
from selgap.predictions import Predictions


def fit_loss_predictor(
    features: Array, losses: Array, seed: int, epochs: int, batch_size: int, learning_rate: float
) -> Callable[[Array], Array]:
    """Fit by squared error with Adam."""
    torch.manual_seed(seed)
    inputs, targets = torch.tensor(features).float(), torch.tensor(losses).float()
    mean, spread = inputs.mean(dim=0), inputs.var(dim=0).mean().sqrt().clamp_min(1e-6)
    inputs = (inputs - mean) / spread
    network = nn.Sequential(
        *(nn.Linear(inputs.shape[1], 128), nn.ReLU(), nn.Dropout(0.5)),
        *(nn.Linear(128, 64), nn.ReLU(), nn.Dropout(0.5)),
        nn.Linear(64, 1),
    )
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs)).split(batch_size):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs[rows])[:, 0], targets[rows]).backward()
            optimiser.step()
    network.eval()

    @torch.no_grad()
    def predict(features: Array) -> Array:
        return network((torch.tensor(features).float() - mean) / spread)[:, 0].numpy()

    return predict


def correctness_head(
    validation: Predictions, epochs: int, batch_size: int, learning_rate: float
) -> Score:
    """Rank by minus the predicted loss.

    This is the loss predictor of Rabanser and Papernot (2025).
    """
    predict = fit_loss_predictor(
        validation.need_features(), ~validation.correct, 0, epochs, batch_size, learning_rate
    )
    return lambda rows: -predict(rows.need_features())
