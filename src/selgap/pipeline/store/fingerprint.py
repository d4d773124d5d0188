"""A hash of what a definition does: its syntax tree, and those of the names that it reaches.

Comments, docstrings, layout, messages, the annotations of functions and unrelated definitions in
the same file do not count. Nothing is imported. Installed third-party packages are not followed.
"""

import ast
import hashlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from selgap.errors import InputError
from selgap.pipeline.store import syntax
from selgap.pipeline.store.syntax import WHOLE, Module, Place
from selgap.pipeline.store.wording import without_messages

# Old files stay readable, so a new format outdates nothing. Nor does a new field of every job.
_NOT_FOLLOWED = {("selgap.files", "FORMATS"), ("selgap.pipeline.store.job", "Job")}
# These write, time or refuse, and so change no result. Users' definitions still follow them, since
# their fingerprints must stay as they are.
_PLUMBING = {
    *("selgap.errors", "selgap.files", "selgap.runtime.driver", "selgap.runtime.pace"),
    "selgap.pipeline.planning.selections",
}


class Write(NamedTuple):
    """A line of a module that sets the `target`, which lies outside the function that it is in."""

    module: str
    line: int
    target: Place


class Visit(NamedTuple):
    """The text that stands for a name, and the names that it and its decorators reach."""

    text: str
    reached: Sequence[Place] = ()
    decorators: Sequence[Place] = ()
    attributes: frozenset[str] = frozenset()
    writes: frozenset[Write] = frozenset()


class Code:
    """The source files as they are when first read."""

    def __init__(self) -> None:
        self.module, self._visit = cache(self._parse), cache(self._read)
        self._locate = cache(syntax.locate)

    def fingerprint(
        self,
        definition: str,
        known: Container[str] = (),
        identity: Callable[[str], str] = str,
    ) -> str:
        """The `known` definitions that it reaches are not followed, but count by `identity`."""
        texts = {
            f"{name}={identity(name)}" if (name := ":".join(place)) in known else visit.text
            for place, visit in self.reach(definition, known).items()
        }
        return digest(texts)

    def reach(self, definition: str, known: Container[str] = ()) -> dict[Place, Visit]:
        module, name = definition.split(":")
        try:
            parsed = self.module(module)
            if parsed is None or not {name} & {*parsed.definitions, *parsed.imports}:
                raise InputError(
                    f"Cannot find `{definition}`. Give it as module:name, with the module "
                    "installed or in the working directory."
                )
            package, roots = module.partition(".")[0], [(module, name)]
            while fillers := self._fillers(roots, package, known):
                roots += fillers
            return self._closure(roots, package, known)
        except SyntaxError as error:
            where = f"{error.filename}, line {error.lineno}"
            raise InputError(f"{where} is not valid Python: {error.msg}.") from None

    def mentions(self, definition: str, attributes: set[str], outside: str) -> bool:
        """Whether its code names one of these attributes, `outside` that module."""
        visits = self.reach(definition).items()
        return any(visit.attributes & attributes for place, visit in visits if place[0] != outside)

    def is_followed(self, module: str, package: str) -> bool:
        if not (path := self._locate(module)):
            return False
        installed = {"site-packages", "dist-packages"} & set(path.parts)
        return module.partition(".")[0] in (package, "selgap") or not installed

    def _closure(
        self, roots: Iterable[Place], package: str, known: Container[str], decorators: bool = True
    ) -> dict[Place, Visit]:
        visits, todo = {}, list(roots)
        while todo:
            if (place := todo.pop()) in visits or place in _NOT_FOLLOWED:
                continue
            if package == "selgap" and place[0] in _PLUMBING:
                continue
            followed = ":".join(place) not in known and self.is_followed(place[0], package)
            visit = self._visit(*place, package) if followed else Visit(":".join(place))
            visits[place] = visit
            todo += [*visit.reached, *(visit.decorators if decorators else ())]
        return visits

    def _fillers(self, roots: list[Place], package: str, known: Container[str]) -> list[Place]:
        """Code that nothing names, but that enters itself in a registry which the roots read.

        Merely being entered does not count as reading, or one edit would outdate every entry.
        """
        read = self._closure(roots, package, known, decorators=False)
        shared = {place for place in read if self._can_hold_entries(place, package, known)}
        imported = sorted(self._imported({module for module, _ in read}, package))
        fillers = [
            place
            for module in imported
            for place, hooks in self._hooks(module, package, known)
            if place not in read and shared & self._closure(hooks, package, known).keys()
        ]
        return fillers or self._writers(imported, roots, package, known)

    def _writers(
        self, imported: list[str], roots: list[Place], package: str, known: Container[str]
    ) -> list[Place]:
        """Code that runs on import and sets what the roots read, as in `settings.WIDTH = 2`."""

        def writes(visits: dict[Place, Visit]) -> set[Write]:
            return {write for visit in visits.values() for write in visit.writes}

        read = self._closure(roots, package, known)
        modules, counted = {module for module, _ in read}, writes(read)

        def matters(target: Place) -> bool:
            is_library = not self.is_followed(target[0], package)  # anything may read its state
            return is_library or target in read or (target[1] == WHOLE and target[0] in modules)

        return [
            (module, name)
            for module in imported
            for name in ("", *syntax.computed_names(self._parsed(module)))
            for write in writes(self._closure([(module, name)], package, known)) - counted
            if matters(write.target)
        ]

    def _can_hold_entries(self, place: Place, package: str, known: Container[str]) -> bool:
        if place[0].startswith("selgap.") or not self.is_followed(place[0], package):
            return False
        return any(
            not isinstance(getattr(statement, "value", None), ast.Constant)
            for statement in self._parsed(place[0]).definitions.get(place[1], [])
        )

    def _hooks(
        self, module: str, package: str, known: Container[str]
    ) -> Iterator[tuple[Place, Sequence[Place]]]:
        """What runs when the module is imported, each with the code that it hands itself to."""
        parsed = self._parsed(module)
        yield (module, ""), self._visit(module, "", package).reached
        for name, statements in parsed.definitions.items():
            classes = [each for each in statements if isinstance(each, ast.ClassDef)]
            heads = [node for each in classes for node in (*each.bases, *each.keywords)]
            parents = self._named(list(syntax.walk(*heads)), module, package)
            texts = [visit.text for visit in self._closure(parents, package, known).values()]
            watched = any("__init_subclass__" in text or "metaclass" in text for text in texts)
            decorators = [*self._visit(module, name, package).decorators]
            values = [getattr(each, "value", None) for each in statements]
            calls = [value.func for value in values if isinstance(value, ast.Call)]
            # As in `f = register("f")(f)`. A plain call, as in `x = make()`, is no decorator.
            wrappers = [call for call in calls if isinstance(call, ast.Call) or len(statements) > 1]
            if wrappers:
                decorators += self._named(list(syntax.walk(*wrappers)), module, package)
            yield (module, name), [*decorators, *(parents if watched else ())]

    def _imported(self, modules: set[str], package: str) -> set[str]:
        """The user's modules that are imported along with these."""
        imported, todo = set(), list(modules)
        while todo:
            module = todo.pop()
            if module in imported or module.partition(".")[0] in ("", "selgap"):
                continue
            if self.is_followed(module, package):
                imported.add(module)
                parsed = self._parsed(module)
                nodes = syntax.walk(*(s for each in parsed.definitions.values() for s in each))
                places = parsed.imports | dict(syntax.imports(nodes, module, parsed.path))
                todo += [name for place in places.values() for name in (place[0], ".".join(place))]
                todo.append(module.rpartition(".")[0])
        return imported

    def _read(self, module: str, name: str, package: str) -> Visit:
        """The empty name stands for the statements that run on import."""
        parsed = self._parsed(module)
        if name and name not in parsed.definitions:
            if name in parsed.imports:
                return Visit("", [self._resolved(parsed.imports[name], [], package)])
            if name != WHOLE:  # it may come from `import *`
                return Visit("", [(module, WHOLE)])
            return Visit("", [(module, each) for each in [*parsed.definitions, *parsed.imports]])
        statements = [*parsed.on_import, *parsed.definitions.get(name, [])]
        decorators = list(
            syntax.walk(*(node for s in statements for node in getattr(s, "decorator_list", [])))
        )
        nodes = list(syntax.walk(*statements))
        if module.startswith("selgap.stages.") and name == "run":
            # The defaults of a stage's settings are in no address, so they count as its code.
            arguments = [node for node in nodes if isinstance(node, ast.arg)]
            nodes += syntax.walk(*filter(None, [arguments[0].annotation]))
        body = [node for node in nodes if node not in decorators]
        return Visit(
            syntax.text(statements),
            self._named(body, module, package),
            self._named(decorators, module, package) if decorators else (),
            frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute)),
            frozenset(() if module.startswith("selgap.") else self._writes(nodes, module, package)),
        )

    def _writes(self, nodes: list[ast.AST], module: str, package: str) -> Iterator[Write]:
        local_imports: list[ast.AST] = [
            node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        always = len(self._named(local_imports, module, package))  # as after `import *`
        for node in nodes:
            if isinstance(node, ast.Global):
                yield from (Write(module, node.lineno, (module, name)) for name in node.names)
            elif target := syntax.target_of(node):
                places = self._named([*local_imports, *syntax.walk(target)], module, package)
                yield from (Write(module, target.lineno, place) for place in places[always:])

    def _named(self, nodes: list[ast.AST], module: str, package: str) -> list[Place]:
        parsed = self._parsed(module)
        aliases = parsed.imports | dict(syntax.imports(nodes, module, parsed.path))
        places = [place for alias, place in aliases.items() if alias.startswith(WHOLE)]
        for source, _ in places:  # `import lab.scores` also binds `lab`
            aliases.setdefault(top := source.partition(".")[0], (top, WHOLE))
        outer = {node.value: node for node in nodes if isinstance(node, ast.Attribute)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in parsed.definitions:
                places.append((module, node.id))
            if isinstance(node, ast.Name) and node.id in aliases:
                attributes, inner = [], outer.get(node)
                while inner:
                    attributes.append(inner.attr)
                    inner = outer.get(inner)
                places.append(self._resolved(aliases[node.id], attributes, package))
        return places

    def _resolved(self, place: Place, attributes: list[str], package: str) -> Place:
        """`lab.scores.f` reaches one function of the module `lab.scores`, not all of `lab`."""
        module, name = place
        while self.is_followed(module, package):
            if name == WHOLE and attributes:
                name, *attributes = attributes
            elif name in self._parsed(module).definitions or not self._locate(f"{module}.{name}"):
                break
            else:
                module, name = f"{module}.{name}", WHOLE
        return module, name

    def _parsed(self, module: str) -> Module:
        parsed = self.module(module)
        assert parsed is not None
        return parsed

    def _parse(self, module: str) -> Module | None:
        if not (path := self._locate(module)):
            return None
        tree = without_messages(syntax.tree_of(path), module.startswith("selgap."))
        return syntax.index(module, path, tree)


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(set(texts))).encode()).hexdigest()[:16]
