"""The `selgap` command. Each subcommand imports what it needs, so that the help is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import NoReturn

import typer

from selgap.cli import audit, bundles, cascade, deployment, listing, options, pipeline, upkeep
from selgap.errors import InputError, printable

app = typer.Typer(
    help="Measure how well a model knows when to abstain, and find when to trust it. "
    "Start with `selgap audit FILE` for your own model, or `selgap init FOLDER` for a study.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Your own model": [
        audit.audit,
        cascade.cascade,
        deployment.apply,
        deployment.monitor,
        deployment.renew,
    ],
    "The pipeline": [
        pipeline.init,
        listing.list_,
        pipeline.doctor,
        pipeline.run,
        upkeep.status,
        upkeep.clean,
        upkeep.keep,
    ],
    "Between machines": [bundles.export, bundles.import_],
}
for panel, commands in _PANELS.items():
    for command in commands:
        passes_on = dict.fromkeys(
            ("allow_extra_args", "ignore_unknown_options"), command is pipeline.run
        )
        name = command.__name__.rstrip("_")
        app.command(name, rich_help_panel=panel, context_settings=passes_on)(command)


def start() -> None:
    """The command in a process of its own, which may spare itself what it does not need."""
    gc.set_threshold(50_000, 10, 1000)  # else a tenth of a small audit goes on collecting
    if sys.argv[1:2] in (["audit"], ["cascade"], ["apply"], ["monitor"], ["renew"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a class's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)
    main()


def main() -> None:
    arguments = sys.argv[1:] if sys.argv[1:2] == ["run"] else options.spread(sys.argv[1:])
    try:
        sys.exit(app(arguments, standalone_mode=not arguments))
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
    except (InputError, OSError) as error:
        _fail(str(error), *getattr(error, "__notes__", ()))
    except typer.Abort:  # Ctrl-C at a question
        sys.exit(130)
    except MemoryError:
        _fail("This needs more memory than there is. Use fewer rows.")
    except ModuleNotFoundError as error:
        _fail(f"{error}. Install selgap again with its extra `pipeline`, as selgap[pipeline].")
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's usage errors have no public class
            raise
        _fail(f"{error.format_message().rstrip('.')}. See --help.")


def _fail(message: str, *notes: str) -> NoReturn:
    print(f"selgap: {printable(message)}", *notes, sep="\n\n", file=sys.stderr)
    sys.exit(2)
