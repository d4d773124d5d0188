"""Ensembles: the mean of the members' probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.analysis.scores import by_row, entropy, log_softmax
from selgap.checks import refuse
from selgap.errors import InputError
from selgap.predictions import Predictions


def ensemble(members: Sequence[Predictions]) -> Predictions:
    """Join the members by id. Logits are the log of their mean softmax; features, their mean.

    See Lakshminarayanan, Pritzel and Blundell (2017). The scores of disagreement are those of
    Gal, Islam and Ghahramani (2017).
    """
    first = members[0]
    if any(len(member) != len(first) for member in members):
        raise InputError(f"Ensemble members differ in their rows: {[len(m) for m in members]}.")
    members = [member.with_ids(first.ids) for member in members]
    for member in members:
        refuse(member.labels != first.labels, member.labels, "labels", "the first member differs")
    answers = np.stack([member.answers for member in members])
    logs, entropies = np.full(first.need_logits().shape, -np.inf), np.zeros(len(first))
    for member in members:
        np.logaddexp(logs, log_softmax(member.need_logits()) - np.log(len(members)), out=logs)
        entropies += by_row(entropy, member.need_logits())
    features = [member.features for member in members if member.features is not None]
    shared = len(features) == len(members) and len({f.shape for f in features}) == 1
    agreeing = np.max([(answers == own).mean(axis=0) for own in answers], axis=0)
    return replace(
        first,
        logits=logs,
        predicted=None,
        features=np.stack(features).mean(axis=0) if shared else None,
        scores={  # negated, as every score is higher where surer
            "mutual_information": entropies / len(members) - by_row(entropy, logs),
            "variation_ratio": agreeing - 1,
        },
        provenance={"members": [dict(member.provenance) for member in members]},
    )
