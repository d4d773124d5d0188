"""Learning curves: each epoch's training loss, and each kept checkpoint on the validation rows."""

import numpy as np

from selgap.analysis.curves import evaluate
from selgap.analysis.scores import log_softmax, msp
from selgap.data.dataset import Dataset
from selgap.pipeline.planning.settings import Trace
from selgap.pipeline.results import Result, attempt
from selgap.pipeline.store.job import Job
from selgap.runtime import devices
from selgap.stages.predict import trained_model
from selgap.vision.batches import Batches
from selgap.vision.classifier import history_file, weights_file
from selgap.vision.extraction import predict


def run(job: Job[Trace]) -> None:
    attempt(_trace, job)


def _trace(job: Job[Trace]) -> None:
    settings, trained, dataset = job.settings, job.input("run"), Dataset.load(job.input("data"))
    validation = dataset.splits["validation"]
    batches = Batches(validation.inputs, settings.view, devices.require(settings.device))
    model, record = trained_model(job, dataset, batches)
    files = [history_file(trained, number) for number in range(1, settings.checkpoints)]
    points = []
    for file in (*files, weights_file(trained)):
        model.restore(file)
        rows = predict(model, batches, validation, {}).inside()
        loss = -log_softmax(rows.need_logits())[np.arange(len(rows)), rows.labels].mean()
        points.append((loss, rows.correct.mean(), evaluate(msp(rows), rows.correct).eaurc))
    curves = dict(zip(("nll", "accuracy", "eaurc"), np.transpose(points), strict=True))
    last = {name: float(values[-1]) for name, values in curves.items()}
    curves["epoch"] = np.arange(1, len(points) + 1) * len(record["losses"]) / len(points)
    curves["training_loss"] = np.array(record["losses"])
    Result(len(rows), last, curves=curves).save(job.folder)
