"""The `--configfile`s that a study has been run with, so that cleaning can spare their runs."""

from dataclasses import asdict, dataclass
from pathlib import Path

from selgap.files import Json, read_json, write_json

_FILE = Path("runs/configs.json")


@dataclass(frozen=True)
class Variant:
    """The `files`, and the `overrides` that `--config` gave with them."""

    files: list[str]
    overrides: Json


def recorded() -> list[Variant]:
    stored = read_json("configs", _FILE)["variants"] if _FILE.exists() else []
    return [Variant(**variant) for variant in stored]


def record(files: list[Path], overrides: Json) -> None:
    here, paths = Path.cwd(), [path.absolute() for path in files]
    names = [str(path.relative_to(here) if path.is_relative_to(here) else path) for path in paths]
    if files and (variant := Variant(names, overrides)) not in (known := recorded()):
        write_json("configs", _FILE, {"variants": list(map(asdict, [*known, variant]))})
