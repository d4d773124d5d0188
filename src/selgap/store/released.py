"""The fingerprint that the first release gave a user's definition, to find its finished runs.

That hash took in messages, and the selgap code that the definition reached. `released.json.xz`
holds that code as it was then: for each name, its text and the names that it reached. Neither this
file's behaviour nor that one may change.
"""

import ast
import json
import lzma
from functools import cache
from importlib.resources import files
from typing import Any

from selgap.store import syntax
from selgap.store.fingerprint import Code, digest
from selgap.store.syntax import WHOLE, Place


def released_fingerprint(definition: str, code: Code) -> tuple[str, set[Place]]:
    """The hash, and the names that it covered."""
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
    return json.loads(lzma.decompress((files("selgap.store") / "released.json.xz").read_bytes()))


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
