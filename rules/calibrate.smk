# Ensembling, and whatever is fitted on the validation rows.
rule calibrate:
    input:
        needs("calibrate"),
    output:
        receipt("calibrate"),
    log:
        "logs/calibrate/{job}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        job=description("calibrate"),
    script:
        "../workflow_scripts/run_job.py"
