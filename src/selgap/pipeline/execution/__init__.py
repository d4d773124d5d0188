"""Between Snakemake and a stage: which jobs run, and the process that each runs in."""
