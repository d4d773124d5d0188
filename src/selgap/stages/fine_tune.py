"""Train one adapter of a language model, on prompts without shots."""

from selgap.data.questions import QuestionSet
from selgap.definitions import load
from selgap.files import atomic, write_json
from selgap.language.models import load_model
from selgap.language.prompts import Prompter
from selgap.runtime import devices
from selgap.runtime.checkpoints import CHECKPOINT, RECORD
from selgap.study.job import Job


def run(job: Job) -> None:
    if (job.folder / RECORD).exists():
        return  # a finished run is never overwritten
    settings, weights = job.settings, job.input("weights") / "files"
    device, questions = (
        devices.require(settings["device"]),
        QuestionSet.load(job.input("questions")),
    )
    if not questions.splits["train"]:
        raise ValueError("There are no questions to train on. Set their `train_rows`.")
    prompter = Prompter(weights, **settings["prompting"])
    letters = prompter.letters(questions.width)
    examples = [(prompter.tokens(row), letters[row.answer]) for row in questions.splits["train"]]
    adapted, losses = load(settings["definition"])(
        load_model(weights, device),
        examples,
        settings["seed"],
        settings["batch_tokens"],
        job.folder / CHECKPOINT,
        job.hints["checkpoint_seconds"],
        **settings["options"],
    )
    with atomic(job.folder / "adapter") as scratch:
        adapted.save_pretrained(scratch, save_embedding_layers=False)
    write_json("training", job.folder / RECORD, {"rows": len(examples), "losses": losses})
    (job.folder / CHECKPOINT).unlink(missing_ok=True)
