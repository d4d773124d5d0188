"""Run the job that the rule was given. The work of rule X is `selgap.stages.X.run`."""

import gc
import sys
from typing import TYPE_CHECKING

from selgap.execution.client import Order, carry_out

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

# Full collections, while torch is imported and at exit, would take a quarter of a small job's time.
gc.set_threshold(700, 10, 1000)
job, workers = snakemake.params.order
order = Order(snakemake.rule, job, list(snakemake.output), snakemake.log[0])
status = carry_out(order, workers[0] if workers and snakemake.threads == 1 else None)
gc.freeze()
sys.exit(status)
