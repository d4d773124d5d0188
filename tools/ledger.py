"""Record in the ledger what an edit did to the results of selgap's own definitions."""

import argparse
import fnmatch
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from statements import Statements, executed_lines, unchecked

from selgap.files import write_text
from selgap.pipeline.config.traits import STAGES
from selgap.pipeline.store import ledger
from selgap.pipeline.store.fingerprint import Code, digest
from selgap.pipeline.store.identities import parameters
from selgap.pipeline.store.ledger import Entry

ROOT = Path(__file__).parent.parent
CHECK = ROOT / "tests/pipeline/store/test_same_results.py"
STATEMENTS = Path(__file__).with_name("statements.json")  # as of the last record
VOUCHED = Path(__file__).with_name("vouched.json")


def definitions() -> set[str]:
    """Those in the ledger, the stages, and all that the shipped config or the docs name."""
    stages = [name for name, own in STAGES.items() if not (own.is_drawn or own.is_fetched)]
    naming = "config.yaml", "sources.yaml", "docs/extending.md", "docs/config.md"
    texts = [(ROOT / name).read_text("utf-8") for name in naming if (ROOT / name).exists()]
    return {
        *ledger.entries(),
        *(f"selgap.stages.{stage}:run" for stage in stages),
        *re.findall(r"selgap\.[\w.]+:\w+", "".join(texts)),
    }


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=f"{__doc__} Without options, list the changes.")
    parser.add_argument("--same", action="store_true", help="the other results are the same")
    parser.add_argument("--vouch", nargs="+", default=[], metavar="NAME", help="though unchecked")
    parser.add_argument("--new", nargs="+", default=[], metavar="NAME", help="these have changed")
    parser.add_argument("--reason", help="why you vouch, or how their results have changed")
    asked = parser.parse_args()
    if bool(asked.new or asked.vouch) != bool(asked.reason) or (asked.new and asked.vouch):
        parser.error("One of --new and --vouch, and --reason, go together.")
    if asked.vouch and not asked.same:
        parser.error("--vouch needs --same.")
    return asked


def check(code: Code, same: list[str], vouched: list[str]) -> set[tuple[Path, int]]:
    """Exit unless the stored values hold, and the test ran every edit that nobody vouches for."""
    with executed_lines(ROOT / "src") as lines:
        failed = pytest.main(["-q", "-p", "no:xdist", str(CHECK)])
    if failed:
        sys.exit("The results differ from the stored ones, so nothing was recorded.")
    before = json.loads(STATEMENTS.read_bytes())
    doubts = unchecked(before, Statements(code, same, lines))
    named = {name: set(fnmatch.filter(doubts, name)) for name in vouched}
    if spare := [name for name in vouched if not named[name]]:
        sys.exit(f"{min(spare)} needs no vouching, so nothing was recorded.")
    if left := sorted(doubts.keys() - set().union(*named.values())):
        print(*(f"{name}: {doubts[name]}" for name in left), sep="\n")
        sys.exit(
            "The test does not run these edits, so nothing was recorded. Widen it, or name them "
            "after --vouch, with a --reason why their results are the same."
        )
    return lines


def main() -> None:
    asked, code, entries = options(), Code(), dict(ledger.entries())
    present = {name: code.fingerprint(name) for name in sorted(definitions())}
    changed = [n for n in present if n not in entries or entries[n].fingerprint != present[n]]
    if not (asked.same or asked.new):
        print(*changed or ["The ledger is up to date."], sep="\n")
        sys.exit(bool(changed))
    if unknown := set(asked.new) - present.keys():
        sys.exit(f"{min(unknown)} is not in the ledger. Without options, this lists names.")
    if asked.same:
        same = [name for name in changed if name in entries and name not in asked.new]
        lines = check(code, same, asked.vouch)
        Statements(code, present, lines).save(STATEMENTS)
        reasons = json.loads(VOUCHED.read_bytes()) | dict.fromkeys(asked.vouch, asked.reason)
        write_text(VOUCHED, json.dumps(reasons, indent=1, sort_keys=True) + "\n")

    for name in dict.fromkeys([*asked.new, *(changed if asked.same else [])]):
        fingerprint, names = present[name], list(parameters(name, code) or ())
        if name not in entries:
            entries[name] = Entry(fingerprint, fingerprint, names, [])
        elif name in asked.new:
            identity = digest([entries[name].identity, fingerprint])
            versions = [*entries[name].reasons, asked.reason]
            entries[name] = Entry(fingerprint, identity, names, versions)
        else:
            entries[name] = replace(entries[name], fingerprint=fingerprint)
        print(f"{name}: version {entries[name].version}")
    ledger.save(entries)


if __name__ == "__main__":
    main()
