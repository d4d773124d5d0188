"""How long a user waits for the help, and for a plan of the paper."""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import median

from benchmarks.timing import process

SELGAP = (sys.executable, "-c", "from selgap.cli import start; start()")


def run(_: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        process(*SELGAP, "init", folder)
        for arguments in (["--help"], ["run", "-n", "paper"]):
            seconds = [process(*SELGAP, *arguments, cwd=Path(folder))[0] for _ in range(5)]
            print(f"  selgap {' '.join(arguments)}: {median(seconds):.2f} s", flush=True)
