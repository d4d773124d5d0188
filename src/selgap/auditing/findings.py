"""What an audit found, as typed records. `to_dict` gives the layout of `audit.json`."""

from dataclasses import dataclass, field

from selgap.analysis.intervals import Estimate, Interval
from selgap.checks import Array
from selgap.files import Json
from selgap.report.rendering import IF_SET, INLINE, laid_out


@dataclass(frozen=True)
class Input:
    """`column` is the model's only output, if it has but one. An `uncertainty` was negated."""

    file: str
    kind: str
    classes: list[str]
    notes: list[str]
    column: str | None = None
    uncertainty: bool = False


@dataclass(frozen=True)
class ScoreQuality:
    """`change` is in the E-AURC, from that of the model's own confidence."""

    metrics: dict[str, float] = field(metadata=INLINE)
    intervals: dict[str, Interval | None]
    change: Estimate
    clearly_better: bool

    @property
    def eaurc(self) -> float:
        return self.metrics["eaurc"]

    def estimate(self, metric: str) -> Estimate:
        interval = self.intervals[metric]
        assert interval is not None
        return Estimate(self.metrics[metric], interval)


@dataclass(frozen=True)
class Reliability:
    ece: Estimate = field(metadata=INLINE)
    mean_confidence: float
    bin_rows: Array
    bin_confidence: Array
    bin_correct: Array


@dataclass(frozen=True)
class Tempering:
    after: Reliability
    change: Estimate
    temperature: float


@dataclass(frozen=True)
class Calibration:
    before: Reliability
    tempering: Tempering | None = field(metadata=INLINE)


@dataclass(frozen=True)
class Term:
    area: Estimate = field(metadata=INLINE)
    bracket: Interval | None


@dataclass(frozen=True)
class VoteBudget:
    votes_per_row: float
    terms: dict[str, Term] = field(metadata=INLINE)


@dataclass(frozen=True)
class Ties:
    distinct: int
    largest: int
    at_top: int
    slack: float
    saturated: int | None = field(default=None, metadata=IF_SET)
    saturated_errors: int | None = field(default=None, metadata=IF_SET)


@dataclass(frozen=True)
class Rule:
    """Thresholds, and the `coverage` that they give on the `rows` that certified them.

    `binding` is the promise that keeps it from accepting more. Where rows were too few, it had
    `rows_found` and not the `rows_needed`, counting only the class `rows_of` if that is set.
    `possible_coverage` is what it could accept without the promise on coverage that is `unmet`.
    """

    threshold: float | None
    by_class: dict[str, float | None]
    coverage: float
    rows: int
    rows_needed: int
    binding: str | None = None
    rows_found: int | None = None
    rows_of: str | None = None
    unmet: list[str] = field(default_factory=list)
    possible_coverage: float | None = None

    @property
    def defers_all(self) -> bool:
        return all(value is None for value in (self.threshold, *self.by_class.values()))


@dataclass(frozen=True)
class Promised:
    """On the certifying rows, it had so many `failures` among the rows that it `counted`."""

    flag: str
    text: str
    failures: int
    counted: int


@dataclass(frozen=True)
class Costs:
    """The mean cost of a row."""

    policy: Estimate
    accept_all: Estimate
    review_all: Estimate


@dataclass(frozen=True)
class Guarantee:
    """With `by_group`, the `rule` has no thresholds, and only sums up the groups."""

    rule: Rule = field(metadata=INLINE)
    risk: float | None
    delta: float
    score: str
    uncertified_coverage: float | None
    promises: list[Promised]
    error_rate: float | None
    error_rate_bound: float | None
    by_group: dict[str, Rule] | None
    costs: Costs | None
    coverage_without_witnesses: float | None
    coverage_of_witnesses: dict[str, float]

    @property
    def coverage(self) -> float:
        return self.rule.coverage

    @property
    def defers_all(self) -> bool:
        return all(rule.defers_all for rule in (self.by_group or {"": self.rule}).values())


@dataclass(frozen=True)
class Counts:
    """Of `n` rows, so many are accepted and reviewed. `errors` are the accepted wrong ones."""

    n: int
    accepted: int
    reviewed: int
    errors: int


@dataclass(frozen=True)
class DecisionCounts:
    """What the policy does with the rows that certified it. Without one, all rows are accepted."""

    total: Counts = field(metadata=INLINE)
    by_class: dict[str, Counts]


@dataclass(frozen=True)
class Witnessed:
    """`witnesses` holds each one's weight in the stack, and `accuracy` is the stack's own.

    `risk` splits the AURC as the first four split the gap. `alone` has each witness's own AURC.
    Where the witnesses offer no other answers, `capacity` and its `model` cannot be measured.
    """

    gap: Estimate
    left: Estimate
    ranking: Estimate
    capacity: Estimate | None
    witnesses: dict[str, float]
    accuracy: float
    risk: dict[str, Estimate | None]
    alone: dict[str, float]


@dataclass(frozen=True)
class GapPart:
    n: int
    errors: int
    gap: float
    share: float


@dataclass(frozen=True)
class GapRow:
    """`suggested` is the class on which the witnesses confidently agree, against the label."""

    name: dict[str, str | int] = field(metadata=INLINE)
    gap: float
    share: float
    predicted: str | None
    label: str | None
    suggested: str | None


@dataclass(frozen=True)
class GapSources:
    """The largest first. `relabel` holds the errors that have a `suggested` class."""

    by_class: dict[str, GapPart]
    by_group: dict[str, dict[str, GapPart]]
    rows: list[GapRow]
    relabel: list[GapRow]


@dataclass(frozen=True)
class Checked:
    requirement: str
    value: float
    met: bool
    meaning: str

    @property
    def text(self) -> str:
        value = "undefined" if self.value != self.value else f"{self.value:.6g}"
        return (
            f"{self.requirement} is {'met' if self.met else 'not met'}: {self.meaning} is {value}."
        )


@dataclass(frozen=True)
class Group:
    n: int
    accuracy: Estimate
    deferred: Estimate
    risk: Estimate
    failures: dict[str, Estimate]  # of each promise about errors, by the name of its rate
    over_risk: bool  # a promise fails here beyond doubt, allowing for the number of groups


@dataclass(frozen=True)
class GroupColumn:
    groups: dict[str, Group]
    left_out: int


@dataclass(frozen=True)
class Groups:
    rule: str
    columns: dict[str, GroupColumn]


@dataclass(frozen=True)
class Changed:
    estimate: Estimate = field(metadata=INLINE)
    change: Estimate


@dataclass(frozen=True)
class OtherFile:
    file: str
    notes: list[str]
    metrics: dict[str, Changed] = field(metadata=INLINE)


@dataclass(frozen=True)
class Reference(OtherFile):
    n: int
    mmd: float
    mmd_p: float


@dataclass(frozen=True)
class Outside:
    n: int
    scores: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class LossAreas:
    areas: dict[str, Estimate] = field(metadata=INLINE)
    curve: dict[str, Array]


@dataclass(frozen=True)
class Curves:
    coverage: Array
    oracle: Array
    accuracy: dict[str, Array]


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    accepted: int
    accuracy: Estimate


@dataclass(frozen=True)
class TradePoint:
    """`failures` has each promise's share of them, by the name of its rate."""

    threshold: float | None
    accepted: int
    errors: int
    failures: dict[str, float]


@dataclass(frozen=True)
class TradeOff:
    """What stricter and looser thresholds do with `n` rows. The chart shows the first limit."""

    n: int
    points: list[TradePoint]
    policy: int | None  # its place among the points
    limits: dict[str, float]


@dataclass(frozen=True)
class Forecast:
    """For each limit, by its flag, the coverage with one, two and four times the labelled rows.

    It rests on so many `rows`. Unless they are `apart`, they also certify.
    """

    rows: int
    apart: bool
    coverage: dict[str, list[float]]


@dataclass(frozen=True)
class Rival:
    """Another model's policy. `change` is in the coverage, from the first's, on the same rows.

    `worse` names the classes and groups in which it clearly does worse, with how.
    """

    file: str
    policy: Guarantee
    change: Estimate
    worse: list[str]


@dataclass(frozen=True)
class ClassQuality:
    """`n` rows have this label, and `predicted` rows this prediction."""

    n: int
    predicted: int
    recall: Estimate
    precision: Estimate


@dataclass(frozen=True)
class Advice:
    fix: str
    text: str


@dataclass(frozen=True)
class Findings:
    """The first of the `scores` is the model's own confidence."""

    n: int
    accuracy: float
    accuracy_interval: Interval
    scores: dict[str, ScoreQuality]
    input: Input
    calibration: Calibration | None
    budget: VoteBudget | None
    ties: Ties
    policy: Guarantee | None
    groups: Groups | None
    comparisons: list[OtherFile]
    shift: Reference | None
    outside: Outside | None
    loss: dict[str, LossAreas] | None
    confident_errors: list[dict[str, str | int | float]]
    curves: Curves
    thresholds: list[OperatingPoint]
    recoverable: Estimate | None
    by_class: dict[str, ClassQuality]
    distinct: int  # the rows that are no copy of another
    warnings: list[str]
    decision: DecisionCounts
    witnessed: Witnessed | None
    gap_sources: GapSources
    trade_off: TradeOff
    forecast: Forecast | None
    rivals: list[Rival]
    advice: list[Advice] = field(default_factory=list)
    requirements: list[Checked] = field(default_factory=list)

    @property
    def own_name(self) -> str:
        return next(iter(self.scores))

    @property
    def own(self) -> ScoreQuality:
        return self.scores[self.own_name]

    @property
    def never_found(self) -> list[str]:
        """The classes of which no row is predicted rightly, the largest first."""
        missed = [
            name for name, own in self.by_class.items() if own.n >= 3 and not own.recall.value
        ]
        return sorted(missed, key=lambda name: -self.by_class[name].n)

    def to_dict(self) -> Json:
        return laid_out(self)


@dataclass(frozen=True)
class Drift:
    """The reference's `n` rows beside the audited ones. The scores are evenly spaced quantiles."""

    file: str
    n: int
    mmd: float
    mmd_p: float
    ks: float
    ks_p: float
    reference_scores: Array
    scores: Array


@dataclass(frozen=True)
class Unlabelled:
    """The findings on rows without labels."""

    n: int
    accuracy: None
    input: Input
    shift: Drift
    warnings: list[str]
    advice: list[Advice]

    def to_dict(self) -> Json:
        return laid_out(self)
