"""Run a frozen backbone once, and store its features as a dataset of vectors."""

from dataclasses import replace

import torch

from selgap.data.dataset import Dataset
from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.planning.settings import Embed
from selgap.pipeline.store.job import Job
from selgap.runtime import devices
from selgap.runtime.pace import Pace
from selgap.vision.batches import Batches
from selgap.vision.classifier import Encoder, place
from selgap.vision.extraction import embed


def run(job: Job[Embed]) -> Json:
    device, view = devices.require(job.settings.device), job.settings.view
    dataset = Dataset.load(job.input("data"))
    splits, encoder, pace = {}, None, Pace()
    for name, split in dataset.splits.items():
        batches = Batches(split.inputs, view, device, pace)
        if encoder is None:
            sample = batches.get(torch.arange(1))
            encoder = Encoder(job.settings.model, sample, job.input("weights") / "files")
            if not (encoder.reads_text or hasattr(encoder.backbone, "input_statistics")):
                raise InputError("A frozen backbone must set `input_statistics = (mean, std)`.")
            place(encoder, device)
        splits[name] = replace(split, inputs=embed(encoder, batches))
    Dataset(dataset.classes, splits).save(job.folder)
    return pace.facts()
