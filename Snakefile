from snakemake.utils import min_version

from selgap.study.workflow import config_files

min_version("9.27")


for path in config_files():

    configfile: path


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/predict.smk"
include: "rules/language.smk"
include: "rules/calibrate.smk"
include: "rules/decompose.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        target(study.preset),


for preset in study.presets:

    rule:
        name:
            preset
        input:
            target(preset),


for view in view_names():

    rule:
        name:
            view
        input:
            target(study.preset, view),


onstart:
    drop_default_rate_limit()


onerror:
    print(*failures(STARTED), sep="\n", file=sys.stderr)
