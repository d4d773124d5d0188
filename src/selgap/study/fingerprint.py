"""A hash of what a definition does: its syntax tree, and those of the names that it reaches.

Comments, docstrings, layout, the annotations of functions and unrelated definitions in the same
file do not count. Nothing is imported. Installed third-party packages are not followed.
"""

import ast
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

_IGNORED_FIELDS = {"ctx", "kind", "returns", "type_comment"}
_WHOLE_MODULE = "*"
# Every writer reads this, but old files stay readable, so a new format outdates nothing.
_NOT_FOLLOWED = {("selgap.files", "FORMATS")}


@dataclass
class _Module:
    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)
    on_import: list[ast.stmt] = field(default_factory=list)


@cache
def fingerprint(definition: str) -> str:
    module, name = definition.split(":")
    package = module.partition(".")[0]
    found = _parse(module)
    if found is None or (name not in found.definitions and name not in found.imports):
        raise ValueError(
            f"Cannot find `{definition}`. Give it as module:name, with the module installed or "
            "in the working directory."
        )
    seen, todo, digests = set(_NOT_FOLLOWED), [(module, name)], []
    while todo:
        place = todo.pop()
        if place in seen:
            continue
        seen.add(place)
        followed = _follow(place[0], package)
        digest, reached = _visit(*place) if followed else (":".join(place), ())
        digests.append(digest)
        todo.extend(reached)
    return hashlib.sha256("\n".join(sorted(set(digests))).encode()).hexdigest()[:16]


@cache
def _follow(module: str, package: str) -> bool:
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or not (path := _find(module)):
        return False
    return top in (package, "selgap") or not {"site-packages", "dist-packages"} & set(path.parts)


@cache
def _visit(module: str, name: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The text that stands for a name, and the names that it reaches."""
    parsed = _parse(module)
    assert parsed is not None
    if name == _WHOLE_MODULE:
        return "", tuple((module, each) for each in [*parsed.definitions, *parsed.imports])
    if name not in parsed.definitions:
        if name in parsed.imports:
            return "", (parsed.imports[name],)
        return "", ((f"{module}.{name}", _WHOLE_MODULE),)
    statements = [*parsed.on_import, *parsed.definitions[name]]
    nodes = [node for statement in statements for node in _walk(statement)]
    imports = dict(parsed.imports)
    for node in nodes:
        imports.update(_imports(node, module))
    # `checks.flags` reaches one function of the module `checks`, not all of it.
    attributes = {id(node.value): node.attr for node in nodes if isinstance(node, ast.Attribute)}
    reached = [place for alias, place in imports.items() if alias.startswith(_WHOLE_MODULE)]
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in parsed.definitions:
            reached.append((module, node.id))
        elif isinstance(node, ast.Name) and node.id in imports:
            source, member = imports[node.id]
            if member != _WHOLE_MODULE and _find(f"{source}.{member}"):
                source, member = f"{source}.{member}", _WHOLE_MODULE
            whole = member == _WHOLE_MODULE
            reached.append((source, attributes.get(id(node), member) if whole else member))
    return _text(statements), tuple(reached)


@cache
def _find(module: str) -> Path | None:
    top, *rest = module.split(".")
    spec = None if top in sys.stdlib_module_names else find_spec(top)
    if spec is None:
        return None
    if not rest and spec.origin:
        return Path(spec.origin) if spec.origin.endswith(".py") else None
    for root in spec.submodule_search_locations or ():
        base = Path(root, *rest)
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _parse(module: str) -> _Module | None:
    if not (path := _find(module)):
        return None
    parsed = _Module()
    for statement in ast.parse(path.read_bytes(), path).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            parsed.definitions[statement.name].append(statement)
            continue
        nodes = list(_walk(statement))
        for node in nodes:
            parsed.imports.update(_imports(node, module))
        names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        names += [n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)]
        for name in dict.fromkeys(names):
            parsed.definitions[name].append(statement)
        binds_only = isinstance(statement, ast.Assign | ast.AnnAssign) and names
        if not (binds_only or isinstance(statement, ast.Import | ast.ImportFrom)):
            parsed.on_import.extend([] if _is_docstring(statement) else [statement])
    return parsed


def _imports(node: ast.AST, module: str) -> Iterator[tuple[str, tuple[str, str]]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            if alias.asname or "." not in alias.name:
                yield alias.asname or alias.name, (alias.name, _WHOLE_MODULE)
            else:
                yield _WHOLE_MODULE + alias.name, (alias.name, _WHOLE_MODULE)
    elif isinstance(node, ast.ImportFrom):
        path = _find(module)
        package = module if path and path.stem == "__init__" else module.rpartition(".")[0]
        source = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            star = alias.name == _WHOLE_MODULE
            yield alias.name + source if star else alias.asname or alias.name, (source, alias.name)


def _fields(node: ast.AST) -> Iterator[tuple[str, Any]]:
    """The fields that carry meaning. Empty ones are dropped: Python versions differ in them."""
    for name, value in ast.iter_fields(node):
        if name in _IGNORED_FIELDS or (name == "annotation" and isinstance(node, ast.arg)):
            continue
        if isinstance(value, list):
            value = [item for item in value if not _is_docstring(item)]
            if isinstance(node, ast.JoinedStr):
                value = [item for item in value if getattr(item, "value", None) != ""]
        if value is not None and value != []:
            yield name, value


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for _, value in _fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _walk(child)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, ast.AST):
        return f"{type(value).__name__}({','.join(f'{k}={_text(v)}' for k, v in _fields(value))})"
    return ascii(value)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
