"""`selgap audit` and `selgap apply`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option


def _reading(text: str, metavar: str | None = "COLUMN", **limits: Any) -> Any:
    return Option(
        help=text, metavar=metavar, rich_help_panel="Where the file is ambiguous", **limits
    )


def _further(text: str, metavar: str | None = "FILE") -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Further questions")


Column = str | None
Predicted = Annotated[Column, _reading("The predicted class, or the generated answer.")]
Confidence = Annotated[Column, _reading("The confidence in that prediction.")]
Id = Annotated[Column, _reading("What names a row, and joins files.")]
Columns = Annotated[Column, _reading("The columns by class, as `a,b,c` or `out_*`.", "NAMES")]
Kind = Annotated[Literal["logits", "probabilities"] | None, _reading("What they hold.", None)]
MaxGb = Annotated[float | None, _reading("Accept files up to this size, not 4 GB.", "GB", min=0)]


def audit(
    files: Annotated[
        list[Path], Argument(help="Predictions. Further files are compared with the first.")
    ],
    risk: Annotated[
        float | None, Option(help="Certify a threshold at this error rate, such as 0.02.")
    ] = None,
    delta: Annotated[float, Option(help="The chance that the guarantee fails.")] = 0.1,
    policy_score: Annotated[
        str | None, Option(help="Certify this score, not the best one.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder to write, by default selgap-audit.")
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print only JSON. Files then need --out or --risk.")
    ] = False,
    labels: Annotated[Path | None, _further("The labels, if they stand apart.")] = None,
    votes: Annotated[Path | None, _further("Several labels a row, for the error budget.")] = None,
    reference: Annotated[Path | None, _further("The same model on other rows, for shift.")] = None,
    ensemble: Annotated[
        bool,
        Option(
            "--ensemble", help="Audit the mean of the files.", rich_help_panel="Further questions"
        ),
    ] = False,
    group: Annotated[list[str] | None, _further("Report by this. Repeatable.", "COLUMN")] = None,
    score: Annotated[
        list[str] | None, _further("A further score, higher where surer. Repeatable.", "COLUMN")
    ] = None,
    outside: Annotated[
        list[str] | None, _further("A label from outside the classes. Repeatable.", "LABEL")
    ] = None,
    costs: Annotated[Path | None, _further("A cost matrix, true class by predicted.")] = None,
    loss: Annotated[Column, _further("Each row's loss.", "COLUMN")] = None,
    judge: Annotated[
        Literal["exact", "anls"] | None, _further("How to judge generated answers.", None)
    ] = None,
    label: Annotated[Column, _reading("The true class.")] = None,
    predicted: Predicted = None,
    confidence: Confidence = None,
    correct: Annotated[Column, _reading("Whether it was right.")] = None,
    id: Id = None,
    columns: Columns = None,
    kind: Kind = None,
    label_base: Annotated[
        int | None, _reading("The first class's number.", "0|1", min=0, max=1)
    ] = None,
    max_gb: MaxGb = None,
) -> None:
    """Find why a model's abstention is not better, and where to set its threshold."""
    from selgap import policy as policies
    from selgap.audit import run, terminal
    from selgap.files import to_json, write_text
    from selgap.readers.layout import Layout

    layout = Layout(
        label=label,
        predicted=predicted,
        confidence=confidence,
        correct=correct,
        id=id,
        columns=columns,
        kind=kind,
        label_base=label_base,
        group=tuple(group or ()),
        score=tuple(score or ()),
        outside=tuple(outside or ()),
        loss=loss,
        judge=judge,
        max_gb=max_gb,
    )
    request = run.Request(
        files, layout, labels, votes, reference, costs, ensemble, risk, delta, policy_score
    )
    folder = out or (None if json and risk is None else Path("selgap-audit"))
    if folder and folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give --out a folder.")
    found, policy = run.audit(request, _progress())
    text, written = to_json("audit", found), []
    if folder:
        from selgap.audit.page import render

        written = [folder / "audit.html", folder / "audit.json"]
        write_text(written[0], render(found))
        write_text(written[1], text)
        if policy:
            policies.save(policy, folder / "policy.json")
            written.append(folder / "policy.json")
    print(text if json else terminal.summary(found))
    if folder and not json:
        print(f"\nWrote {', '.join(map(str, written))}.")
        if not policy and (folder / "policy.json").exists():
            print(f"{folder / 'policy.json'} is from an earlier audit.")


def apply(
    policy: Annotated[Path, Argument(help="The policy.json of an audit with --risk.")],
    files: Annotated[list[Path], Argument(help="New predictions: for an ensemble, one a member.")],
    out: Annotated[Path | None, Option(help="The CSV to write, in place of printing it.")] = None,
    predicted: Predicted = None,
    confidence: Confidence = None,
    id: Id = None,
    columns: Columns = None,
    kind: Kind = None,
    max_gb: MaxGb = None,
) -> None:
    """Accept or defer each new row. It needs no labels."""
    import numpy as np

    from selgap.files import atomic
    from selgap.policy import Policy, decide
    from selgap.report.formats import write_csv

    if out and out.resolve() in [path.resolve() for path in (policy, *files)]:
        raise ValueError(f"--out would overwrite the input {out}. Give another name.")
    loaded = Policy.load(policy)
    flags: dict[str, Any] = {
        "predicted": predicted,
        "confidence": confidence,
        "id": id,
        "columns": columns,
        "kind": kind,
        "max_gb": max_gb,
    }
    reading, scores, accepted = decide(loaded, files, **{k: v for k, v in flags.items() if v})
    table = {"id" if reading.has_ids else "row": reading.rows.ids}
    if reading.classes:
        table["predicted"] = np.array(reading.classes)[reading.rows.answers]
    table |= {"score": scores, "decision": np.where(accepted, "accept", "defer")}
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    if out:
        with atomic(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, table, rows)
    else:
        write_csv(sys.stdout, table, rows)
    print(
        f"Accepted {accepted.sum():,} of {len(accepted):,} rows ({accepted.mean():.1%}); when "
        f"certified, {loaded.guarantee['coverage']:.1%}. The guarantee needs rows like those.",
        file=sys.stderr,
    )


def _progress() -> Callable[[str], None]:
    """Names each step, once the work has turned out to be long."""
    started, shown = time.monotonic(), set()

    def show(step: str) -> None:
        if time.monotonic() - started > 5 and step not in shown:
            shown.add(step)
            print(f"{step} ...", file=sys.stderr)

    return show
