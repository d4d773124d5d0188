"""The audit as one HTML file that needs nothing else: first the decision, then the diagnosis."""

from selgap.auditing.display import causes, charts, decision, presentation
from selgap.auditing.findings import Findings, Unlabelled
from selgap.report.html import embedded, template
from selgap.report.rendering import with_interval

_MOST_ROWS = 60


def render(findings: Findings | Unlabelled) -> str:
    images = {caption: embedded(chart) for caption, chart in charts.by_caption(findings).items()}
    headline = presentation.headline(findings)
    if isinstance(findings, Unlabelled):
        return template("unlabelled.html").render(
            findings=findings, headline=headline, images=images
        )
    points = [
        {
            "reviewed": decision.of_cases(findings.n - point.accepted, findings.n),
            "errors": decision.of_cases(point.accepted * (1 - point.accuracy.value), findings.n),
            "coverage": f"{point.accepted / findings.n:.1%} ({point.accepted:,} rows)",
            "accuracy": with_interval(point.accuracy),
            "threshold": decision.level(point.threshold, findings.input.kind != "confidence"),
        }
        for point in findings.thresholds
    ]
    return template("audit.html").render(
        findings=findings,
        never_found=presentation.never_found(findings),
        headline=headline,
        in_counts=decision.in_counts(findings),
        promises=decision.promises(findings),
        terms=" ".join(decision.terms(findings)),
        rule=decision.rule(findings),
        decisions=[decision.counts(findings, 20), *decision.tables(findings, _MOST_ROWS)],
        points=points,
        trade_off={charts.TRADE_OFF: images.pop(charts.TRADE_OFF)},
        images=images,
        budget=causes.budget(findings),
        where=causes.where(findings),
        tables=[
            presentation.scores(findings, ("aurc", "eaurc", "naurc", "augrc", "auroc")),
            *causes.splits(findings, 20),
            *causes.costliest(findings),
            *causes.by_votes(findings),
            presentation.calibration(findings),
            presentation.ties(findings),
            *presentation.classes(findings, _MOST_ROWS),
            *presentation.groups(findings),
            *presentation.optional(findings),
        ],
    )
