"""A job as a process is told to run it, and handing it to the worker. This imports little."""

import json
import os
import signal
import socket
from contextlib import suppress
from typing import NamedTuple


class Invocation(NamedTuple):
    stage: str
    job: str  # as JSON
    outputs: list[str]
    log: str


def thread_limits(threads: int) -> dict[str, str]:
    """As Snakemake sets them for a job. The libraries read them when they are imported."""
    libraries = "OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR"
    return {f"{name}_NUM_THREADS": str(threads) for name in libraries}


def hand_over(invocation: Invocation, worker: str) -> int:
    """The job's exit status. `worker` is the path of its socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(worker)
        socket.send_fds(connection, [b"\0"], [1, 2])
        connection.sendall(json.dumps([invocation, dict(os.environ)]).encode() + b"\n")

        def pass_on(number: int, _: object) -> None:
            with suppress(OSError):
                connection.sendall(bytes([number]))

        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, pass_on)
        with suppress(ConnectionError):
            return int(connection.recv(1) or 1)  # nothing comes from a job that was killed
        return 1
