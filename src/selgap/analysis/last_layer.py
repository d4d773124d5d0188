"""Scores that read the `weights` and the `bias` of a model's last layer, and its features."""

import numpy as np
from scipy.special import logsumexp

from selgap.analysis.scores import Score
from selgap.checks import Array
from selgap.errors import NotApplicableError
from selgap.predictions import Predictions


def vim(known: Predictions, weights: Array, bias: Array, dimensions: int | None = None) -> Score:
    """The energy, less a virtual logit: the length of a feature outside the principal subspace.

    See Wang et al. (2022). Their code keeps 1,000 or 512 `dimensions`, which would leave nothing
    of narrow features. Of those we keep half.
    """
    origin = -np.linalg.pinv(weights) @ bias
    centred = known.need_features() - origin
    width = centred.shape[1]
    dimensions = dimensions or (1000 if width >= 2048 else 512 if width >= 768 else width // 2)
    if not 0 < dimensions < width:
        raise NotApplicableError(f"It needs more than {dimensions} features, and has {width}.")
    minor = np.linalg.eigh(centred.T @ centred / len(centred))[1][:, : width - dimensions]
    residual = np.linalg.norm(centred @ minor, axis=1).mean()
    scale = known.need_logits().max(axis=1).mean() / max(residual, 1e-12)

    def score(rows: Predictions) -> Array:
        virtual = scale * np.linalg.norm((rows.need_features() - origin) @ minor, axis=1)
        return logsumexp(rows.need_logits().astype(np.float64), axis=1) - virtual

    return score


def react(known: Predictions, weights: Array, bias: Array, percentile: float = 90) -> Score:
    """The energy, once all features are clipped at one percentile of the known ones.

    See Sun, Guo and Li (2021). The predicted class stays that of the unclipped model.
    """
    ceiling = np.percentile(known.need_features(), percentile)
    return lambda rows: logsumexp(
        np.minimum(rows.need_features(), ceiling) @ weights.T + bias, axis=1
    )
