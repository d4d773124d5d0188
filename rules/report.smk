# Reads nothing. Writes an empty file whose name holds the key of a figure, table or report, and
# removes their outdated files. That keeps them current even where Snakemake's own records are lost.
rule stamp:
    output:
        "results/{preset}/.keys/{stage}.{name}.{key}",
    log:
        "logs/stamp/{preset}.{stage}.{name}.{key}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        files=stamped_files,
    script:
        "../workflow_scripts/stamp.py"


# Reads results. Writes a figure as PDF and PNG, and its numbers as CSV.
rule figure:
    input:
        needs("figure"),
        stamp=stamp_of("figure"),
    output:
        csv="results/{preset}/figures/{name}.csv",
        pdf="results/{preset}/figures/{name}.pdf",
        png=report(
            "results/{preset}/figures/{name}.png",
            caption="caption.rst",
            category="{preset}",
            subcategory="Figures",
            labels={"name": "{name}"},
        ),
    log:
        "logs/figure/{preset}.{name}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("figure"),
        key=key_of("figure"),
        caption=caption_of("figure"),
    script:
        "../workflow_scripts/run_job.py"


# Reads results. Writes a table as CSV, Markdown and LaTeX.
rule table:
    input:
        needs("table"),
        stamp=stamp_of("table"),
    output:
        csv=report(
            "results/{preset}/tables/{name}.csv",
            caption="caption.rst",
            category="{preset}",
            subcategory="Tables",
            labels={"name": "{name}"},
        ),
        markdown="results/{preset}/tables/{name}.md",
        latex="results/{preset}/tables/{name}.tex",
    log:
        "logs/table/{preset}.{name}.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("table"),
        key=key_of("table"),
        caption=caption_of("table"),
    script:
        "../workflow_scripts/run_job.py"


# Reads a preset's results and figures, and the receipts behind them. Writes report.html.
rule report:
    input:
        needs("report"),
        stamp=stamp_of("report"),
        figures=figures_of,
    output:
        "results/{preset}/report.html",
    log:
        "logs/report/{preset}.report.log",
    localrule: True
    conda:
        "../envs/pipeline.yaml"
    params:
        invocation=invocation_of("report"),
        key=key_of("report"),
    script:
        "../workflow_scripts/run_job.py"
