"""What the commands on a user's own predictions share: flags that say how to read a file."""

import sys
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Option


def _reading(text: str, metavar: str | None = "COLUMN", **limits: Any) -> Any:
    return Option(
        help=text,
        metavar=metavar,
        rich_help_panel="How to read the file, if selgap cannot tell",
        **limits,
    )


Column = str | None
Label = Annotated[Column, _reading("The column of the true class.")]
Predicted = Annotated[Column, _reading("The column of the predicted class or generated answer.")]
Confidence = Annotated[Column, _reading("The column of the confidence in that prediction.")]
Correct = Annotated[Column, _reading("The column that says whether the prediction was right.")]
Id = Annotated[Column, _reading("The column that names each row. Files are joined by it.")]
Columns = Annotated[
    Column, _reading("The columns for the classes, as `a,b,c` or `out_*`.", "NAMES")
]
Kind = Annotated[
    Literal["logits", "probabilities"] | None,
    _reading("What the columns for the classes hold.", None),
]
LabelBase = Annotated[
    int | None, _reading("Whether labels count from 0 or from 1.", "0|1", min=0, max=1)
]
MaxGb = Annotated[float | None, _reading("The largest file to read, by default 4 GB.", "GB", min=0)]


def given(**flags: Any) -> dict[str, Any]:
    return {flag: value for flag, value in flags.items() if value}


def progress() -> Callable[[str], None]:
    """Names each step, once the work has turned out to be long."""
    started, shown = time.monotonic(), set()

    def show(step: str) -> None:
        if time.monotonic() - started > 5 and step not in shown:
            shown.add(step)
            print(f"{step} ...", file=sys.stderr)

    return show
