"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path
from typing import Any

import yaml

from selgap.report.findings import budget_findings, claim_findings
from selgap.report.html import template
from selgap.report.provenance import provenance
from selgap.report.tables import build


def render(settings: dict[str, Any], figures: Path, folders: list[str]) -> str:
    tables = {name: build(table) for name, table in settings["tables"].items()}
    images = {
        name: base64.b64encode((figures / f"{name}.png").read_bytes()).decode()
        for name in settings["figures"]
    }
    return template("report.html").render(
        settings
        | {
            "claims": claim_findings(tables["claims"]),
            "budgets": budget_findings(list(settings["tables"].values())),
            "images": images,
            "tables": tables,
            "config": yaml.safe_dump(settings["config"], sort_keys=False, allow_unicode=True),
            "provenance": provenance(folders),
        }
    )
