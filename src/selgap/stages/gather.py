"""Join the shards of one split."""

import numpy as np

from selgap.pipeline.planning.settings import Gather
from selgap.pipeline.results import read_split, split_file
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions


def run(job: Job[Gather]) -> None:
    split = job.settings.split
    shards = [read_split(folder, split) for folder in job.numbered_inputs("shard")]
    outputs = ("predicted", "confidence") if shards[0].logits is None else ("logits",)
    Predictions(
        ids=np.concatenate([shard.ids for shard in shards]),
        labels=np.concatenate([shard.labels for shard in shards]),
        **{key: np.concatenate([getattr(s, key) for s in shards]) for key in outputs},
        groups={key: np.concatenate([s.groups[key] for s in shards]) for key in shards[0].groups},
        scores={key: np.concatenate([s.scores[key] for s in shards]) for key in shards[0].scores},
        provenance={"run": job.name},
    ).save(split_file(job.folder, split))
