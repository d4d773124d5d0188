"""`selgap audit`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from selgap.auditing.decisions.kinds import COVERAGE, KINDS, MISS, PRECISION, RISK, PromiseKind
from selgap.cli import reading
from selgap.cli.options import share
from selgap.errors import InputError


def _promise(text: str, *names: str, metavar: str | None = "SHARE") -> Any:
    parser, panel = share if metavar == "SHARE" else None, "Promises to certify"
    return Option(*names, help=text, metavar=metavar, parser=parser, rich_help_panel=panel)


def _of_kind(kind: PromiseKind) -> Any:
    if kind.is_by_class:
        return _promise(f"{kind.help} Repeatable.", metavar="CLASS=SHARE")
    return _promise(kind.help)


def audit(
    files: Annotated[
        list[Path], Argument(help="Predictions. Further files are compared with the first.")
    ],
    risk: Annotated[float | None, _of_kind(RISK)] = None,
    miss: Annotated[list[str] | None, _of_kind(MISS)] = None,
    precision: Annotated[list[str] | None, _of_kind(PRECISION)] = None,
    coverage: Annotated[float | None, _of_kind(COVERAGE)] = None,
    per_group: Annotated[
        bool, _promise("Keep the promises within each --group.", "--per-group", metavar=None)
    ] = False,
    review_cost: Annotated[
        float | None,
        _promise("The cost of one review. With --costs, pick the cheapest policy.", metavar="COST"),
    ] = None,
    delta: Annotated[float, _promise("The chance that any promise fails.")] = 0.1,
    policy_score: Annotated[
        str | None, _promise("Certify this score, not the best one.", metavar="NAME")
    ] = None,
    set_aside: Annotated[
        bool, _promise("Certify without the rows of the forecast.", "--set-aside", metavar=None)
    ] = False,
    require: Annotated[
        list[str] | None,
        Option(
            metavar="'NAME>=VALUE'",
            help="Exit with 1 unless, say, 'accuracy>=0.9' or 'coverage>=first'. Repeatable.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder to write, by default selgap-audit.")
    ] = None,
    json: Annotated[
        bool,
        Option(
            "--json", help="Print only JSON. Files are then written only with --out or a promise."
        ),
    ] = False,
    witness: Annotated[
        list[Path] | None,
        reading.further(
            "Another model on the same rows, to split the gap into its causes. Repeatable."
        ),
    ] = None,
    labels: reading.Labels = None,
    votes: Annotated[Path | None, reading.further("Several people's labels for each row.")] = None,
    reference: Annotated[
        Path | None, reading.further("The same model on earlier rows, to test for shift.")
    ] = None,
    ensemble: Annotated[
        bool, reading.further("Audit the mean of the files.", "--ensemble", metavar=None)
    ] = False,
    group: Annotated[
        list[str] | None, reading.further("Report by this column. Repeatable.", metavar="COLUMN")
    ] = None,
    score: Annotated[
        list[str] | None,
        reading.further("A further score, higher where surer. Repeatable.", metavar="COLUMN"),
    ] = None,
    outside: reading.Outside = None,
    costs: Annotated[
        Path | None,
        reading.further("A cost matrix: a row for each true class, a column for each prediction."),
    ] = None,
    loss: Annotated[
        str | None, reading.further("The column of each row's loss.", metavar="COLUMN")
    ] = None,
    cluster: reading.Cluster = None,
    judge: reading.Judge = None,
    grade: reading.Grade = None,
    where: reading.Where = None,
    models: Annotated[
        str | None,
        reading.further("In a long table, compare the models that it names.", metavar="COLUMN"),
    ] = None,
    images: Annotated[
        bool,
        reading.further("The inputs are images: add advice for those.", "--images", metavar=None),
    ] = False,
    label: reading.Label = None,
    predicted: reading.Predicted = None,
    confidence: reading.Confidence = None,
    correct: reading.Correct = None,
    id: reading.Id = None,
    columns: reading.Columns = None,
    kind: reading.Kind = None,
    label_base: reading.LabelBase = None,
    uncertainty: reading.Uncertainty = None,
    classes: reading.Classes = None,
    top_tokens: reading.TopTokens = False,
    judge_cut_off: reading.JudgeCutOff = False,
    trust_reading: reading.TrustReading = False,
    max_gb: reading.MaxGb = None,
) -> None:
    """Find why a model's abstention is not better, and certify when to trust it."""
    keywords = dict(locals())
    from json import dumps

    from selgap.auditing import api

    is_promised = review_cost is not None or any(keywords[kind.flag] for kind in KINDS)
    folder = out or (None if json and not is_promised else Path("selgap-audit"))
    keywords |= {"out": folder, "progress": reading.progress()}
    for flag in (kind.flag for kind in KINDS if kind.is_by_class):
        keywords[flag] = _by_class(f"--{flag}", keywords[flag])
    with reading.offering_commands():
        result, written = api.audited(files, keywords)
    print(dumps(result.to_dict()) if json else result)
    if written and not json:
        print(f"\nWrote {', '.join(map(str, written))}.")
    if result.failed:
        print(*(f"selgap: {text}" for text in result.failed), sep="\n", file=sys.stderr)
        raise Exit(1)


def _by_class(flag: str, pairs: list[str] | None) -> dict[str, float]:
    limits: dict[str, float] = {}
    for pair in pairs or ():
        name, _, text = pair.rpartition("=")
        try:
            limit = share(text)
        except BadParameter:
            name = ""
        if not name.strip():
            raise InputError(f"{flag} is {pair!r}. Give a class and a share, as in fraud=0.05.")
        if limits.setdefault(name.strip(), limit) != limit:
            raise InputError(f"{flag} gives `{name}` two limits. Give it one.")
    return limits
