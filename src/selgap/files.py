"""Atomic writes, and the version that every stored format carries."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FORMATS = {
    "annotations": 1,
    "dataset": 1,
    "kept": 1,
    "predictions": 1,
    "questions": 1,
    "receipt": 1,
    "result": 1,
    "training": 1,
}


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that becomes `path` only on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        elif path.exists():
            shutil.rmtree(path)
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def to_json(kind: str, content: dict[str, Any]) -> str:
    return json.dumps({"format": kind, "version": FORMATS[kind], **content}, allow_nan=False)


def from_json(kind: str, text: str, path: Path) -> dict[str, Any]:
    content = json.loads(text)
    if content.pop("format", None) != kind:
        raise ValueError(f"{path} is not a selgap {kind} file.")
    if (version := content.pop("version")) > FORMATS[kind]:
        raise ValueError(
            f"{path} is in version {version} of the {kind} format, and this selgap reads up to "
            f"version {FORMATS[kind]}. Upgrade selgap."
        )
    return content


def write_json(kind: str, path: Path, content: dict[str, Any]) -> None:
    write_text(path, to_json(kind, content))


def read_json(kind: str, path: Path) -> dict[str, Any]:
    return from_json(kind, path.read_text(encoding="utf-8"), path)
