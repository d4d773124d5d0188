# Logits and features on every split but train, or on that one alone.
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
        order=order_for("predict"),
    script:
        "../workflow_scripts/run_job.py"


# Learning curves, from the checkpoints that a training kept.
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
        order=order_for("trace"),
    script:
        "../workflow_scripts/run_job.py"


# An imported model's file, read as `selgap audit` would.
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
        order=order_for("read"),
    script:
        "../workflow_scripts/run_job.py"
