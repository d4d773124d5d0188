# What differs between clusters belongs in site.yaml: see site.example.yaml.
__use_yte__: true
__definitions__:
  - from selgap.pipeline.cluster.site import checked_site as site

executor: slurm
jobs: ?site().max_jobs
slurm-status-command: ?site().working_status_command()
slurm-init-seconds-before-status-checks: ?site().status_seconds
seconds-between-status-checks: ?site().status_seconds

# Downloads, tables and figures run where Snakemake does.
local-cores: 2

# Small jobs are sent in groups. These two limits hold for each submission, and not for their sum.
group-components: [tiny_runs=4, tiny_data=4, measurements=24]
cores: ?site().most_cpus()
resources: ?[f"slots={site().side_by_side()}"]
set-resource-scopes: [slots=local]

retries: 3
keep-going: true
latency-wait: 60
