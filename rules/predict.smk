# Logits and features on every split but train.
rule predict:
    input:
        needs("predict"),
    output:
        receipt("predict"),
    log:
        "logs/predict/{job}.log",
    benchmark:
        "logs/predict/{job}.tsv"
    conda:
        "../envs/pipeline.yaml"
    params:
        job=description("predict"),
    script:
        "../workflow_scripts/run_job.py"
