"""ConfidNet (Corbière et al., 2019), without its second phase, which fine-tunes the backbone."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from selgap.analysis.scores import Score
from selgap.predictions import Predictions


def confidnet(known: Predictions, epochs: int, batch_size: int, learning_rate: float) -> Score:
    """From the features, learn the probability that the model gives to the true class."""
    torch.manual_seed(0)
    known = known.inside()
    inputs, beliefs = _features(known), torch.tensor(known.need_logits()).float().softmax(dim=1)
    targets = beliefs[torch.arange(len(known)), torch.tensor(known.labels).long()]
    network = nn.Sequential()
    for before, after in pairwise([inputs.shape[1], 400, 400, 400, 400]):
        network.extend([nn.Linear(before, after), nn.ReLU()])
    network.append(nn.Linear(400, 1))
    optimiser = torch.optim.Adam(network.parameters(), learning_rate, fused=True)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs)).split(batch_size):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs[rows])[:, 0].sigmoid(), targets[rows]).backward()
            optimiser.step()
    return lambda rows: network.requires_grad_(False)(_features(rows))[:, 0].numpy()


def _features(rows: Predictions) -> Tensor:
    return torch.tensor(rows.need_features()).float()
