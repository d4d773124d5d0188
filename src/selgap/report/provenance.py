"""What the receipts say of the jobs behind a report: runs, sources, versions and hardware."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from selgap.files import read_json
from selgap.study.environment import environment
from selgap.study.job import RECEIPT


def provenance(folders: Iterable[str]) -> dict[str, Any]:
    receipts = _receipts(folders)
    versions, hardware = defaultdict(set), set()
    for receipt in [*receipts, environment()]:
        hardware.add(receipt["hardware"])
        for name, version in receipt["versions"].items():
            versions[name].add(version)
    return {
        "runs": _runs(
            [receipt for receipt in receipts if receipt["stage"] in ("train", "fine_tune")]
        ),
        "sources": [
            {"Source": receipt["name"], "From": _origin(receipt["facts"])}
            for receipt in receipts
            if "origin" in receipt["facts"]
        ],
        "questions": [
            {"Questions": receipt["name"], **receipt["facts"]}
            for receipt in receipts
            if receipt["stage"] == "prepare_questions"
        ],
        "versions": {name: sorted(found) for name, found in sorted(versions.items())},
        "hardware": sorted(hardware),
        "jobs": len(receipts),
        "minutes": sum(receipt["seconds"] for receipt in receipts) / 60,
    }


def _receipts(folders: Iterable[str]) -> list[dict[str, Any]]:
    """Those of these jobs and of all that they read, as far as they are still on disk."""
    found, todo = {}, list(folders)
    while todo:
        folder = todo.pop()
        if folder not in found and (path := Path(folder, RECEIPT)).exists():
            found[folder] = read_json("receipt", path)
            todo.extend(found[folder]["inputs"].values())
    return [found[folder] for folder in sorted(found)]


def _runs(receipts: list[dict[str, Any]]) -> list[dict[str, str]]:
    by_recipe = defaultdict(list)
    for receipt in receipts:
        by_recipe[receipt["name"].rpartition("-")[0]].append(receipt["settings"])
    return [
        {
            **dict(zip(("Dataset", "Model", "Objective"), name.split("-"), strict=True)),
            "Seeds": str(len(runs)),
            **{
                title: str((runs[0].get("recipe") or runs[0]["options"]).get(key, ""))
                for title, key in (("Epochs", "epochs"), ("Learning rate", "learning_rate"))
            },
            "Device": runs[0]["device"],
        }
        for name, runs in by_recipe.items()
    ]


def _origin(facts: dict[str, Any]) -> str:
    origin = facts["origin"]
    text = origin if isinstance(origin, str) else ", ".join(origin)
    return f"{text} at {facts['revision']}" if "revision" in facts else text
