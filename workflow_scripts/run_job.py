"""Run the job that the rule was given. The work of rule X is `selgap.stages.X.run`."""

from pathlib import Path
from typing import TYPE_CHECKING

from selgap.study.execution import execute

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

execute(snakemake.params.job, list(snakemake.output), Path(snakemake.log[0]))
