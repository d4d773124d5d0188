"""A policy as it is stored. People edit these files, so every field is checked."""

import base64
import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    StrictBool,
    StrictInt,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from selgap.analysis.fitted import POWERS, UNSCALED
from selgap.analysis.learned import LEVELS
from selgap.analysis.score_table import SCORES, STACKED, STORED, Kind
from selgap.auditing.decisions.kinds import KINDS, STORED_KINDS
from selgap.auditing.decisions.promises import PromiseFlags
from selgap.files import Json
from selgap.readers.columns.layout import Layout


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def _not_nan(value: float) -> float:
    if math.isnan(value):
        raise ValueError("it must be a number")
    return value


def _as_flags(flags: Json) -> Json:
    if unknown := flags.keys() - Layout.__dataclass_fields__.keys():
        raise ValueError(f"`selgap audit` has no flag `{min(unknown)}`")
    if _LAYOUT.validate_python(flags).label_base not in (None, 0, 1):
        raise ValueError("`label_base` must be 0 or 1")
    return flags


_LAYOUT = TypeAdapter(Layout)
Score = Annotated[float, AfterValidator(_not_nan)]  # JSON holds an infinite one as text
Share = Annotated[float, Field(ge=0, le=1)]
Flags = Annotated[Json, AfterValidator(_as_flags)]


class Held(Strict):
    """What an audited file held, and the flags to read further ones by.

    `lone` says whether its outputs were one column. `agreement` is the correlation of a witness, or
    of an ensemble's members, with the model. Up to version 3 neither was stored.
    """

    kind: Kind
    unit_scale: StrictBool
    classes: list[str]
    layout: Flags
    lone: StrictBool | None = None
    agreement: Annotated[float, Field(ge=-1, le=1)] = 0.5

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if len(self.classes) < 2 and self.kind != "confidence":
            raise ValueError("`classes` must name two or more")
        return self


class ExpectedInput(Held):
    """The `prediction` is the `stated` one, the `likeliest` class, or `either` alike.

    `scale` holds the least, the median and the largest of each bare score, by column. `round_share`
    is the share of rows with two decimals at most. The defaults are what older versions meant.
    """

    members: PositiveInt
    decimals: StrictInt | None = None
    prediction: Literal["stated", "likeliest", "either"] = "likeliest"
    groups: list[str] = []
    truth: Flags = {}
    witnesses: list[Held] = []
    scale: dict[str, tuple[FiniteFloat, FiniteFloat, FiniteFloat]] = {}
    round_share: Share | None = None


class GroupRule(TypedDict):
    threshold: Score | None
    by_class: dict[str, Score | None]
    coverage: Share
    rows: NonNegativeInt


class _Certificate(BaseModel):
    """A guarantee also has a key for each kind of promise that it makes."""

    delta: Annotated[float, Field(gt=0, lt=1)]
    coverage: Share
    rows: PositiveInt


class _Cascade(BaseModel):
    """The `shares` that its tiers answered, and whether the last stood in for the labels."""

    shares: list[Share]
    against_last: StrictBool


class _Column(Strict):
    name: str


class _Tempered(Strict):
    temperature: Annotated[FiniteFloat, Field(gt=0)]


class _PNorm(Strict):
    power: Annotated[StrictInt, Field(ge=UNSCALED, le=POWERS[-1])]


class _Learned(Strict):
    quantiles: dict[
        str, Annotated[list[FiniteFloat], Field(min_length=len(LEVELS), max_length=len(LEVELS))]
    ]
    weights: list[FiniteFloat]

    @field_validator("weights")
    @classmethod
    def _check_count(cls, weights: list[float], earlier: ValidationInfo) -> list[float]:
        least = max(len(earlier.data.get("quantiles", ())) + 2, 3)
        if 0 < len(weights) < least or (weights and not earlier.data.get("quantiles")):
            raise ValueError(f"it must have {least} numbers or more, and their `quantiles`")
        return weights


class _Neighbours(Strict):
    features: str  # float32, in base 64
    labels: Annotated[list[StrictInt], Field(min_length=1)]

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if not (size := len(base64.b64decode(self.features))) or size % (4 * len(self.labels)):
            raise ValueError("it must have a row of `features` for each of its `labels`")
        return self


class _Stacked(Strict):
    weights: list[FiniteFloat]
    neighbours: _Neighbours | None


_PARAMETERS: dict[str, type[Strict]] = {
    STORED: _Column,
    STACKED: _Stacked,
    "temp": _Tempered,
    "p_norm": _PNorm,
    "learned": _Learned,
}


class StoredPolicy(Strict):
    """Each field is checked against those above it. Older versions lack those with a default."""

    input: ExpectedInput = Field(repr=False)
    score: str
    parameters: Json = Field(repr=False)
    threshold: Score | None
    guarantee: Json
    by_class: dict[str, Score | None] = {}
    by_group: dict[str, GroupRule] | None = None
    sketch: list[Score] = Field(default=[], repr=False)  # of the certifying rows' scores
    later: list[Self] = Field(default=[], repr=False)  # a cascade's further tiers

    @field_validator("score")
    @classmethod
    def _check_score(cls, score: str, earlier: ValidationInfo) -> str:
        score = "entropy" if score == "negative_entropy" else score  # its name up to version 3
        if score not in (known := (*SCORES, STORED, STACKED)):
            raise ValueError(f"it must be one of {', '.join(known)}")
        held = earlier.data.get("input")
        if held and score in SCORES and held.kind not in SCORES[score].kinds:
            raise ValueError(f"it needs `input.kind` to be {' or '.join(SCORES[score].kinds)}")
        return score

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: Json, earlier: ValidationInfo) -> Json:
        score, held = earlier.data.get("score", ""), earlier.data.get("input")
        parameters = _PARAMETERS.get(score, Strict).model_validate(parameters).model_dump()
        if held and score == STACKED:
            count = 1 + len(held.witnesses) + (not held.classes) + bool(parameters["neighbours"])
            if len(parameters["weights"]) != count:
                raise ValueError(f"its `weights` must be {count} numbers")
        return parameters

    @field_validator("guarantee")
    @classmethod
    def _check_guarantee(cls, guarantee: Json, earlier: ValidationInfo) -> Json:
        certificate = _Certificate.model_validate(guarantee).model_dump()
        if "shares" in guarantee:
            certificate |= _Cascade.model_validate(guarantee).model_dump()
        if unknown := guarantee.keys() - {*certificate, *(kind.stored_as for kind in STORED_KINDS)}:
            raise ValueError(f"there is no promise `{min(unknown)}`")
        PromiseFlags.from_guarantee(guarantee)
        for kind in KINDS:
            if kind.is_by_class:
                _check_classes(guarantee.get(kind.stored_as) or {}, earlier)
        return guarantee | certificate

    @field_validator("by_class")
    @classmethod
    def _check_by_class(cls, by_class: Json, earlier: ValidationInfo) -> Json:
        _check_classes(by_class, earlier)
        return by_class

    @field_validator("by_group")
    @classmethod
    def _check_by_group(cls, by_group: Json | None, earlier: ValidationInfo) -> Json | None:
        for rule in (by_group or {}).values():
            _check_classes(rule["by_class"], earlier)
        if by_group is not None and (held := earlier.data.get("input")) and not held.groups:
            raise ValueError("it needs `input.groups` to name the groups' columns")
        return by_group

    @field_validator("later")
    @classmethod
    def _check_later(cls, later: list[Self], earlier: ValidationInfo) -> list[Self]:
        if later and len(earlier.data.get("guarantee", {}).get("shares", ())) != 1 + len(later):
            raise ValueError("`guarantee.shares` must have a share for each tier")
        return later


def _check_classes(by_class: dict[str, Any], earlier: ValidationInfo) -> None:
    if (held := earlier.data.get("input")) and (unknown := by_class.keys() - set(held.classes)):
        raise ValueError(f"there is no class `{min(unknown)}`")


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return (
        f"`{'.'.join(map(str, fault['loc']))}` is wrong: {cause[0].lower()}{cause[1:].rstrip('.')}"
    )
