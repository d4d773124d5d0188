# Logits and features on every split but train.
rule predict:
    input:
        needs("predict"),
    output:
        receipt("predict"),
    log:
        "logs/predict/{job}.log",
    benchmark:
        "logs/predict/{job}.tsv"
    group:
        group_if_tiny("predict", "tiny_runs")
    conda:
        "../envs/pipeline.yaml"
    threads: asked("predict", "threads")
    resources:
        **resources_of("predict"),
    params:
        job=description("predict"),
    script:
        "../workflow_scripts/run_job.py"


# An imported model's file, read as `selgap audit` would.
rule read:
    output:
        receipt("read"),
    log:
        "logs/read/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        job=description("read"),
    script:
        "../workflow_scripts/run_job.py"
