"""A model's outputs on a split, without augmentation."""

import logging
import time
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from selgap.checks import Array
from selgap.data.dataset import Split
from selgap.predictions import Predictions
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, Encoder

log = logging.getLogger(__name__)


@torch.no_grad()
def embed(encoder: Encoder, batches: Batches) -> Array:
    encoder.eval()
    return torch.cat([encoder(inputs).cpu() for inputs in _in_order(batches)]).numpy()


@torch.no_grad()
def predict(
    model: Classifier, batches: Batches, split: Split, provenance: dict[str, Any]
) -> Predictions:
    """Features are left out where they are merely the pixels."""
    model.eval()
    learned = any(True for _ in model.encoder.parameters())
    features, outputs = [], []
    for inputs in _in_order(batches):
        encoded = model.encoder(inputs)
        outputs.append(model.objective(encoded).cpu())
        if learned or inputs.ndim == 2:
            features.append(encoded.cpu())
    output = torch.cat(outputs)
    if not output.isfinite().all():
        raise ValueError("The model's logits are not finite. Train it with a lower learning rate.")
    return Predictions(
        ids=split.ids,
        labels=split.labels,
        logits=output[:, : model.classes].numpy(),
        posterior=split.posterior,
        features=torch.cat(features).numpy() if features else None,
        groups=split.groups,
        scores={name: score.numpy() for name, score in model.objective.scores(output).items()},
        provenance=provenance,
    )


def _in_order(batches: Batches) -> Iterator[Tensor]:
    reported = time.monotonic()
    for rows in torch.arange(len(batches)).split(128):
        yield batches.get(rows)
        if time.monotonic() - reported > 20:
            reported = time.monotonic()
            log.info("%d of %d rows", rows[-1] + 1, len(batches))
