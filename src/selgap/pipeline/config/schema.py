"""The typed form of `config.yaml`. Unknown keys are refused."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    StringConstraints,
    model_validator,
)

from selgap.files import Json

# Names end up in paths and in Snakemake targets.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Definition = Annotated[str, StringConstraints(pattern=r"^[\w.]+:\w+$")]
Checksum = Annotated[str, StringConstraints(pattern=r"^(md5|sha1|sha256):[0-9a-f]+$")]
Files = str | Annotated[list[str], Field(min_length=1)]  # a list has one for each seed
Share = Annotated[float, Field(gt=0, le=1)]
Device = Literal["cpu", "cuda"]
Dimension = Literal["datasets", "models", "methods", "splits"]
AS_IS = "selgap.vision.hub:HubClassifier"
HELD_OUT = 0.1  # the share of the training rows, unless a dataset says otherwise


# The section that each key of a recipe names its pieces from.
PIECES = {
    "optimiser": "optimisers",
    "schedule": "schedules",
    "augmentations": "augmentations",
    "step": "steps",
    "average": "averages",
}


def listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class PieceConfig(Section):
    """`passes` is what it multiplies the cost by, unless its options have `passes` themselves."""

    definition: Definition
    options: Json = {}
    passes: PositiveInt = 1
    history: bool = False  # a predictor that reads the run's checkpoints
    adapts: bool = False  # a predictor whose passes come once, before the others

    @property
    def cost(self) -> int:
        return self.options.get("passes", self.passes)


class TrainingConfig(Section):
    """A part of a recipe. A later part overrides the keys that it sets."""

    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    momentum: float | None = Field(default=None, gt=0, lt=1)
    weight_decay: float | None = Field(default=None, ge=0)
    snapshots: list[PositiveInt] | None = None
    history: int | None = Field(default=None, ge=0)
    compile: bool | None = None
    optimiser: Name | None = None
    schedule: Name | None = None
    warm_up: float | None = Field(default=None, ge=0, lt=1)
    augmentations: list[Name] | None = None
    step: Name | None = None
    average: Name | None = None
    bfloat16: bool | None = None


class OriginConfig(Section):
    """One place that serves a source. Its downloads must unpack to the source's `files`.

    Without `unpack`, they are those files, in order.
    """

    downloads: dict[str, Checksum | None] = {}
    repository: str | None = None  # a whole dataset repository on Hugging Face
    revision: str = "main"
    unpack: Definition | None = "selgap.data.archives:unpack"


class SourceConfig(Section):
    """Public `files` with their checksums and `origins`, or a folder of one's own at `path`."""

    files: dict[str, Checksum | None] = {}
    origins: list[OriginConfig] = []
    folder: str | None = None  # of a local copy within a data folder, if not the source's name
    path: str | None = None
    megabytes: float = Field(default=0, ge=0)  # only for estimates


class ViewConfig(Section):
    """How stored images become inputs: pad, crop, flip, then resize.

    With `scale`, training crops as torchvision's `RandomResizedCrop(crop, scale, ratio)` does.
    """

    crop: PositiveInt | None = None
    padding: int = Field(default=0, ge=0)
    flip: bool = False
    size: PositiveInt | None = None
    scale: tuple[Share, Share] | None = None
    ratio: tuple[PositiveFloat, PositiveFloat] = (3 / 4, 4 / 3)

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if not self.scale and "ratio" in self.model_fields_set:
            raise ValueError("`ratio` has no effect without `scale`")
        if self.scale and (self.padding or not self.crop):
            raise ValueError("`scale` needs a `crop` to resize to, and no `padding`")
        if any(low > high for low, high in filter(None, [self.scale, self.ratio])):
            raise ValueError("`scale` and `ratio` give the lowest value first")
        return self


class LoadedConfig(Section):
    title: str
    loader: Definition
    source: Name | None = None
    options: Json = {}
    split_titles: dict[str, str] = {}


class ShiftConfig(LoadedConfig):
    other: Name | None = None  # a further dataset, which the loader gets once it is prepared


class DatasetConfig(LoadedConfig):
    validation: float = Field(default=HELD_OUT, ge=0, lt=1)
    train_rows: PositiveInt | None = None
    leave_out: list[str] = []
    relabel: Name | None = None
    in_distribution: str = "test"
    view: ViewConfig = ViewConfig()
    training: TrainingConfig = TrainingConfig()
    device: Device | None = None
    approximate_rows: PositiveInt = 10_000  # these two only size requests and estimates
    approximate_test_share: Share = 0.2


class GenerationConfig(Section):
    """How short answers are generated, judged and compared with each other."""

    samples: int = Field(default=10, ge=0)
    temperature: PositiveFloat = 1.0
    max_tokens: PositiveInt = 24
    seed: int = 0
    judge: Literal["exact", "anls", "normalised", "number"] = "normalised"
    equivalence: Definition = "selgap.language.equivalence:same_text"
    equivalence_model: Name | None = None


class QuestionsConfig(LoadedConfig):
    """A split that the loader does not give is cut from test, if its `rows` are set."""

    shots: int = Field(default=0, ge=0)
    train_rows: PositiveInt | None = None
    validation_rows: PositiveInt | None = None
    test_rows: PositiveInt | None = None
    shards: PositiveInt = 1
    leave_out_overlong_for: list[Name] = []
    generation: GenerationConfig | None = None
    approximate_rows: PositiveInt = 10_000


class AnnotationConfig(LoadedConfig):
    judges: list[Name] = []  # language models whose predictions the loader gets


class WeightsConfig(Section):
    """Pretrained weights: a Hugging Face name, a torchvision name, or a local folder."""

    huggingface: str | None = None
    revision: str = "main"
    torchvision: str | None = None
    path: str | None = None


class CheckpointsConfig(Section):
    """Weights trained elsewhere: by dataset, a file or one for each seed."""

    files: dict[Name, Files]
    mean: list[float] = Field(min_length=1)
    std: list[PositiveFloat] = Field(min_length=1)
    validation_unseen: bool = False


class ModelConfig(Section):
    title: str
    backbone: Definition = AS_IS
    options: Json = {}
    weights: WeightsConfig | None = None
    frozen: bool = False
    as_is: bool = False
    checkpoints: CheckpointsConfig | None = None
    input_size: PositiveInt | None = None
    training: TrainingConfig = TrainingConfig()
    training_on: dict[Name, TrainingConfig] = {}
    gigaflops: tuple[float, float] = (0.2, 10)  # of a forward pass at 32 and at 224 pixels
    million_parameters: PositiveFloat | tuple[PositiveFloat, PositiveFloat] = 10  # likewise

    @property
    def is_trained_elsewhere(self) -> bool:
        return self.as_is or self.checkpoints is not None


class LanguageModelConfig(Section):
    title: str
    weights: WeightsConfig
    chat: bool = False
    context: PositiveInt | None = None  # in tokens, where the checkpoint does not say
    batch_tokens: PositiveInt = 2048
    billion_parameters: PositiveFloat = 4
    gigaflops: PositiveFloat | None = None  # for each token, if not twice its parameters


class ImportedModelConfig(Section):
    """Files of predictions, by dataset and split. `read` holds the flags of `selgap audit`.

    With a `source`, the paths lie within it. `titles` are of the datasets and splits.
    """

    title: str
    files: dict[Name, dict[Name, Files]]
    labels: dict[Name, dict[Name, str]] = {}
    source: Name | None = None
    titles: dict[Name, str] = {}
    read: Json = {}


class ObjectiveConfig(Section):
    definition: Definition
    language: bool = False
    options: Json = {}
    training: TrainingConfig = TrainingConfig()


class TeacherConfig(Section):
    """The runs of a `method` to learn from, on another `model` or by default the student's."""

    method: Name = "msp"
    model: Name | None = None
    temperature: PositiveFloat = 4.0
    weight: float = Field(default=0.9, gt=0, le=1)


class MethodConfig(Section):
    title: str
    objective: Name = "cross_entropy"
    ensemble: bool = False
    calibrator: Definition | None = None
    options: Json = {}
    score: Definition | Name = "selgap.analysis.scores:msp"  # a name is of a stored score
    fit: Definition | None = None
    fit_on: Literal["validation", "train"] = "validation"
    last_layer: bool = False
    history: bool = False
    training: TrainingConfig = TrainingConfig()
    teacher: TeacherConfig | None = None
    prediction: list[Name] = []
    sweep: dict[str, Annotated[list[Any], Field(min_length=2)]] = Field(default={}, max_length=1)

    @property
    def is_fitted(self) -> bool:
        return bool(self.calibrator or self.fit)

    @property
    def changes_training(self) -> bool:
        return bool(self.teacher or self.training.model_dump(exclude_none=True))


class MetricConfig(Section):
    title: str
    definition: Definition
    options: Json = {}
    better: Literal["lower", "higher"] | None = None
    is_share: bool = False


class LossPredictorConfig(Section):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat


class SelectionConfig(Section):
    """Every combination of these, each one a curve, a row of a table or a side of a claim."""

    datasets: list[Name] = Field(min_length=1)
    models: list[Name] = Field(min_length=1)
    methods: list[Name] = Field(default=["msp"], min_length=1)
    splits: list[str] = Field(default=["test"], min_length=1)
    evaluate_on: Name | None = None
    outside: Name | None = None

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.outside and self.evaluate_on:
            raise ValueError("give `outside` or `evaluate_on`, not both")
        return self

    @property
    def derived(self) -> str | None:
        """The shift or annotation of its cells."""
        return f"outside_{self.outside}" if self.outside else self.evaluate_on


class PanelConfig(SelectionConfig):
    plot: Literal[
        "gap",
        "curves",
        "boundary",
        "reliability",
        "budget",
        "bound",
        "witnessed",
        "approach",
        "advantage",
        "cost",
        "loss",
        "learning",
    ]
    each: Dimension | None = None


class FigureConfig(Section):
    caption: str
    rows: list[list[PanelConfig]] = []
    changes_of: Name | None = None  # a table with `against`, in place of `rows`


class RowsConfig(SelectionConfig):
    against_model: Name | None = None  # whose baselines, if not each row's own model's


class TableConfig(Section):
    caption: str
    of: Literal["decompose", "witness", "shift", "predict_loss"] = "decompose"
    metrics: list[str] = ["accuracy", "eaurc", "ece"]
    against: Name | list[Name] | None = None
    changes: list[str] = Field(default=["eaurc"], min_length=1)
    arrangement: Literal["rows", "paper", "datasets"] = "rows"
    drop: list[str] = []
    select: list[RowsConfig] = Field(min_length=1)

    @property
    def baselines(self) -> list[str]:
        return listed(self.against)


class ClaimConfig(Section):
    """How `metric` should move: between `pairs` of methods, or else along a listed order."""

    text: str
    source: str | None = None
    metric: str = "eaurc"
    expect: Literal["lower", "higher", "not_lower", "unchanged"]
    tolerance: PositiveFloat = 0.1
    pairs: list[tuple[Name, Name]] = []


class EvidenceConfig(SelectionConfig):
    along: Dimension = "methods"
    pairs: list[tuple[Name, Name]] = []  # in place of the claim's


class PilotConfig(Section):
    """Try the jobs of the preset `of`, each for a few `steps` an epoch, or on a few rows."""

    of: Name
    epochs: int = Field(default=4, ge=2)
    steps: PositiveInt = 40
    rows: PositiveInt = 2048
    questions: PositiveInt = 128


class SaveDiskConfig(Section):
    """Keep only the checkpoints that the preset reads, and those of these models, by dataset."""

    keep_history: dict[Name, list[Name]] = {}


class PresetConfig(Section):
    description: str
    seeds: PositiveInt = 5
    fewer_seeds: dict[Name, PositiveInt] = {}
    fewer_seeds_on: dict[Name, dict[Name, PositiveInt]] = {}
    device: Device = "cpu"
    pilot: PilotConfig | None = None
    save_disk: SaveDiskConfig | None = None
    figures: dict[Name, FigureConfig] = {}
    tables: dict[Name, TableConfig] = {}
    claims: dict[Name, list[EvidenceConfig]] = {}


class Config(Section):
    preset: Name
    seeds: PositiveInt | None
    device: Device | None
    ensembles: PositiveInt
    exclude: list[Name]
    data_folders: list[str]
    offline: bool
    remake_imported: bool
    download_retries: int = Field(ge=0)
    cpu_threads: PositiveInt = 1
    checkpoint_seconds: float = Field(ge=0)
    ece_bins: PositiveInt
    bootstrap_draws: int = Field(ge=20)
    text_width: float = Field(default=5.5, ge=3, le=20)
    curve_form: Literal["accuracy", "risk"] = "accuracy"
    table_spread: Literal["interval", "sd"] = "interval"
    table_scale: PositiveFloat = 1
    maths: bool = False
    compare: list[Name] = []
    training: TrainingConfig
    loss_predictor: LossPredictorConfig
    sources: dict[Name, SourceConfig]
    commits: dict[str, str] = {}
    datasets: dict[Name, DatasetConfig]
    shifts: dict[Name, ShiftConfig]
    relabellings: dict[Name, LoadedConfig] = {}
    questions: dict[Name, QuestionsConfig]
    annotations: dict[Name, AnnotationConfig]
    models: dict[Name, ModelConfig]
    language_models: dict[Name, LanguageModelConfig]
    imported_models: dict[Name, ImportedModelConfig]
    objectives: dict[Name, ObjectiveConfig]
    optimisers: dict[Name, PieceConfig] = {}
    schedules: dict[Name, PieceConfig] = {}
    augmentations: dict[Name, PieceConfig] = {}
    steps: dict[Name, PieceConfig] = {}
    averages: dict[Name, PieceConfig] = {}
    predictors: dict[Name, PieceConfig] = {}
    methods: dict[Name, MethodConfig]
    metrics: dict[Name, MetricConfig] = {}
    claims: dict[Name, ClaimConfig]
    presets: dict[Name, PresetConfig]
    _own_keys: set[tuple[str, ...]] = PrivateAttr(default_factory=set)

    @property
    def own_keys(self) -> set[tuple[str, ...]]:
        """The keys of recipes that the user has set, which beat the shipped ones."""
        return self._own_keys

    @property
    def all_models(self) -> dict[str, ModelConfig | LanguageModelConfig | ImportedModelConfig]:
        return {**self.models, **self.language_models, **self.imported_models}
