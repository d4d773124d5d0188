"""Run the job that the rule was given. The work of rule X is `selgap.stages.X.run`."""

import gc
import sys
from typing import TYPE_CHECKING

from selgap.pipeline.execution.client import Invocation, hand_over

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

# Full collections, while torch is imported and at exit, would take a quarter of a small job's time.
gc.set_threshold(700, 10, 1000)
job, workers = snakemake.params.invocation
invocation = Invocation(snakemake.rule, job, list(snakemake.output), snakemake.log[0])
if workers and snakemake.threads == 1:
    status = hand_over(invocation, workers[0])
else:
    from selgap.pipeline.execution.runner import execute

    status = execute(invocation)
gc.freeze()
sys.exit(status)
