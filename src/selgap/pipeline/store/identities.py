"""What stands for a definition's code in an address: its fingerprint, or an earlier equal."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from selgap.files import Json, read_json, write_json
from selgap.pipeline.store import ledger, receipts
from selgap.pipeline.store.earlier import first_identity
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.receipts import Receipt

_KEPT = Path("runs/kept.json")
Aliases = dict[str, dict[str, str]]


class Identities:
    """`aliases` are the study's own: by definition, the earlier code that later code equals."""

    def __init__(self, code: Code | None = None) -> None:
        self.code = code or Code()
        self.aliases: Aliases = read_json("kept", _KEPT)["aliases"] if _KEPT.exists() else {}
        self.of, self._present = cache(self._identity), cache(self._unaliased)
        self.reads_features = cache(self._reads_features)
        self._unsaved = False

    def options(self, definition: str, options: Json) -> Json:
        """Without those that the definition has gained since its release, at their defaults."""
        if (entry := ledger.entries().get(definition)) is None:
            return options
        defaults = parameters(definition, self.code) or {}
        return {
            key: value
            for key, value in options.items()
            if key in entry.parameters or defaults.get(key, ...) != value
        }

    def keep(self, definition: str, earlier: str) -> None:
        self.merge({definition: {self._present(definition): earlier}})

    def merge(self, aliases: Aliases) -> None:
        for definition, pairs in aliases.items():
            self.aliases[definition] = self.aliases.get(definition, {}) | pairs
            self._unsaved = True

    def save(self) -> None:
        if self._unsaved:
            write_json("kept", _KEPT, {"aliases": self.aliases})
            self._unsaved = False

    def _identity(self, definition: str) -> str:
        present, aliases = self._present(definition), self.aliases.get(definition, {})
        ours = definition in ledger.entries() or definition.startswith("selgap.stages.")
        if not ours and present not in aliases:
            known = self.code, self._receipts, self._present, aliases
            if earlier := first_identity(definition, *known):
                self.keep(definition, earlier)
                return earlier
        return aliases.get(present, present)

    def _unaliased(self, definition: str) -> str:
        if entry := ledger.entries().get(definition):
            fingerprint = self.code.fingerprint(definition)
            return entry.identity if fingerprint == entry.fingerprint else fingerprint
        return self.code.fingerprint(definition, ledger.entries(), self._present)

    @cached_property
    def _receipts(self) -> Collection[Receipt]:
        return receipts.everywhere().values()

    def _reads_features(self, definition: str) -> bool:
        return self.code.mentions(definition, {"features", "need_features"}, "selgap.predictions")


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


@dataclass(frozen=True)
class EarlierCode:
    """One earlier form of a definition, and the jobs that ran it, by address and oldest first."""

    identity: str
    runs: dict[str, Receipt]


def earlier_code(jobs: Iterable[AnyJob]) -> dict[str, list[EarlierCode]]:
    """For each definition whose edit leaves runs behind, its earlier forms, oldest first."""
    planned = {job.address: job for job in jobs}
    present = {name: identity for job in planned.values() for name, identity in job.code.items()}
    finished = receipts.everywhere()
    waiting = {(job.stage, job.name) for address, job in planned.items() if address not in finished}
    history: dict[str, dict[str, dict[str, Receipt]]] = defaultdict(lambda: defaultdict(dict))
    for address, receipt in sorted(finished.items(), key=lambda pair: pair[1].finished):
        for name in present.keys() & receipt.code.keys():
            history[name][receipt.code[name]][address] = receipt
    changed = {}
    for name, forms in sorted(history.items()):
        has_run = forms.pop(present[name], None)
        runs = {(run.stage, run.name) for form in forms.values() for run in form.values()}
        if forms and (not has_run or runs & waiting):
            changed[name] = [EarlierCode(identity, runs) for identity, runs in forms.items()]
    return changed
