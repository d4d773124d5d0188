"""Backbones: each maps inputs of a `shape` to one feature vector a row.

The objective adds the output layer. torchvision is imported where used: it takes seconds.
"""

from itertools import pairwise
from math import prod

from torch import nn

from selgap.errors import InputError

Shape = tuple[int, ...]


def linear(shape: Shape) -> nn.Module:
    """No hidden layer: with the output layer, this is logistic regression."""
    return nn.Flatten()


def mlp(shape: Shape, hidden: list[int]) -> nn.Module:
    layers: list[nn.Module] = [nn.Flatten()]
    for before, after in pairwise([prod(shape), *hidden]):
        layers += [nn.Linear(before, after), nn.ReLU()]
    return nn.Sequential(*layers)


def simple_cnn(shape: Shape, dropout: float = 0, batch_norm: bool = False) -> nn.Module:
    """The paper's has neither dropout, around its hidden layer, nor batch norm."""
    channels, height, width = _of_images(shape)
    layers: list[nn.Module] = []
    for before, after in pairwise([channels, 32, 64]):
        # Pooling before the ReLU computes the same function on a quarter of the values.
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2)]
        layers += [nn.BatchNorm2d(after), nn.ReLU()] if batch_norm else [nn.ReLU()]
    hidden = [nn.Linear(64 * (height // 4) * (width // 4), 128), nn.ReLU()]
    if dropout:
        hidden = [nn.Dropout(dropout), *hidden, nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Flatten(), *hidden)


def resnet(shape: Shape, name: str) -> nn.Module:
    """One of torchvision's ResNets, untrained. At 32 pixels its stem does not shrink the image.

    See He et al. (2016), and Zagoruyko and Komodakis (2016) for the wide ones.
    """
    from torchvision.models import get_model

    channels, _, width = _of_images(shape)
    model = get_model(name, weights=None)
    model.fc = nn.Identity()
    if width <= 32:
        model.conv1 = nn.Conv2d(channels, 64, 3, padding=1, bias=False)
        nn.init.kaiming_normal_(model.conv1.weight, mode="fan_out", nonlinearity="relu")
        model.maxpool = nn.Identity()
    return model


def _of_images(shape: Shape) -> Shape:
    if len(shape) != 3:
        raise InputError("This model takes images, and the dataset holds none. Try `mlp`.")
    return shape
