"""What was certified: as a finding, and as a policy for new rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from selgap.analysis.curves import evaluate
from selgap.analysis.intervals import Estimate
from selgap.analysis.registry import STACKED, STORED
from selgap.analysis.shift import sketch
from selgap.auditing.certifying import Certified
from selgap.auditing.findings import Costs, Counts, Decision, Guarantee, Promised, Rule
from selgap.checks import Array
from selgap.decisions import wording
from selgap.decisions.certification import Outcome
from selgap.decisions.promises import Cases
from selgap.files import Json
from selgap.policies.policy import Policy
from selgap.readers.layout import Layout
from selgap.readers.reading import Reading


def summary(chosen: Certified, classes: list[str]) -> Guarantee:
    cases, task, accepted = chosen.cases, chosen.task, chosen.accepted
    limits, correct = {own.kind: own.limit for own in task.promises}, cases.answers == cases.labels
    by_group, overall = (
        None,
        Rule(None, {}, float(accepted.mean()), len(accepted), task.rows_needed),
    )
    if chosen.groups is None:
        overall = _rule(chosen, chosen.outcomes[""], accepted, classes)
    else:
        by_group = {
            name: _rule(chosen, outcome, accepted[chosen.groups == name], classes)
            for name, outcome in chosen.outcomes.items()
        }
    risk, errors = limits.get("risk"), (accepted & ~correct).sum()
    bound = None
    if list(limits) == ["coverage"] and chosen.groups is None and accepted.any():
        # The row that sets the threshold is no random draw, so it counts only if it is wrong.
        right = accepted.sum() - errors - 1
        bound = float(betaincinv(errors + 1, right, 1 - task.delta)) if right > 0 else 1.0
    return Guarantee(
        overall,
        risk=risk,
        delta=task.delta,
        score=chosen.parameters.get("name", chosen.score),
        uncertified_coverage=risk and evaluate(cases.scores, correct).coverage_at_risk(risk),
        promises=[
            Promised(
                wording.flag(own, classes),
                wording.sentence(own, classes),
                *own.tally(cases, accepted),
            )
            for own in task.promises
        ],
        error_rate=errors / accepted.sum() if accepted.any() else None,
        error_rate_bound=bound,
        by_group=by_group,
        costs=None if task.review_cost is None else _costs(cases, accepted, task.review_cost),
        coverage_without_witnesses=chosen.unwitnessed,
    )


def decision(answers: Array, labels: Array, accepted: Array, classes: list[str]) -> Decision:
    def counted(rows: Array | slice) -> Counts:
        kept, wrong = accepted[rows], answers[rows] != labels[rows]
        return Counts(len(kept), int(kept.sum()), int((~kept).sum()), int((kept & wrong).sum()))

    by_class = {name: counted(labels == place) for place, name in enumerate(classes)}
    return Decision(counted(slice(None)), by_class)


def policy(
    chosen: Certified,
    promised: Guarantee,
    audited: Reading,
    members: Sequence[Reading],
    layout: Layout,
) -> Policy:
    """It expects new files to be like the `members`: the audited file, or those of its ensemble."""
    stated: Json = {"risk": promised.risk, "delta": promised.delta}
    stated |= {"coverage": promised.coverage, "rows": promised.rule.rows}
    for promise in chosen.task.promises:
        if promise.kind in ("miss", "precision"):
            stated.setdefault(promise.kind, {})[audited.classes[promise.target]] = promise.limit
        elif promise.kind == "coverage":
            stated["least_coverage"] = promise.limit
    expected: Json = members[0].expectation(layout) | {
        "members": len(members),
        "decimals": members[0].decimals,
        "prediction": "stated" if len(members) == 1 and members[0].unlikely() else "either",
        "groups": list(audited.rows.groups),
        "truth": {k: list(v) if isinstance(v, tuple) else v for k, v in audited.truth.items()},
        "witnesses": [own.expected for own in audited.witnesses if chosen.score == STACKED],
    }
    scores = audited.derived.get("score", layout.score)
    if scores and chosen.score in (STORED, "learned"):  # the latter reads them all
        needed = [chosen.parameters["name"]] if chosen.score == STORED else list(scores)
        expected["layout"]["score"] = needed
    by_group = {
        name: {key: getattr(rule, key) for key in ("threshold", "by_class", "coverage", "rows")}
        for name, rule in (promised.by_group or {}).items()
    }
    return Policy(
        chosen.score,
        chosen.parameters,
        promised.rule.threshold,
        stated,
        expected,
        promised.rule.by_class,
        by_group or None,
        sketch(chosen.cases.scores).tolist(),
    )


def _rule(chosen: Certified, outcome: Outcome, accepted: Array, classes: list[str]) -> Rule:
    *own, usual = (None if np.isnan(value) else float(value) for value in outcome.rule)
    promises = chosen.task.promises
    short, had, needed = outcome.shortage or (None, 0, chosen.task.rows_needed)
    return Rule(
        usual,
        {name: value for name, value in zip(classes, own, strict=True) if value != usual},
        float(accepted.mean()),
        len(accepted),
        needed,
        binding=wording.flag(outcome.binding, classes) if outcome.binding else None,
        rows_found=had if short else None,
        rows_of=classes[short.target] if short and short.kind == "miss" else None,
        unmet=[
            wording.flag(p, classes)
            for p in promises
            if p.kind == "coverage" and outcome.defers_all
        ],
        possible_coverage=outcome.possible,
    )


def _costs(cases: Cases, accepted: Array, review_cost: float) -> Costs:
    assert cases.paid is not None
    policy = _mean(np.where(accepted, cases.paid, review_cost))
    return Costs(policy, _mean(cases.paid), Estimate(review_cost, (review_cost, review_cost)))


def _mean(paid: Array) -> Estimate:
    """Costs are skewed, so the upper end allows for one more of the dearest case."""

    def end(values: Array, tail: float) -> float:
        error = values.std(ddof=1) / np.sqrt(len(values))
        return float(values.mean() + stdtrit(len(values) - 1, tail) * error)

    if len(paid) < 2:
        return Estimate(float(paid.mean()))
    low, high = end(paid, 0.025), end(np.append(paid, paid.max()), 0.975)
    return Estimate(float(paid.mean()), (max(low, float(paid.min())), high), "rows")
