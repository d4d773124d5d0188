"""Time and peak memory of whole processes, at one size and at ten times that."""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from benchmarks.commands import SELGAP
from benchmarks.timing import process

ANALYSIS = """
import sys, numpy, selgap
logits, labels = numpy.load(sys.argv[1]).values()
scores, predicted = logits.max(axis=1), logits.argmax(axis=1)
selgap.evaluate(scores, predicted == labels), selgap.certify(scores, predicted == labels)
selgap.fit_temperature(logits, labels)
"""


def run(_: Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def file(rows: int, classes: int, suffix: str) -> Path:
            # In a process of its own, since a child's peak memory starts from its parent's.
            if not (path := folder / f"{rows}x{classes}.{suffix}").exists():
                process(sys.executable, "-m", "benchmarks.synthetic", path, rows, classes)
            return path

        files = [file(rows, 10, "npz") for rows in (10**6, 10**7)]
        _show("analysis, 1e6 x 10", *[(sys.executable, "-c", ANALYSIS, path) for path in files])
        audit = (*SELGAP, "audit", "--risk", 0.02, "--out", folder / "audit")
        _show("audit, 10,000 x 10, npz", (*audit, file(10_000, 10, "npz")))
        _show("audit, 1e6 x 10, npz", *[(*audit, path) for path in files])
        _show("audit, 1e6 x 10, CSV", (*audit, file(10**6, 10, "csv")))
        for suffix in ("npz", "csv"):
            _show(f"audit, 50,000 x 1,000, {suffix}", (*audit, file(50_000, 1000, suffix)))
        process(*SELGAP, "init", folder)
        plans = [(*SELGAP, "run", "-n", "paper", "--config", f"seeds={n}") for n in (5, 50)]
        _show("dry run of paper, 5 seeds", *plans, cwd=folder)


def _show(title: str, usual: tuple[Any, ...], *larger: tuple[Any, ...], **where: Any) -> None:
    seconds, peak, work = process(*usual, **where)
    text = f"  {title}: {seconds:.1f} s, {work:.1f} CPU s, {peak:.0f} MB"
    for longer, higher, _ in (process(*command, **where) for command in larger):
        text += (
            f"; ten times that: {longer / seconds:.1f} x the time, {higher / peak:.1f} x the peak"
        )
    print(text, flush=True)
