"""What a rule's script does: run its job itself, or hand it to the worker. Imports little."""

import json
import os
import signal
import socket
from contextlib import suppress
from typing import NamedTuple


class Order(NamedTuple):
    stage: str
    job: str  # as JSON
    outputs: list[str]
    log: str


def thread_limits(threads: int) -> dict[str, str]:
    """As Snakemake sets them for a job. The libraries read them when they are imported."""
    libraries = "OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR"
    return {f"{name}_NUM_THREADS": str(threads) for name in libraries}


def carry_out(order: Order, worker: str | None) -> int:
    """The job's exit status. `worker` is the path of its socket."""
    if not worker:
        from selgap.execution.runner import execute

        return execute(order)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(worker)
        socket.send_fds(connection, [b"\0"], [1, 2])
        connection.sendall(json.dumps([order, dict(os.environ)]).encode() + b"\n")

        def pass_on(number: int, _: object) -> None:
            with suppress(OSError):
                connection.sendall(bytes([number]))

        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, pass_on)
        with suppress(ConnectionError):
            return int(connection.recv(1) or 1)  # nothing comes from a job that was killed
        return 1
