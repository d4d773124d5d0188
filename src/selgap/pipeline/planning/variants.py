"""The runs that a study's other config files use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from selgap.errors import InputError
from selgap.pipeline.config.loading import read_config
from selgap.pipeline.config.locations import CONFIGS, SOURCES
from selgap.pipeline.config.schema import Config
from selgap.pipeline.planning.plan import plans
from selgap.pipeline.store import configs
from selgap.pipeline.store.fingerprint import Code


def addresses(config: Config, code: Code) -> set[str]:
    return {address for plan in plans(config, code) for address in plan.jobs}


def other_variants(code: Code) -> Iterator[tuple[str, set[str]]]:
    """Each with its name: the plain config, those that have run, and files that lie beside it."""
    recorded = configs.recorded()
    for variant in recorded:
        if all(Path(file).exists() for file in variant.files):
            name = " ".join(["--configfile", *variant.files])
            try:
                config = read_config(map(Path, variant.files), variant.overrides)
                yield name, addresses(config, code)
            except InputError as error:
                raise InputError(
                    f"Cannot tell which runs belong to {name}. Mend or move that file. {error}"
                ) from None
    beside = [path for pattern in ("*.yaml", "*.yml") for path in sorted(Path().glob(pattern))]
    for files in ([], *([path] for path in beside if path.name not in (*CONFIGS, SOURCES))):
        if configs.Variant(list(map(str, files)), {}) not in recorded:
            with suppress(InputError):  # it is no config of this study
                name = f"--configfile {files[0]}" if files else "the study's own config"
                yield name, addresses(read_config(files), code)
