"""Scores from how a prediction changed during training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.analysis.scores import log_softmax
from selgap.checks import Array
from selgap.predictions import Predictions


def with_dynamics(final: Predictions, earlier: Sequence[Array]) -> Predictions:
    """Add scores from the logits of the `earlier` checkpoints, of which late ones weigh most.

    `dynamics` is minus the weight of those that predicted another class. `support` is the
    log-odds that they all, the final one included, give the final prediction on average.

    `dynamics` follows Rabanser et al. (2022), with fewer checkpoints.
    """
    checkpoints, answers = [*earlier, final.need_logits()], final.answers
    weights = (np.arange(1, len(checkpoints) + 1) / len(checkpoints)) ** 2
    dissent, logs = np.zeros(len(final)), np.full(checkpoints[0].shape, -np.inf)
    for weight, logits in zip(weights, checkpoints, strict=True):
        dissent += weight * (logits.argmax(axis=1) != answers)
        np.logaddexp(logs, log_softmax(logits) + np.log(weight), out=logs)
    chosen = answers[:, None] == np.arange(logs.shape[1])
    support = logs[chosen] - np.logaddexp.reduce(np.where(chosen, -np.inf, logs), axis=1)
    return replace(final, scores={**final.scores, "dynamics": -dissent, "support": support})
