"""A certified rule for accepting or deferring a model's new predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from selgap import checks
from selgap.analysis import fitted, learned, scores
from selgap.checks import Array
from selgap.files import read_json, write_json
from selgap.readers.formats import from_arrays, open_sheet
from selgap.readers.layout import Layout
from selgap.readers.reading import Reading, read_unlabelled
from selgap.readers.several import aligned, ensembled

# A policy file names its score here, and never code to import.
FIXED: dict[str, scores.Score] = {
    "msp": scores.msp,
    "confidence": scores.msp,
    "margin": scores.margin,
    "negative_entropy": scores.negative_entropy,
    "max_logit": scores.max_logit,
    "energy": scores.energy,
}
FITTED: dict[str, tuple[fitted.Fit, Any]] = {
    "temp": (fitted.tempered, fitted.Tempered),
    "p_norm": (fitted.p_norm, fitted.PNorm),
    "learned": (learned.learned, learned.Learned),
}
STORED = "column"
_INPUT = ("kind", "unit_scale", "classes", "members", "layout")


@dataclass(frozen=True)
class Policy:
    """Accept the rows whose `score` is at least `threshold`. With None, defer them all.

    `guarantee` holds `risk` and `delta`, and the `coverage` on the `rows` that certified it.
    """

    score: str
    parameters: Mapping[str, Any]
    threshold: float | None
    guarantee: Mapping[str, Any]
    _input: Mapping[str, Any] = field(repr=False)  # what the audited file held, and its flags

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """A `policy.json` that `selgap audit --risk` wrote."""
        content = read_json("policy", Path(path))
        try:
            threshold, expected = content["threshold"], content["input"]
            policy = cls(
                content["score"],
                content["parameters"],
                None if threshold is None else float(threshold),
                {key: content["guarantee"][key] for key in ("risk", "delta", "coverage", "rows")},
                {key: expected[key] for key in _INPUT},
            )
            score_of(policy.score, policy.parameters), Layout(**expected["layout"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"{path} is a damaged policy ({error!r}). Run `selgap audit --risk` again."
            ) from None
        return policy

    def accept(self, *predictions: Any) -> Array:
        """For each row, True to accept it and False to defer it.

        Give what the audited file held (logits, probabilities or confidences) as an array, as
        named columns (a dict or a data frame) or as a path. An ensemble takes one a member.
        """
        return decide(self, predictions)[2]


def save(policy: Policy, path: Path) -> None:
    write_json("policy", path, {key.lstrip("_"): value for key, value in asdict(policy).items()})


def score_of(name: str, parameters: Mapping[str, Any]) -> scores.Score:
    if name in FIXED:
        return FIXED[name]
    return (scores.Stored if name == STORED else FITTED[name][1])(**parameters)


def scored(name: str, parameters: Mapping[str, Any], reading: Reading) -> Array:
    return score_of(name, parameters)(reading.floored if name in FITTED else reading.rows)


def decide(policy: Policy, sources: Sequence[Any], **flags: Any) -> tuple[Reading, Array, Array]:
    """The rows as read, their scores, and which to accept. `flags` override the audit's."""
    expected = policy._input
    if len(sources) != expected["members"]:
        raise ValueError(
            f"The policy takes the predictions of {expected['members']} models, not {len(sources)}."
        )
    layout = Layout(**expected["layout"] | flags)
    reading, *others = (_read(source, layout, expected) for source in sources)
    if others:
        reading = ensembled([reading, *(aligned(reading, other) for other in others)])
    if policy.score == "learned" and expected["classes"] and not reading.classes:
        raise ValueError(f"{reading.name}: the policy's score also needs a column `predicted`.")
    values = scored(policy.score, policy.parameters, reading)
    accepted = (
        np.zeros(len(values), bool) if policy.threshold is None else values >= policy.threshold
    )
    return reading, values, accepted


def _read(source: Any, layout: Layout, expected: Mapping[str, Any]) -> Reading:
    kind = expected["kind"]
    if not isinstance(source, str | PathLike | Mapping) and not hasattr(source, "columns"):
        source = {kind: source}
    if isinstance(source, str | PathLike):
        sheet = open_sheet(Path(source), layout.max_gb, kind)
    else:
        arrays = {str(name): checks.array(source[name], str(name), None) for name in source}
        sheet = from_arrays("predictions", arrays, "Arrays.")
    if list(sheet.columns) == [kind]:  # a bare array has none of the audited file's columns
        layout = Layout(kind=layout.kind, score=layout.score)
    reading = read_unlabelled(sheet, layout, kind, expected["classes"])
    if kind == "confidence" and expected["unit_scale"] and not reading.unit_scale:
        sheet.fail(
            "the policy was certified on confidences from 0 to 1. Bring these to that scale."
        )
    if kind == "logits" and reading.unit_scale and not (expected["unit_scale"] or layout.kind):
        sheet.fail("these look like probabilities, but the policy was certified on logits.")
    return reading
