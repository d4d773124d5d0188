# Curves, areas, calibration and the error budget of one method on one split.
rule decompose:
    input:
        needs("decompose"),
    output:
        receipt("decompose"),
    log:
        "logs/decompose/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        job=description("decompose"),
    script:
        "../workflow_scripts/run_job.py"


# The gap under shift minus the gap at the source, and the MMD test.
rule shift:
    input:
        needs("shift"),
    output:
        receipt("shift"),
    log:
        "logs/shift/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        job=description("shift"),
    script:
        "../workflow_scripts/run_job.py"


# The loss predictor's advantage at each snapshot.
rule predict_loss:
    input:
        needs("predict_loss"),
    output:
        receipt("predict_loss"),
    log:
        "logs/predict_loss/{job}.log",
    benchmark:
        "logs/predict_loss/{job}.tsv"
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("predict_loss"),
    params:
        job=description("predict_loss"),
    script:
        "../workflow_scripts/run_job.py"
