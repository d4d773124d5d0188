"""Options that several commands take: shares, and Snakemake's `--config` and `--configfile`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from selgap.pipeline.config.schema import Config

Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--config", metavar="KEY=VALUE ...", help="The same overrides that you gave the run."
    ),
]
Files = Annotated[
    list[Path] | None,
    typer.Option(
        "--configfile", metavar="FILE ...", help="The same config files that you gave the run."
    ),
]


def share(text: str | float) -> float:
    """`0.02` or `2%`."""
    try:
        return float(str(text).removesuffix("%")) / (100 if str(text).endswith("%") else 1)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no share, such as 0.02 or 2%") from None


def spread(arguments: list[str]) -> list[str]:
    """`--config a=1 b=2` as `--config a=1 --config b=2`, which is the form that Typer takes."""
    words: list[str] = []
    for word in arguments:
        flag = words[-2] if len(words) > 1 and not word.startswith("-") else None
        is_price = flag == "--price" and not Path(word).exists()
        if (
            is_price
            or (flag == "--config" and "=" in word)
            or (flag == "--configfile" and word.endswith((".yaml", ".yml", ".json")))
        ):
            words.append(str(flag))
        words.append(word)
    return words


def config_of(
    files: list[Path] | None, overrides: list[str] | None, preset: str | None = None
) -> "Config":
    from selgap.pipeline.config.loading import merged_overrides, read_config

    chosen = [{"preset": preset}] if preset else []
    return read_config(files or [], merged_overrides(overrides or []), *chosen)
