"""What was certified: as a finding, and as a policy for new rows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from selgap.analysis.curves import evaluate
from selgap.analysis.intervals import Estimate
from selgap.analysis.score_table import STACKED, STORED
from selgap.analysis.shift import sketch
from selgap.auditing.certifying import Certified
from selgap.auditing.decisions.certification import Outcome
from selgap.auditing.decisions.kinds import COVERAGE, RISK
from selgap.auditing.decisions.promises import Cases, stored_limits
from selgap.auditing.findings import Costs, Counts, DecisionCounts, Guarantee, Promised, Rule
from selgap.auditing.policies import inputs
from selgap.auditing.policies.policy import Policy
from selgap.auditing.policies.stored import ExpectedInput
from selgap.auditing.request import Request
from selgap.checks import Array
from selgap.files import Json
from selgap.readers.columns.layout import Layout
from selgap.readers.reading import Reading
from selgap.readers.several import check_members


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
    risk, errors = limits.get(RISK), (accepted & ~correct).sum()
    bound = None
    if list(limits) == [COVERAGE] and chosen.groups is None and accepted.any():
        # The row that sets the threshold is no random draw, so it counts only if it is wrong.
        right = accepted.sum() - errors - 1
        bound = float(betaincinv(errors + 1, right, 1 - task.delta)) if right > 0 else 1.0
    return Guarantee(
        overall,
        risk=risk,
        delta=task.delta,
        score=chosen.parameters.get("name", chosen.score),
        uncertified_coverage=risk and evaluate(cases.ranking, correct).coverage_at_risk(risk),
        promises=[
            Promised(
                own.flag(classes),
                own.sentence(classes),
                *own.tally(cases, accepted),
            )
            for own in task.promises
        ],
        error_rate=errors / accepted.sum() if accepted.any() else None,
        error_rate_bound=bound,
        by_group=by_group,
        costs=None if task.review_cost is None else costs_of(cases, accepted, task.review_cost),
        coverage_without_witnesses=chosen.unwitnessed,
        coverage_of_witnesses=dict(chosen.alone),
    )


def decision(answers: Array, labels: Array, accepted: Array, classes: list[str]) -> DecisionCounts:
    def counted(rows: Array | slice) -> Counts:
        kept, wrong = accepted[rows], answers[rows] != labels[rows]
        return Counts(len(kept), int(kept.sum()), int((~kept).sum()), int((kept & wrong).sum()))

    by_class = {name: counted(labels == place) for place, name in enumerate(classes)}
    return DecisionCounts(counted(slice(None)), by_class)


def policy(
    chosen: Certified, audited: Reading, others: Sequence[Reading], request: Request
) -> Policy:
    """It expects new files to be like the audited file, or like the `others` of its ensemble."""
    promised, layout = summary(chosen, audited.classes), request.layout
    members = others if request.ensemble else [audited]
    stated: Json = {"risk": promised.risk, "delta": promised.delta}
    stated |= {"coverage": promised.coverage, "rows": promised.rule.rows}
    stated |= stored_limits(chosen.task.promises, audited.classes)
    expected: Json = form_of(members[0], layout) | {
        "members": len(members),
        "groups": list(audited.rows.groups),
    }
    expected["witnesses"] = [own.expected for own in audited.witnesses if chosen.score == STACKED]
    if len(members) > 1:
        expected["prediction"] = "either"
        expected["agreement"] = 0 if layout.trust_reading else round(check_members(members), 3)
    scores = audited.derived.get("score")
    if scores and chosen.score in (STORED, "learned"):  # the latter reads them all
        needed = [chosen.parameters["name"]] if chosen.score == STORED else list(scores)
        expected["layout"]["score"] = needed
    return Policy(
        input=ExpectedInput(**expected),
        score=chosen.score,
        parameters=chosen.parameters,
        guarantee=stated,
        sketch=sketch(chosen.cases.ranking).tolist(),
        **stored_rules(promised),
    )


def form_of(reading: Reading, layout: Layout) -> Json:
    """What a policy expects of one model's new rows, and how to read their labels."""
    return (
        reading.expectation(layout)
        | inputs.remembered(reading)
        | {
            "members": 1,
            "prediction": "stated" if reading.unlikely().any() else "either",
            "truth": {k: list(v) if isinstance(v, tuple) else v for k, v in reading.truth.items()},
        }
    )


def stored_rules(promised: Guarantee) -> Json:
    by_group = {
        name: {key: getattr(rule, key) for key in ("threshold", "by_class", "coverage", "rows")}
        for name, rule in (promised.by_group or {}).items()
    }
    rule = promised.rule
    return {"threshold": rule.threshold, "by_class": rule.by_class, "by_group": by_group or None}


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
        binding=outcome.binding.flag(classes) if outcome.binding else None,
        rows_found=had if short else None,
        rows_of=classes[short.target] if short and short.kind.fails == "of all" else None,
        unmet=[
            p.flag(classes) for p in promises if not p.kind.is_about_errors and outcome.defers_all
        ],
        possible_coverage=outcome.possible,
    )


def costs_of(cases: Cases, accepted: Array, review_cost: float) -> Costs:
    assert cases.costs is not None
    policy = _mean(np.where(accepted, cases.costs, review_cost))
    return Costs(policy, _mean(cases.costs), Estimate(review_cost, (review_cost, review_cost)))


def _mean(costs: Array) -> Estimate:
    """Costs are skewed, so the upper end allows for one more of the dearest case."""

    def end(values: Array, tail: float) -> float:
        error = values.std(ddof=1) / np.sqrt(len(values))
        return float(values.mean() + stdtrit(len(values) - 1, tail) * error)

    if len(costs) < 2:
        return Estimate(float(costs.mean()))
    low, high = end(costs, 0.025), end(np.append(costs, costs.max()), 0.975)
    return Estimate(float(costs.mean()), (max(low, float(costs.min())), high), "rows")
