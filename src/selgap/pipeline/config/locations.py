"""Where the workflow's files lie: within the installed package, or at the root of a clone."""

from pathlib import Path

from selgap.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[2]
FOLDER = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent.parent
CONFIGS = ("config.yaml", "presets.yaml")
SOURCES = "sources.yaml"  # only ours is read: a study may well have another file of that name


def config_files() -> list[Path]:
    """The shipped files, then the study's own. So a key that an older study lacks has a value."""
    paths = [
        FOLDER / SOURCES,
        *(folder / name for folder in (FOLDER, Path.cwd()) for name in CONFIGS),
    ]
    return list(dict.fromkeys(path.resolve() for path in paths if _has_settings(path)))


def _has_settings(path: Path) -> bool:
    """Snakemake refuses a config file that holds only comments."""
    lines = path.read_bytes().splitlines() if path.exists() else []
    return any(line.strip() and not line.lstrip().startswith(b"#") for line in lines)


def require_study() -> None:
    if not Path(CONFIGS[0]).exists():
        raise InputError(
            "There is no config.yaml here. Go to the study's folder, or make one with "
            "`selgap init DIR`."
        )
