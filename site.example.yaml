# Copy this to site.yaml, which git ignores. Every key is optional.

account: my_lab # default: Snakemake guesses
partition: cpu # for jobs without a GPU; default: the cluster's
gpu_partition: gpu # default: as `partition`
gres: gpu:1 # asks with --gres, such as gpu:a100:1; default: --gpus=1
status_command: sacct # or squeue; default: sacct where it answers
status_seconds: 10 # the wait before the first look at a submitted job
max_jobs: 50 # in the queue at once
max_minutes: 1440 # the longest request; training that needs more resumes on retry
