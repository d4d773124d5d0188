"""A model's outputs on a split: of one plain pass, or the mean of several."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from selgap.analysis.ensembles import ensemble
from selgap.checks import Array
from selgap.data.dataset import Split
from selgap.errors import InputError
from selgap.files import Json
from selgap.predictions import Predictions
from selgap.runtime.devices import halving
from selgap.vision.batches import Batches
from selgap.vision.classifier import Encoder, Model
from selgap.vision.predictors import Pass

log = logging.getLogger(__name__)
_BATCH_ROWS = 128


@torch.no_grad()
def embed(encoder: Encoder, batches: Batches) -> Array:
    encoder.eval()

    def features(size: int) -> Tensor:
        return torch.cat([encoder(inputs).cpu() for inputs in _in_order(batches, size)])

    return halving(features, _BATCH_ROWS)[0].numpy()


@torch.no_grad()
def predict(
    model: Model,
    batches: Batches,
    split: Split,
    provenance: Json,
    predictors: Sequence[Callable[[Pass], Iterable[Pass]]] = (),
    history: tuple[Path, ...] = (),
) -> Predictions:
    """Of several passes: the log of the mean softmax, the mean scores, and the first's features."""
    passes: Iterable[Pass] = [Pass(model.eval(), batches, history)]
    for predictor in predictors:
        passes = chain.from_iterable(map(predictor, passes))
    members: list[Predictions] = []
    size = _BATCH_ROWS
    for each in passes:
        rows, size = halving(partial(_one_pass, each, split, provenance, not members), size)
        members.append(rows)
        if len(members) % 10 == 0:
            log.info("%d passes", len(members))
    if not members:
        raise InputError("The method's `prediction` makes no pass. Check its `passes`.")
    if len(members) == 1:
        return members[0]
    first, mean = members[0], ensemble(members)
    scores = {name: np.mean([own.scores[name] for own in members], axis=0) for name in first.scores}
    logits = mean.need_logits().astype(np.float32)
    return replace(first, logits=logits, scores={**scores, **mean.scores})


def _one_pass(
    each: Pass, split: Split, provenance: Json, with_features: bool, size: int
) -> Predictions:
    model, features, outputs = each.model, [], []
    for inputs in _in_order(each.batches, size):
        encoded, output = model.outputs(each.viewed(inputs))
        outputs.append(output.cpu())
        if with_features and encoded is not None:
            features.append(encoded.cpu())
    output = torch.cat(outputs)
    if not output.isfinite().all():
        raise InputError("The model's logits are not finite. Train it with a lower learning rate.")
    return Predictions(
        ids=split.ids,
        labels=split.labels,
        logits=output[:, : model.classes].numpy(),
        posterior=split.posterior,
        features=torch.cat(features).numpy() if features else None,
        groups=split.groups,
        scores={name: score.numpy() for name, score in model.scores(output).items()},
        provenance=provenance,
    )


def _in_order(batches: Batches, size: int) -> Iterator[Tensor]:
    reported = time.monotonic()
    for rows, inputs in batches.each(torch.arange(len(batches)).split(size)):
        yield inputs
        if time.monotonic() - reported > 20:
            reported = time.monotonic()
            log.info("%d of %d rows", rows[-1] + 1, len(batches))
