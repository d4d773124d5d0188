# Keep cores, jobs and resources out of this file: it would override any other profile.

# A job's path holds its settings and code, so Snakemake's own checks of them only add false alarms.
rerun-triggers: [input]
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host]
