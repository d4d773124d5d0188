"""The report: one HTML file that needs nothing else."""

import base64
from collections.abc import Iterable
from pathlib import Path

import yaml

from selgap.pipeline.config.traits import STAGES
from selgap.pipeline.outputs.comparison import agreement, without_unrun
from selgap.pipeline.outputs.conclusions import budget_paragraphs, claim_verdicts
from selgap.pipeline.outputs.provenance import provenance
from selgap.pipeline.outputs.tables import build
from selgap.pipeline.planning.outputs import ClaimRows, WriteReport
from selgap.pipeline.store.receipts import Receipt, read
from selgap.report.html import template

_LOW_MASS, _LONG_WAIT = 0.5, 0.2


def render(settings: WriteReport, figures: Path, folders: list[str]) -> str:
    tables = {name: build(name, table) for name, table in settings.tables.items()}
    if "comparison" in tables:
        tables["comparison"] = without_unrun(tables["comparison"])
    tables = {name: table for name, table in tables.items() if table.rows}
    claims = settings.tables["claims"].rows if "claims" in tables else None
    tested = [own for own in claims.claims if own.tests] if isinstance(claims, ClaimRows) else []
    images = {
        name: base64.b64encode((figures / f"{name}.png").read_bytes()).decode()
        for name in settings.figures
    }
    return template("report.html").render(
        preset=settings.preset,
        description=settings.description,
        claims=claim_verdicts(tables["claims"]) if "claims" in tables else {},
        sources={own.text: own.source for own in tested},
        agreement=agreement(tables["comparison"]) if "comparison" in tables else {},
        budgets=budget_paragraphs(settings.tables.values()),
        figures=settings.figures,
        images=images,
        tables=tables,
        config=yaml.safe_dump(settings.config, sort_keys=False, allow_unicode=True),
        provenance=provenance(folders),
        pilot_of=settings.pilot_of,
        trials=trial_rows(settings.trials),
    )


def trial_rows(folders: Iterable[str]) -> list[dict[str, str]]:
    """The trainings first. A job that has something to look into says so in its last cell."""
    receipts = [own for folder in folders if (own := read(Path(folder))) and own.traits.work]
    receipts.sort(key=lambda receipt: (list(STAGES).index(receipt.stage), receipt.name))
    rows = [_row(receipt) for receipt in receipts]
    filled = {column for row in rows for column, cell in row.items() if cell}
    return [{column: row[column] for column in row if column in filled} for row in rows]


def _row(receipt: Receipt) -> dict[str, str]:
    facts = receipt.facts

    def shown(name: str, form: str) -> str:
        return "" if facts.get(name) is None else form.format(facts[name])

    speed = facts.get("rows_per_second", 0)
    return {
        "Job": str(receipt.traits.work),
        "Run": receipt.name,
        "Loss": _loss(receipt),
        "Resumed": shown("resumed_at", "at step {}"),
        "Rows a second": shown("rows_per_second", "{:,.0f}" if speed >= 100 else "{:.1f}"),
        "Waiting for data": shown("waiting", "{:.0%}"),
        "Peak memory": f"{receipt.peak_mb / 1024:.1f} GB",
        "On the GPU": shown("gpu_peak_gb", "{:.1f} GB"),
        "Option mass": shown("option_mass", "{:.2f}"),
        "Look into": " ".join(_concerns(receipt)),
    }


def _loss(receipt: Receipt) -> str:
    if "first_loss" not in receipt.facts:
        return ""
    first, last = receipt.facts["first_loss"], receipt.facts["last_loss"]
    return f"{'fell' if last < first else 'did not fall'}: {first:.3f} to {last:.3f}"


def _concerns(receipt: Receipt) -> Iterable[str]:
    facts = receipt.facts
    if facts.get("last_loss", 0) >= facts.get("first_loss", 1):
        yield "The loss did not fall. Try more steps before you change the recipe."
    if facts.get("waiting", 0) > _LONG_WAIT and receipt.settings.get("device") == "cuda":
        yield "The GPU waits for data. Put `runs` on a faster disk."
    if facts.get("option_mass", 1) < _LOW_MASS:
        yield "Little probability lies on the letters. Check the model's `chat` setting."
