"""The `selgap` command. Each subcommand imports what it needs, so that the help is quick."""

import os
import re
import sys
from collections.abc import Callable
from typing import NoReturn

import typer

from selgap.cli import audit, pipeline, runs

app = typer.Typer(
    help="Measure why a selective classifier falls short of the oracle, and certify a threshold.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Your own model": [audit.audit, audit.apply],
    "The pipeline": [pipeline.init, pipeline.run, runs.status, runs.clean, runs.keep],
}
for panel, commands in _PANELS.items():
    for command in commands:
        passes_on = dict.fromkeys(
            ("allow_extra_args", "ignore_unknown_options"), command is pipeline.run
        )
        app.command(rich_help_panel=panel, context_settings=passes_on)(command)


def main() -> None:
    try:
        sys.exit(app(standalone_mode=len(sys.argv) < 2))
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
    except (ValueError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("This needs more memory than there is. Use fewer rows.")
    except ModuleNotFoundError as error:
        _fail(f"{error}. Install selgap again with its extra `pipeline`, as selgap[pipeline].")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public class
            raise
        _fail(f"{error.format_message()} See --help.")


def _fail(message: str) -> NoReturn:
    print("selgap:", re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", message), file=sys.stderr)
    sys.exit(2)
