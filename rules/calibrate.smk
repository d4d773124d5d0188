# Reads the predictions of one run or several. Writes their ensemble, calibrated if the method says
# so, to <split>.npz.
rule calibrate:
    input:
        needs("calibrate"),
    output:
        receipt("calibrate"),
    log:
        "logs/calibrate/{job}.log",
    group:
        "measurements"
    conda:
        "../envs/pipeline.yaml"
    resources:
        **resources_of("calibrate"),
    params:
        invocation=invocation_of("calibrate"),
    script:
        "../workflow_scripts/run_job.py"
