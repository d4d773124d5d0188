"""How numbers and the names of metrics are written for readers."""

import numpy as np

METRICS = {
    "accuracy": "Accuracy",
    "aurc": "AURC",
    "eaurc": "E-AURC",
    "naurc": "NAURC",
    "augrc": "AUGRC",
    "auroc": "AUROC",
    "aupr": "AUPR",
    "ece": "ECE",
    "equal_mass_ece": "Equal-mass ECE",
    "classwise_ece": "Classwise ECE",
    "nll": "NLL",
    "outside_auroc": "Detection AUROC",
    "outside_aupr": "Detection AUPR",
    "d_rank": "D_rank",
    "mmd": "Squared MMD",
    "mmd_p": "MMD p-value",
    **{f"eps_{term}": f"eps_{term}" for term in ("bayes", "approx", "rank", "stat")},
}


def number(value: float) -> str:
    """Four decimals: enough for a gap of 0.002."""
    return "undefined" if np.isnan(value) else f"{round(value, 4) + 0.0:.4f}"


def with_interval(value: float, low: float, high: float) -> str:
    return number(value) + ("" if np.isnan(low) else f" [{number(low)}, {number(high)}]")


def metric_title(metric: str) -> str:
    return METRICS.get(metric, metric.replace("_", " ").capitalize())
