"""`selgap list`: what a study can name."""

from typing import Annotated

import typer

from selgap.cli.options import Files, Overrides, config_of
from selgap.errors import InputError, printable


def list_(
    kind: Annotated[
        str | None,
        typer.Argument(
            help="presets, datasets, shifts, models, methods, metrics, claims or recipe."
        ),
    ] = None,
    cell: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATASET MODEL [METHOD]]", help="Whose `recipe` to show."),
    ] = None,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Show the names that a preset can use, or the recipe that a training would really follow."""
    from selgap.pipeline import catalogue
    from selgap.pipeline.config.validation import suggestion
    from selgap.report.rendering import Table, to_plain_lines, wrapped

    study = config_of(configfile, config)
    known = catalogue.entries(study)
    if kind not in (None, "recipe", *known):
        hint = suggestion(kind or "", [*known, "recipe"]) or f"Give one of: {', '.join(known)}."
        raise InputError(f"There is no kind `{kind}`. {hint}")
    if len(cell or ()) not in ((2, 3) if kind == "recipe" else (0,)):
        raise InputError("For a recipe, give `selgap list recipe DATASET MODEL [METHOD]`.")
    if kind is None:
        for name, own in known.items():
            print(name, *wrapped(", ".join(own)), sep="\n")
        print(
            "\n`selgap list KIND` adds titles. `selgap list recipe DATASET MODEL` shows a recipe."
        )
        return
    rows = [{"Name": name, "Title": title} for name, title in known.get(kind, {}).items()]
    for name, (value, place) in catalogue.recipe(study, *cell).items() if cell else ():
        rows.append({"Setting": name, "From": place, "Value": str(value)})
    print(*map(printable, to_plain_lines(Table("", "", rows))), sep="\n")
