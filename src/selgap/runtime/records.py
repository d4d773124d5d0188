"""What a model is, and how it is fed, trained and prompted. Planning fills these in without torch.

They are parts of a stage's settings, so a new field needs the default that behaves as before.
"""

from dataclasses import dataclass, field

from selgap.files import Json


@dataclass(frozen=True)
class Framing:
    """How stored images become inputs: pad, crop, flip, then resize."""

    crop: int | None
    padding: int
    flip: bool
    size: int | None
    scale: list[float] | None = None  # with `ratio`, a random resized crop in training
    ratio: list[float] | None = None


@dataclass(frozen=True)
class Network:
    backbone: str
    options: Json


@dataclass(frozen=True)
class Objective:
    definition: str
    options: Json


@dataclass(frozen=True)
class Piece:
    """An optimiser, schedule, augmentation, step, average or predictor."""

    definition: str
    options: Json


@dataclass(frozen=True)
class Distillation:
    temperature: float
    weight: float


@dataclass(frozen=True)
class Scaling:
    mean: list[float]
    std: list[float]


@dataclass(frozen=True)
class Recipe:
    """Without pieces, it is plain steps of SGD under a cosine."""

    epochs: int
    batch_size: int
    learning_rate: float
    momentum: float
    weight_decay: float
    snapshots: list[int]
    history: int  # checkpoints at even steps, of which the final weights are the last
    compile: bool
    optimiser: Piece | None = None
    schedule: Piece | None = None
    warm_up: float = 0
    augmentations: list[Piece] = field(default_factory=list)
    step: Piece | None = None
    average: Piece | None = None
    distillation: Distillation | None = None
    bfloat16: bool = False
    most_steps: int | None = None  # in each epoch of a pilot, which also stops and resumes once


@dataclass(frozen=True)
class Prompting:
    chat: bool
    context: int | None


@dataclass(frozen=True)
class Generation:
    samples: int
    temperature: float
    max_tokens: int
    seed: int
    judge: str
    equivalence: str


@dataclass(frozen=True)
class PredictorRecipe:
    epochs: int
    batch_size: int
    learning_rate: float
