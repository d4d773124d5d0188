"""`selgap apply`, `monitor` and `renew`: a policy at work."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from selgap.cli import reading
from selgap.cli.options import share
from selgap.errors import InputError, printable

PolicyFile = Annotated[Path, Argument(help="The policy.json that an audit or a cascade wrote.")]
Batches = Annotated[
    list[Path], Argument(help="Batches of new predictions, or of `apply`'s output, oldest first.")
]
LateLabels = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Labels that came late, by id. Repeatable.")
]
Date = Annotated[str | None, Option(metavar="COLUMN", help="Cut the rows into batches by this.")]
Every = Annotated[
    Literal["day", "week", "month", "year"], Option(help="The length of those batches.")
]
Alpha = Annotated[
    float,
    Option(metavar="SHARE", parser=share, help="The chance of ever giving a false `violated`."),
]
MinShift = Annotated[
    float,
    Option(
        metavar="SHARE",
        parser=share,
        help="Ignore smaller changes in the accepted share, or in the scores' shares.",
    ),
]
Group = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Report by this column. Repeatable.")
]


def apply(
    policy: PolicyFile,
    files: Annotated[
        list[Path],
        Argument(
            help="New predictions: a file for each member of an ensemble, or tier of a cascade."
        ),
    ],
    out: Annotated[Path | None, Option(help="Write the CSV to this file, not the screen.")] = None,
    spot_check: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            parser=share,
            help="Mark this share of rows at random, to be labelled for `monitor`.",
        ),
    ] = None,
    witness: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A witness's predictions, if the policy uses any. Repeatable."),
    ] = None,
    tier: Annotated[int, Option(help="In a cascade, the tier of the first file, from 0.")] = 0,
    next: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rows that the next tier must answer.")
    ] = None,
    predicted: reading.Predicted = None,
    confidence: reading.Confidence = None,
    id: reading.Id = None,
    columns: reading.Columns = None,
    classes: reading.Classes = None,
    kind: reading.Kind = None,
    max_gb: reading.MaxGb = None,
) -> None:
    """Use a policy to accept or defer each new prediction. It exits with 1 if they have shifted."""
    keywords = dict(locals())
    from selgap.auditing.monitoring import watch
    from selgap.auditing.policies import listing
    from selgap.auditing.policies.policy import Policy
    from selgap.files import refuse_overwriting
    from selgap.readers.columns.layout import layout_of

    sources = [*files, *(witness or ())]
    refuse_overwriting([path for path in (out, next) if path], [policy, *sources])
    loaded = Policy.load(policy)
    if next and (not loaded.later or next == out):
        raise InputError("--next needs the policy of a cascade, and another file than --out.")
    flags = {flag: value for flag, value in vars(layout_of(keywords)).items() if value}
    applied = listing.applied(loaded, sources, spot_check, tier, **flags)
    _write(out, applied.table)
    if next:
        _write(next, listing.going_on(applied))
    table, decisions = applied.table, Counter(applied.table["decision"].tolist())
    count, reasons = decisions.total(), Counter(filter(None, table["reason"].tolist()))
    lines = [
        f"Accepted {decisions['accept']:,} of {count:,} rows ({decisions['accept'] / count:.1%})."
    ]
    if decisions["next"]:
        waiting = table["tier"][table["decision"] == "next"][0]
        lines.append(f"{decisions['next']:,} rows go on to tier {waiting}.")
    elif not tier:
        lines.append(
            f"When it was certified, the policy accepted {loaded.guarantee['coverage']:.1%}."
        )
    lines += [f"Marked {table['spot_check'].sum():,} rows to be labelled."] if spot_check else []
    if checks := applied.goes_on.sum() - decisions["next"]:
        lines.append(f"To be checked, {checks:,} answered rows need the last tier's answer too.")
    lines += [f"Deferred {n:,} rows that have {why}." for why, n in reasons.items()]
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    if not tier and (shift := watch.shift_in(loaded, applied)):
        print(f"selgap: {printable(shift)}", file=sys.stderr)
        raise Exit(1)


def _write(path: Path | None, table: Mapping[str, Any]) -> None:
    from selgap.files import atomic
    from selgap.report.rendering import write_csv

    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    if path is None:
        write_csv(sys.stdout, table, rows)
        return
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, table, rows)


def monitor(
    policy: PolicyFile,
    files: Batches,
    out: Annotated[
        Path | None, Option(help="A folder for monitor.html and monitor.json, or an .html file.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print only JSON.")] = False,
    labels: LateLabels = None,
    date: Date = None,
    every: Every = "day",
    alpha: Alpha = 0.05,
    min_shift: MinShift = 0,
    group: Group = None,
    cluster: reading.Cluster = None,
    label: reading.Label = None,
    correct: reading.Correct = None,
    predicted: reading.Predicted = None,
    confidence: reading.Confidence = None,
    id: reading.Id = None,
    columns: reading.Columns = None,
    classes: reading.Classes = None,
    kind: reading.Kind = None,
    max_gb: reading.MaxGb = None,
) -> None:
    """Check that a policy still keeps its promises. It exits with 1 if shifted or violated."""
    keywords = dict(locals())
    from json import dumps

    from selgap.auditing.monitoring import api, presentation
    from selgap.files import refuse_overwriting, write_text

    written = [] if out is None else [out / "monitor.html", out / "monitor.json"]
    if out and out.suffix.lower() in (".html", ".htm"):
        written = [out]
    elif out and out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder, or a name that ends in .html.")
    refuse_overwriting(written, [policy, *files, *(labels or ())])
    status = api.watched(policy, files, keywords, reading.progress())[2]
    text = dumps(status.to_dict())
    for path in written:
        write_text(path, text if path.suffix == ".json" else presentation.page(status))
    print(text if json else status)
    if written and not json:
        print(f"\nWrote {', '.join(map(str, written))}.")
    if status.is_alarm:
        raise Exit(1)


def renew(
    policy: PolicyFile,
    files: Batches,
    out: Annotated[Path, Option(help="The file for the new policy.")] = Path("renewed-policy.json"),
    labels: LateLabels = None,
    date: Date = None,
    every: Every = "day",
    alpha: Alpha = 0.05,
    min_shift: MinShift = 0,
    cluster: reading.Cluster = None,
    label: reading.Label = None,
    correct: reading.Correct = None,
    predicted: reading.Predicted = None,
    confidence: reading.Confidence = None,
    id: reading.Id = None,
    columns: reading.Columns = None,
    classes: reading.Classes = None,
    kind: reading.Kind = None,
    max_gb: reading.MaxGb = None,
) -> None:
    """After an alarm, certify a new policy with the same promises, on the later spot checks."""
    keywords = dict(locals())
    from selgap.auditing.monitoring import api, renewal
    from selgap.files import refuse_overwriting

    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    refuse_overwriting([out], [policy, *files, *(labels or ())])
    renewed = renewal.renewed(*api.watched(policy, files, keywords, reading.progress()))
    renewed.policy.save(out)
    print(f"{printable(renewed.explanation)}\n\nWrote {out}.")
