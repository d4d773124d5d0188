# Curves, areas, calibration and the error budget of one method on one split.
rule decompose:
    input:
        needs("decompose"),
    output:
        receipt("decompose"),
    log:
        "logs/decompose/{job}.log",
    group:
        "measurements"
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("decompose"),
    params:
        order=order_for("decompose"),
    script:
        "../workflow_scripts/run_job.py"


# The budget from witnesses: the other seeds and models, and any votes.
rule witness:
    input:
        needs("witness"),
    output:
        receipt("witness"),
    log:
        "logs/witness/{job}.log",
    group:
        "measurements"
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("witness"),
    params:
        order=order_for("witness"),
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
    group:
        "measurements"
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("shift"),
    params:
        order=order_for("shift"),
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
        order=order_for("predict_loss"),
    script:
        "../workflow_scripts/run_job.py"


# Of a sweep's values, the one that does best on the validation rows.
rule choose:
    input:
        needs("choose"),
    output:
        receipt("choose"),
    log:
        "logs/choose/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        order=order_for("choose"),
    script:
        "../workflow_scripts/run_job.py"
