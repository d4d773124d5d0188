# Copy this to site.yaml, which git ignores. Every key is optional.

account: my_lab # default: your default account
partition: cpu # for jobs without a GPU; default: the cluster's
gpu_partition: gpu # default: as `partition`
gres: gpu:1 # asks with --gres, such as gpu:a100-80gb:1; default: --gpus=1
# qos: normal
# constraint: avx512
# sbatch_arguments: [--mail-type=FAIL]

# Where there are several kinds of card, each job gets the smallest that has room for it. A kind can
# set `partition`, `gres`, `qos`, `constraint` and `sbatch_arguments`, and inherits the others.
# gpus:
#   small: {gres: "gpu:rtx2080ti:1", memory_gb: 11, bfloat16: false}
#   large: {partition: big, gres: "gpu:a100-80gb:1", memory_gb: 80}

status_command: sacct # or squeue; default: sacct where it answers
status_seconds: 10 # the shortest wait between two looks at the queue
max_jobs: 50 # in the queue at once
max_minutes: 1440 # the longest request, if the partition allows it; a longer training takes several
