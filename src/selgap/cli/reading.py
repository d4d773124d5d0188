"""What the commands on a user's own predictions share: flags that say how to read a file."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from selgap.errors import printable


def _reading(text: str, metavar: str | None = "COLUMN", *names: str, **limits: Any) -> Any:
    return Option(
        *names,
        help=text,
        metavar=metavar,
        rich_help_panel="How to read the file, if selgap cannot tell",
        **limits,
    )


def further(text: str, *names: str, metavar: str | None = "FILE") -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Further questions")


Labels = Annotated[Path | None, further("The labels, if they are in another file.")]
Outside = Annotated[
    list[str] | None,
    further("A label that is none of the classes. Repeatable.", metavar="LABEL"),
]
Cluster = Annotated[
    str | None,
    further("Rows that share this value are not independent. Or `none`.", metavar="COLUMN"),
]
Judge = Annotated[
    Literal["exact", "anls", "normalised", "number", "contains"] | None,
    further("How a generated answer is compared with its references.", metavar=None),
]
Grade = Annotated[
    str | None, further("The column of a judge's grade from 0 to 1.", metavar="COLUMN")
]
Where = Annotated[
    list[str] | None, further("Read only these rows. Repeatable.", metavar="COLUMN=VALUE")
]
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
Uncertainty = Annotated[Column, _reading("The column of a score that is lower where surer.")]
Classes = Annotated[
    Column,
    _reading("The class of each column, as `cat,dog`. For a lone column, its own last.", "NAMES"),
]
TopTokens = Annotated[
    bool,
    _reading(
        "Blank probabilities are 0, and a row's may sum to less than 1.", None, "--top-tokens"
    ),
]
JudgeCutOff = Annotated[
    bool,
    _reading(
        "Judge answers that were cut off, which else count as wrong.", None, "--judge-cut-off"
    ),
]
TrustReading = Annotated[
    bool, _reading("Go on though the values speak against this reading.", None, "--trust-reading")
]
MaxGb = Annotated[float | None, _reading("The largest file to read, by default 4 GB.", "GB", min=0)]


@contextmanager
def offering_commands() -> Iterator[None]:
    """Adds to a refusal the commands for the readings that the columns' names settle."""
    from selgap.readers.formats.sheet import UnclearError

    try:
        yield
    except UnclearError as error:
        for offer in error.offers:
            command = printable(_with_flags(sys.argv[1:], offer))
            error.add_note(f"If this says what you mean, run: {command}")
        raise


def _with_flags(arguments: list[str], flags: dict[str, str | None]) -> str:
    """The user's command, with these flags in place of any that they gave."""
    options = {f"--{name.replace('_', '-')}": value for name, value in flags.items()}
    replaced = options.keys() - {"--where"}
    words = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if before not in replaced and word.partition("=")[0] not in replaced
    ]
    words += [word for option, value in options.items() if value for word in (option, value)]
    return shlex.join(["selgap", *words])


def progress() -> Callable[[str], None]:
    """Names each step, once the work has turned out to be long."""
    started, shown = time.monotonic(), set()

    def show(step: str) -> None:
        if time.monotonic() - started > 5 and step not in shown:
            shown.add(step)
            print(f"{step} ...", file=sys.stderr)

    return show
