# What differs between clusters belongs in site.yaml: see site.example.yaml.
__use_yte__: true
__definitions__:
  - from selgap.study.site import site

executor: slurm
jobs: ?site().max_jobs
slurm-status-command: ?site().working_status_command()
slurm-init-seconds-before-status-checks: ?site().status_seconds
seconds-between-status-checks: ?site().status_seconds

# Downloads, calibration, measurements and figures run where Snakemake does.
local-cores: 2
group-components: [tiny_runs=4, tiny_data=4]

retries: 3
keep-going: true
latency-wait: 60
