# A frozen backbone's features, computed once for all seeds and objectives.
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
        order=order_for("embed"),
    script:
        "../workflow_scripts/run_job.py"


# One job a dataset, model, objective and seed. Snakemake deletes the outputs of a failed
# job, so the weights and the checkpoint beside the receipt are not declared.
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
        order=order_for("train"),
    script:
        "../workflow_scripts/run_job.py"
