"""The causes of the gap as tables: its budgets, and the classes, groups and rows that make it."""

from selgap.auditing.findings import Findings, GapPart
from selgap.report.rendering import Table, with_interval

_TERMS = {
    "ranking": "a better score removes this",
    "model": "a better model removes this",
    "left": "these witnesses remove none of this",
    "aurc": "their sum, the AURC",
}
NO_WITNESS = (
    "To split the risk into its causes, give a witness: another model's predictions for the same "
    "rows (--witness), several labels a row (--votes), or a column of `features`."
)


def budget(findings: Findings) -> Table:
    if not (split := findings.witnessed):
        caption = NO_WITNESS.replace("`", "")
        return Table("Error budget", caption, [])
    total = findings.own.metrics["aurc"]
    rows = [
        {
            "Term": term,
            "Area": with_interval(own) if (own := split.risk[term]) else "not measurable",
            "Share": f"{own.value / total:z.0%}" if own and total else "",
            "Meaning": meaning,
        }
        for term, meaning in _TERMS.items()
    ]
    caption = (
        "The AURC is the error rate among the accepted rows, averaged over all thresholds. Here it "
        f"is split by these witnesses: {', '.join(split.witnesses)}. What is left is wrong labels, "
        "plus whatever they all get wrong together. A term can be slightly negative by chance."
    )
    if not split.capacity:
        caption += " To measure `model`, give the witnesses a column `correct` too."
    return Table("Error budget", caption, rows)


def where(findings: Findings) -> str:
    sources = findings.gap_sources
    if not findings.own.eaurc or not sources.rows:
        return ""
    first = sources.rows[:10]
    text = (
        f"The {len(first)} costliest errors make {sum(row.share for row in first):.0%} of the gap."
    )
    for name, part in list(sources.by_class.items())[:1]:
        text += f" Rows of the class `{name}` make {part.share:.0%}."
    if sources.relabel:
        text += (
            f" For {len(sources.relabel):,} errors the witnesses confidently agree against the "
            "label, so check those labels."
        )
    return text


def splits(findings: Findings, most: int) -> list[Table]:
    sources = findings.gap_sources
    parts = {"true class": sources.by_class} if sources.by_class else {}
    return [_split(title, own, most) for title, own in (*parts.items(), *sources.by_group.items())]


def costliest(findings: Findings) -> list[Table]:
    sources = findings.gap_sources
    shares = {str(*row.name.values()): f"{row.share:.1%}" for row in sources.rows}
    rows = [
        {key.capitalize(): f"{v:.6g}" if key == "confidence" else str(v) for key, v in row.items()}
        | {"Share of the gap": shares.get(str(next(iter(row.values()))), "")}
        for row in findings.confident_errors
    ]
    caption = "Such errors add most to the gap. Check their labels first: some may be wrong."
    if any("row" in row for row in findings.confident_errors):
        caption += " Rows are counted from 1."
    tables = [Table("The most confident errors", caption if rows else "There are none.", rows)]
    if sources.relabel:
        caption = (
            f"The witnesses confidently agree against these labels. audit.json lists "
            f"{len(sources.relabel):,}. Models also share mistakes, so check each one."
        )
        rows = [
            {key.capitalize(): str(name) for key, name in row.name.items()}
            | {"Label": str(row.label), "The witnesses say": str(row.suggested)}
            | {"Share of the gap": f"{row.share:.1%}"}
            for row in sources.relabel[:20]
        ]
        tables.append(Table("Candidates for relabelling", caption, rows))
    return tables


def _split(title: str, parts: dict[str, GapPart], most: int) -> Table:
    rows = [
        {
            "Name": name,
            "Rows": f"{part.n:,}",
            "Errors": f"{part.errors:,}",
            "Share of the gap": f"{part.share:.1%}",
        }
        for name, part in list(parts.items())[:most]
    ]
    return Table(
        f"The gap by {title}",
        (f"The largest {most} of {len(parts):,}." if len(parts) > most else ""),
        rows,
    )
