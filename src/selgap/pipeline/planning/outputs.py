"""The settings of the jobs that show results: figures, tables and the report."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import ClassVar, Literal, NamedTuple

from selgap.files import Json

Measure = Literal["decompose", "witness", "shift", "predict_loss", "trace"]


class Cell(NamedTuple):
    dataset: str
    model: str
    method: str
    split: str
    evaluate_on: str | None


@dataclass(frozen=True)
class OwnMetric:
    """How one of the config's metrics is shown."""

    title: str
    better: str | None
    is_share: bool


@dataclass(frozen=True)
class Series:
    """A cell with a result for each replicate, which is a seed or an ensemble of seeds.

    A cell that is not run has none. `trainings` and `passes` are the cost of one replicate.
    """

    cell: Cell
    titles: dict[str, str]
    of: Measure
    seeds: list[list[int]]
    runs: list[list[str]]
    results: list[str]
    trainings: int = 0
    passes: int = 0
    not_run: str | None = None  # why it cannot be, as the config or its results show
    note: str | None = None
    metrics: dict[str, OwnMetric] = field(default_factory=dict)


@dataclass(frozen=True)
class Panel:
    """A boundary plot also reads the folders `data` and `predictions`."""

    plot: str
    each: str | None
    series: list[Series]
    data: str | None = None
    predictions: str | None = None


@dataclass(frozen=True)
class MetricRows:
    """With `baselines` for each series, it is a leaderboard of the `changes` in those metrics."""

    series: list[Series]
    metrics: list[str]
    baselines: list[list[Series]] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class DrawFigure:
    """Rows of panels, or the changes of a leaderboard."""

    stage: ClassVar[str] = "figure"
    caption: str
    rows: list[list[Panel]]
    changes: MetricRows | None = None
    width: float = 5.5  # inches
    curve_form: str = "accuracy"
    maths: bool = False


@dataclass(frozen=True)
class Claim:
    """What to `expect` of the `metric`, from the first series of each test to the second."""

    text: str
    metric: str
    expect: str
    tolerance: float
    tests: list[tuple[Series, Series]]
    source: str | None = None


@dataclass(frozen=True)
class ClaimRows:
    claims: list[Claim]


@dataclass(frozen=True)
class PublishedValue:
    source: str
    dataset: str
    split: str
    model: str
    method: str
    metric: str
    value: str
    note: str
    ours: Series | None = None
    nearest: Series | None = None  # a public model, where ours has not run


@dataclass(frozen=True)
class ComparisonRows:
    published: list[PublishedValue]


@dataclass(frozen=True)
class ResultRows:
    every_series: list[Series]


@dataclass(frozen=True)
class WriteTable:
    stage: ClassVar[str] = "table"
    caption: str
    rows: MetricRows | ClaimRows | ComparisonRows | ResultRows
    spread: str = "interval"
    scale: float = 1
    arrangement: str = "rows"
    drop: list[str] = field(default_factory=list)
    maths: bool = False


@dataclass(frozen=True)
class WriteReport:
    """`figures` holds captions. `templates` and `figure_keys` only tie its address to theirs."""

    stage: ClassVar[str] = "report"
    preset: str
    description: str
    figures: dict[str, str]
    tables: dict[str, WriteTable]
    config: Json
    figure_keys: list[str]
    templates: str
    pilot_of: str | None = None
    trials: list[str] = field(default_factory=list)  # the folders of a pilot's jobs


def folders_read(settings: object) -> Iterator[str]:
    if isinstance(settings, Series):
        yield from settings.results
    elif isinstance(settings, list | tuple | dict):
        for inner in settings.values() if isinstance(settings, dict) else settings:
            yield from folders_read(inner)
    elif is_dataclass(settings):
        if isinstance(settings, Panel):
            yield from filter(None, [settings.data, settings.predictions])
        if isinstance(settings, WriteReport):
            yield from settings.trials
        yield from folders_read([getattr(settings, part.name) for part in fields(settings)])
