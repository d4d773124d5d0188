"""The parameters of a definition, read from its source."""

import ast
from contextlib import suppress

from selgap.files import Json
from selgap.store.fingerprint import Code


def parameters(definition: str, code: Code) -> Json | None:
    """Each with its literal default or else `...`. None where only running it could tell."""
    module, name = definition.split(":")
    parsed = code.module(module)
    statement = parsed.definitions.get(name, [None])[-1] if parsed else None
    if isinstance(statement, ast.ClassDef):
        if not statement.bases and "dataclass" in "".join(
            map(ast.unparse, statement.decorator_list)
        ):
            declared = [part for part in statement.body if isinstance(part, ast.AnnAssign)]
            return {ast.unparse(part.target): ... for part in declared}
        own = [part for part in statement.body if getattr(part, "name", "") == "__init__"]
        statement = own[-1] if own and not statement.decorator_list else None
    if not isinstance(statement, ast.FunctionDef) or statement.decorator_list:
        return None
    if (signature := statement.args).kwarg:
        return None
    values: Json = {part.arg: ... for part in (*signature.args, *signature.kwonlyargs)}
    for part, default in (
        *zip(signature.args[::-1], signature.defaults[::-1], strict=False),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ):
        with suppress(ValueError):
            value = ast.literal_eval(default) if default else ...
            values[part.arg] = list(value) if isinstance(value, tuple) else value
    values.pop("self", None)
    return values
