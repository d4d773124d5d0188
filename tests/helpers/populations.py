"""Populations whose truth is known, for testing promises by simulation."""

import numpy as np
from scipy.special import expit, logit

from selgap.auditing.decisions.kinds import KINDS
from selgap.auditing.decisions.promises import Cases, PromiseFlags
from selgap.auditing.request import Request
from selgap.auditing.run import certify
from selgap.readers.columns.layout import Layout


def fraud(rng, rows, share=0.1, distance=2.5, step=None, fooled=0.0):
    """A model's probability of fraud. It is sure that a share `fooled` of the frauds are fine."""
    is_fraud = rng.random(rows) < share
    evidence = rng.normal(size=rows) + distance * (is_fraud - 0.5)
    evidence[is_fraud & (rng.random(rows) < fooled)] -= 6
    evidence = evidence if step is None else step * (evidence / step).round()
    prob = expit(np.log(share / (1 - share)) + distance * evidence)
    return {"prob_fraud": prob, "label": np.where(is_fraud, "fraud", "fine")}


def rates(accepted, rows):
    """What each promise is about, counted without selgap's help."""
    is_fraud = rows["label"] if rows["label"].dtype == bool else rows["label"] == "fraud"
    is_flagged = rows["prob_fraud"] > 0.5
    blocked = accepted & is_flagged
    return {
        "risk": (is_fraud != is_flagged)[accepted].mean() if accepted.any() else 0,
        "miss": (accepted & ~is_flagged)[is_fraud].mean(),
        "precision": is_fraud[blocked].mean() if blocked.any() else 1,
        "coverage": accepted.mean(),
    }


def is_broken(promises, accepted, rows):
    """A policy that defers everything has declined to promise."""
    observed = rates(accepted, rows)
    return accepted.any() and (
        observed["risk"] > promises.get("risk", 1)
        or observed["miss"] > promises.get("miss", {"fraud": 1})["fraud"]
        or observed["precision"] < promises.get("precision", {"fraud": 0})["fraud"]
        or observed["coverage"] < promises.get("coverage", 0)
    )


def as_cases(rows):
    """Fraud is class 1, and the score is the prediction's log-odds."""
    odds = logit(rows["prob_fraud"])
    return Cases(abs(odds), (odds > 0).astype(int), (rows["label"] == "fraud").astype(int))


def flags_of(promises):
    return PromiseFlags({kind: promises[kind.flag] for kind in KINDS if kind.flag in promises})


def certified(rows, cluster=None, **promises):
    """The audit's policy, without its diagnosis."""
    return certify(Request([rows], Layout(cluster=cluster), flags_of(promises)))
