"""The findings as readers see them: sentences and tables, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping

from selgap.analysis.intervals import Estimate
from selgap.analysis.metrics import metric
from selgap.analysis.score_table import SCORES, STACKED
from selgap.auditing.findings import Findings, OtherFile, Unlabelled
from selgap.report.rendering import Table, number, with_interval

_MEANINGS = {
    "naurc": "NAURC is 0 for a perfect ranking, and 1 for a random one.",
    "augrc": "AUGRC is the share of all rows that are accepted and wrong, averaged over coverages.",
}


def never_found(findings: Findings) -> str:
    if not findings.accuracy or not (missed := findings.never_found):
        return ""
    return (
        f"The model never finds the class `{missed[0]}`: it misses all "
        f"{findings.by_class[missed[0]].n:,} of its rows. "
    ) + (f"It never finds {len(missed) - 1:,} other classes either. " if len(missed) > 1 else "")


def headline(findings: Findings | Unlabelled) -> str:
    if isinstance(findings, Unlabelled):
        drift = findings.shift
        return (
            f"{findings.n:,} rows without labels, beside the {drift.n:,} of {drift.file}. The "
            f"Kolmogorov-Smirnov distance of their confidences is {drift.ks:.3f} (p = "
            f"{drift.ks_p:.2g}), and the MMD test of their outputs gives p = {drift.mmd_p:.3f}."
        )
    accuracy = with_interval(Estimate(findings.accuracy, findings.accuracy_interval))
    return (
        f"{never_found(findings)}{findings.n:,} rows, accuracy {accuracy}. Ranked by "
        f"`{findings.own_name}`, the gap to a perfect ranking (E-AURC) is "
        f"{with_interval(findings.own.estimate('eaurc'))}. Brackets hold 95% intervals."
    )


def scores(findings: Findings, metrics: tuple[str, ...]) -> Table:
    base, *others = findings.scores
    alike = [
        name
        for name in others
        if len(findings.input.classes) == 2
        and name in SCORES
        and abs(findings.scores[name].change.value) < 1e-9
    ]
    rows, others = [], [name for name in others if name not in alike]
    for name in (base, *others):
        own = findings.scores[name]
        rows.append({"Score": name} | _cells({key: own.estimate(key) for key in metrics}))
        if others:
            rows[-1][f"E-AURC minus {base}'s"] = "" if name == base else with_interval(own.change)
    caption = (
        f"With two classes, these rank the rows as {base} does: {', '.join(alike)}. "
        if alike
        else ""
    )
    if {"learned", STACKED} & {*others}:
        caption += "No row is scored by a fit to its own label."
    meanings = [text for key, text in _MEANINGS.items() if key in metrics]
    return Table("Scores", " ".join([*meanings, caption]).strip(), rows)


def calibration(findings: Findings) -> Table:
    if not findings.calibration:
        caption = "The confidence is no probability, so it has no calibration."
        return Table("Calibration", caption, [])
    sides = {"as given": findings.calibration.before}
    if tempering := findings.calibration.tempering:
        sides[f"at temperature {tempering.temperature:.3g}"] = tempering.after
    rows = [
        {"Confidence": title, "Mean": number(side.mean_confidence), "ECE": with_interval(side.ece)}
        for title, side in sides.items()
    ]
    return Table("Calibration", "ECE is over 10 equal bins, and out of sample.", rows)


def ties(findings: Findings) -> Table:
    part = findings.ties
    caption = (
        f"The confidence takes {part.distinct:,} values, and its largest tie has "
        f"{part.largest:,} rows. The order within ties could move the AURC by {number(part.slack)}."
    )
    caption = caption if part.largest > 1 else "No two rows have the same confidence."
    if part.saturated:
        caption += (
            f" In float32 the probability of {part.saturated:,} rows rounds to 1, and "
            f"{part.saturated_errors:,} of them are wrong."
        )
    return Table("Ties and saturation", caption, [])


def optional(findings: Findings) -> list[Table]:
    """Those that depend on further flags or files."""
    tables = []
    if findings.comparisons:
        caption = "Each by its own confidence. A change is from the audited model, row for row."
        tables.append(Table("Other models", caption, _changes(findings.comparisons)))
    if shift := findings.shift:
        caption = (
            f"The reference's {shift.n:,} rows, and the change from them to the audited rows. "
            f"The MMD test of their outputs gives p = {shift.mmd_p:.3f}."
        )
        tables.append(Table("Shift", caption, _changes([shift])))
    if outside := findings.outside:
        caption = (
            f"{outside.n:,} such rows count as errors. This is how well each score finds them."
        )
        rows = [{"Score": name} | _cells(areas) for name, areas in outside.scores.items()]
        tables.append(Table("Rows from outside the classes", caption, rows))
    if findings.loss:
        caption = "Risk is the mean loss, and the oracle accepts rows by ascending loss."
        rows = [{"Score": name} | _cells(loss.areas) for name, loss in findings.loss.items()]
        tables.append(Table("Unequal costs", caption, rows))
    return tables


def groups(findings: Findings) -> list[Table]:
    if not findings.groups:
        return []
    tables = []
    for column, part in findings.groups.columns.items():
        rows = [
            {"Group": name, "Rows": f"{group.n:,}"}
            | _cells({"accuracy": group.accuracy, "deferred": group.deferred})
            | (
                {rate: with_interval(own) for rate, own in group.failures.items()}
                or _cells({"risk": group.risk})
            )
            for name, group in part.groups.items()
        ]
        caption = f"Who is deferred, and which errors get through, where {findings.groups.rule}."
        if part.left_out:
            caption += f" {part.left_out:,} smaller groups are left out."
        tables.append(Table(f"By {column}", caption, rows))
    return tables


def classes(findings: Findings, most: int) -> list[Table]:
    named = findings.by_class.items()
    worst = sorted(named, key=lambda pair: (pair[1].recall.value if pair[1].n else 2, -pair[1].n))
    rows = [
        {"Class": name, "Rows": f"{own.n:,}", "Predicted": f"{own.predicted:,}"}
        | _cells({"recall": own.recall, "precision": own.precision})
        for name, own in worst[:most]
    ]
    caption = (
        "Recall is the share of a class's rows that the model finds. Precision is the share of "
        "its predictions of that class that are right."
    )
    if len(worst) > most:
        caption += f" These {most} have the lowest recall, and {len(worst) - most:,} are left out."
    return [Table("By class", caption, rows)] if rows else []


def _changes(others: Iterable[OtherFile]) -> list[dict[str, str]]:
    return [
        {
            "File": other.file,
            "Metric": metric(name).title,
            "Value": with_interval(changed.estimate),
            "Change": with_interval(changed.change),
        }
        for other in others
        for name, changed in other.metrics.items()
    ]


def _cells(estimates: Mapping[str, Estimate]) -> dict[str, str]:
    return {metric(name).title: with_interval(estimate) for name, estimate in estimates.items()}
