"""`selgap cascade`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from selgap.auditing.decisions.kinds import REGRET, RISK
from selgap.cli import reading
from selgap.cli.options import share


def cascade(
    files: Annotated[
        list[Path], Argument(help="Each model's predictions for the same rows, the cheapest first.")
    ],
    price: Annotated[
        list[str] | None,
        Option(metavar="COST", help="For each tier: a number, a column, or `0.002*tokens`."),
    ] = None,
    review_cost: Annotated[
        float | None, Option(metavar="COST", help="A person's, for --risk.")
    ] = None,
    risk: Annotated[float | None, Option(metavar="SHARE", parser=share, help=RISK.help)] = None,
    regret: Annotated[float | None, Option(metavar="SHARE", parser=share, help=REGRET.help)] = None,
    delta: Annotated[
        float, Option(metavar="SHARE", parser=share, help="The chance that the promise fails.")
    ] = 0.1,
    out: Annotated[Path, Option(help="The folder to write.")] = Path("selgap-cascade"),
    json: Annotated[bool, Option("--json", help="Print only JSON.")] = False,
    labels: reading.Labels = None,
    models: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In a long table, the column that names the tiers."),
    ] = None,
    where: reading.Where = None,
    cluster: reading.Cluster = None,
    outside: reading.Outside = None,
    judge: reading.Judge = None,
    grade: reading.Grade = None,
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
    """Certify a chain of models, in which each answers where it is sure and passes on the rest."""
    keywords = locals() | {"prices": price}
    from json import dumps

    from selgap.auditing.cascades import api

    with reading.offering_commands():
        result = api.certified(files, keywords)
    written = ", ".join(map(str, result.save(out)))
    print(dumps(result.to_dict()) if json else f"{result}\n\nWrote {written}.")
