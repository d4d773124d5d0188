"""What stands for a definition's code in an address: its fingerprint, or an earlier equal."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from selgap.files import Json, read_json, write_json
from selgap.store import ledger, receipts
from selgap.store.fingerprint import Code
from selgap.store.receipts import Receipt
from selgap.store.released import released_fingerprint
from selgap.store.signatures import parameters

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
        if not ours and present not in aliases and (earlier := self._as_released(definition)):
            self.keep(definition, earlier)
            return earlier
        return aliases.get(present, present)

    def _unaliased(self, definition: str) -> str:
        if entry := ledger.entries().get(definition):
            fingerprint = self.code.fingerprint(definition)
            return entry.identity if fingerprint == entry.fingerprint else fingerprint
        return self.code.fingerprint(definition, ledger.entries(), self._present)

    def _as_released(self, definition: str) -> str | None:
        """What the first release called this code, if it has runs here under that name alone."""
        old = [receipt for receipt in self._receipts if receipt.files is None]
        if not old or self._ran(definition, self._present(definition)):
            return None
        released, covered = released_fingerprint(definition, self.code)
        released = self.aliases.get(definition, {}).get(released, released)
        runs = self._ran(definition, released)
        if not runs and not any(Path("runs").glob("*/*/checkpoint.pt")):
            return None
        first_run = min(datetime.fromisoformat(run.finished) for run in runs or old).timestamp()
        covered |= {(module, "") for module, _ in covered}  # what runs on import counted then too
        package = definition.partition(":")[0].partition(".")[0]
        for place, visit in self.code.reach(definition, ledger.entries()).items():
            if entry := ledger.entries().get(name := ":".join(place)):
                if entry.version > 1 or self._present(name) != entry.identity:
                    return None
            # That release overlooked some code, so only its file's age can vouch for it.
            elif place not in covered and visit.text and not place[0].startswith("selgap."):
                module = self.code.is_followed(place[0], package) and self.code.module(place[0])
                if module and module.path.stat().st_mtime > first_run:
                    return None
        return released

    def _ran(self, definition: str, identity: str) -> list[Receipt]:
        return [receipt for receipt in self._receipts if receipt.code.get(definition) == identity]

    @cached_property
    def _receipts(self) -> Iterable[Receipt]:
        return receipts.everywhere().values()

    def _reads_features(self, definition: str) -> bool:
        return self.code.mentions(definition, {"features", "need_features"}, "selgap.predictions")
