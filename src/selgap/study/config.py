"""The typed form of `config.yaml`. Unknown keys are refused."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, StringConstraints

# Names end up in paths and in Snakemake targets.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Definition = Annotated[str, StringConstraints(pattern=r"^[\w.]+:\w+$")]
Checksum = Annotated[str, StringConstraints(pattern=r"^(md5|sha1|sha256):[0-9a-f]+$")]
Device = Literal["cpu", "cuda"]
Dimension = Literal["datasets", "models", "methods", "splits"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Training(Section):
    """A part of a recipe. A later part overrides the keys that it sets."""

    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    momentum: float | None = Field(default=None, gt=0, lt=1)
    weight_decay: float | None = Field(default=None, ge=0)
    snapshots: list[PositiveInt] | None = None
    history: int | None = Field(default=None, ge=0)
    compile: bool | None = None


class Origin(Section):
    """One place that serves a source. Its downloads must unpack to the source's `files`."""

    downloads: dict[str, Checksum | None] = {}
    repository: str | None = None  # a whole dataset repository on Hugging Face
    unpack: Definition = "selgap.data.archives:unpack"


class Source(Section):
    """Public `files` with their checksums and `origins`, or a folder of one's own at `path`."""

    files: dict[str, Checksum | None] = {}
    origins: list[Origin] = []
    folder: str | None = None  # of a local copy within a data folder, if not the source's name
    path: str | None = None


class View(Section):
    """How stored images become inputs: pad, crop, flip, then resize."""

    crop: PositiveInt | None = None
    padding: int = Field(default=0, ge=0)
    flip: bool = False
    size: PositiveInt | None = None


class Loaded(Section):
    title: str
    loader: Definition
    source: Name | None = None
    options: dict[str, Any] = {}
    split_titles: dict[str, str] = {}


class Dataset(Loaded):
    validation: float = Field(default=0.1, gt=0, lt=1)
    train_rows: PositiveInt | None = None
    leave_out: list[str] = []
    in_distribution: str = "test"
    view: View = View()
    training: Training = Training()
    device: Device | None = None
    approximate_rows: PositiveInt = 10_000  # sizes the cluster requests


class Questions(Loaded):
    """A split that the loader does not give is cut from test, if its `rows` are set."""

    shots: int = Field(default=0, ge=0)
    train_rows: PositiveInt | None = None
    validation_rows: PositiveInt | None = None
    test_rows: PositiveInt | None = None
    shards: PositiveInt = 1
    leave_out_overlong_for: list[Name] = []
    approximate_rows: PositiveInt = 10_000


class Annotation(Loaded):
    judges: list[Name] = []  # language models whose predictions the loader gets


class Weights(Section):
    """Pretrained weights: a Hugging Face name, a torchvision name, or a local folder."""

    huggingface: str | None = None
    revision: str = "main"
    torchvision: str | None = None
    path: str | None = None


class Model(Section):
    title: str
    backbone: Definition
    options: dict[str, Any] = {}
    weights: Weights | None = None
    frozen: bool = False
    input_size: PositiveInt | None = None
    training: Training = Training()
    training_on: dict[Name, Training] = {}
    gigaflops: tuple[float, float] = (0.2, 10)  # of a forward pass at 32 and at 224 pixels


class LanguageModel(Section):
    title: str
    weights: Weights
    chat: bool = False
    context: PositiveInt | None = None  # in tokens, where the checkpoint does not say
    batch_tokens: PositiveInt = 2048
    billion_parameters: PositiveFloat = 4


class ImportedModel(Section):
    """Files of predictions, by dataset and split. `read` holds the flags of `selgap audit`."""

    title: str
    files: dict[Name, dict[Name, str]]
    read: dict[str, Any] = {}


class Objective(Section):
    definition: Definition
    language: bool = False
    options: dict[str, Any] = {}
    training: Training = Training()


class Method(Section):
    title: str
    objective: Name = "cross_entropy"
    ensemble: bool = False
    calibrator: Definition | None = None
    options: dict[str, Any] = {}
    score: Definition | Name = "selgap.analysis.scores:msp"  # a name is of a stored score
    fit: Definition | None = None
    history: bool = False

    @property
    def is_fitted(self) -> bool:
        return bool(self.calibrator or self.fit)


class LossPredictor(Section):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat


class Selection(Section):
    """Every combination of these, each one a curve, a row of a table or a side of a claim."""

    datasets: list[Name] = Field(min_length=1)
    models: list[Name] = Field(min_length=1)
    methods: list[Name] = Field(default=["msp"], min_length=1)
    splits: list[str] = Field(default=["test"], min_length=1)
    evaluate_on: Name | None = None


class Panel(Selection):
    plot: Literal[
        "gap", "curves", "boundary", "reliability", "budget", "bound", "advantage", "cost"
    ]
    each: Dimension | None = None


class Figure(Section):
    caption: str
    rows: list[list[Panel]] = Field(min_length=1)


class Table(Section):
    caption: str
    of: Literal["decompose", "shift", "predict_loss"] = "decompose"
    metrics: list[str] = ["accuracy", "eaurc", "ece"]
    against: Name | None = None
    select: list[Selection] = Field(min_length=1)


class Claim(Section):
    """How `metric` should move: between `pairs` of methods, or else along a listed order."""

    text: str
    metric: Literal["eaurc", "ece", "advantage"] = "eaurc"
    expect: Literal["lower", "higher", "not_lower", "unchanged"]
    tolerance: PositiveFloat = 0.1
    pairs: list[tuple[Name, Name]] = []


class Evidence(Selection):
    along: Dimension = "methods"
    pairs: list[tuple[Name, Name]] = []  # in place of the claim's


class Preset(Section):
    description: str
    seeds: PositiveInt = 5
    fewer_seeds: dict[Name, PositiveInt] = {}
    device: Device = "cpu"
    figures: dict[Name, Figure] = {}
    tables: dict[Name, Table] = {}
    claims: dict[Name, list[Evidence]] = {}


class Config(Section):
    preset: Name
    seeds: PositiveInt | None
    device: Device | None
    ensembles: PositiveInt
    exclude: list[Name]
    data_folders: list[str]
    offline: bool
    download_retries: int = Field(ge=0)
    checkpoint_seconds: float = Field(ge=0)
    ece_bins: PositiveInt
    bootstrap_draws: int = Field(ge=20)
    training: Training
    loss_predictor: LossPredictor
    sources: dict[Name, Source]
    datasets: dict[Name, Dataset]
    shifts: dict[Name, Loaded]
    questions: dict[Name, Questions]
    annotations: dict[Name, Annotation]
    models: dict[Name, Model]
    language_models: dict[Name, LanguageModel]
    imported_models: dict[Name, ImportedModel]
    objectives: dict[Name, Objective]
    methods: dict[Name, Method]
    claims: dict[Name, Claim]
    presets: dict[Name, Preset]

    @property
    def all_models(self) -> dict[str, Model | LanguageModel | ImportedModel]:
        return {**self.models, **self.language_models, **self.imported_models}
