"""How much work a job is, and so what it asks a cluster for. None of this changes a result."""

from typing import Any

from selgap.study.config import Config
from selgap.study.job import Job
from selgap.study.site import Site

# Deliberately slow hardware, in GFLOP a second: a request must be enough, not exact.
_SPEED = {"cpu": 20, "cuda": 3000}
_ROW_OVERHEAD = {"cpu": 0.0002, "cuda": 0.3}  # the GFLOP that handling one row is as slow as
_TOKENS_A_QUESTION = 200
_TINY_GIGAFLOPS = 600


def gigaflops(config: Config, job: Job) -> float:
    """A rough measure of the job's work, from the sizes that the config states."""
    dataset, model = job.hints.get("dataset"), job.hints.get("model")
    if model in config.language_models:
        questions = config.questions[job.hints["dataset"]]
        if job.stage == "fine_tune":
            rows = 3.0 * (questions.train_rows or questions.approximate_rows)
            rows *= job.settings["options"].get("epochs", 1)
        else:
            rows = getattr(questions, f"{job.settings['split']}_rows") or questions.approximate_rows
            rows /= job.settings["shards"]
        return rows * _TOKENS_A_QUESTION * 2 * config.language_models[model].billion_parameters
    if dataset not in config.datasets:
        return 1.0
    data = config.datasets[dataset]
    rows = data.approximate_rows
    if model is None:  # decoding and resizing, where there are image files
        return rows * (0.4 if (data.view.size or data.view.crop or 0) > 32 else 0.002)
    spec = config.models[model]
    side = spec.input_size or data.view.size or data.view.crop or 0
    at_32, at_224 = spec.gigaflops
    forward = at_224 * (side / 224) ** 2 if side > 32 else at_32 * (side / 32) ** 2
    if spec.frozen and job.stage != "embed":
        forward = 0
    overhead = _ROW_OVERHEAD[job.settings.get("device", "cpu")]
    if job.stage == "train":
        return (
            (data.train_rows or rows) * job.settings["recipe"]["epochs"] * (3 * forward + overhead)
        )
    passes = job.settings.get("history") or len(job.settings.get("epochs", [None]))
    return rows * passes * (0.02 if job.stage == "predict_loss" else forward + overhead)


def is_tiny(config: Config, job: Job) -> bool:
    return job.settings.get("device") != "cuda" and gigaflops(config, job) < _TINY_GIGAFLOPS


def request(config: Config, site: Site, job: Job, attempt: int) -> dict[str, Any]:
    """Snakemake's resources. Each retry asks for half as much again of memory, and more time."""
    device = job.settings.get("device", "cpu")
    on_gpu, tiny = device == "cuda", is_tiny(config, job)
    memory = 2000.0 if tiny else 12_000.0 if on_gpu else 4000.0
    if model := config.language_models.get(job.hints.get("model", "")):
        # Weights pass through the host, and on the CPU training keeps its activations there.
        memory += model.billion_parameters * (4000 if on_gpu else 12_000)
    minutes = (5 if tiny else 15) + 1.5 * gigaflops(config, job) / _SPEED[device] / 60
    return {
        "threads": 2 if on_gpu else 1,
        "mem_mb": int(memory * 1.5 ** (attempt - 1)),
        "runtime": min(int(minutes * attempt), site.max_minutes),
        "gpu": 1 if on_gpu and not site.gres else None,
        "gres": site.gres if on_gpu else None,
        "slurm_partition": (site.gpu_partition if on_gpu else None) or site.partition,
        "slurm_account": site.account,
    }
