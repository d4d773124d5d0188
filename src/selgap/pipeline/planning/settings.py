"""The settings of each stage's jobs. They are hashed into its address.

A field at its default is left out of the address. So give a new field the default under which the
stage behaves as before, and finished runs stay current.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from selgap.files import Json
from selgap.runtime.records import (
    Framing,
    Generation,
    Network,
    Objective,
    Piece,
    PredictorRecipe,
    Prompting,
    Recipe,
    Scaling,
)

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class Download:
    """Public `files` with their checksums, or the hash of a user's own folder's `contents`."""

    stage: ClassVar[str] = "download"
    files: dict[str, str | None] = field(default_factory=dict)
    contents: str | None = None


@dataclass(frozen=True)
class FetchWeights:
    stage: ClassVar[str] = "fetch_weights"
    huggingface: str | None = None
    revision: str | None = None
    torchvision: str | None = None
    contents: str | None = None


@dataclass(frozen=True)
class Read:
    """`flags` are those of `selgap audit`. Probabilities get a `floor` for what is fitted.

    `contents` and `labels` are hashes of the user's files, or paths within the input `source`.
    """

    stage: ClassVar[str] = "read"
    contents: str
    split: str
    flags: Json
    floor: bool
    read_again: bool = False  # sets it apart from a job that an earlier release got wrong
    labels: str | None = None


@dataclass(frozen=True)
class Prepare:
    stage: ClassVar[str] = "prepare"
    loader: str
    options: Json
    validation: float
    train_rows: int | None
    leave_out: list[str]
    split_again: bool = False  # sets it apart from a job that an earlier release got wrong


@dataclass(frozen=True)
class Derive:
    stage: ClassVar[str] = "derive"
    loader: str
    options: Json
    of_dataset: bool = False  # the loader is a dataset's, and knows nothing of the base
    leave_out: list[str] = field(default_factory=list)  # such a loader's classes that are outside


@dataclass(frozen=True)
class Embed:
    stage: ClassVar[str] = "embed"
    model: Network
    view: Framing
    device: Device


@dataclass(frozen=True)
class Train:
    """A model on a frozen backbone's features has no `view`."""

    stage: ClassVar[str] = "train"
    model: Network
    objective: Objective
    view: Framing | None = field(metadata={"none": {}})
    recipe: Recipe
    seed: int
    device: Device


@dataclass(frozen=True)
class Predict:
    """With `epochs`, at those snapshots. With `history`, also at so many checkpoints.

    The `predictors` may read the run's `checkpoints`. With a `scaling`, the run is a checkpoint of
    the user's own, and `as_is` it is a published classifier.
    """

    stage: ClassVar[str] = "predict"
    model: Network
    objective: Objective
    view: Framing | None = field(metadata={"none": {}})
    device: Device
    history: int = 0
    epochs: list[int] = field(default_factory=list)
    training_rows: bool = False  # in place of all other splits
    predictors: list[Piece] = field(default_factory=list)
    checkpoints: int = 0
    seed: int = 0
    scaling: Scaling | None = None
    most_rows: int | None = None  # of each split, in a pilot
    as_is: bool = False
    last_layer: bool = False  # store that layer's weights, in place of any predictions


@dataclass(frozen=True)
class Trace:
    stage: ClassVar[str] = "trace"
    model: Network
    objective: Objective
    view: Framing | None
    device: Device
    checkpoints: int


@dataclass(frozen=True)
class PrepareQuestions:
    """Questions that are too long for one of the `readers` are left out."""

    stage: ClassVar[str] = "prepare_questions"
    loader: str
    options: Json
    shots: int
    sizes: dict[str, int | None]
    readers: list[Prompting]


@dataclass(frozen=True)
class FineTune:
    stage: ClassVar[str] = "fine_tune"
    definition: str
    options: Json
    seed: int
    prompting: Prompting
    batch_tokens: int
    device: Device
    most_rows: int | None = None  # in a pilot, which also stops and resumes once


@dataclass(frozen=True)
class Extract:
    stage: ClassVar[str] = "extract"
    split: str
    shard: int
    shards: int
    prompting: Prompting
    batch_tokens: int
    device: Device
    generation: Generation | None = None  # in place of the logits of option letters
    most_rows: int | None = None  # in a pilot


@dataclass(frozen=True)
class Gather:
    stage: ClassVar[str] = "gather"
    split: str


@dataclass(frozen=True)
class SelectQuestions:
    stage: ClassVar[str] = "select_questions"
    loader: str
    options: Json


@dataclass(frozen=True)
class Calibrate:
    """The calibrator is fitted on the validation rows, or cross-fitted on the split `crossed`."""

    stage: ClassVar[str] = "calibrate"
    calibrator: str | None
    options: Json | None = None
    crossed: str | None = None


@dataclass(frozen=True)
class Decompose:
    """A `fit` takes the place of the `score`. `fitted` is also true after a calibrator."""

    stage: ClassVar[str] = "decompose"
    split: str
    score: str
    bins: int
    draws: int
    bootstrap_all: bool
    fitted: bool
    fit: str | None = None
    options: Json | None = None
    fit_on: Literal["validation", "train"] = "validation"
    crossed: str | None = None  # the split that it is cross-fitted on, for want of validation rows
    metrics: dict[str, Piece] = field(default_factory=dict)  # beside the built-in ones


@dataclass(frozen=True)
class Witness(Decompose):
    """Its further inputs are the `result` of these settings, and the witnesses' predictions."""

    stage: ClassVar[str] = "witness"
    of_risk: bool = False  # split the AURC too, and not only the gap


@dataclass(frozen=True)
class Choose:
    """Its inputs are a candidate for each value, and each value's results on validation rows."""

    stage: ClassVar[str] = "choose"
    setting: str
    values: list[str]


@dataclass(frozen=True)
class Shift:
    stage: ClassVar[str] = "shift"
    source_split: str
    split: str


@dataclass(frozen=True)
class PredictLoss:
    stage: ClassVar[str] = "predict_loss"
    calibrator: str | None
    options: Json
    epochs: list[int]
    predictor: PredictorRecipe
    seed: int
    draws: int
