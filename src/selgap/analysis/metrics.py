"""Each metric's title, range and better direction, for the audit and the pipeline alike."""

from math import inf
from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    lowest: float = 0
    highest: float = inf
    better: str | None = None  # "lower" or "higher", if either is
    is_area: bool = False  # under a curve of risks, or a part of such an area


_METRICS = {
    "accuracy": Metric("Accuracy", highest=1, better="higher"),
    "aurc": Metric("AURC", highest=1, better="lower", is_area=True),
    "eaurc": Metric("E-AURC", highest=1, better="lower", is_area=True),
    "naurc": Metric("NAURC", better="lower"),
    "augrc": Metric("AUGRC", highest=1, better="lower", is_area=True),
    "auroc": Metric("AUROC", highest=1, better="higher"),
    "aupr": Metric("AUPR", highest=1, better="higher"),
    "ece": Metric("ECE", highest=1, better="lower"),
    "equal_mass_ece": Metric("Equal-mass ECE", highest=1, better="lower"),
    "classwise_ece": Metric("Classwise ECE", highest=1, better="lower"),
    "nll": Metric("NLL", better="lower"),
    "brier": Metric("Brier", better="lower"),
    "outside_auroc": Metric("Detection AUROC", highest=1, better="higher"),
    "outside_aupr": Metric("Detection AUPR", highest=1, better="higher"),
    "option_mass": Metric("Option mass", highest=1),
    "d_rank": Metric("Rank distance", highest=1),
    "witnessed_left": Metric("Left over", highest=1, is_area=True),
    "witnessed_ranking": Metric("Witnessed ranking", lowest=-inf, is_area=True),
    "witnessed_capacity": Metric("Witnessed capacity", lowest=-inf, is_area=True),
    "risk_of_model": Metric("Risk from the model", lowest=-inf, is_area=True),
    "risk_left": Metric("Risk left over", highest=1, is_area=True),
    "mmd": Metric("Squared MMD", lowest=-inf),
    "mmd_p": Metric("MMD p-value", highest=1),
    "eps_bayes": Metric("Bayes term", is_area=True),
    "eps_approx": Metric("Approximation term", is_area=True),
    "eps_rank": Metric("Ranking term", is_area=True),
    "eps_stat": Metric("Statistical term", is_area=True),
    "advantage": Metric("Advantage", lowest=-inf),
    "advantage_change": Metric("Advantage change", lowest=-inf),
    **{
        name: Metric(name.replace("_", " ").capitalize(), is_area=True)
        for name in ("noise", "ranking", "expected_gap", "bound", "tie_slack")
    },
    **{
        name: Metric(name.replace("_", " ").capitalize(), lowest=-inf, is_area=True)
        for name in ("capacity", "capacity_low", "capacity_high", "residual", "shift")
    },
}
_TERMS = ("noise", "capacity", "ranking", "eps_bayes", "eps_approx", "eps_rank")
_OF_PREDICTIONS = [
    *("accuracy", "aurc", "eaurc", "naurc", "augrc", "auroc", "aupr"),
    *("ece", "equal_mass_ece", "classwise_ece", "nll", "brier", "temperature"),
    *("outside_auroc", "outside_aupr", "option_mass", "training_loss"),
    *("tie_slack", "threshold_noise", "optimisation_slack"),
    *(*_TERMS, "expected_gap", "residual", "eps_stat", "bound", "d_rank"),
    *(f"{term}_{end}" for term in _TERMS for end in ("low", "high")),
]
_OF_STAGE = {
    "decompose": _OF_PREDICTIONS,
    "witness": [
        *_OF_PREDICTIONS,
        *("witnesses", "witnessed_left", "witnessed_ranking", "witnessed_capacity"),
        *("risk_of_model", "risk_left"),
    ],
    "shift": ["accuracy", "eaurc", "shift", "mmd", "mmd_p"],
    "predict_loss": ["advantage", "advantage_change", "multicalibration"],
}
_RESAMPLED = {"shift": ["accuracy", "eaurc", "shift"], "predict_loss": ["advantage"]}


def metric(name: str) -> Metric:
    """One that is not listed is never negative."""
    return _METRICS.get(name) or Metric(name.replace("_", " ").capitalize())


def measured_by(stage: str) -> list[str]:
    """The metrics that a table can show of a stage's results, where the rows allow them."""
    return _OF_STAGE.get(stage, [])


def resampled_by(stage: str) -> list[str]:
    """Those whose change between two cells has a paired interval."""
    return _RESAMPLED.get(stage, [*_OF_PREDICTIONS[:7], "ece"])
