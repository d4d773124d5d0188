"""Store a language model's `Predictions` for one shard of one split."""

import json
import time

from selgap.data.dataset import spread
from selgap.data.questions import OpenQuestion, Question, QuestionSet
from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import Json, write_text
from selgap.language.answering import answer
from selgap.language.first_token import extract
from selgap.language.networks import load_model
from selgap.language.prompts import Prompter
from selgap.pipeline.planning.settings import Extract
from selgap.pipeline.results import split_file
from selgap.pipeline.store.job import Job
from selgap.runtime import devices
from selgap.runtime.pace import Pace


def run(job: Job[Extract]) -> Json:
    settings, weights = job.settings, job.input("weights") / "files"
    device, questions = (
        devices.require(settings.device),
        QuestionSet.load(job.input("questions"), OpenQuestion if settings.generation else Question),
    )
    split, shards = questions.splits[settings.split], settings.shards
    if len(split) < shards:
        raise InputError(
            f"The split `{settings.split}` has {len(split)} questions for {shards} shards. "
            f"Set `{settings.split}_rows`, or lower `shards`."
        )
    # In order of subject, so that a shard computes few prefixes.
    start, stop = (len(split) * (settings.shard + end) // shards for end in (0, 1))
    prompter, model = Prompter(weights, **vars(settings.prompting)), load_model(weights, device)
    if adapter := job.optional_input("adapter"):
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, adapter / "adapter").get_base_model().eval()
    own = [split[start + row] for row in spread(stop - start, settings.most_rows)]
    shots, started = questions.splits["shots"], time.monotonic()
    if generation := settings.generation:
        judge = job.optional_input("equivalence")
        same = load(generation.equivalence)(judge and judge / "files", device)
        rows, log = answer(model, prompter, own, shots, generation, same, settings.batch_tokens)
        write_text(job.folder / "answers.jsonl", "".join(f"{json.dumps(row)}\n" for row in log))
    else:
        rows = extract(model, prompter, own, shots, questions.width, settings.batch_tokens)
    rows.save(split_file(job.folder, settings.split))
    facts = Pace(len(own), time.monotonic() - started, prompter.seconds).facts()
    if "option_mass" in rows.scores:
        facts["option_mass"] = float(rows.scores["option_mass"].mean())
    return {"rows": stop - start, **facts}
