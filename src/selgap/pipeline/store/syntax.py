"""Python modules as syntax trees, found and read without importing them."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

Place = tuple[str, str]  # a module, and a name in it
WHOLE = "*"  # as a name: every name of the module
_IGNORED_FIELDS = {"ctx", "kind", "returns", "type_comment"}


@dataclass
class Module:
    """The top-level statements that bind each name, and those that merely run `on_import`."""

    path: Path
    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, Place] = field(default_factory=dict)
    on_import: list[ast.stmt] = field(default_factory=list)


def locate(module: str) -> Path | None:
    """Its source file, or the folder of a package that has no `__init__.py`."""
    top, *rest = module.split(".")
    if top in sys.stdlib_module_names:
        return None
    spec = PathFinder.find_spec(top, [*sys.path, str(Path.cwd())])
    # An installer's own finder, as of an editable install, comes before a folder of that name.
    if not (spec and spec.origin) and (installed := find_spec(top)) and installed.origin:
        spec = installed
    if spec is None:
        return None
    if not rest and spec.origin:
        return Path(spec.origin) if spec.origin.endswith(".py") else None
    for root in spec.submodule_search_locations or ():
        base = Path(root, *rest)
        for path in (base / "__init__.py", base.with_suffix(".py"), base):
            if path.exists():
                return path
    return None


def tree_of(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes() if path.is_file() else "", path)


def index(module: str, path: Path, tree: ast.Module) -> Module:
    parsed = Module(path)
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            parsed.definitions[statement.name].append(statement)
            continue
        nodes = list(walk(statement))
        parsed.imports.update(imports(nodes, module, path))
        names = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        names += [n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)]
        for name in dict.fromkeys(names):
            parsed.definitions[name].append(statement)
        binds_only = isinstance(statement, ast.Assign | ast.AnnAssign) and names
        if not (binds_only or isinstance(statement, ast.Import | ast.ImportFrom)):
            parsed.on_import.extend([] if _is_docstring(statement) else [statement])
    return parsed


def computed_names(module: Module) -> list[str]:
    """Those whose assignment calls something when the module is imported."""
    return [
        name
        for name, statements in module.definitions.items()
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        and any(isinstance(node, ast.Call) for node in walk(statement))
    ]


def target_of(node: ast.AST) -> ast.expr | None:
    """What this node changes in place, as `a.b = 1`, `a[0] = 1` and `setattr(a, ...)` do."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr" and node.args:
        return node.args[0]
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return node if isinstance(node, ast.Attribute) else node.value
    return None


def imports(nodes: Iterable[ast.AST], module: str, path: Path) -> Iterator[tuple[str, Place]]:
    """What each alias means. One that starts with `WHOLE` counts whether or not it is used."""
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.asname or "." not in alias.name:
                    yield alias.asname or alias.name, (alias.name, WHOLE)
                else:
                    yield WHOLE + alias.name, (alias.name, WHOLE)
        elif isinstance(node, ast.ImportFrom):
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            if node.level > len(package.split(".")) * bool(package):
                continue  # it fails when run, as within `try`
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                name = WHOLE + source if alias.name == WHOLE else alias.asname or alias.name
                yield name, (source, alias.name)


def walk(*roots: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without docstrings and the annotations of functions."""
    for node in roots:
        yield node
        for _, value in _fields(node):
            children = value if isinstance(value, list) else [value]
            yield from walk(*(child for child in children if isinstance(child, ast.AST)))


def text(value: Any) -> str:
    """Like `ast.dump`, but the same in every version of Python."""
    if isinstance(value, list):
        return f"[{','.join(map(text, value))}]"
    if isinstance(value, ast.AST):
        return f"{type(value).__name__}({','.join(f'{k}={text(v)}' for k, v in _fields(value))})"
    return ascii(value)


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


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
