# Keep cores, jobs and resources out of this file: it would override any other profile.

# A job's path holds its settings, code and inputs, so Snakemake's other checks only add false alarms.
rerun-triggers: [params]
rerun-incomplete: true
scheduler: greedy
quiet: [rules, host]
