"""Train one adapter of a language model, on prompts without shots."""

import time
from statistics import fmean
from typing import Any

from selgap.data.dataset import spread
from selgap.data.questions import QuestionSet
from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import Json, atomic, write_json
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter
from selgap.pipeline.planning.settings import FineTune
from selgap.pipeline.store.job import Job
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD, Rehearsal
from selgap.runtime.pace import Pace


def run(job: Job[FineTune]) -> Json:
    if (job.folder / RECORD).exists() and (job.folder / "adapter").exists():
        return {}  # only the receipt was lost
    settings, weights = job.settings, job.input("weights") / "files"
    device, questions = (
        devices.require(settings.device),
        QuestionSet.load(job.input("questions")),
    )
    if not questions.splits["train"]:
        raise InputError("There are no questions to train on. Set their `train_rows`.")
    prompter = Prompter(weights, **vars(settings.prompting))
    letters = prompter.letters(questions.width)
    whole = questions.splits["train"]
    chosen = [whole[row] for row in spread(len(whole), settings.most_rows)]
    examples = [(prompter.tokens(row), letters[row.answer]) for row in chosen]
    rows = len(examples) * settings.options.get("epochs", 1)
    pace = Pace(rows, seconds=prompter.seconds, waited=prompter.seconds)

    def trained() -> tuple[Any, list[float]]:
        given = load_model(weights, device), examples, settings.seed, settings.batch_tokens
        saving, started = (job.folder / CHECKPOINT, job.hints.checkpoint_seconds), time.monotonic()
        try:
            return load(settings.definition)(*given, *saving, **settings.options)
        finally:
            pace.seconds += time.monotonic() - started

    rehearsal = Rehearsal(1 if settings.most_rows else None)
    was_begun = (job.folder / CHECKPOINT).exists()  # then some of the rows were not timed
    adapted, losses = rehearsal.run(trained)
    with atomic(job.folder / "adapter") as scratch:
        adapted.save_pretrained(scratch, save_embedding_layers=False)
    write_json("training", job.folder / RECORD, {"rows": len(examples), "losses": losses})
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
    quarter = max(len(losses) // 4, 1)
    ends = {"first_loss": fmean(losses[:quarter]), "last_loss": fmean(losses[-quarter:])}
    timed = {} if was_begun else pace.facts()
    return {"rows": len(whole), **timed, **ends, "resumed_at": rehearsal.resumed_at}
