"""The scores by name: the audit's, a policy's, and the pipeline's methods of the same names.

Entries are import paths, as in the config, so that editing one score outdates no other's results,
and planning can read this table without numpy.
"""

from typing import Literal, NamedTuple

Kind = Literal["logits", "probabilities", "confidence"]
_BY_CLASS: tuple[Kind, ...] = ("logits", "probabilities")


class Registered(NamedTuple):
    """`kinds` are the outputs that allow it. A fitted score returns a `record` of parameters.

    With a `title`, it is a method of the pipeline as it stands. config.yaml builds on the others:
    there `temp` also calibrates, and `learned` also reads features and checkpoints.
    """

    definition: str
    kinds: tuple[Kind, ...]
    title: str | None = None
    record: str | None = None


# A file's first score is its model's own confidence. A policy names its score here, so that
# opening one never imports code of the file's choosing.
SCORES = {
    "msp": Registered("selgap.analysis.scores:msp", _BY_CLASS, "MSP"),
    "confidence": Registered("selgap.analysis.scores:msp", ("confidence",)),
    "margin": Registered("selgap.analysis.scores:margin", _BY_CLASS, "Margin"),
    "entropy": Registered("selgap.analysis.scores:negative_entropy", _BY_CLASS, "Entropy"),
    "max_logit": Registered("selgap.analysis.scores:max_logit", ("logits",), "Max logit"),
    "energy": Registered("selgap.analysis.scores:energy", ("logits",), "Energy"),
    "temp": Registered(
        "selgap.analysis.fitted:tempered", _BY_CLASS, record="selgap.analysis.fitted:Tempered"
    ),
    "p_norm": Registered(
        "selgap.analysis.fitted:p_norm",
        _BY_CLASS,
        "p-norm max logit",
        "selgap.analysis.fitted:PNorm",
    ),
    "learned": Registered(
        "selgap.analysis.learned:learned",
        (*_BY_CLASS, "confidence"),
        record="selgap.analysis.learned:Learned",
    ),
}
FITTED = [name for name, entry in SCORES.items() if entry.record]
STORED = "column"  # in a policy: a score that the predictions carry
STACKED = "stacked"  # the probability of the prediction under the model and its witnesses
LOG_ODDS = ("msp", "margin", "temp", "learned", STACKED)
