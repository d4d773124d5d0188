"""Which statements behind the ledger's definitions were edited, and which of them a test ran."""

import ast
import hashlib
import json
import sys
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from selgap.files import write_text
from selgap.pipeline.store import syntax
from selgap.pipeline.store.fingerprint import Code

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


@contextmanager
def executed_lines(root: Path) -> Iterator[set[tuple[Path, int]]]:
    """Those in the files under `root`. The set is filled when the block ends."""
    prefix, seen, lines = str(root.resolve()), set(), set[tuple[Path, int]]()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if not frame.f_code.co_filename.startswith(prefix):
            return None
        if event == "line":
            seen.add((frame.f_code.co_filename, frame.f_lineno))
        return trace

    threading.settrace(trace)
    sys.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(None)
        threading.settrace(None)
        lines.update((Path(file), line) for file, line in seen)


class Statement(NamedTuple):
    line: int
    has_run: bool


class Statements:
    """For each name that the `definitions` reach, its statements by a hash of their text and place.

    A statement that only raises is left out: it can prevent a result, but change none.
    """

    def __init__(
        self, code: Code, definitions: Iterable[str], lines: Collection[tuple[Path, int]]
    ) -> None:
        found: dict[str, list[tuple[str, ast.AST, str | None, bool]]] = {}
        for module, name in sorted({place for own in definitions for place in code.reach(own)}):
            parsed = code.module(module) if module.startswith("selgap") else None
            if parsed and name in parsed.definitions:
                statements = [*parsed.on_import, *parsed.definitions[name]]
                path = parsed.path.resolve()
                found[f"{module}:{name}"] = [
                    (key, node, binds, any((path, line) in lines for line in _lines(node)))
                    for key, node, binds in _walk(statements, "", name)
                ]
        # Constants, defaults and fields run on import. They count once running code names them.
        named = {
            getattr(inner, "id", None) or getattr(inner, "attr", None)
            for own in found.values()
            for _, node, binds, has_run in own
            if has_run and binds is None
            for inner in ast.walk(_head(node))
        }
        self.by_name = {
            name: {
                key: Statement(
                    min(_lines(node), default=0),
                    has_run if binds is None else binds in named or _is_entered(node, own),
                )
                for key, node, binds, has_run in own
            }
            for name, own in found.items()
        }

    def save(self, path: Path) -> None:
        """The hashes of each name's statements, with a `+` before those that have run."""
        stored = {
            name: " ".join(("+" if own.has_run else "-") + key for key, own in statements.items())
            for name, statements in self.by_name.items()
        }
        write_text(path, json.dumps(stored, indent=0) + "\n")


def unchecked(before: Mapping[str, str], now: Statements) -> dict[str, str]:
    """By name, why the test cannot tell whether an edit changed a result."""
    doubts = {}
    for name, statements in now.by_name.items():
        had_run = {key[1:]: key[0] == "+" for key in before.get(name, "").split()}
        new = [own for key, own in statements.items() if key not in had_run]
        if lines := sorted({own.line for own in new if not own.has_run}):
            doubts[name] = f"it never runs line {', '.join(map(str, lines))}"
        elif not all(has_run for key, has_run in had_run.items() if key not in statements):
            doubts[name] = "code that it never ran has been removed"
    return doubts


def _walk(
    nodes: list[Any], within: str, binds: str | None
) -> Iterator[tuple[str, ast.AST, str | None]]:
    """Each statement's key, and outside a function's body, the name that it gives a value to."""
    earlier = ""
    for node in nodes:
        if isinstance(node, ast.Raise | ast.Import | ast.ImportFrom) or not _lines(node):
            continue
        text = syntax.text(_head(node))
        target = getattr(node, "name", None) or getattr(getattr(node, "target", None), "id", binds)
        key = hashlib.sha256(f"{within} {earlier} {text}".encode()).hexdigest()[:6]
        yield key, node, binds and target
        inner = None if isinstance(node, ast.FunctionDef) else binds
        place = f"{within} {getattr(node, 'name', text)}"
        for block in _BLOCKS:
            yield from _walk(getattr(node, block, []), f"{place} {block}", inner)
        earlier = text if binds is None else ""  # only within a function does the order count


def _head(node: Any) -> ast.AST:
    head = copy(node)
    for block in _BLOCKS:
        if hasattr(head, block):
            setattr(head, block, [])
    return head


def _lines(node: ast.AST) -> set[int]:
    """Those of a statement without its blocks. A docstring has none."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return set()
    return {inner.lineno for inner in ast.walk(_head(node)) if hasattr(inner, "lineno")}


def _is_entered(node: ast.AST, others: list[tuple[str, ast.AST, str | None, bool]]) -> bool:
    inside = set(ast.walk(node))
    return any(has_run and binds is None and own in inside for _, own, binds, has_run in others)
