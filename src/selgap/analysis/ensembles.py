"""Ensembles: the mean of the members' probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.analysis.scores import log_softmax
from selgap.checks import refuse
from selgap.predictions import Predictions


def ensemble(members: Sequence[Predictions]) -> Predictions:
    """Join the members by id. Logits are the log of their mean softmax; features, their mean."""
    first = members[0]
    if any(len(member) != len(first) for member in members):
        raise ValueError(f"Ensemble members differ in their rows: {[len(m) for m in members]}.")
    members = [member.with_ids(first.ids) for member in members]
    for member in members:
        refuse(member.labels != first.labels, member.labels, "labels", "the first member differs")
    logs = np.stack([log_softmax(member.need_logits()) for member in members])
    features = [member.features for member in members if member.features is not None]
    shared = len(features) == len(members) and len({f.shape for f in features}) == 1
    return replace(
        first,
        logits=np.logaddexp.reduce(logs, axis=0) - np.log(len(members)),
        features=np.stack(features).mean(axis=0) if shared else None,
        scores={},
        provenance={"members": [dict(member.provenance) for member in members]},
    )
