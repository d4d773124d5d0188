"""What the receipts say of the jobs behind a report: runs, sources, versions and hardware."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from selgap.files import Json
from selgap.pipeline.store.receipts import Receipt, environment, read


class Provenance(NamedTuple):
    runs: list[dict[str, str]]
    sources: list[dict[str, str]]
    questions: list[dict[str, str]]
    versions: dict[str, list[str]]
    hardware: list[str]
    copies: dict[str, int]
    jobs: int
    minutes: float


def provenance(folders: Iterable[str]) -> Provenance:
    receipts = _receipts(folders)
    versions, hardware = defaultdict(set), set()
    for libraries, machine in [*((r.versions, r.hardware) for r in receipts), environment()]:
        hardware.add(machine)
        for name, version in libraries.items():
            versions[name].add(version)
    return Provenance(
        _runs([receipt for receipt in receipts if receipt.traits.trains]),
        [{"Source": r.name, "From": _origin(r.facts)} for r in receipts if "origin" in r.facts],
        [{"Questions": r.name, **r.facts} for r in receipts if r.stage == "prepare_questions"],
        {name: sorted(used) for name, used in sorted(versions.items())},
        sorted(hardware),
        {r.name: r.facts["copies"] for r in receipts if r.facts.get("copies")},
        len(receipts),
        sum(receipt.seconds for receipt in receipts) / 60,
    )


def _receipts(folders: Iterable[str]) -> list[Receipt]:
    """Those of these jobs and of all that they read, as far as they are still on disk."""
    receipts, todo = {}, list(folders)
    while todo:
        folder = todo.pop()
        if folder not in receipts and (receipt := read(Path(folder))):
            receipts[folder] = receipt
            todo.extend(receipt.inputs.values())
    return [receipts[folder] for folder in sorted(receipts)]


def _runs(receipts: list[Receipt]) -> list[dict[str, str]]:
    by_recipe = defaultdict(list)
    for receipt in receipts:
        recipe = repr(receipt.settings | {"seed": 0})  # the values of a sweep share a name
        by_recipe[receipt.name.rpartition("-")[0], recipe].append(receipt.settings)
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
        for (name, _), runs in by_recipe.items()
    ]


def _origin(facts: Json) -> str:
    origin = facts["origin"]
    text = origin if isinstance(origin, str) else ", ".join(origin)
    return f"{text} at {facts['revision']}" if "revision" in facts else text
