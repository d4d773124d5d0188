"""The causes of the gap as tables: its budgets, and the classes, groups and rows that make it."""

from selgap.auditing.findings import Findings, GapPart
from selgap.report.rendering import Table, number, with_interval

_WITNESSED = {
    "ranking": "a better score removes this",
    "capacity": "a better model removes this",
    "left": "these witnesses remove none of this",
    "gap": "their sum, the E-AURC",
}
_BY_VOTES = {
    "noise": "left by a perfect model and score",
    "capacity": "owed to the model",
    "ranking": "owed to the score",
    "residual": "labels minus votes",
    "gap": "their sum, the E-AURC",
    "eps_bayes": "noise among accepted rows",
    "eps_approx": "what a perfect model buys",
    "eps_rank": "what a perfect score buys",
}
NO_WITNESS = (
    "To split the gap into its causes, give a witness: another model's predictions for the same "
    "rows (--witness), several labels a row (--votes), or a column of `features`."
)


def budget(findings: Findings) -> Table:
    if not (split := findings.witnessed):
        caption = NO_WITNESS.replace("`", "")
        if findings.recoverable and findings.recoverable.low > 0:
            caption += f" The learned score removes {with_interval(findings.recoverable)} of it."
        return Table("Error budget", caption, [])
    rows = [
        {
            "Term": term,
            "Area": with_interval(getattr(split, term)),
            "Share": f"{getattr(split, term).value / split.gap.value:z.0%}"
            if split.gap.value
            else "",
            "Meaning": meaning,
        }
        for term, meaning in _WITNESSED.items()
    ]
    caption = (
        f"The model's own gap, split by these witnesses: {', '.join(split.witnesses)}. "
        "What is left is label noise, plus whatever they all get wrong together. A term can be "
        "slightly negative by chance."
    )
    return Table("Error budget", caption, rows)


def by_votes(findings: Findings) -> list[Table]:
    if not findings.budget:
        return []
    terms = findings.budget.terms
    rows = [
        {
            "Term": term,
            "Area": with_interval(terms[term].area),
            "Bias bracket": " to ".join(map(number, terms[term].bracket or [])),
            "Meaning": meaning,
        }
        for term, meaning in _BY_VOTES.items()
    ]
    caption = (
        f"From {findings.budget.votes_per_row:.3g} votes a row. Noise, capacity and ranking add up "
        "to the gap against a random annotator. A bracket bounds the bias of estimating from votes."
    )
    return [Table("The budget against a random annotator", caption, rows)]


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
        f"The gap by {title}", (f"The largest {most} parts." if len(parts) > most else ""), rows
    )
