"""Taking the messages out of a syntax tree, since their wording changes no result."""

import ast
import re
from collections.abc import Iterator

_REPORTS = re.compile(
    r"print|(warnings\.)?warn|(.*\.)?(_?log(ger|ging)?|getLogger\(\))\."
    r"(debug|info|warning|error|exception|critical|log)",
    re.I,
)
_ERRORS = re.compile(r".*(Error|Exception|Warning)")
# selgap's own ways to raise. The last argument is the message.
_REFUSALS = re.compile(r"(.*\.)?(refuse|fail)")
# Calls that only format. Any other call within a message may do work, and stays.
_FORMATTING = re.compile(
    r"len|str|repr|int|float|round|list|sorted|type|min|max|sum|"
    r".*\.(format|join|item|mean|sum|any|all|tolist)"
)


def without_messages(tree: ast.Module, is_ours: bool) -> ast.Module:
    return _Silencer(is_ours).visit(tree)


class _Silencer(ast.NodeTransformer):
    def __init__(self, is_ours: bool) -> None:
        self.is_ours = is_ours

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call) and _ERRORS.fullmatch(_name(node.exc.func)):
            node.exc = node.exc.func
        elif isinstance(node.exc, ast.Call):  # it may carry a result, so only its text goes
            node.exc.args = [part for part in node.exc.args if not _is_text(part)]
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.msg = None
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.Expr]:
        if not isinstance(call := node.value, ast.Call):
            return node
        name = _name(call.func)
        if self.is_ours and _REFUSALS.fullmatch(name):
            call.args = call.args[:-1]
        files = [_name(keyword.value) for keyword in call.keywords if keyword.arg == "file"]
        if not _REPORTS.fullmatch(name) or set(files) - {"sys.stdout", "sys.stderr"}:
            return node
        return _work_in(*call.args, *call.keywords)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A variable that only messages read is part of them."""
        read = _read_in(node)
        self.generic_visit(node)
        while unread := read - (read := _read_in(node)):
            _Unassigner(unread).visit(node)
        return node


class _Unassigner(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.Expr]:
        unread = all(isinstance(part, ast.Name) and part.id in self.names for part in node.targets)
        return _work_in(node.value) if unread else node


def _work_in(*nodes: ast.AST) -> list[ast.Expr]:
    def calls(node: ast.AST) -> Iterator[ast.Expr]:
        if isinstance(node, ast.NamedExpr | ast.Yield | ast.Await) or (
            isinstance(node, ast.Call) and not _FORMATTING.fullmatch(_name(node.func))
        ):
            yield ast.Expr(node)
        elif isinstance(node, ast.ListComp | ast.GeneratorExp | ast.IfExp | ast.BoolOp):
            # How often a call within these runs depends on the rest of them.
            if _work_in(*ast.iter_child_nodes(node)):
                yield ast.Expr(node)
        else:
            yield from _work_in(*ast.iter_child_nodes(node))

    return [call for node in nodes for call in calls(node)]


def _read_in(function: ast.AST) -> set[str]:
    """The variables that it reads, or shares with other code."""
    names = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
    return names


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Call):
        return f"{_name(node.func)}()"
    return node.id if isinstance(node, ast.Name) else "?"
