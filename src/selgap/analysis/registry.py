"""The scores by name, and the one way in which the audit, a policy and the pipeline build one.

Entries are import paths, as in the config, so that editing one score outdates no other's results.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from selgap.analysis.scores import Score, Stored
from selgap.definitions import load
from selgap.predictions import Predictions

Kind = Literal["logits", "probabilities", "confidence"]
_BY_CLASS: tuple[Kind, ...] = ("logits", "probabilities")


class Registered(NamedTuple):
    """`kinds` are the outputs that allow it. A fitted score returns a `record` of parameters."""

    definition: str
    kinds: tuple[Kind, ...]
    record: str | None = None


# A file's first score is its model's own confidence. A policy names its score here, so that
# opening one never imports code of the file's choosing.
SCORES = {
    "msp": Registered("selgap.analysis.scores:msp", _BY_CLASS),
    "confidence": Registered("selgap.analysis.scores:msp", ("confidence",)),
    "margin": Registered("selgap.analysis.scores:margin", _BY_CLASS),
    "negative_entropy": Registered("selgap.analysis.scores:negative_entropy", _BY_CLASS),
    "max_logit": Registered("selgap.analysis.scores:max_logit", ("logits",)),
    "energy": Registered("selgap.analysis.scores:energy", ("logits",)),
    "temp": Registered(
        "selgap.analysis.fitted:tempered", _BY_CLASS, "selgap.analysis.fitted:Tempered"
    ),
    "p_norm": Registered(
        "selgap.analysis.fitted:p_norm", _BY_CLASS, "selgap.analysis.fitted:PNorm"
    ),
    "learned": Registered(
        "selgap.analysis.learned:learned",
        (*_BY_CLASS, "confidence"),
        "selgap.analysis.learned:Learned",
    ),
}
FITTED = [name for name, entry in SCORES.items() if entry.record]
STORED = "column"  # in a policy: a score that the predictions carry
STACKED = "stacked"  # the probability of the prediction, once the witnesses have been heard
LOG_ODDS = ("msp", "margin", "temp", "learned", STACKED)


def build(definition: str, validation: Predictions | None = None, /, **options: Any) -> Score:
    """A score from its import path, or a stored one from its name. A fit needs `validation`."""
    if ":" not in definition:
        return Stored(definition)
    return load(definition) if validation is None else load(definition)(validation, **options)


def restore(name: str, parameters: Mapping[str, Any]) -> Score:
    """A score as a policy stores it."""
    if name == STORED:
        return Stored(**parameters)
    definition, _, record = SCORES[name]
    return load(record)(**parameters) if record else build(definition)
