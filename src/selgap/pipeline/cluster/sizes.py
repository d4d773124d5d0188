"""The nominal size of a job, from the figures that the config states: its work, time and disk."""

from selgap.pipeline.config.schema import Config, DatasetConfig
from selgap.pipeline.planning.settings import (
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
from selgap.pipeline.store.job import AnyJob

# In GFLOP a second: one core as we have measured it, and a deliberately slow GPU.
_SPEED = {"cpu": 45, "cuda": 3000}
_ROW_OVERHEAD = {"cpu": 0.0002, "cuda": 0.3}  # the GFLOP that handling one row is as slow as
_TOKENS_A_TEXT = 64
_TOKENS_A_QUESTION = 100  # with shots, twice that: their prefix is computed once, but read by all
_TINY_GIGAFLOPS = 600
_START_SECONDS = 0.5
_DOWNLOAD_BYTES_A_SECOND = 20e6
_FEATURES = 512
_COMPRESSED = 0.5  # of features that a GPU computed in half precision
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


def row_gigaflops(config: Config, job: AnyJob, plain: bool = False) -> float:
    """Of running the job's model on one row once. A step of training is three passes.

    A `plain` question has no shots, and a letter for its answer.
    """
    passes, name = 3 if job.traits.trains else 1, job.hints.model or ""
    if language := config.language_models.get(name):
        tokens = _TOKENS_A_QUESTION * (2 if _has_shots(config, job) and not plain else 1)
        generation = getattr(job.settings, "generation", None)
        if generation and not plain:  # a token at a time is far slower than a prompt
            tokens *= 3 + (1 + generation.samples) * generation.max_tokens / 100
        return passes * tokens * (language.gigaflops or 2 * language.billion_parameters)
    model = config.models[name]
    side, (at_32, at_224) = input_side(config, job), model.gigaflops
    forward = at_224 * (side / 224) ** 2 if side > 32 else at_32 * (side / 32) ** 2
    if model.weights and not side and (job.stage == "embed" or not model.frozen):
        forward = _TOKENS_A_TEXT * 2 * _weights_bytes(config, job) / 4e9  # it reads text, or as is
    return (passes * forward + _ROW_OVERHEAD[job.device]) * job.hints.passes


def rows_of(config: Config, job: AnyJob) -> float:
    """Of the splits that a job runs its model on, though a pilot takes only some of them."""
    settings, dataset = job.settings, job.hints.dataset or ""
    if isinstance(settings, FineTune | Extract):
        questions = config.questions[dataset]
        split, shards = getattr(settings, "split", "train"), getattr(settings, "shards", 1)
        share = 0.2 if split == "validation" else 1
        return (getattr(questions, f"{split}_rows") or share * questions.approximate_rows) / shards
    train, validation, test = _splits(config.datasets[dataset])
    if isinstance(settings, Train) or getattr(settings, "training_rows", False):
        return train
    if isinstance(settings, Embed):
        return train + validation + test
    return validation if isinstance(settings, Trace) else validation + test


def gigaflops(config: Config, job: AnyJob) -> float:
    """A rough measure of the job's work."""
    settings, data = job.settings, config.datasets.get(job.hints.dataset or "")
    if not job.hints.model or isinstance(settings, FetchWeights):
        if not data:
            return 1.0
        # Decoding and resizing, where there are image files.
        return data.approximate_rows * (
            0.4 if (data.view.size or data.view.crop or 0) > 32 else 0.002
        )
    rows = min(rows_of(config, job), getattr(settings, "most_rows", None) or float("inf"))
    rows = 1 if getattr(settings, "last_layer", False) else rows
    match settings:
        case PredictLoss():
            return rows * len(settings.epochs) * 0.02
        case Train(recipe=recipe):
            rows = min(rows, (recipe.most_steps or rows) * recipe.batch_size) * recipe.epochs
        case FineTune():
            rows *= settings.options.get("epochs", 1)
        case Trace():
            rows *= max(settings.checkpoints, 1)
        case Predict():
            rows *= max(settings.history - 1, 0) / job.hints.passes + max(len(settings.epochs), 1)
    return rows * row_gigaflops(config, job)


def is_tiny(config: Config, job: AnyJob) -> bool:
    return job.device != "cuda" and gigaflops(config, job) < _TINY_GIGAFLOPS


def nominal_seconds(config: Config, job: AnyJob) -> float:
    if job.traits.is_fetched:
        return _START_SECONDS + nominal_bytes(config, job) / _DOWNLOAD_BYTES_A_SECOND
    return _START_SECONDS + gigaflops(config, job) / _SPEED[job.device]


def card_gb(config: Config, job: AnyJob, bfloat16: bool) -> float:
    """The GPU memory that it needs. Without bfloat16, a language model runs in float32."""
    if model := config.language_models.get(job.hints.model or ""):
        weights = model.billion_parameters * (2e9 if bfloat16 else 4e9) / 2**30
        # With shots, each question of a batch has a copy of their cache.
        is_large = job.stage == "fine_tune" or _has_shots(config, job)
        return weights * 1.5 if is_large else weights + 2
    if not isinstance(job.settings, Train):
        return 2  # its batches shrink to fit
    # Activations grow with the work. This gives WideResNet-50-2 at 224 pixels about 10 GB.
    return (
        1.5 + job.settings.recipe.batch_size * row_gigaflops(config, job) / job.hints.passes / 1000
    )


def training_bytes(config: Config, job: AnyJob) -> float:
    """Of the split that a training would keep in memory."""
    if not isinstance(job.settings, Train):
        return 0
    return rows_of(config, job) * _row_bytes(config.datasets[job.hints.dataset or ""])


def nominal_bytes(config: Config, job: AnyJob) -> float:
    """What the job adds to the disk. One that deletes the snapshots that it has read frees some."""
    settings, hints = job.settings, job.hints
    if isinstance(settings, Download):
        return 0 if hints.path else config.sources[job.name].megabytes * 1e6
    if isinstance(settings, FetchWeights):
        return 0 if hints.path else _weights_bytes(config, job)
    if not (data := config.datasets.get(hints.dataset or "")):
        return 60e6 if job.stage == "fine_tune" else _SMALL_BYTES
    features = 4 * (_FEATURES if data.options.get("side") or data.view.crop else 64)
    match settings:
        case Prepare() | Derive() if (
            job.name.removeprefix(f"{hints.dataset}-") not in config.annotations
        ):
            return data.approximate_rows * _row_bytes(data)
        case Embed():
            return data.approximate_rows * features
        case Train(recipe=recipe) if not config.models[hints.model or ""].frozen:
            history = 1 if "history" in hints.discards else max(recipe.history, 1)
            return (history + len(recipe.snapshots)) * _weights_bytes(config, job)
        case Predict(epochs=epochs):
            rows = min(rows_of(config, job), settings.most_rows or float("inf"))
            stored = rows * features * (_COMPRESSED if epochs and job.device == "cuda" else 1)
            freed = _weights_bytes(config, job) if "snapshots" in hints.discards else 0
            return (stored - freed) * max(len(epochs), 1)
    return _SMALL_BYTES


def _splits(data: DatasetConfig) -> tuple[float, float, float]:
    """The rows of train, of validation, and of all the others."""
    test = data.approximate_rows * data.approximate_test_share
    validation = (data.approximate_rows - test) * data.validation
    return data.train_rows or data.approximate_rows - test - validation, validation, test


def _row_bytes(data: DatasetConfig) -> float:
    side = data.options.get("side") or data.view.crop
    return 3 * side**2 if side else 4 * 64


def _has_shots(config: Config, job: AnyJob) -> bool:
    return job.stage == "extract" and config.questions[job.hints.dataset or ""].shots > 0


def _weights_bytes(config: Config, job: AnyJob) -> float:
    name = job.hints.model or ""
    if language := config.language_models.get(name):
        return language.billion_parameters * 2e9
    if not isinstance(millions := config.models[name].million_parameters, tuple):
        return millions * 4e6
    at_32, at_224 = millions  # a layer that reads the whole image grows with its area
    growth = max(input_side(config, job) ** 2 - 32**2, 0) / (224**2 - 32**2)
    return (at_32 + growth * (at_224 - at_32)) * 4e6
