"""Timing in turns, so that a machine's drift falls on both sides."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any


def race(
    title: str,
    ours: Callable[[], Any],
    peer: Callable[[], Any],
    agree: Callable[[Any, Any], Any],
    rounds: int = 5,
) -> None:
    """Print how many times as fast we are. It is an error if the answers do not `agree`."""
    times = []
    for _ in range(rounds):
        (own, answer), (theirs, their_answer) = timed(ours), timed(peer)
        if not agree(answer, their_answer):
            raise SystemExit(f"{title}: the answers differ: {answer} and {their_answer}")
        times.append((own, theirs, theirs / own))
    own, theirs, ratios = zip(*times, strict=True)
    print(
        f"  {title}: {median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f}); "
        f"{median(own):.3g} s against {median(theirs):.3g} s",
        flush=True,
    )


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    answer = work()
    return time.perf_counter() - started, answer


def process(*command: Any, cwd: Path | None = None) -> tuple[float, float, float]:
    """The seconds, the peak megabytes and the CPU seconds of a whole process."""
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
