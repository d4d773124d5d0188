# Reads a source's files. Writes questions.json, with shots and splits that share no question.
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
        invocation=invocation_of("prepare_questions"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the training questions and a language model. Writes one adapter/ and training.json.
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
        invocation=invocation_of("fine_tune"),
    script:
        "../workflow_scripts/run_job.py"


# Reads one shard of the questions, a language model and any adapter. Writes its logits or judged
# answers to <split>.npz.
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
        invocation=invocation_of("extract"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the shards of a split. Writes them as one <split>.npz.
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
        invocation=invocation_of("gather"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the questions, and other models' predictions or human verdicts. Writes subsets of the
# questions to annotations.npz.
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
        invocation=invocation_of("select_questions"),
    script:
        "../workflow_scripts/run_job.py"
