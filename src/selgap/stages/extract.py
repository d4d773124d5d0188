"""Store a language model's `Predictions` for one shard of one split."""

from selgap.data.questions import QuestionSet
from selgap.language.extraction import extract
from selgap.language.models import load_model
from selgap.language.prompts import Prompter
from selgap.runtime import devices
from selgap.splits import split_file
from selgap.study.job import Job


def run(job: Job) -> None:
    settings, weights = job.settings, job.input("weights") / "files"
    device, questions = (
        devices.require(settings["device"]),
        QuestionSet.load(job.input("questions")),
    )
    split, shards = questions.splits[settings["split"]], settings["shards"]
    if len(split) < shards:
        raise ValueError(
            f"The split `{settings['split']}` has {len(split)} questions for {shards} shards. "
            f"Set `{settings['split']}_rows`, or lower `shards`."
        )
    # In order of subject, so that a shard computes few prefixes.
    start, stop = (len(split) * (settings["shard"] + end) // shards for end in (0, 1))
    prompter, model = Prompter(weights, **settings["prompting"]), load_model(weights, device)
    if adapter := job.optional_input("adapter"):
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, adapter / "adapter").get_base_model().eval()
    shots, width = questions.splits["shots"], questions.width
    rows = extract(model, prompter, split[start:stop], shots, width, settings["batch_tokens"])
    rows.save(split_file(job.folder, settings["split"]))
