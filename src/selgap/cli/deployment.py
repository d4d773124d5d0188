"""`selgap apply` and `selgap monitor`: a policy at work."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from selgap.cli import reading
from selgap.errors import InputError, printable

PolicyFile = Annotated[Path, Argument(help="The policy.json that an audit wrote.")]


def apply(
    policy: PolicyFile,
    files: Annotated[
        list[Path], Argument(help="New predictions. An ensemble takes a file for each member.")
    ],
    out: Annotated[Path | None, Option(help="Write the CSV to this file, not the screen.")] = None,
    spot_check: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="Mark this share of rows at random, to be labelled for `monitor`."
        ),
    ] = None,
    witness: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A witness's predictions, if the policy uses any. Repeatable."),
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
    from selgap.auditing.monitoring import watch
    from selgap.auditing.policies import listing
    from selgap.auditing.policies.policy import Policy, decide
    from selgap.files import atomic, refuse_overwriting
    from selgap.readers.columns.groups import MARK
    from selgap.report.rendering import write_csv

    if spot_check is not None and not 0 < spot_check <= 1:
        raise InputError(f"--spot-check is {spot_check:g}, but it is a share: 5% is 0.05.")
    sources = [*files, *(witness or ())]
    refuse_overwriting([out] if out else [], [policy, *sources])
    loaded = Policy.load(policy)
    flags = reading.given(
        predicted=predicted,
        confidence=confidence,
        id=id,
        columns=columns,
        classes=classes,
        kind=kind,
        max_gb=max_gb,
    )
    decision = decide(loaded, sources, **flags)
    table, accepted = listing.columns(loaded, decision, spot_check), decision.accepted
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    if out:
        with atomic(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, table, rows)
    else:
        write_csv(sys.stdout, table, rows)
    reasons = Counter(filter(None, table["reason"].tolist()))
    print(
        f"Accepted {accepted.sum():,} of {len(accepted):,} rows ({accepted.mean():.1%}); when "
        f"certified, {loaded.guarantee['coverage']:.1%}.",
        *[f"Marked {table[MARK].sum():,} rows to be labelled."] if spot_check else [],
        *(printable(f"Deferred {n:,} rows that have {why}.") for why, n in reasons.items()),
        sep="\n",
        file=sys.stderr,
    )
    if shift := watch.shift_in(loaded, decision):
        print(f"selgap: {printable(shift)}", file=sys.stderr)
        raise Exit(1)


def monitor(
    policy: PolicyFile,
    files: Annotated[
        list[Path],
        Argument(help="Batches of new predictions, or of `apply`'s output, oldest first."),
    ],
    out: Annotated[
        Path | None, Option(help="A folder for monitor.html and monitor.json, or an .html file.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print only JSON.")] = False,
    alpha: Annotated[float, Option(help="The chance of ever giving a false `violated`.")] = 0.05,
    min_shift: Annotated[
        float,
        Option(help="Ignore smaller changes in the accepted share, or in the scores' shares."),
    ] = 0,
    group: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Report by this column. Repeatable.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="Rows that share this value are not independent.")
    ] = None,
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
    from selgap.auditing.monitoring import presentation, watch
    from selgap.auditing.policies.policy import Policy
    from selgap.files import refuse_overwriting, to_json, write_text

    written = [] if out is None else [out / "monitor.html", out / "monitor.json"]
    if out and out.suffix.lower() in (".html", ".htm"):
        written = [out]
    elif out and out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder, or a name that ends in .html.")
    refuse_overwriting(written, [policy, *files])
    flags = reading.given(
        group=group,
        cluster=cluster,
        label=label,
        correct=correct,
        predicted=predicted,
        confidence=confidence,
        id=id,
        columns=columns,
        classes=classes,
        kind=kind,
        max_gb=max_gb,
    )
    status = watch.monitor(
        Policy.load(policy), files, alpha, min_shift, reading.progress(), **flags
    )
    text = to_json("monitor", status.to_dict())
    for path in written:
        write_text(path, text if path.suffix == ".json" else presentation.page(status))
    print(text if json else presentation.summary(status))
    if written and not json:
        print(f"\nWrote {', '.join(map(str, written))}.")
    if status.is_alarm:
        raise Exit(1)
