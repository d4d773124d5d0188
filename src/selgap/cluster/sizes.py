"""The nominal size of a job, from the figures that the config states: its work, time and disk."""

from selgap.config.schema import Config
from selgap.planning.settings import (
    Derive,
    Download,
    Embed,
    Extract,
    FetchWeights,
    FineTune,
    Predict,
    PredictLoss,
    Prepare,
    Trace,
    Train,
)
from selgap.store.job import AnyJob

# Deliberately slow hardware, in GFLOP a second: a request must be enough, not exact.
_SPEED = {"cpu": 20, "cuda": 3000}
_ROW_OVERHEAD = {"cpu": 0.0002, "cuda": 0.3}  # the GFLOP that handling one row is as slow as
_TOKENS_A_QUESTION = 200
_TINY_GIGAFLOPS = 600
_START_SECONDS = 2
_DOWNLOAD_BYTES_A_SECOND = 20e6
_FEATURES = 512
_SMALL_BYTES = 200_000


def input_side(config: Config, job: AnyJob) -> int:
    """In pixels, or 0 where the job's model reads no images."""
    data, model = (
        config.datasets.get(job.hints.dataset or ""),
        config.models.get(job.hints.model or ""),
    )
    if not (data and model) or (model.frozen and job.stage != "embed"):
        return 0
    return model.input_size or data.view.size or data.view.crop or 0


def row_gigaflops(config: Config, job: AnyJob) -> float:
    """Of running the job's model on one row once. A step of training is three passes."""
    passes, name = 3 if job.stage in ("train", "fine_tune") else 1, job.hints.model or ""
    if language := config.language_models.get(name):
        return passes * _TOKENS_A_QUESTION * 2 * language.billion_parameters
    side, (at_32, at_224) = input_side(config, job), config.models[name].gigaflops
    forward = at_224 * (side / 224) ** 2 if side > 32 else at_32 * (side / 32) ** 2
    return (passes * forward + _ROW_OVERHEAD[job.device]) * job.hints.passes


def gigaflops(config: Config, job: AnyJob) -> float:
    """A rough measure of the job's work."""
    settings, dataset = job.settings, job.hints.dataset or ""
    if isinstance(settings, FineTune | Extract):
        questions = config.questions[dataset]
        if isinstance(settings, FineTune):
            rows = (questions.train_rows or questions.approximate_rows) * settings.options.get(
                "epochs", 1
            )
        else:
            rows = getattr(questions, f"{settings.split}_rows") or questions.approximate_rows
            rows /= settings.shards
            if generation := settings.generation:  # a token at a time is far slower than a prompt
                rows *= 2 + (1 + generation.samples) * generation.max_tokens / 100
        return rows * row_gigaflops(config, job)
    if not (data := config.datasets.get(dataset)):
        return 1.0
    rows = data.approximate_rows
    if not job.hints.model:  # decoding and resizing, where there are image files
        return rows * (0.4 if (data.view.size or data.view.crop or 0) > 32 else 0.002)
    match settings:
        case PredictLoss():
            return rows * len(settings.epochs) * 0.02
        case Train():
            rows = (data.train_rows or rows) * settings.recipe.epochs
        case Trace():
            rows *= data.validation * max(settings.checkpoints, 1)
        case Predict():
            rows *= max(settings.history - 1, 0) / job.hints.passes + max(len(settings.epochs), 1)
    return rows * row_gigaflops(config, job)


def is_tiny(config: Config, job: AnyJob) -> bool:
    return job.device != "cuda" and gigaflops(config, job) < _TINY_GIGAFLOPS


def nominal_seconds(config: Config, job: AnyJob) -> float:
    if isinstance(job.settings, Download | FetchWeights):
        return _START_SECONDS + nominal_bytes(config, job) / _DOWNLOAD_BYTES_A_SECOND
    return _START_SECONDS + gigaflops(config, job) / _SPEED[job.device]


def card_gb(config: Config, job: AnyJob, bfloat16: bool) -> float:
    """The GPU memory that it needs. Without bfloat16, a language model runs in float32."""
    if model := config.language_models.get(job.hints.model or ""):
        weights = model.billion_parameters * (2e9 if bfloat16 else 4e9) / 2**30
        return weights * 1.5 if job.stage == "fine_tune" else weights + 2
    if not isinstance(job.settings, Train):
        return 2  # its batches shrink to fit
    # Activations grow with the work. This gives WideResNet-50-2 at 224 pixels about 10 GB.
    return (
        1.5 + job.settings.recipe.batch_size * row_gigaflops(config, job) / job.hints.passes / 1000
    )


def nominal_bytes(config: Config, job: AnyJob) -> float:
    settings, hints = job.settings, job.hints
    if isinstance(settings, Download):
        return 0 if hints.path else config.sources[job.name].megabytes * 1e6
    if isinstance(settings, FetchWeights):
        return 0 if hints.path else _weights_bytes(config, hints.model)
    if not (data := config.datasets.get(hints.dataset or "")):
        return 60e6 if job.stage == "fine_tune" else _SMALL_BYTES
    rows, side = data.approximate_rows, data.options.get("side") or data.view.crop
    held_out, width = rows * (data.validation + 0.15), _FEATURES if side else 64
    match settings:
        case Prepare() | Derive() if (
            job.name.removeprefix(f"{hints.dataset}-") not in config.annotations
        ):
            return rows * (3 * side**2 if side else 4 * width)
        case Embed():
            return rows * 4 * width
        case Train() if not config.models[hints.model or ""].frozen:
            kept = max(settings.recipe.history, 1) + len(settings.recipe.snapshots)
            return kept * _weights_bytes(config, hints.model)
        case Predict():
            stored = rows - held_out if settings.training_rows else held_out
            return stored * 4 * width * max(len(settings.epochs), 1)
    return _SMALL_BYTES


def _weights_bytes(config: Config, model: str | None) -> float:
    if language := config.language_models.get(model or ""):
        return language.billion_parameters * 2e9
    return config.models[model or ""].million_parameters * 4e6
