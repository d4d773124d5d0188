# Local, since compute nodes often have no network.
rule download:
    output:
        receipt("download"),
    log:
        "logs/download/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("download"),
    script:
        "../workflow_scripts/run_job.py"


# Pretrained weights, at a recorded revision.
rule fetch_weights:
    output:
        receipt("fetch_weights"),
    log:
        "logs/fetch_weights/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("fetch_weights"),
    script:
        "../workflow_scripts/run_job.py"


# One array a split, with the validation rows held out.
rule prepare:
    input:
        needs("prepare"),
    output:
        receipt("prepare"),
    log:
        "logs/prepare/{job}.log",
    benchmark:
        "logs/prepare/{job}.tsv"
    group:
        group_if_tiny("prepare", "tiny_data")
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("prepare"),
    params:
        order=order_for("prepare"),
    script:
        "../workflow_scripts/run_job.py"


# Shifted inputs or human annotations for a prepared dataset.
rule derive:
    input:
        needs("derive"),
    output:
        receipt("derive"),
    log:
        "logs/derive/{job}.log",
    group:
        group_if_tiny("derive", "tiny_data")
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("derive"),
    params:
        order=order_for("derive"),
    script:
        "../workflow_scripts/run_job.py"
