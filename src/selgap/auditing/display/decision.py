"""The decision in words and counts: what is promised, what it costs, and what limits it."""

import math
from collections.abc import Iterator

from scipy.special import expit

from selgap.auditing.decisions.promises import percent
from selgap.auditing.findings import Counts, Findings, Guarantee, Input, Rule
from selgap.report.rendering import Table

CASES = 10_000
_MOST_THRESHOLDS = 10


def of_cases(count: float, total: int) -> str:
    """So many of 10,000. A few are never rounded away to none."""
    scaled = count * CASES / total
    return "under 1" if 0 < scaled < 0.5 else f"{scaled:,.0f}"


def in_counts(findings: Findings) -> str:
    total = findings.decision.total
    accepted, reviewed, errors = (
        of_cases(count, total.n) for count in (total.accepted, total.reviewed, total.errors)
    )
    if not findings.policy:
        return (
            f"With no review, {errors} of every {CASES:,} cases get a wrong answer. To send the "
            "doubtful ones to review with a guarantee, give a promise such as --risk 0.02."
        )
    return (
        f"Of every {CASES:,} cases, {accepted} are handled automatically and {reviewed} go to "
        f"review. Errors that get through: {errors}."
    )


def comparison(findings: Findings) -> str:
    """Whether another model would automate more, under the same promises."""
    if not (policy := findings.policy) or not findings.rivals:
        return ""
    sentences = [f"{findings.input.file} handles {policy.coverage:.1%} of the cases automatically."]
    for rival in findings.rivals:
        change = rival.change
        verdict = (
            "clearly more"
            if change.low > 0
            else "clearly less"
            if change.high < 0
            else "no clear difference"
        )
        sentences.append(
            f"{rival.file} handles {rival.policy.coverage:.1%}, which is {verdict}: "
            f"{100 * change.value:+.1f} points [{100 * change.low:+.1f}, {100 * change.high:+.1f}]."
        )
        sentences += rival.worse[:5] or ["It is not clearly worse in any class or group."]
        sentences += (
            [f"audit.json lists {len(rival.worse) - 5} more."] if len(rival.worse) > 5 else []
        )
    return " ".join(sentences) + (
        f" The models share `delta`, at {policy.delta:.3g} each, so that the promises hold "
        "whichever you choose."
    )


def forecast(findings: Findings) -> list[Table]:
    if not (ahead := findings.forecast):
        return []
    heads = (f"To review, of {CASES:,}", "With twice the labels", "With four times")
    rows = [
        {"Promise": flag}
        | {
            head: f"{round(CASES * (1 - share), -1):,.0f}"
            for head, share in zip(heads, shares, strict=True)
        }
        for flag, shares in ahead.coverage.items()
    ]
    caption = f"A rough forecast from {ahead.rows:,} rows. " + (
        "They do not certify, so you may choose a promise by it."
        if ahead.apart
        else "If you choose a promise by it, add --set-aside, so that those rows do not certify."
    )
    return [Table("What other promises would cost", caption, rows)]


def counts(findings: Findings, most: int) -> Table:
    total, by_class = findings.decision.total, findings.decision.by_class

    def row(name: str, own: Counts) -> dict[str, str]:
        cells = {
            "Cases": own.n,
            "Automatic": own.accepted,
            "To review": own.reviewed,
            "Errors that get through": own.errors,
        }
        return {"True class": name} | {head: of_cases(n, total.n) for head, n in cells.items()}

    worst = sorted(by_class, key=lambda name: -by_class[name].errors)[:most]
    rows = [row(name, own) for name, own in by_class.items() if name in worst and own.n]
    source = "rows that were set aside to test the policy" if findings.policy else "rows"
    caption = f"Of every {CASES:,} cases, as counted on {total.n:,} {source}."
    if len(by_class) > most:
        caption += (
            f" These classes have the most errors, and {len(by_class) - most:,} are left out."
        )
    return Table("By true class", caption, [*rows, row("All", total)] if rows else [])


def promises(findings: Findings) -> list[str]:
    """Each in one sentence, if the policy accepts anything."""
    policy = findings.policy
    return [own.text for own in policy.promises] if policy and not policy.defers_all else []


def terms(findings: Findings) -> Iterator[str]:
    """How sure the promises are, and why the policy accepts no more."""
    if not (policy := findings.policy):
        return
    if policy.defers_all:
        asked = " and ".join(f"`{promise.flag}`" for promise in policy.promises)
        reason = f"No policy can be certified for {asked}" if asked else "Review is always cheaper"
        yield f"{reason}, so the policy defers every row."
    elif policy.promises:
        subject = "This holds" if len(policy.promises) == 1 else "These hold together"
        within = ", within each group" if policy.by_group else ""
        yield (
            f"{subject} with {percent(1 - policy.delta)} confidence{within}, for new cases that "
            "are like the audited ones."
        )
        if findings.distinct < findings.n:
            yield (
                f"The rows form {findings.distinct:,} clusters. The guarantee is exact for a "
                "random row of a new cluster, and approximate for the rate over all rows."
            )
    if policy.error_rate is not None and policy.error_rate_bound is not None:
        yield (
            f"At this coverage, {policy.error_rate:.2%} of the accepted predictions were wrong. "
            f"With {percent(1 - policy.delta)} confidence, the true share is at most "
            f"{policy.error_rate_bound:.2%}."
        )
    if policy.costs and not policy.promises:
        yield "The policy was chosen for its cost, and promises nothing."
    if not policy.by_group and (limit := _limit(policy.rule, len(policy.promises))):
        yield limit
    elif deferred := [name for name, rule in (policy.by_group or {}).items() if rule.defers_all]:
        shown = ", ".join(f"`{name}`" for name in deferred[:5]) + (
            ", ..." if len(deferred) > 5 else ""
        )
        yield f"Every row of these groups is deferred: {shown}. The table of groups says why."
    if (without := policy.coverage_without_witnesses) is not None:
        yield (
            f"With its witnesses the policy accepts {policy.coverage:.1%} of the rows, and without "
            f"them it would accept {without:.1%}. It needs their predictions on new rows too. To "
            f"do without them, give --policy-score {findings.own_name}."
        )


def rule(findings: Findings) -> str | None:
    """What the policy does, for whoever has to check it."""
    if not (policy := findings.policy) or policy.defers_all or policy.by_group:
        return None
    return (
        f"The policy accepts {_thresholds(policy.rule, policy, findings.input)}. "
        f"That keeps {policy.coverage:.1%} of the {policy.rule.rows:,} rows that tested it."
    )


def tables(findings: Findings, most: int) -> list[Table]:
    if not (policy := findings.policy):
        return []
    return [*_groups(policy, findings.input, most), *_costs(policy)]


def condition(threshold: float, given: Input, policy: Guarantee | None, place: int = -1) -> str:
    """A threshold in the user's own terms. `place` is the predicted class, if only one is meant."""
    score = policy.score if policy else "confidence" if given.kind == "confidence" else "msp"
    if score == "confidence":
        sign, value = ("<=", -threshold) if given.uncertainty else (">=", threshold)
        return f"`{given.column} {sign} {value:.6g}`"
    if score != "msp":
        return f"the score `{score}` is at least {threshold:.6g}"
    if not given.column:
        return f"its probability is at least {_probability(threshold)}"
    low, high = (
        _probability(own) if given.kind == "probabilities" else f"{own:.6g}"
        for own in (-threshold, threshold)
    )
    sides = [f"`{given.column} <= {low}`", f"`{given.column} >= {high}`"]
    return " or ".join(sides) if place < 0 else sides[place]


def _probability(odds: float) -> str:
    """With four digits of its distance from 0 or 1."""
    if odds < 0:
        return f"{expit(odds):.4g}"
    return f"{expit(odds):.{int(min(odds / math.log(10) + 4, 15))}g}"


def _thresholds(own: Rule, policy: Guarantee, given: Input) -> str:
    def when(threshold: float | None, place: int = -1) -> str:
        if threshold is None or threshold == -math.inf:
            return "never" if threshold is None else "always"
        return f"if {condition(threshold, given, policy, place)}"

    if len(own.by_class) > _MOST_THRESHOLDS:
        return "a prediction from a threshold that depends on its class, as policy.json lists"
    if len(given.classes) == 2 and (own.by_class or (given.kind != "confidence" and given.column)):
        return ", and ".join(
            f"a prediction of `{name}` {when(own.by_class.get(name, own.threshold), place)}"
            for place, name in enumerate(given.classes)
        )
    parts = [f"a prediction of `{name}` {when(value)}" for name, value in own.by_class.items()]
    return ", ".join(
        [*parts, f"{'and any other' if parts else 'a prediction'} {when(own.threshold)}"]
    )


def _limit(own: Rule, promised: int) -> str:
    unmet = "".join(f" `{flag}` is not met." for flag in own.unmet)
    if own.rows_found is not None:
        kind = f"rows of `{own.rows_of}`" if own.rows_of else "rows"
        return (
            f"`{own.binding}` needs at least {own.rows_needed:,} {kind} to test it, and there "
            f"were {own.rows_found:,}.{unmet}"
        )
    if own.possible_coverage is not None:
        return (
            f"The promises conflict: `{own.binding}` allows a coverage of only about "
            f"{own.possible_coverage:.1%}.{unmet} Ask for less coverage, or loosen that promise."
        )
    if own.binding and (promised > 1 or own.defers_all):
        return f"`{own.binding}` is the promise that keeps the policy from accepting more.{unmet}"
    return unmet.strip()


def _groups(policy: Guarantee, given: Input, most: int) -> Iterator[Table]:
    if not policy.by_group:
        return
    fewest = sorted(policy.by_group.items(), key=lambda pair: pair[1].coverage)[:most]
    rows = [
        {
            "Group": name,
            "Rows tested": f"{own.rows:,}",
            "Automatic": f"{own.coverage:.1%}",
            "Rule": (
                f"Defers all. {_limit(own, len(policy.promises))}"
                if own.defers_all
                else f"Accepts {_thresholds(own, policy, given)}."
            ).replace("`", ""),
        }
        for name, own in fewest
    ]
    caption = "Each group has its own thresholds."
    if len(policy.by_group) > most:
        caption += f" These {most} of {len(policy.by_group):,} accept the least."
    yield Table("The policy by group", caption, rows)


def _costs(policy: Guarantee) -> Iterator[Table]:
    if not (costs := policy.costs):
        return
    ways = {
        "This policy": costs.policy,
        "Accept everything": costs.accept_all,
        "Review everything": costs.review_all,
    }
    rows = [
        {
            "Way": name,
            "Cost of a case": f"{own.value:.4g}"
            + (f" [{own.low:.4g}, {own.high:.4g}]" if own.low < own.high else ""),
        }
        for name, own in ways.items()
    ]
    caption = "Measured on other rows than those on which the cheapest policy was picked."
    yield Table("Cost", caption, rows)
