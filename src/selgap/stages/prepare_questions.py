"""Load questions, and arrange them into shots and splits that share none."""

from selgap.data.questions import Question, arrange
from selgap.definitions import load
from selgap.pipeline.planning.settings import PrepareQuestions
from selgap.pipeline.store.job import Job


def run(job: Job[PrepareQuestions]) -> dict[str, str]:
    settings, readers = job.settings, []
    if settings.readers:
        from selgap.language.prompts import Prompter  # loads transformers, which takes seconds

        folders = zip(job.numbered_inputs("weights"), settings.readers, strict=True)
        readers = [Prompter(folder / "files", **vars(prompting)) for folder, prompting in folders]

    def fits(question: Question, shots: list[Question]) -> bool:
        return all(reader.fits(question, shots) for reader in readers)

    source = {"folder": job.input("source") / "files"} if "source" in job.inputs else {}
    given = load(settings.loader)(**source, **settings.options)
    questions, left_out = arrange(given, settings.shots, settings.sizes, fits)
    questions.save(job.folder)
    counts = {name.capitalize(): str(len(split)) for name, split in questions.splits.items()}
    return counts | {"Left out": ", ".join(f"{n} {why}" for why, n in left_out.items()) or "none"}
