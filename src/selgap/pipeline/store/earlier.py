"""Everything that the pipeline does only for runs that an earlier release stored."""

import ast
import hashlib
import json
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import cache
from importlib.resources import files
from math import prod
from pathlib import Path
from typing import Any

from selgap.files import read_json
from selgap.pipeline.store import ledger, receipts, syntax
from selgap.pipeline.store.fingerprint import Code, digest
from selgap.pipeline.store.receipts import Receipt
from selgap.pipeline.store.syntax import WHOLE, Place

LOADERS = ("selgap.data.tables:table", "selgap.data.images:image_folder")
_EXPECTED = {
    "train": ["weights.safetensors", "training.json"],
    "fine_tune": ["adapter/*.safetensors", "training.json"],
    "prepare_questions": ["questions.json"],
    **{stage: ["data/dataset.json"] for stage in ("prepare", "embed")},
    **{stage: ["result.npz"] for stage in ("decompose", "shift", "predict_loss")},
}
_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing", "eval"}


def expected_files(receipt: Receipt) -> list[str]:
    """The patterns of what a job must hold, since a receipt of version 1 lists no files."""
    recipe = receipt.settings.get("recipe", {})
    return [
        *_EXPECTED.get(receipt.stage, ["*.npz"]),
        *(f"history{number}.safetensors" for number in range(1, recipe.get("history", 0))),
        *(f"epoch{number}.safetensors" for number in recipe.get("snapshots", [])),
    ]


def first_identity(
    definition: str,
    code: Code,
    finished: Collection[Receipt],
    present: Callable[[str], str],
    aliases: Mapping[str, str],
) -> str | None:
    """What the first release called this code, if it has runs here under that name alone."""

    def ran(identity: str) -> list[Receipt]:
        return [receipt for receipt in finished if receipt.code.get(definition) == identity]

    old = [receipt for receipt in finished if receipt.files is None]
    if not old or ran(present(definition)):
        return None
    released, covered = released_fingerprint(definition, code)
    runs = ran(released := aliases.get(released, released))
    if not runs and not any(Path("runs").glob("*/*/checkpoint.pt")):
        return None
    first_run = min(datetime.fromisoformat(run.finished) for run in runs or old).timestamp()
    covered |= {(module, "") for module, _ in covered}  # what runs on import counted then too
    package = definition.partition(":")[0].partition(".")[0]
    for place, visit in code.reach(definition, ledger.entries()).items():
        if entry := ledger.entries().get(name := ":".join(place)):
            if entry.version > 1 or present(name) != entry.identity:
                return None
        # That release overlooked some code, so only its file's age can vouch for it.
        elif place not in covered and visit.text and not place[0].startswith("selgap."):
            module = code.is_followed(place[0], package) and code.module(place[0])
            if module and module.path.stat().st_mtime > first_run:
                return None
    return released


def released_fingerprint(definition: str, code: Code) -> tuple[str, set[Place]]:
    """The first release's hash of a user's definition, and the names that it covered.

    That hash took in messages, and the selgap code that the definition reached. `released.json.xz`
    holds that code as it was then: for each name, its text and the names that it reached. Neither
    this function's behaviour nor that file may change.
    """
    module, name = definition.split(":")
    package, texts, todo = module.partition(".")[0], {}, [(module, name)]
    while todo:
        if (place := todo.pop()) in texts or place == ("selgap.files", "FORMATS"):
            continue
        if place[0].partition(".")[0] == "selgap":
            text, reached = _selgap().get(":".join(place), ("", []))
        elif _is_file(place[0]) and code.is_followed(place[0], package):
            text, reached = _visit(*place)
        else:
            text, reached = ":".join(place), []
        texts[place] = text
        todo += map(tuple, reached)
    return digest(texts.values()), set(texts)


@cache
def _selgap() -> dict[str, Any]:
    return json.loads(
        lzma.decompress((files("selgap.pipeline.store") / "released.json.xz").read_bytes())
    )


def _is_file(module: str) -> bool:
    path = syntax.locate(module)
    return bool(path and path.is_file())


def _visit(module: str, name: str) -> tuple[str, list[Place]]:
    path = syntax.locate(module)
    assert path is not None
    parsed = syntax.index(module, path, syntax.tree_of(path))
    if name == WHOLE:
        return "", [(module, each) for each in [*parsed.definitions, *parsed.imports]]
    if name not in parsed.definitions:
        return "", [parsed.imports.get(name, (f"{module}.{name}", WHOLE))]
    statements = [*parsed.on_import, *parsed.definitions[name]]
    nodes = list(syntax.walk(*statements))
    aliases = parsed.imports | dict(syntax.imports(nodes, module, path))
    attributes = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    reached = [place for alias, place in aliases.items() if alias.startswith(WHOLE)]
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in parsed.definitions:
            reached.append((module, node.id))
        elif isinstance(node, ast.Name) and node.id in aliases:
            source, member = aliases[node.id]
            if member != WHOLE and _is_file(f"{source}.{member}"):
                source, member = f"{source}.{member}", WHOLE
            reached.append((source, attributes.get(node, member) if member == WHOLE else member))
    return syntax.text(statements), reached


def is_stored(stage: str, name: str, key: str, contents: str) -> bool:
    """Earlier releases counted a file such as Thumbs.db among a folder's `contents`."""
    found = map(receipts.read, Path("runs", stage).glob(f"{name}-*"))
    return any(receipt and receipt.settings.get(key) == contents for receipt in found)


def was_split_wrongly(prepared: Path, source: Path) -> bool:
    """Earlier releases let copies of a row into several splits, and took `val` for a class."""
    receipt = receipts.read(prepared)
    if not receipt or "copies" in receipt.facts or not (prepared / "data").is_dir():
        return False
    named = {own.name for own in source.glob("*/") if own.name.casefold() in _SPLITS}
    if len(named) > 1 and named != {"train", "test"}:
        return True
    splits = read_json("dataset", prepared / "data/dataset.json")["splits"]
    rows = {name: list(_rows(prepared / f"data/{name}.inputs.npy")) for name in splits}
    distinct = [*set(rows.pop("train")), *(row for own in rows.values() for row in own)]
    return len(set(distinct)) < len(distinct)


def lacks_a_split(prepared: Path, source: Path, selected: set[str]) -> bool:
    """Earlier releases ignored a further folder of images."""
    receipt, header = receipts.read(prepared), prepared / "data/dataset.json"
    if not receipt or "copies" in receipt.facts or not header.exists():
        return False
    further = {re.sub(r"\W+", "_", own.name.casefold()) for own in source.glob("*/")} - _SPLITS
    return bool(selected & further - {*read_json("dataset", header)["splits"]})


def may_be_misread(read: Path, source: Path) -> bool:
    """Earlier releases judged answers by exact match, and ranked failed ones among the others."""
    receipt, stored = receipts.read(read), next(read.glob("*.npz"), None)
    if not (receipt and stored) or "faults" in receipt.facts:
        return False
    with zipfile.ZipFile(stored) as arrays:
        if "confidence.npy" not in arrays.namelist():
            return False
    if source.is_dir() or source.suffix.lower() not in (".csv", ".tsv", ".jsonl"):
        return True
    with source.open("rb") as file:
        start = file.read(1 << 16).replace(b"\0", b"").lower()
    return bool(re.search(rb"answer|refer|respon|generat|choices|output|pred|finish|spot", start))


def _rows(path: Path) -> Iterator[bytes]:
    """A hash of each row of an array's file. Planning imports no numpy."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(10)[8:], "little")
        header = ast.literal_eval(file.read(length).decode("latin1"))
        size = prod(header["shape"][1:]) * int(header["descr"][2:])
        while row := file.read(size):
            yield hashlib.sha256(row).digest()
