# Ensembling, and whatever is fitted on the validation rows.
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
        order=order_for("calibrate"),
    script:
        "../workflow_scripts/run_job.py"
