"""A cascade as readers see it: the decision first, in a terminal or on a page."""

from functools import partial
from typing import TYPE_CHECKING

from selgap.auditing.cascades.findings import CascadeFindings, Way
from selgap.auditing.decisions.promises import percent
from selgap.auditing.display.decision import CASES, of_cases
from selgap.errors import printable
from selgap.report.rendering import Table, section, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHART = (
    "Cost against errors. The lines are a rough forecast, and only the marked point is certified."
)


def summary(findings: CascadeFindings) -> str:
    lines = [*wrapped(_lead(findings), ""), "", *wrapped(_terms(findings), "")]
    lines += [line for text in findings.warnings for line in ("", *wrapped(f"Warning: {text}", ""))]
    lines += [line for table in _tables(findings) for line in section(table)]
    lines += ["", "How the files were read"]
    lines += [line for text in _notes(findings) for line in wrapped(text, "  - ")]
    return "\n".join(map(printable, lines))


def page(findings: CascadeFindings) -> str:
    from selgap.report.html import embedded, template

    return template("cascade.html").render(
        findings=findings,
        lead=_lead(findings),
        terms=_terms(findings),
        tables=_tables(findings),
        images={_CHART: embedded(partial(chart, findings))},
        notes=_notes(findings),
    )


def chart(findings: CascadeFindings, axes: "Axes") -> None:
    from selgap.report.style import GREY, colour

    most, decision = 3 * findings.limit, findings.decision
    for place, (title, own) in enumerate(findings.frontiers.items()):
        if (is_shown := own.failures <= most).any():
            marker = "s" if is_shown.sum() == 1 else None
            failures, cost = 100 * own.failures[is_shown], own.cost[is_shown]
            axes.plot(
                failures, cost, color=colour(place), marker=marker, label=title, clip_on=False
            )
    axes.axvline(
        100 * findings.limit, color=GREY, linestyle="--", linewidth=0.8, label="The promise"
    )
    axes.plot(
        100 * (decision.failures or 0),
        decision.cost,
        "o",
        color="black",
        label="The policy",
        clip_on=False,
    )
    axes.set(
        xlabel=f"{findings.rate}, %", ylabel="Cost of a case", xlim=(0, 100 * most), ylim=(0, None)
    )


def _lead(findings: CascadeFindings) -> str:
    decision, tiers = findings.decision, findings.tiers
    parts = [
        f"{tier.file} answers {of_cases(share, 1)}"
        for tier, share in zip(tiers, decision.shares, strict=True)
        if tier.rule
    ]
    if findings.review_cost is not None:
        parts.append(f"{of_cases(decision.reviewed, 1)} go to review")
    text = f"Of every {CASES:,} cases, {', and '.join(parts)}. A case costs {decision.cost:.4g}."
    singles = {tier.file: tier.alone.cost for tier in tiers if tier.alone}
    if len(used := [tier.file for tier in tiers if tier.rule]) < 2:
        why = "A cascade gains nothing clear here" if used else "Review is always cheaper"
        return f"{text} {why}, so the policy uses {'one' if used else 'no'} model."
    if not singles:
        return f"{text} No model alone can be certified."
    best = min(singles, key=singles.__getitem__)
    return f"{text} With the best single model, {best}, it would cost {singles[best]:.4g}."


def _terms(findings: CascadeFindings) -> str:
    text = (
        f"{findings.promise} This holds with {percent(1 - findings.delta)} confidence, for new "
        "cases that are like these."
    )
    if findings.against_last:
        text += (
            " There are no labels, so the last model's answers stand in for them, and an error is "
            "any answer that differs from that model's."
        )
    return text


def _tables(findings: CascadeFindings) -> list[Table]:
    def row(name: str, way: Way | None) -> dict[str, str]:
        heads = [
            "Cost of a case",
            *["To review"] * (findings.review_cost is not None),
            "Errors that get through",
        ]
        if way is None:
            return {"Way": name} | dict.fromkeys(heads, "") | {heads[0]: "cannot keep the promise"}
        errors = of_cases((way.error_rate or 0) * (1 - way.reviewed), 1)
        cells = {"Cost of a case": f"{way.cost:.4g}", "To review": of_cases(way.reviewed, 1)}
        return {"Way": name} | {head: cells.get(head, errors) for head in heads}

    ways = [row("This policy", findings.decision)]
    ways += [row(f"{tier.file} alone", tier.alone) for tier in findings.tiers]
    tiers = [
        {
            "Tier": str(at),
            "Model": tier.file,
            "Price": f"{tier.price:.4g}",
            "Agreement" if findings.against_last else "Accuracy": f"{tier.accuracy:.1%}",
            "It answers": (tier.rule or "never: do not run it").replace("`", ""),
        }
        for at, tier in enumerate(findings.tiers)
    ]
    caption = (
        f"Under the same promise, of every {CASES:,} cases, as counted on {findings.rows:,} rows."
    )
    return [Table("Beside each model alone", caption, ways), Table("The tiers", "", tiers)]


def _notes(findings: CascadeFindings) -> list[str]:
    return [f"{tier.file}: {' '.join(tier.notes)}" for tier in findings.tiers]
