"""The state that lets an interrupted run go on as if nothing had happened."""

import gc
import io
import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import torch

from selgap.errors import InputError
from selgap.files import FORMATS, atomic

log = logging.getLogger(__name__)
CHECKPOINT = "checkpoint.pt"
RECORD = "training.json"  # written last: with it, a run is finished
Progress = dict[str, Any]  # stored in the checkpoint as it is: `step`, and what else the loop keeps
_STOPS = (signal.SIGTERM, signal.SIGINT)
Outcome = TypeVar("Outcome")


class _RehearsedError(Exception):
    """The stop that a pilot asked for."""


@dataclass
class Rehearsal:
    """A pilot's training stops at this `step`, and starts again from its checkpoint."""

    step: int | None
    resumed_at: int | None = None

    def run(self, training: Callable[[], Outcome]) -> Outcome:
        token = _REHEARSAL.set(self)
        try:
            with suppress(_RehearsedError):
                return training()
            gc.collect()  # the first model must leave the GPU before the second comes
            return training()
        finally:
            _REHEARSAL.reset(token)


_REHEARSAL: ContextVar[Rehearsal | None] = ContextVar("rehearsal", default=None)


class Checkpoints:
    """Saves `parts` and the random state every `seconds`, and before SIGTERM or Ctrl-C stops it."""

    def __init__(self, path: Path, seconds: float, **parts: Any) -> None:
        self.path, self.seconds, self.parts = path, seconds, parts
        self.saved, self.stopping = time.monotonic(), 0

    def __enter__(self) -> Self:
        self.handlers = {stop: signal.signal(stop, self._stop) for stop in _STOPS}
        return self

    def __exit__(self, *_: object) -> None:
        for stop, handler in self.handlers.items():
            signal.signal(stop, handler)

    def _stop(self, number: int, _: object) -> None:
        self.stopping = number

    def resume(self) -> Progress | None:
        """Restore the parts, and return the progress that was saved with them, if any."""
        if not self.path.exists():
            return None
        stored = io.BytesIO(self.path.read_bytes())  # failing to read it is not damage
        try:
            state = torch.load(stored, map_location="cpu", weights_only=True)
        except Exception as error:
            log.warning("Starting over, since %s is damaged: %s", self.path, type(error).__name__)
            return None
        if state["version"] > FORMATS["training"]:
            raise InputError(f"{self.path} was written by a newer selgap. Upgrade selgap.")
        for name, part in self.parts.items():
            if saved := state["parts"][name]:  # a bfloat16 card saves no loss scale
                part.load_state_dict(saved)
        torch.set_rng_state(state["random"])
        if state["cuda_random"] is not None:
            torch.cuda.set_rng_state(state["cuda_random"])
        log.info("Resuming at step %d", state["progress"]["step"])
        if rehearsal := _REHEARSAL.get():
            rehearsal.resumed_at = state["progress"]["step"]
        return state["progress"]

    def offer(self, progress: Progress) -> None:
        stopping, rehearsal = self.stopping, _REHEARSAL.get()
        is_rehearsed = rehearsal and rehearsal.step == progress["step"]
        if not (stopping or is_rehearsed) and time.monotonic() - self.saved < self.seconds:
            return
        state = {
            "version": FORMATS["training"],
            "progress": progress,
            "parts": {name: part.state_dict() for name, part in self.parts.items()},
            "random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None,
        }
        stored = io.BytesIO()  # written by torch itself, a full disk would not be named as such
        torch.save(state, stored)
        with atomic(self.path) as scratch:
            scratch.write_bytes(stored.getbuffer())
        self.saved = time.monotonic()
        if stopping:
            stop = KeyboardInterrupt if stopping == signal.SIGINT else InterruptedError
            raise stop(f"Stopped at step {progress['step']}. Run again to resume.")
        if rehearsal and is_rehearsed:
            rehearsal.step = None
            raise _RehearsedError
