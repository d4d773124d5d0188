"""The probe job: a few real steps of each model on made-up rows, timed on the node."""

import json
import resource
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from selgap.definitions import load
from selgap.files import Json, write_json
from selgap.pipeline.execution.runner import stage_of
from selgap.pipeline.planning.settings import Embed, FineTune, Train
from selgap.pipeline.store.receipts import environment
from selgap.runtime import devices
from selgap.runtime.driver import gpu_fault
from selgap.vision.batches import Batches
from selgap.vision.classifier import Classifier, Encoder, place
from selgap.vision.extraction import embed
from selgap.vision.training import train

_STEPS, _CLASSES, _TOKENS = 4, 10, 100
Work = Callable[[Path], int]  # gets a scratch folder, and gives the number of rows that it ran


def main(order_file: Path) -> None:
    sys.path.append(str(Path.cwd()))  # for users' own definitions
    order = json.loads(order_file.read_text("utf-8"))
    torch.set_num_threads(order["threads"])
    fault = gpu_fault() if order["device"] == "cuda" else None
    models = [
        {key: trial[key] for key in ("model", "side", "stage")}
        | (
            {"failure": fault.cause}
            if fault
            else _measured(trial, devices.require(order["device"]))
        )
        for trial in order["trials"]
    ]
    result = {"device": order["device"], "hardware": environment().hardware}
    result |= {"fault": fault.cause, "remedy": fault.remedy} if fault else {"fault": None}
    write_json("probe", order_file.with_suffix(".json"), result | {"models": models})


def _measured(trial: Json, device: torch.device) -> Json:
    if trial["weights"] == "unfetched":
        return {"failure": "unfetched"}
    settings = stage_of(trial["stage"])[1].validate_python(trial["job"]).settings
    prepare = _vision if isinstance(settings, Train | Embed) else _language
    on_gpu = device.type == "cuda"
    if on_gpu:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    try:
        work = prepare(settings, trial["weights"] and Path(trial["weights"]), device)
        for _ in range(2):  # the first round pays for choosing kernels
            with TemporaryDirectory() as scratch:
                started = time.perf_counter()
                speed = work(Path(scratch)) / (time.perf_counter() - started)
    except Exception as error:
        traceback.print_exc()
        return {"failure": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"}
    host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    return {
        "failure": None,
        "rows_a_second": speed,
        "gigaflops_a_second": speed * trial["row_gigaflops"],
        "peak_gb": (torch.cuda.max_memory_allocated() if on_gpu else host) / 2**30,
    }


def _vision(settings: Train | Embed, weights: Path | None, device: torch.device) -> Work:
    view, rng = settings.view, np.random.default_rng(0)
    rows = _STEPS * (settings.recipe.batch_size if isinstance(settings, Train) else 128)
    side = view and (view.crop or view.size)
    images = rng.integers(256, size=(rows, side, side, 3), dtype=np.uint8) if side else None
    batches = Batches(
        rng.random((rows, 64), np.float32) if images is None else images, view, device
    )
    sample = batches.get(torch.arange(8))
    if isinstance(settings, Embed):
        place(encoder := Encoder(settings.model, sample, weights), device)
        return lambda _: len(embed(encoder, batches))
    model = Classifier(settings.model, settings.objective, sample, _CLASSES, rows, weights)
    # So low a rate keeps random labels from driving the loss to infinity.
    recipe = replace(settings.recipe, epochs=1, history=0, snapshots=[], learning_rate=1e-6)
    labels = torch.arange(rows) % _CLASSES
    return lambda scratch: rows * len(train(model, batches, labels, recipe, 0, scratch, np.inf))


def _language(settings: Any, weights: Path, device: torch.device) -> Work:
    from selgap.language.networks import by_length, load_model, next_logits

    model, prompts = load_model(weights, device), [list(range(10, 10 + _TOKENS))] * 4 * _STEPS

    def extract(_: Path) -> int:
        with torch.inference_mode():
            for batch in by_length(prompts, settings.batch_tokens):
                next_logits(model, [prompts[row] for row in batch], [10]).cpu()
        return len(prompts)

    def fine_tune(scratch: Path) -> int:
        given = [(prompt, 10) for prompt in prompts], 0, settings.batch_tokens, scratch / "state"
        adapted, _ = load(settings.definition)(model, *given, np.inf, **settings.options)
        adapted.unload()
        return len(prompts) * settings.options.get("epochs", 1)

    return fine_tune if isinstance(settings, FineTune) else extract


if __name__ == "__main__":
    main(Path(sys.argv[1]))
