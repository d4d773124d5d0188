"""Code changes that the user has declared harmless, so that earlier runs stay current."""

from functools import cache
from pathlib import Path

from selgap.files import read_json, write_json
from selgap.study.fingerprint import fingerprint

_FILE = Path("runs/kept.json")


@cache
def _aliases() -> dict[str, dict[str, str]]:
    return read_json("kept", _FILE)["aliases"] if _FILE.exists() else {}


def code_of(definition: str) -> str:
    """The definition's fingerprint, or the earlier one that it was declared equal to."""
    actual = fingerprint(definition)
    return _aliases().get(definition, {}).get(actual, actual)


def keep(definition: str, earlier: str) -> None:
    aliases = _aliases()
    aliases.setdefault(definition, {})[fingerprint(definition)] = earlier
    write_json("kept", _FILE, {"aliases": aliases})
