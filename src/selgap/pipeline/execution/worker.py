"""A process that imports the libraries once, and forks a copy of itself for each small job.

Importing torch takes several times as long as training on two moons. Each job still gets a process
of its own, which ends if its script is killed.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NoReturn

from selgap.definitions import load
from selgap.pipeline.execution.client import Invocation, thread_limits
from selgap.pipeline.execution.runner import execute, stage_of
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.identities import Identities

# What these stages import only once they are running.
_LATE_IMPORTS = {
    "train": ["torch._dynamo", "safetensors.torch"],
    "decompose": ["scipy.sparse", "scipy.special", "scipy.optimize"],
    "table": ["scipy.special"],
    "figure": ["matplotlib.backends.backend_pdf", "matplotlib.backends.backend_agg"],
}


@contextmanager
def started() -> Iterator[str]:
    """The path of a new worker's socket, in a folder that only this user can enter."""
    with TemporaryDirectory(prefix="selgap-") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := str(Path(folder, "worker")))
        listener.listen(1024)
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        environment = os.environ | thread_limits(1)
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=environment
        ):
            listener.close()  # so that jobs fail, and do not wait, should the worker die
            yield path


def _serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # finished jobs leave no zombies
    gc.set_threshold(700, 10, 1000)
    code = Code()
    identities = Identities(code)
    # Its input closes when Snakemake ends, however it ends.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as messages:
            streams = socket.recv_fds(connection, 1, 2)[1]
            if (line := messages.readline()).endswith(b"\n"):
                fields, environment = json.loads(line)
                import_for(invocation := Invocation(*fields), identities)
                if not os.fork():
                    listener.close()
                    _become(streams, environment, messages)
                    _finish(connection, execute(invocation, code))
            for stream in streams:
                os.close(stream)


def import_for(invocation: Invocation, identities: Identities) -> None:
    """Users' code is left to the job, which may change it. So is reporting any failure."""
    with suppress(Exception):
        stage_of(invocation.stage)
        for definition in json.loads(invocation.job)["code"]:
            if definition.startswith("selgap."):
                identities.of(definition)
                load(definition)
        for module in _LATE_IMPORTS.get(invocation.stage, ()):
            import_module(module)
    gc.freeze()


def _become(streams: list[int], environment: dict[str, str], messages: BinaryIO) -> None:
    """Take on the script's output, environment and signals."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
    os.environ.update(environment)
    if random := sys.modules.get("numpy.random"):
        random.seed()  # else every job would draw the same unseeded numbers

    def obey() -> None:
        with suppress(OSError):
            while number := messages.read(1):
                os.kill(os.getpid(), number[0])
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=obey, daemon=True).start()


def _finish(connection: socket.socket, status: int) -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
        connection.sendall(str(status).encode())
    os._exit(status)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # tearing torch down would take a second
