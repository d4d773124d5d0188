# Reads one method's predictions on one split, and any annotations. Writes curves, areas,
# calibration and the error budget to result.npz.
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
        invocation=invocation_of("decompose"),
    script:
        "../workflow_scripts/run_job.py"


# Reads what decompose does, and the predictions of the other seeds and models. Writes the budget
# from witnesses to result.npz.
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
        invocation=invocation_of("witness"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the predictions and results on the source and the shifted rows. Writes the change in the
# gap, and the MMD test, to result.npz.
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
        invocation=invocation_of("shift"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the predictions at each snapshot. Writes the loss predictor's advantage to result.npz.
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
        invocation=invocation_of("predict_loss"),
    script:
        "../workflow_scripts/run_job.py"


# Reads the results of a sweep's values. Writes the one that does best on the validation rows to
# result.npz.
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
        invocation=invocation_of("choose"),
    script:
        "../workflow_scripts/run_job.py"
