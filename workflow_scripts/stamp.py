"""Remove a view's files that were made under another key, and record the present one."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

stamp = Path(snakemake.output[0])
outdated = [*stamp.parent.glob(f"{stamp.stem}.*"), *map(Path, snakemake.params.files)]
for path in outdated:
    path.unlink(missing_ok=True)
stamp.touch()
