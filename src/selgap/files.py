"""Atomic writes, and the version that every stored format carries."""

import json
import math
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from selgap.errors import InputError

Json = dict[str, Any]  # what comes from or goes to a JSON or YAML file as it is
# The start of a cell that a spreadsheet would run: a formula, or a sign before a call, a sum or a
# cell's name. `@user0` and `-xK9_1` are none. Quotes count too, so that a guard can be undone.
FORMULA = r"'*\s*(?:=|[+@-](?:[^\n]*[\n(|!*/^&=<>:]|[^eE]*\+|\$?[A-Za-z]{1,3}\$?\d+$))"
FORMATS = {
    "annotations": 1,
    "audit": 1,
    "bundle": 1,
    "cascade": 1,
    "configs": 1,
    "dataset": 1,
    "kept": 1,
    "monitor": 1,
    "policy": 4,
    "predictions": 2,
    "probe": 1,
    "questions": 1,
    "receipt": 2,
    "result": 1,
    "training": 1,
}


class ForeignFileError(InputError):
    """A file is damaged, or of another format than expected."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that becomes `path` only on success.

    A link to a file stays a link. A pipe or a device cannot be replaced, and is written directly.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path
        return
    path = path.resolve() if path.is_symlink() and not path.is_dir() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if path.is_file():
                shutil.copymode(path, scratch)
        elif path.exists():
            shutil.rmtree(path)
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def followed(link: Path) -> Path:
    """What a job's link stands for. A further link may lead to a cache, whose files lack names."""
    return link.parent / link.readlink() if link.is_symlink() else link


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    for output, source in product(filter(Path.is_file, outputs), inputs):
        if source.exists() and output.samefile(source):
            raise InputError(f"This would overwrite the input {source}. Give another --out.")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, "utf-8", "replace")


def to_json(kind: str, content: Json) -> str:
    return json.dumps({"format": kind, "version": FORMATS[kind], **_plain(content)})


def _plain(value: Any) -> Any:
    """As strict JSON has it: what is undefined is null, and what is infinite is text."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def from_json(kind: str, text: str, path: Path) -> Json:
    try:
        content = json.loads(text)
        ours, version = content.pop("format") == kind, int(content.pop("version"))
    except (ValueError, TypeError, KeyError, AttributeError):
        ours = False
    if not ours:
        raise ForeignFileError(f"{path} is damaged, or is not a selgap {kind} file. Replace it.")
    if version > FORMATS[kind]:
        raise InputError(
            f"{path} is in version {version} of the {kind} format, and this selgap reads up to "
            f"version {FORMATS[kind]}. Upgrade selgap."
        )
    return content


def write_json(kind: str, path: Path, content: Json) -> None:
    write_text(path, to_json(kind, content))


def read_json(kind: str, path: Path) -> Json:
    return from_json(kind, path.read_text("utf-8-sig", "replace"), path)
