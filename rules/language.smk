# Shots and splits that share no question.
rule prepare_questions:
    input:
        needs("prepare_questions"),
    output:
        receipt("prepare_questions"),
    log:
        "logs/prepare_questions/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("prepare_questions"),
    script:
        "../workflow_scripts/run_job.py"


# One job an adapter.
rule fine_tune:
    input:
        needs("fine_tune"),
    output:
        receipt("fine_tune"),
    log:
        "logs/fine_tune/{job}.log",
    benchmark:
        "logs/fine_tune/{job}.tsv"
    conda:
        "../envs/pipeline.yaml"
    threads: asked("fine_tune", "threads")
    resources:
        **resources_of("fine_tune"),
    params:
        order=order_for("fine_tune"),
    script:
        "../workflow_scripts/run_job.py"


# First-token logits, one job a shard.
rule extract:
    input:
        needs("extract"),
    output:
        receipt("extract"),
    log:
        "logs/extract/{job}.log",
    benchmark:
        "logs/extract/{job}.tsv"
    conda:
        "../envs/pipeline.yaml"
    threads: asked("extract", "threads")
    resources:
        **resources_of("extract"),
    params:
        order=order_for("extract"),
    script:
        "../workflow_scripts/run_job.py"


# The shards of a split as one record, which calibrate and decompose take from here.
rule gather:
    input:
        needs("gather"),
    output:
        receipt("gather"),
    log:
        "logs/gather/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("gather"),
    script:
        "../workflow_scripts/run_job.py"


# Quartiles of difficulty, and human verdicts.
rule select_questions:
    input:
        needs("select_questions"),
    output:
        receipt("select_questions"),
    log:
        "logs/select_questions/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("select_questions"),
    script:
        "../workflow_scripts/run_job.py"
