"""Record in the ledger what an edit did to the results of selgap's own definitions."""

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from selgap.store import ledger
from selgap.store.fingerprint import Code, digest
from selgap.store.ledger import Entry
from selgap.store.signatures import parameters

ROOT = Path(__file__).parent.parent
_REDRAWN = ("figure", "table", "report")  # cheap, so any edit draws them again
_FETCHED = ("download", "fetch_weights")  # their code is in no address


def definitions() -> set[str]:
    """Those in the ledger, every stage, and all that the shipped config or the docs name."""
    stages = {path.stem for path in (ROOT / "src/selgap/stages").glob("[a-z]*.py")}
    texts = [(ROOT / name).read_text("utf-8") for name in ("config.yaml", "presets.yaml")]
    return {
        *ledger.entries(),
        "selgap.data.tables:table",
        *(f"selgap.stages.{stage}:run" for stage in stages - {*_REDRAWN, *_FETCHED}),
        *re.findall(r"selgap\.[\w.]+:\w+", "".join(texts)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=f"{__doc__} Without options, list the changes.")
    parser.add_argument("--same", action="store_true", help="the other results are the same")
    parser.add_argument("--new", nargs="+", default=[], metavar="NAME", help="these have changed")
    parser.add_argument("--reason", help="how their results have changed")
    asked, code, entries = parser.parse_args(), Code(), dict(ledger.entries())
    present = {name: code.fingerprint(name) for name in sorted(definitions())}
    changed = [n for n in present if n not in entries or entries[n].fingerprint != present[n]]
    if not (asked.same or asked.new):
        print(*changed or ["The ledger is up to date."], sep="\n")
        sys.exit(bool(changed))
    if bool(asked.new) != bool(asked.reason):
        parser.error("--new and --reason go together.")
    if unknown := set(asked.new) - set(changed) - entries.keys():
        parser.error(f"{unknown.pop()} is not in the ledger. Without options, this lists names.")
    check = [sys.executable, "-m", "pytest", "-q", "tests/store/test_same_results.py"]
    if asked.same and subprocess.run(check, cwd=ROOT).returncode:
        sys.exit("The results differ from the stored ones, so nothing was recorded.")

    for name in dict.fromkeys([*asked.new, *(changed if asked.same else [])]):
        fingerprint, names = present[name], list(parameters(name, code) or ())
        if name not in entries:
            entries[name] = Entry(fingerprint, fingerprint, names, [])
        elif name in asked.new:
            identity = digest([entries[name].identity, fingerprint])
            reasons = [*entries[name].reasons, asked.reason]
            entries[name] = Entry(fingerprint, identity, names, reasons)
        else:
            entries[name] = replace(entries[name], fingerprint=fingerprint)
        print(f"{name}: version {entries[name].version}")
    ledger.save(entries)


if __name__ == "__main__":
    main()
