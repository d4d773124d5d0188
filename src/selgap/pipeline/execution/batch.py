"""What a cluster's node runs: the jobs of one submission, each once its inputs are there.

The libraries are imported once, and each job gets a fork of this process.
"""

import gc
import json
import os
import signal
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from selgap.files import write_text
from selgap.pipeline.execution.client import Invocation, thread_limits
from selgap.pipeline.execution.runner import execute
from selgap.pipeline.execution.worker import import_for
from selgap.pipeline.internals import benchmark
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.identities import Identities


class Member(NamedTuple):
    invocation: Invocation
    inputs: list[str]
    benchmark: str | None


class Submission(NamedTuple):
    """`side_by_side` jobs of `threads` each run at once. A network disk may lag by `latency`."""

    members: list[Member]
    side_by_side: int
    threads: int
    latency: float

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(self))

    @classmethod
    def load(cls, path: Path) -> "Submission":
        members, *rest = json.loads(path.read_text("utf-8"))
        return cls(
            [Member(Invocation(*invocation), *others) for invocation, *others in members], *rest
        )


def run(submission: Submission) -> int:
    """A failed job stops only those that need it. The exit status is 0 if all finished."""
    os.environ.update(thread_limits(submission.threads))
    gc.set_threshold(700, 10, 1000)
    code, waiting = Code(), list(submission.members)
    identities, running = Identities(code), dict[int, Member]()
    unmade = {path for member in waiting for path in member.invocation.outputs}
    _await({path for member in waiting for path in member.inputs} - unmade, submission.latency)

    def stop(*_: object) -> None:
        waiting.clear()
        for child in running:
            os.kill(child, signal.SIGTERM)  # a training saves its checkpoint first

    signal.signal(signal.SIGTERM, stop)
    while True:
        ready = next((member for member in waiting if unmade.isdisjoint(member.inputs)), None)
        if ready and len(running) < submission.side_by_side:
            import_for(ready.invocation, identities)
            if ready in waiting:
                waiting.remove(ready)
                running[_fork(ready, code)] = ready
        elif running:
            child, status = os.wait()
            if (member := running.pop(child, None)) and not status:
                unmade -= set(member.invocation.outputs)
        else:
            return int(bool(unmade))


def _await(paths: set[str], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not all(Path(path).exists() for path in paths) and time.monotonic() < deadline:
        time.sleep(1)


def _fork(member: Member, code: Code) -> int:
    if child := os.fork():
        return child
    status = 1
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if random := sys.modules.get("numpy.random"):
            random.seed()  # else every job would draw the same unseeded numbers
        Path(member.invocation.log).parent.mkdir(parents=True, exist_ok=True)
        with benchmark(member.benchmark) if member.benchmark else nullcontext():
            ended = execute(member.invocation, code)
        status = ended
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    os._exit(run(Submission.load(Path(sys.argv[1]))))  # tearing torch down would take a second
