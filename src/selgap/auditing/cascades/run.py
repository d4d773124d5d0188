"""From the tiers' rows to a certified policy, and the findings on it."""

import numpy as np

from selgap.analysis.scores import msp
from selgap.auditing.cascades.findings import CascadeFindings, Frontier, Tier, Way
from selgap.auditing.cascades.reading import ReadTiers
from selgap.auditing.decisions import cascades
from selgap.auditing.decisions.cascades import Search, Tiers
from selgap.auditing.decisions.promises import Promise
from selgap.auditing.display.decision import condition
from selgap.auditing.findings import Input
from selgap.auditing.guarantee import form_of
from selgap.auditing.policies.policy import Policy
from selgap.auditing.policies.stored import ExpectedInput
from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.reading import Reading

_FEWEST_ROWS = 60


def cascade(
    given: ReadTiers, promise: Promise, review_cost: float | None, delta: float
) -> tuple[CascadeFindings, Policy]:
    readings, first = given.readings, given.readings[0]
    everything = Tiers(
        np.array([_scores(own) for own in readings]),
        np.array([~own.rows.correct for own in readings]),
        np.array([own.losses for own in readings]),
        first.clusters,
    )
    rows = np.arange(len(first.rows)) if first.clusters is None else np.unique(first.clusters)
    if len(rows) < _FEWEST_ROWS:
        raise InputError(
            f"A cascade needs {_FEWEST_ROWS} independent rows, and there are {len(rows)}."
        )
    rows = np.random.default_rng(0).permutation(rows)  # large clusters would come first
    seen, rows = np.split(rows, [cascades.fitting_rows(len(rows), len(readings), promise)])
    tested, whole = everything.take(rows), None
    if first.clusters is not None:
        whole = everything.take(np.flatnonzero(np.isin(first.clusters, rows)))
    search = Search(everything.take(seen), promise, review_cost or 0, len(rows) / len(seen))
    masks = [np.ones(search.cost.shape, bool), *map(search.alone, range(len(readings)))]
    rule, *alone = (cascades.certified_rule(search, own, tested, whole, delta) for own in masks)
    if (only := cascades.preferred(search, delta)) is not None:
        rule = alone[only]
    if rule is None:
        raise InputError(_impossible(promise, len(rows), delta))

    def way(own: Array) -> Way:
        played = cascades.play(own, tested, promise, review_cost or 0)
        *shares, reviewed = (np.bincount(played.tier, minlength=len(own) + 1) / len(rows)).tolist()
        is_answered = played.tier < len(own)
        wrong = tested.wrong[played.tier[is_answered], is_answered]
        rates = (
            float(own.mean()) if len(own) else None
            for own in (wrong, played.failed[played.counted])
        )
        return Way(shares, reviewed, float(played.cost.mean()), *rates)

    if review_cost is not None and way(rule).cost > review_cost:  # reviewing all keeps any promise
        rule = np.full(len(readings), np.nan)
    tiers = [
        Tier(
            own.name,
            float(everything.prices[at].mean()),
            float(own.rows.correct.mean()),
            _in_words(rule[at], own),
            None if (single := alone[at]) is None else way(single),
            own.notes,
        )
        for at, own in enumerate(readings)
    ]
    titles = ["Any cascade", *(f"Tier {at} alone" for at in range(len(readings)))]
    findings = CascadeFindings(
        len(first.rows),
        len(rows),
        promise.flag([]),
        promise.sentence([]),
        promise.rate_name([]),
        promise.limit,
        delta,
        review_cost,
        given.against_last,
        way(rule),
        tiers,
        {title: _frontier(search, mask) for title, mask in zip(titles, masks, strict=True)},
        list(dict.fromkeys(warning for own in readings for warning in own.warnings)),
    )
    return findings, _policy(given, rule, promise, findings)


def _scores(reading: Reading) -> Array:
    """The model's own confidence, as a policy will compute it."""
    scores = msp(reading.rounded().rows)
    return scores if reading.faults is None else np.where(reading.faults == "", scores, np.nan)


def _impossible(promise: Promise, rows: int, delta: float) -> str:
    remedy = "Even the surest answers err too often. Allow a higher risk, or give more rows."
    if rows < 4 * (needed := promise.rows_needed(delta)):
        remedy = f"That takes at least {needed:,} accepted rows without an error. Give more rows."
    return f"No cascade can be certified for {promise.flag([])} on these {rows:,} rows. {remedy}"


def _in_words(threshold: float, reading: Reading) -> str | None:
    if np.isnan(threshold) or threshold == -np.inf:
        return None if np.isnan(threshold) else "always"
    given = Input(
        reading.name,
        reading.kind,
        reading.classes,
        [],
        reading.column,
        "uncertainty" in reading.derived,
    )
    return f"if {condition(threshold, given, None)}"


def _frontier(search: Search, among: Array) -> Frontier:
    among = among & np.isfinite(search.cost) & search.used.any(axis=0)
    order = np.lexsort([search.cost[among], search.rate[among]])
    rates, costs = search.rate[among][order], search.cost[among][order]
    is_best = costs < np.append(np.inf, np.minimum.accumulate(costs)[:-1])
    step = 1 + is_best.sum() // 200
    return Frontier(costs[is_best][::step], rates[is_best][::step])


def _policy(given: ReadTiers, rule: Array, promise: Promise, findings: CascadeFindings) -> Policy:
    def tier(at: int, stated: Json, later: list[Policy]) -> Policy:
        reading, decision = given.readings[at], findings.decision
        form = form_of(reading, given.layouts[at])
        return Policy(
            input=ExpectedInput(**form),
            score="confidence" if reading.kind == "confidence" else "msp",
            parameters={},
            threshold=None if np.isnan(rule[at]) else float(rule[at]),
            guarantee={
                "delta": findings.delta,
                "coverage": decision.shares[at],
                "rows": findings.rows,
            }
            | stated,
            later=later,
        )

    stated: Json = {
        promise.kind.stored_as: promise.limit,
        "coverage": 1 - findings.decision.reviewed,
    }
    stated |= {"shares": findings.decision.shares, "against_last": given.against_last}
    return tier(0, stated, [tier(at, {}, []) for at in range(1, len(rule))])
