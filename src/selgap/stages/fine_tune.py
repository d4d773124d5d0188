"""Train one adapter of a language model, on prompts without shots."""

from selgap.data.questions import QuestionSet
from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import atomic, write_json
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter
from selgap.planning.settings import FineTune
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD
from selgap.store.job import Job


def run(job: Job[FineTune]) -> None:
    if (job.folder / RECORD).exists() and (job.folder / "adapter").exists():
        return  # only the receipt was lost
    settings, weights = job.settings, job.input("weights") / "files"
    device, questions = (
        devices.require(settings.device),
        QuestionSet.load(job.input("questions")),
    )
    if not questions.splits["train"]:
        raise InputError("There are no questions to train on. Set their `train_rows`.")
    prompter = Prompter(weights, **vars(settings.prompting))
    letters = prompter.letters(questions.width)
    examples = [(prompter.tokens(row), letters[row.answer]) for row in questions.splits["train"]]
    adapted, losses = load(settings.definition)(
        load_model(weights, device),
        examples,
        settings.seed,
        settings.batch_tokens,
        job.folder / CHECKPOINT,
        job.hints.checkpoint_seconds,
        **settings.options,
    )
    with atomic(job.folder / "adapter") as scratch:
        adapted.save_pretrained(scratch, save_embedding_layers=False)
    write_json("training", job.folder / RECORD, {"rows": len(examples), "losses": losses})
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
