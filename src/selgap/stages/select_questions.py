"""Store named subsets of the test questions."""

from selgap.data.questions import QuestionSet
from selgap.definitions import load
from selgap.pipeline.planning.settings import SelectQuestions
from selgap.pipeline.results import read_split
from selgap.pipeline.store.job import Job


def run(job: Job[SelectQuestions]) -> None:
    given = dict(job.settings.options)
    if source := job.optional_input("source"):
        given["folder"] = source / "files"
    if judges := job.numbered_inputs("judge"):
        given["judges"] = [read_split(folder, "test") for folder in judges]
    load(job.settings.loader)(QuestionSet.load(job.input("questions")), **given).save(job.folder)
