# Reads a local copy of a source, or its origins. Writes files/. Local, since compute nodes often
# have no network.
rule download:
    output:
        receipt("download"),
    log:
        "logs/download/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("download"),
    script:
        "../workflow_scripts/run_job.py"


# Reads Hugging Face, torchvision or a local folder. Writes the pretrained weights to files/.
rule fetch_weights:
    output:
        receipt("fetch_weights"),
    log:
        "logs/fetch_weights/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("fetch_weights"),
    script:
        "../workflow_scripts/run_job.py"


# Reads a source's files. Writes data/, with one array for each split and any validation rows held
# out.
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
        invocation=invocation_of("prepare"),
    script:
        "../workflow_scripts/run_job.py"


# Reads a prepared dataset and a further source. Writes shifted or relabelled data/, or
# annotations.npz.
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
        invocation=invocation_of("derive"),
    script:
        "../workflow_scripts/run_job.py"
