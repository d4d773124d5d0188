"""What kind of job each stage runs. None of this is in an address."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["results", "predictions", "all"]


@dataclass(frozen=True)
class Stage:
    """`exported_at` is the lowest level of archive that holds its files, if any does."""

    exported_at: Level | None = "all"
    is_fetched: bool = False  # its files come from outside, so its code is in no address
    is_data: bool = False  # it fetches or prepares, so a pilot shares it with the real run
    work: str | None = None  # what it does with a model, where that is costly to repeat
    trains: bool = False
    is_tried: bool = False  # by a pilot, though it is not costly
    is_drawn: bool = False  # it has a fixed path, and any edit to its code draws it again

    @property
    def is_costly(self) -> bool:
        return self.work is not None


_FETCHED = Stage(None, is_fetched=True, is_data=True)
_MEASURED, _DRAWN = Stage("results"), Stage(None, is_drawn=True)
STAGES = {
    "download": _FETCHED,
    "fetch_weights": _FETCHED,
    "read": Stage("predictions", is_data=True),
    "prepare": Stage(is_data=True),
    "derive": Stage(is_data=True),
    "prepare_questions": Stage(is_data=True),
    "select_questions": Stage("predictions", is_data=True),
    "train": Stage(work="training", trains=True),
    "fine_tune": Stage(work="LoRA", trains=True),
    "embed": Stage(work="features"),
    "predict": Stage("predictions", work="prediction"),
    "extract": Stage("predictions", work="prediction"),
    "gather": Stage("predictions"),
    "calibrate": Stage("predictions"),
    "decompose": _MEASURED,
    "witness": _MEASURED,
    "shift": _MEASURED,
    "choose": _MEASURED,
    "predict_loss": Stage("results", is_tried=True),
    "trace": Stage("results", is_tried=True),
    "figure": _DRAWN,
    "table": _DRAWN,
    "report": _DRAWN,
}
