"""Run the job that the rule was given. The work of rule X is `selgap.stages.X.run`."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING

from selgap.study.execution import execute

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

# Full collections, while torch is imported and at exit, would take a quarter of a small job's time.
gc.set_threshold(700, 10, 1000)
execute(snakemake.params.job, list(snakemake.output), Path(snakemake.log[0]))
gc.freeze()
