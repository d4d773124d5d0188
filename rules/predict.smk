# Reads a training and a dataset. Writes <split>.npz, with logits and features, for every split but
# train, or for that one alone.
rule predict:
    input:
        needs("predict"),
    output:
        receipt("predict"),
    log:
        "logs/predict/{job}.log",
    benchmark:
        "logs/predict/{job}.tsv"
    priority: 1  # it may free the disk that a training's snapshots take
    group:
        group_if_tiny("predict", "tiny_runs")
    conda:
        "../envs/pipeline.yaml"
    threads: asked("predict", "threads")
    resources:
        **resources_of("predict"),
    params:
        invocation=invocation_of("predict"),
    script:
        "../workflow_scripts/run_job.py"


# Reads a training's checkpoints and the validation rows. Writes the learning curves to result.npz.
rule trace:
    input:
        needs("trace"),
    output:
        receipt("trace"),
    log:
        "logs/trace/{job}.log",
    conda:
        "../envs/pipeline.yaml"
    threads: asked("trace", "threads")
    resources:
        **resources_of("trace"),
    params:
        invocation=invocation_of("trace"),
    script:
        "../workflow_scripts/run_job.py"


# Reads an imported model's file, as `selgap audit` would. Writes <split>.npz.
rule read:
    input:
        needs("read"),
    output:
        receipt("read"),
    log:
        "logs/read/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("read"),
    script:
        "../workflow_scripts/run_job.py"
