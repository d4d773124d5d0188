"""The ledger: which fingerprints of selgap's own definitions give the released results."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from selgap.files import write_text

_FILE = Path(__file__).with_name("ledger.json")


@dataclass(frozen=True)
class Entry:
    """While a definition has this `fingerprint`, addresses hold its `identity` in place of it.

    `parameters` are those that it had when it got that identity. `reasons` say why each version
    after the first has other results.
    """

    fingerprint: str
    identity: str
    parameters: list[str]
    reasons: list[str]

    @property
    def version(self) -> int:
        return 1 + len(self.reasons)


@cache
def entries() -> dict[str, Entry]:
    return {name: Entry(**entry) for name, entry in json.loads(_FILE.read_text("utf-8")).items()}


def save(ledger: dict[str, Entry]) -> None:
    lines = [f"{json.dumps(name)}: {json.dumps(asdict(ledger[name]))}" for name in sorted(ledger)]
    write_text(_FILE, "{\n" + ",\n".join(lines) + "\n}\n")
