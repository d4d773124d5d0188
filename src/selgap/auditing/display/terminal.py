"""The short summary."""

from collections.abc import Iterator
from dataclasses import replace

from selgap.auditing.advice import better_witness
from selgap.auditing.display import causes, decision, presentation
from selgap.auditing.findings import Findings, Unlabelled
from selgap.errors import printable
from selgap.report.rendering import Table, section, to_plain_lines, wrapped

_MOST_ROWS = 8


def summary(findings: Findings | Unlabelled) -> str:
    lines = [findings.input.file, "", *wrapped(presentation.headline(findings), "")]
    if isinstance(findings, Findings):
        for lead in filter(None, [better_witness(findings), decision.comparison(findings)]):
            lines[2:2] = [*wrapped(lead, ""), ""]
    for warning in findings.warnings:
        lines += ["", *wrapped(f"Warning: {warning}", "")]
    lines += ["", "How the file was read", *wrapped(" ".join(findings.input.notes))]
    if isinstance(findings, Findings):
        ahead = [line for table in decision.forecast(findings) for line in section(table)]
        lines += [*_decision(findings), *ahead, *section(causes.budget(findings))]
        lines += wrapped(causes.where(findings))
        lines += [line for table in _tables(findings) for line in section(table)]
    lines += ["", "Advice"]
    for advice in findings.advice:
        lines += wrapped(f"{advice.fix}: {advice.text}", "  - ")
    if isinstance(findings, Findings) and findings.requirements:
        lines += ["", "Requirements", *(f"  {check.text}" for check in findings.requirements)]
    return "\n".join(map(printable, lines))


def _decision(findings: Findings) -> Iterator[str]:
    if not findings.policy:
        return
    yield from ["", "Decision", *wrapped(decision.in_counts(findings))]
    if (counts := decision.counts(findings, _MOST_ROWS)).rows:
        yield from (f"  {line}" for line in to_plain_lines(counts))
        if len(findings.decision.by_class) > _MOST_ROWS:
            yield from wrapped(counts.caption)
    for promise in decision.promises(findings):
        yield from wrapped(promise, "  - ")
    yield from wrapped(" ".join([*decision.terms(findings), decision.rule(findings) or ""]))
    for table in decision.tables(findings, _MOST_ROWS):
        yield from section(table)


def _tables(findings: Findings) -> Iterator[Table]:
    yield presentation.scores(findings, ("eaurc", "auroc"))
    yield from presentation.classes(findings, _MOST_ROWS)
    yield from presentation.optional(findings)
    for table in presentation.groups(findings):
        most_deferred = sorted(table.rows, key=lambda row: row["Deferred"], reverse=True)
        rest = len(table.rows) - _MOST_ROWS
        caption = table.caption + (f" The page has {rest} more groups." if rest > 0 else "")
        yield replace(table, caption=caption, rows=most_deferred[:_MOST_ROWS])
