"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

import yaml

from selgap.pipeline.outputs.conclusions import budget_paragraphs, claim_verdicts
from selgap.pipeline.outputs.provenance import provenance
from selgap.pipeline.outputs.tables import build
from selgap.pipeline.outputs.trials import trial_rows
from selgap.pipeline.planning.outputs import ClaimRows, WriteReport
from selgap.report.html import template


def render(settings: WriteReport, figures: Path, folders: list[str]) -> str:
    tables = {name: build(name, table) for name, table in settings.tables.items()}
    claims = settings.tables["claims"].rows if "claims" in tables else None
    if isinstance(claims, ClaimRows) and not any(claim.tests for claim in claims.claims):
        del tables["claims"]  # the preset asks for no verdict
    images = {
        name: base64.b64encode((figures / f"{name}.png").read_bytes()).decode()
        for name in settings.figures
    }
    return template("report.html").render(
        preset=settings.preset,
        description=settings.description,
        claims=claim_verdicts(tables["claims"]) if "claims" in tables else {},
        budgets=budget_paragraphs(settings.tables.values()),
        figures=settings.figures,
        images=images,
        tables=tables,
        config=yaml.safe_dump(settings.config, sort_keys=False, allow_unicode=True),
        provenance=provenance(folders),
        pilot_of=settings.pilot_of,
        trials=trial_rows(settings.trials),
    )
