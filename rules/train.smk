# Reads a dataset and a frozen backbone. Writes its features to data/, once for all seeds and
# objectives.
rule embed:
    input:
        needs("embed"),
    output:
        receipt("embed"),
    log:
        "logs/embed/{job}.log",
    benchmark:
        "logs/embed/{job}.tsv"
    conda:
        "../envs/pipeline.yaml"
    threads: asked("embed", "threads")
    resources:
        **resources_of("embed"),
    params:
        invocation=invocation_of("embed"),
    script:
        "../workflow_scripts/run_job.py"


# Reads a dataset, and any pretrained weights or teachers. Writes weights.safetensors, training.json
# and the kept checkpoints. Snakemake deletes the outputs of a failed job, so only the receipt is
# declared.
rule train:
    input:
        needs("train"),
    output:
        receipt("train"),
    log:
        "logs/train/{job}.log",
    benchmark:
        "logs/train/{job}.tsv"
    group:
        group_if_tiny("train", "tiny_runs")
    conda:
        "../envs/pipeline.yaml"
    threads: asked("train", "threads")
    resources:
        **resources_of("train"),
    params:
        invocation=invocation_of("train"),
    script:
        "../workflow_scripts/run_job.py"
